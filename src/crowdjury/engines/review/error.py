"""The share of a set of verdicts that is wrong, measured by the review's random draws."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri

from crowdjury.engines.review.state import Review

Z = float(ndtri(0.95))
FEWEST_DRAWS = 3
"""Rows on which fewer random draws than this fell, or could be expected to, are not measured."""
NEAR_TIES = 0.03
"""Any refit turns over about this share of verdicts, as often for the better as for the worse. More is a warning."""
ALIKE_PRIOR = 2.0
"""A task's questions are taken to be wrong together, with the weight of this many errors."""


@dataclass(frozen=True)
class MeasuredError:
    """Shares of the set's rows, with the rows that the expert has checked counted as right."""

    estimate: float
    low: float
    high: float
    """`low` to `high` is a 90% interval."""
    claimed: float
    """What the confidences promised, before calibration."""
    unanswerable: float
    """The estimated share that the expert would skip. `low` takes it to be right, and `high` to be wrong."""
    unreached: float
    """The share that too few random draws could reach, such as new tasks. It widens the interval in the same way."""
    rows: int
    sampled: int
    """How many random draws in the set were answered."""

    @property
    def measured(self) -> bool:
        """False while `estimate` is only the model's claim, and the interval only says what is possible."""
        return self.sampled >= FEWEST_DRAWS

    @property
    def all_checked(self) -> bool:
        """An expert gave every verdict, so there is nothing to measure."""
        return self.rows > 0 and self.high == 0


def measure_error(review: Review, among: ArrayLike | None = None, rows: int | None = None) -> MeasuredError:
    """The error of all verdicts, or of a set of them.

    This is the model's own estimate, plus what the random draws say that it misses (Des Raj, 1956, for draws in
    sequence; Zrnic and Candès, "Active Statistical Inference", 2024, for the use of the model).

    Args:
        review: From `assess`.
        among: For each verdict, whether it is in the set. For a reviewed one, say whether it would be there without
            the expert's answer: go by `review.confidence` and the class from `held_out`.
        rows: How many rows the set really has, if the expert's answers have moved some in or out.
    """
    among = np.ones(len(review.task), bool) if among is None else np.asarray(among, bool)
    unchecked = among & ~review.checked
    rows = int(among.sum()) if rows is None else rows
    if rows < unchecked.sum():
        raise ValueError(f"`rows` is {rows}, but the set has {unchecked.sum()} unchecked rows alone")
    doubt = 1 - review.confidence
    draws = review.draws[review.draws["reached"] & (review.draws["chance"] > 0)]
    covered = _covered(review, draws)
    drawn, known, unseen = _weights(review, draws, covered)

    seen = among & review.reached & covered[review.task]
    rest = unchecked & ~review.reached & covered[review.task]
    sampled = np.count_nonzero(review.by_task(seen & review.checked) * drawn)
    drawn, known = drawn[review.task][seen], known[review.task][seen]
    skipped, outside = unchecked & review.reached, unchecked & ~review.reached & ~rest
    size = rest.sum()
    if sampled < FEWEST_DRAWS or not size:
        low, estimate, high, unanswerable, unreached = 0.0, doubt[rest].sum(), float(size), 0.0, float(size)
    else:
        # Scaled so that the weights stand for exactly the rows that are left, however many draws fell in the set.
        weight = drawn * (size + known.sum()) / drawn.sum() - known
        squares = rest.astype(float)
        squares[seen] = weight**2
        totals, spread = _spread(
            doubt, rest, squares * _design_effect(review, seen | rest), int(np.count_nonzero(drawn))
        )
        margin = Z * spread + max(review.unstable[rest].sum() - NEAR_TIES * size, 0)
        low, estimate, high = (
            np.clip(doubt[rest].sum() + weight @ (np.where(review.checked, review.wrong, guess) - doubt)[seen], 0, size)
            for guess in (0, doubt, 1)
        )
        # One error on a heavy draw overshoots, so the lower end allows for skew (Cornish and Fisher). The same term
        # would pull the upper end in. It stays out, as a margin for a lead who stops at the first good figure.
        skew = (Z**2 - 1) / 6 * (weight**3).sum() / (weight**2).sum() * np.maximum(1 - 2 * totals / size, 0)
        low = min(estimate, totals[totals + margin + np.maximum(skew, 0) >= low].min(initial=size))
        high = max(estimate, totals[totals - margin <= high].max())
        unanswerable = np.clip(weight @ skipped[seen], 0, size)
        unreached = min(size, unseen * len(review.task) / len(review.tasks))
        low, high = low * (1 - unreached / size), high + (size - high) * unreached / size

    def share(count: float) -> float:
        return float(count / max(rows, 1))

    return MeasuredError(
        estimate=share(estimate + doubt[skipped | outside].sum()),
        low=share(low),
        high=share(high + (skipped | outside).sum()),
        claimed=share((1 - review.claimed)[unchecked].sum()),
        unanswerable=share(unanswerable + skipped.sum()),
        unreached=share(unreached + outside.sum()),
        rows=rows,
        sampled=int(sampled),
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


def _design_effect(review: Review, counted: np.ndarray) -> np.ndarray:
    """By verdict: how many times larger its variance is because a task's questions go wrong together (Kish, 1965)."""
    others = (review.by_task(counted) - 1)[review.task]
    miss = np.where(counted & review.checked, review.wrong - (1 - review.confidence), 0)
    together = (review.by_task(miss) ** 2).sum() - miss @ miss
    return 1 + others * np.clip((together + ALIKE_PRIOR) / (others @ miss**2 + ALIKE_PRIOR), 0, 1)


def _spread(doubt: np.ndarray, rest: np.ndarray, squares: np.ndarray, sample: int) -> tuple[np.ndarray, np.ndarray]:
    """Each number of errors that `rest` could hold, and the standard deviation that the estimate would then have.

    As in Wilson's interval, the variance is that of the supposed error, so a sample with no errors is not trusted
    too far. Errors that the model does not expect are supposed to fall anywhere, on its surest verdicts too.
    """
    steps = np.linspace(0, 1, 2001)
    # Each row's chance of being wrong is floor + scale * doubt.
    floor, scale = np.append(0 * steps, steps), np.append(steps, 1 - steps)
    totals = floor * rest.sum() + scale * doubt[rest].sum()
    # The variance pools the supposed rest with the sample, which matters once few rows are left.
    pull = rest.sum() / (rest.sum() + sample)
    floor, scale = pull * floor, 1 - pull * (1 - scale)
    mean = floor * squares.sum() + scale * (squares @ doubt)
    square = floor**2 * squares.sum() + 2 * floor * scale * (squares @ doubt) + scale**2 * (squares @ doubt**2)
    return totals, np.sqrt(np.maximum(mean - square, 0))
