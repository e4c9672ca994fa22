"""Check a table of numeric votes, number its tasks and workers, and find its scale and its typing slips."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from crowdjury.engines.ids import encode_ids, encode_with_gold
from crowdjury.engines.tables import GoldByTask, check_table

SHORT_SCALE = 10
"""Whole numbers that span at most this much are taken for stars."""
SLIP_SPANS = 2
"""A vote is a slip if it is further from its task's middle vote than this many times the span of the scale."""


@dataclass(frozen=True)
class Scale:
    tolerance: float
    median: float
    """Of all votes."""
    span: float
    """Of the tasks' middle votes, or the usual distance from them if that is more."""


@dataclass(frozen=True)
class RatingVotes:
    """One vote per task and worker, as positions in `tasks` and `workers`, sorted by task and worker."""

    task: np.ndarray
    worker: np.ndarray
    answer: np.ndarray
    is_slip: np.ndarray
    gold: np.ndarray
    """For each task its known answer, or NaN."""
    scale: Scale
    tasks: pd.Index
    workers: pd.Index

    @property
    def tolerance(self) -> float:
        return self.scale.tolerance

    @property
    def is_constant(self) -> np.ndarray:
        """For each worker, whether they have only ever given one answer."""
        first = self.answer[np.unique(self.worker, return_index=True)[1]]
        return self.by_worker(self.answer != first[self.worker]) == 0

    def by_task(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.task, values, minlength=len(self.tasks)).astype(float)

    def by_worker(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.worker, values, minlength=len(self.workers)).astype(float)

    def others(self, values: np.ndarray, weight: np.ndarray) -> np.ndarray:
        """For each vote, the weighted mean of the other values on its task; NaN if there are none."""
        total = self.by_task(weight)[self.task] - weight
        rest = self.by_task(weight * values)[self.task] - weight * values
        return np.divide(rest, total, out=np.full(len(rest), np.nan), where=total > 1e-9)


def encode(
    votes: pd.DataFrame, gold: GoldByTask | None, tolerance: float | None = None, scale: Scale | None = None
) -> RatingVotes:
    """The `scale` is that of an earlier fit, or else the one that these votes show."""
    if tolerance is not None and not 0 < tolerance < np.inf:
        raise ValueError(f"tolerance must be a number above 0, not {tolerance!r}")
    check_table(votes, "votes", ("task", "worker", "answer"))
    known = {} if gold is None else dict(gold.items())
    task, gold_task, tasks = encode_with_gold(votes["task"], known)
    (worker,), workers = encode_ids(votes["worker"])
    truth = np.full(len(tasks), np.nan)
    truth[gold_task] = _numbers(list(known.values()), "gold")

    answers = pd.Series(_numbers(votes["answer"], "answer")).groupby(task * len(workers) + worker).median()
    task, worker = np.divmod(answers.index.to_numpy(dtype=int), max(len(workers), 1))
    answer = answers.to_numpy()
    median = scale.median if scale else float(answers.quantile(0.5, interpolation="lower"))
    middle = np.where(np.isnan(truth[task]), _middle_vote(task, answer, median), truth[task])
    distance = np.abs(answer - middle)
    if scale is None:
        # Slips are rare. Where most people say 0, the middle votes span little, and many a vote is far from them.
        common = np.sort(distance)[: -max(2, len(distance) // 50)].max(initial=0)
        scale = Scale(tolerance or _default_tolerance(answer, middle), median, float(max(_span(middle), common)))
    is_slip = distance > SLIP_SPANS * max(scale.span, SHORT_SCALE * scale.tolerance)
    return RatingVotes(task, worker, answer, is_slip, truth, scale, tasks, workers.rename("worker"))


def _numbers(values: pd.Series | list[Any], name: str) -> np.ndarray:
    given = pd.Series(values)
    numbers = pd.to_numeric(given, errors="coerce").to_numpy(dtype=float)
    if not np.isfinite(numbers).all():
        raise ValueError(f"{name} {given[~np.isfinite(numbers)].tolist()[0]!r} is not a number: correct it or drop it")
    return numbers


def _middle_vote(task: np.ndarray, answer: np.ndarray, median: float) -> np.ndarray:
    """For each vote, its task's median. Of two middle votes, such as 5 and 500, it is the one more like all votes."""
    by_task = pd.Series(answer).groupby(task)
    low, high = (by_task.quantile(0.5, interpolation=side).loc[task].to_numpy() for side in ("lower", "higher"))
    return np.clip(median, low, high)


def _span(values: np.ndarray) -> float:
    """The range of the values, without the 2% at each end."""
    return float(np.ptp(np.quantile(values, [0.02, 0.98], method="nearest"))) if len(values) else 0.0


def _default_tolerance(answer: np.ndarray, middle: np.ndarray) -> float:
    """A tenth of the span of the tasks' middle votes, or of their size if all are alike; but 1 for stars."""
    span = _span(middle) or float(np.abs(middle).max(initial=0))
    if span <= SHORT_SCALE and (answer == answer.round()).all():
        return 1.0
    return (span or _span(answer) or SHORT_SCALE) / SHORT_SCALE
