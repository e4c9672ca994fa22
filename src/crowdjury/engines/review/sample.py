"""Which verdicts the random draws speak for, and how much each draw weighs (Des Raj, 1956, for draws in sequence)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from crowdjury.engines.review.state import Review

FEWEST_DRAWS = 3
"""Rows on which fewer random draws than this fell, or could be expected to, are not measured."""


@dataclass(frozen=True)
class Sample:
    """Of a set of verdicts. The masks have an entry for each verdict of the review."""

    seen: np.ndarray
    """The expert has answered or skipped it."""
    weight: np.ndarray
    """For each of `seen`. A weighted sum over those estimates the sum over `rest`. Empty unless `is_enough`."""
    rest: np.ndarray
    """The expert has not seen it, but the draws speak for it."""
    skipped: np.ndarray
    outside: np.ndarray
    """Too new for the draws to speak for it."""
    unreached: float
    """How many of `rest` the draws must have lacked, though their times do not show it."""
    draws: int
    answered: int
    """Of those random draws."""

    @property
    def is_enough(self) -> bool:
        return len(self.weight) > 0


def sample_of(review: Review, among: np.ndarray) -> Sample:
    draws = review.draws[review.draws["reached"] & (review.draws["chance"] > 0)]
    covered = _covered(review, draws)
    drawn, known, unseen = _weights(review, draws, covered)
    unchecked = among & ~review.checked
    seen = among & review.reached & covered[review.task]
    rest = unchecked & ~review.reached & covered[review.task]
    answered = int(np.count_nonzero(review.by_task(seen & review.checked) * drawn))
    drawn, known = drawn[review.task][seen], known[review.task][seen]
    weight = np.empty(0)
    if answered >= FEWEST_DRAWS and rest.any():
        # Scaled so that the weights stand for exactly the rows that are left, however many draws fell in the set.
        weight = drawn * (rest.sum() + known.sum()) / drawn.sum() - known
    return Sample(
        seen,
        weight,
        rest,
        skipped=unchecked & review.reached,
        outside=unchecked & ~review.reached & ~rest,
        unreached=min(int(rest.sum()), unseen * len(review.task) / max(len(review.tasks), 1)),
        draws=int(np.count_nonzero(drawn)),
        answered=answered,
    )


def _covered(review: Review, draws: pd.DataFrame) -> np.ndarray:
    """By task: false for the newest tasks, as long as they could expect too few draws between them."""
    arrivals, cohort, sizes = np.unique(review.arrived, return_inverse=True, return_counts=True)
    chance = _sum_since(draws, 1 / draws["pool"].to_numpy(), arrivals)
    expected = np.cumsum((sizes * chance)[::-1])[::-1]
    # Tasks that had most of the draws are not new, however few they are.
    return ((expected >= FEWEST_DRAWS) & (chance > 0) | (chance > chance.max(initial=0) / 2))[cohort]


def _weights(review: Review, draws: pd.DataFrame, covered: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Each random draw estimates the total over the tasks that were then left. This averages those estimates.

    Returns:
        By task, its weight in that average as a draw. By task, its weight as a part of those totals that has since
        become known, and is to be taken off. And the mean number of tasks that a draw's pool must have lacked.
    """
    step, pool, newest, chance, position = (
        draws[name].to_numpy() for name in ("step", "pool", "newest", "chance", "position")
    )
    # A draw counts for more if the project was smaller, and if more of it had been reviewed.
    precision = (pool + step) / pool**2
    total = _sum_since(draws, precision, review.arrived)
    drawn, known = np.zeros((2, len(review.tasks)))
    reached = np.flatnonzero(covered & np.isfinite(review.step))
    waiting = np.sort(review.arrived[covered & np.isinf(review.step) & (review.by_task(~review.checked) > 0)])
    lacked = np.searchsorted(waiting, newest, side="right") - pool
    for t in range(len(draws)):
        left = reached[(review.step[reached] >= step[t]) & (review.arrived[reached] <= newest[t])]
        known[left] += precision[t] / total[left]
        lacked[t] += len(left)
        if position[t] in left:
            drawn[position[t]] += precision[t] / total[position[t]] / chance[t]
    return drawn, known, np.average(np.maximum(lacked, 0), weights=precision) if len(draws) else 0.0


def _sum_since(draws: pd.DataFrame, values: np.ndarray, arrived: np.ndarray) -> np.ndarray:
    """For each time of arrival, the sum of `values` over the draws that were made since."""
    order = np.argsort(draws["newest"].to_numpy())
    sums = np.append(np.cumsum(values[order][::-1])[::-1], 0)
    return sums[np.searchsorted(draws["newest"].to_numpy()[order], arrived)]
