"""When is the lead's question answered? The rule holds however often we look.

A 90% interval that is checked after every vote will sooner or later leave out the truth. So we stop by a confidence
sequence, Robbins' normal mixture: an interval of about 2.8 standard errors, which holds at all times together in nine
projects of ten. It names the worse of two models as the better in at most one of twenty.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from crowdjury.engines.ids import as_index
from crowdjury.engines.leaderboard.regression import SCORE_PRECISION

RISK = 0.1
USUAL_GAP = 0.6  # in log-odds, a win rate of 65%. The sequence is tightest for gaps of about this size
SMALLEST_GAP = float(logit(0.55))  # a smaller lead counts as this in a forecast of votes, or as half the radius if less
UNKNOWN_VARIANCE = 2 / SCORE_PRECISION  # of the gap between models that no votes connect


@dataclass(frozen=True)
class Goal:
    """The lead's question. By default it is the whole order."""

    top: int | None = None  # only the best so many, and their order
    between: tuple[Any, Any] | None = None  # only these two models
    margin: float | None = None  # two models are as good as equal if their win rate is within this of 0.5

    def __post_init__(self) -> None:
        if self.top is not None and (self.top < 1 or self.between):
            raise ValueError("ask for the best 1 or more models, or for one model against another, and not for both")
        if self.between and self.between[0] == self.between[1]:
            raise ValueError("name two different models")
        if self.margin is not None and not 0 < self.margin < 0.5:
            raise ValueError("the margin must be between 0 and 0.5: 0.05 stands for win rates of 45% to 55%")


@dataclass(frozen=True)
class Gaps:
    """Models by models: by how much the row's score leads the column's."""

    models: pd.Index
    lead: np.ndarray
    variance: np.ndarray

    @classmethod
    def read(cls, pairs: pd.DataFrame, models: Sequence[Hashable]) -> "Gaps":
        """From a leaderboard's `pairs`. Nothing is known of a model that is not there."""
        index = as_index(dict.fromkeys(models))
        lead, variance = np.zeros((len(index),) * 2), UNKNOWN_VARIANCE * (1 - np.eye(len(index)))
        if "gap" in pairs:
            high, low = (index.get_indexer(as_index(pairs[end])) for end in ("higher", "lower"))
            gap, sd = (pairs[name].to_numpy(float) for name in ("gap", "gap_sd"))
            known = (high >= 0) & (low >= 0) & ~np.isnan(gap)
            high, low = high[known], low[known]
            lead[high, low], lead[low, high] = gap[known], -gap[known]
            variance[high, low] = variance[low, high] = sd[known] ** 2
        return cls(index, lead, variance)

    @property
    def order(self) -> np.ndarray:
        return np.argsort(-self.lead.sum(axis=1), kind="stable")

    def asked(self, goal: Goal) -> tuple[np.ndarray, np.ndarray]:
        """The pairs that the goal is about, each as its higher model and its lower one."""
        order = self.order
        if goal.between:
            if missing := [name for name in goal.between if name not in self.models]:
                raise ValueError(f"there is no model {missing[0]!r}")
            order = order[np.isin(order, self.models.get_indexer(as_index(goal.between)))]
        high, low = np.triu_indices(len(order), 1)
        wanted = high < (goal.top or len(order))
        return order[high[wanted]], order[low[wanted]]


@dataclass(frozen=True)
class Answer:
    """The pairs of models that the goal is about, each with the higher first."""

    order: tuple[Any, ...]  # of those models, the best first
    decided: tuple[tuple[Any, Any], ...]
    close: tuple[tuple[Any, Any], ...]  # not decided, but shown to be within the margin
    open: tuple[tuple[Any, Any], ...]
    votes_needed: int  # roughly, for the open pair that needs most

    @property
    def answered(self) -> bool:
        return len(self.order) > 1 and not self.open


def answer_goal(pairs: pd.DataFrame, models: Sequence[Hashable], goal: Goal) -> Answer:
    """From a leaderboard's `pairs`, and all the `models`, whether they have votes or not."""
    gaps = Gaps.read(pairs, models)
    high, low = gaps.asked(goal)
    lead, variance = gaps.lead[high, low], gaps.variance[high, low]
    decided, resolved = is_decided(lead, variance), is_resolved(lead, variance, goal.margin)

    def named(rows: np.ndarray) -> tuple[tuple[Any, Any], ...]:
        return tuple(zip(gaps.models[high[rows]].tolist(), gaps.models[low[rows]].tolist(), strict=True))

    order = gaps.models[gaps.order[np.isin(gaps.order, np.r_[high, low])]].tolist()
    needed = int(votes_needed(lead, variance, goal.margin).max(initial=0))
    return Answer(tuple(order), named(decided), named(resolved & ~decided), named(~resolved), needed)


def radius(variance: np.ndarray) -> np.ndarray:
    """Half the width of the confidence sequence."""
    ratio = USUAL_GAP**2 / np.maximum(variance, 1e-12)
    return np.sqrt(variance * (1 + 1 / ratio) * (np.log1p(ratio) - 2 * np.log(RISK)))


def is_decided(lead: np.ndarray, variance: np.ndarray) -> np.ndarray:
    return np.abs(lead) > radius(variance)


def is_resolved(lead: np.ndarray, variance: np.ndarray, margin: float | None) -> np.ndarray:
    return is_decided(lead, variance) | (np.abs(lead) + radius(variance) < logit(0.5 + (margin or 0)))


def votes_needed(lead: np.ndarray, variance: np.ndarray, margin: float | None = None) -> np.ndarray:
    """Further votes on a pair, each on a new prompt, that would resolve it if its lead stays as it is."""
    size = np.abs(lead)
    room = np.maximum(
        size, np.minimum(SMALLEST_GAP, radius(variance) / 2) if margin is None else logit(0.5 + margin) - size
    )
    variances = np.geomspace(1e-7, UNKNOWN_VARIANCE, 400)
    enough = np.interp(room, radius(variances), variances)
    votes = (1 / enough - 1 / np.maximum(variance, 1e-12)) / (expit(size) * expit(-size))
    step = 10 ** np.floor(np.log10(np.maximum(votes, 10)) - 1)  # two digits are all that a forecast deserves
    return np.where(is_resolved(lead, variance, margin), 0, step * np.ceil(np.maximum(votes, 1) / step)).astype(int)
