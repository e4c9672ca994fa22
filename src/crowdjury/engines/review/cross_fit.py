"""Judge each reviewed task by a fit that did not see the expert's answer to it."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from crowdjury.engines.review.draws import read_draws

FOLDS = 2


def folds(draws: pd.DataFrame, count: int = FOLDS) -> list[list[Hashable]]:
    """The reviewed tasks, in at most `count` groups. `draws` are as for `assess`."""
    table = read_draws(draws)
    # Picks and random draws are each dealt out in turn, so that every fit keeps its share of both.
    table = table[table["reached"]].drop_duplicates("task")
    fold = table.groupby(table["chance"] > 0).cumcount() % count
    return [hidden.tolist() for _, hidden in table["task"].groupby(fold)]


def held_out(verdicts: pd.DataFrame, refits: Sequence[tuple[list[Hashable], pd.DataFrame]]) -> pd.DataFrame:
    """The verdicts, with each reviewed task's rows replaced by those of the fit that hid its answers.

    If there is a `label`, the other rows gain `unstable`: the share of those fits that gave another label. What holds
    for those fits need not hold for such a verdict, so it widens the interval. They also gain those fits' mean
    `refit_confidence`, and any `loss` and `size` become those fits' means. The draws show what those fits miss, so
    adding that to what the last fit has learnt from the same draws would count it twice.

    Args:
        verdicts: From the fit that has every answer, as for `assess`.
        refits: Each of `folds`, with a table like `verdicts` from a fit without the expert's answers to those tasks.
            It has the same index. On those tasks, `wrong` compares the new verdict with the hidden answer.
    """
    others = verdicts[~verdicts["task"].isin([task for hidden, _ in refits for task in hidden])]
    parts = [fit[fit["task"].isin(hidden)] for hidden, fit in refits]
    changed = [_differ(others["label"], fit["label"].reindex(others.index)) for _, fit in refits if "label" in verdicts]
    if refits:
        expected = [name for name in ("confidence", "loss", "size") if name in verdicts]
        means = pd.concat([fit[expected] for _, fit in refits]).groupby(level=0).mean().reindex(others.index)
        others = others.assign(**means.fillna(others[expected]).rename(columns={"confidence": "refit_confidence"}))
    found = pd.concat([others.assign(unstable=np.mean(changed, axis=0) if changed else 0.0), *parts])
    return found.loc[verdicts.index.intersection(found.index, sort=False)]


def _differ(first: pd.Series, second: pd.Series) -> np.ndarray:
    """Two missing labels are the same."""
    codes, _ = pd.factorize(pd.concat([first.astype(object), second.astype(object)]))
    return codes[: len(first)] != codes[len(first) :]
