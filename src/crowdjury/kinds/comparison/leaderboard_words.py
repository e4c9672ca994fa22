"""A leaderboard's answer in a few sentences, for the top of its page and for the terminal."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from crowdjury.engines.leaderboard.regression import Scores
from crowdjury.model.judgement import Z_90
from crowdjury.model.leaderboard import Leaderboard, Reversal

MOST_REVERSALS = 3
LONGEST_NAME = 60


def in_words(
    board: Leaderboard, items: pd.DataFrame, pairs: pd.DataFrame, plain: Scores, controlled: Scores | None
) -> Iterator[str]:
    """The scores are in the order of `items`."""
    change = controlled and _change_with_length(items, plain, controlled)
    if (groups := items["group"].nunique(dropna=False)) > 1:
        yield f"The models are ranked in {groups:,} groups, and no order is claimed across them."
    elif len(pairs):
        leading = pairs[pairs["higher"] == pairs["higher"].iloc[0]]
        yield _winner(leading, "wins the votes" if change else "is the best model")
    if change:
        longer = board.sways[0].longer_wins
        seen = f"The longer answer wins {longer.value:.0%} of the votes. " if longer else ""
        yield f"With length held equal, {change}. {seen}Length may be merit or padding, so neither order is the truth."
    clearest: dict[str, Reversal] = {}
    for each in board.reversals:
        clearest.setdefault(each.category, each)
    for each in list(clearest.values())[:MOST_REVERSALS]:
        yield (
            f"The category “{short_name(each.category)}” reverses the order: there {short_name(each.winner)} beats "
            f"{short_name(each.loser)}, with a win rate of {each.win_rate:.0%}."
        )


def how_sure(pairs: pd.DataFrame) -> str:
    """From the pairs of the model that leads."""
    other = short_name((rival := _closest(pairs))["lower"])
    sure = "over 99%" if rival["confidence"] >= 0.995 else f"{rival['confidence']:.0%}"
    return (
        f"Its win rate against {other}{', its closest rival,' * (len(pairs) > 1)} is {rival['win_rate']:.0%} "
        f"({rival['win_rate_low']:.0%} to {rival['win_rate_high']:.0%}), and the chance that it is better is {sure}."
    )


def _closest(pairs: pd.DataFrame) -> Any:
    return pairs.loc[(pairs["gap"] / pairs["gap_sd"]).idxmin()]


def _winner(pairs: pd.DataFrame, wins: str) -> str:
    rival, figures = _closest(pairs), how_sure(pairs)
    best, other, needed = short_name(rival["higher"]), short_name(rival["lower"]), pairs["votes_needed"].max()
    if not needed:
        return f"{best} {wins}. {figures}"
    if not rival["gap"]:
        return f"{best} and {other} are level, so no model is ahead yet."
    more = (
        f"About {needed:,} more votes on new prompts would decide it" if needed > 1 else "One more vote may decide it"
    )
    return f"{best} leads, but that is not decided. {figures} {more}, if the lead holds."


def _change_with_length(items: pd.DataFrame, plain: Scores, controlled: Scores) -> str | None:
    """A change at the top; or the highest two that swap though one order is sure; or a sure lead that mostly goes."""
    group, rank = pd.factorize(items["group"], use_na_sentinel=False)[0], items["rank"].to_numpy()
    swapped = (group[:, None] == group) & (plain.gap < 0) & (controlled.gap > 0)
    sure = [np.abs(each.gap) > Z_90 * np.sqrt(each.gap_variance) for each in (plain, controlled)]
    at_top = (items["controlled_rank"].to_numpy() == 1)[:, None] & (rank == 1)
    faded = (group[:, None] == group) & (rank == 1) & sure[0] & ~sure[1] & (controlled.gap > plain.gap / 2)
    for found, words in (
        (swapped & at_top, "{} is first, and not {}"),
        (swapped & (sure[0] | sure[1]), "{} passes {}"),
        (faded, "{1}'s win rate against {0} is only {2:.0%} ({3:.0%} to {4:.0%})"),
    ):
        if found.any():
            risen, fallen = min(np.argwhere(found).tolist(), key=lambda two: (rank[two[1]], rank[two[0]]))
            margin = Z_90 * np.sqrt(controlled.gap_variance[fallen, risen]) * np.array([0, -1, 1])
            rates = expit(controlled.gap[fallen, risen] + margin)
            return words.format(short_name(items.index[risen]), short_name(items.index[fallen]), *rates)
    return None


def short_name(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 3]}..."
