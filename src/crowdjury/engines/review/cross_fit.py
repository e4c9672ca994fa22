"""Judge each reviewed task by a fit that did not see the expert's answer to it."""

from collections.abc import Callable, Hashable

import numpy as np
import pandas as pd

from crowdjury.engines.review.draws import read_draws

FOLDS = 2


def cross_fit(
    verdicts: pd.DataFrame, draws: pd.DataFrame, refit: Callable[[list[Hashable]], pd.DataFrame], folds: int = FOLDS
) -> pd.DataFrame:
    """The verdicts, with each reviewed task's rows replaced by those of a fit that hid its answers.

    If there is a `label`, the other rows gain `unstable`: the share of those fits that gave another label. What holds
    for those fits need not hold for such a verdict, so it widens the interval.

    Args:
        verdicts: From the fit that has every answer, as for `assess`.
        draws: As for `assess`.
        refit: Fits without the expert's answers to the given tasks. Returns a table like `verdicts`, with the same
            index. On those tasks, `wrong` compares the new verdict with the hidden answer.
        folds: The most times that `refit` is called.
    """
    table = read_draws(draws)
    # Picks and random draws are each dealt out in turn, so that every fit keeps its share of both.
    table = table[table["reached"]].drop_duplicates("task")
    fold = table.groupby(table["chance"] > 0).cumcount() % folds
    others = verdicts[~verdicts["task"].isin(table["task"])]
    parts, changed = [], []
    for _, hidden in table["task"].groupby(fold):
        fit = refit(hidden.tolist())
        parts.append(fit[fit["task"].isin(hidden)])
        if "label" in verdicts:
            changed.append(_differ(others["label"], fit["label"].reindex(others.index)))
    held_out = pd.concat([others.assign(unstable=np.mean(changed, axis=0) if changed else 0.0), *parts])
    return held_out.loc[verdicts.index.intersection(held_out.index, sort=False)]


def _differ(first: pd.Series, second: pd.Series) -> np.ndarray:
    """Two missing labels are the same."""
    codes, _ = pd.factorize(pd.concat([first.astype(object), second.astype(object)]))
    return codes[: len(first)] != codes[len(first) :]
