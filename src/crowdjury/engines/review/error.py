"""The share of a set of verdicts that is wrong, measured by the review's random draws."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from crowdjury.engines.review.sample import FEWEST_DRAWS, sample_of
from crowdjury.engines.review.state import Review

Z = float(ndtri(0.96))
"""A little over a 90% interval's: with weighted draws and a fitted model, that one holds in only about 88% of runs."""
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

    This is the model's own estimate, plus what the random draws say that it misses (Zrnic and Candès, "Active
    Statistical Inference", 2024).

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
    doubt = 1 - review.baseline
    sample = sample_of(review, among)
    seen, weight, rest, skipped, outside = sample.seen, sample.weight, sample.rest, sample.skipped, sample.outside
    size = rest.sum()
    if not sample.is_enough:
        low, estimate, high, unanswerable, unreached = 0.0, doubt[rest].sum(), float(size), 0.0, float(size)
    else:
        squares = rest.astype(float)
        squares[seen] = weight**2
        totals, spread = _spread(doubt, rest, squares * _design_effect(review, seen | rest), sample.draws)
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
        unreached = sample.unreached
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
        sampled=sample.answered,
    )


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
