"""What further reviews would do to the error of all the verdicts, and to the upper end of its interval."""

from dataclasses import dataclass
from itertools import cycle, filterfalse, islice

import numpy as np

from crowdjury.engines.review.error import Z, measure_error
from crowdjury.engines.review.plan import BLOCK, RANDOM_IN_BLOCK, draw_weight, random_steps
from crowdjury.engines.review.state import Review


@dataclass(frozen=True)
class Forecast:
    """Entry n of each array is for n more reviews, from none until no task is left. Neither array ever rises."""

    error: np.ndarray
    high: np.ndarray

    def reviews_for(self, target_error: float) -> int | None:
        """How many more reviews should bring the interval's upper end to the target. None if no number would."""
        enough = np.flatnonzero(self.high <= target_error)
        return int(enough[0]) if len(enough) else None


def forecast(review: Review) -> Forecast:
    """Play the plan forward on today's confidences. What the engine would learn from the answers is left out."""
    now = measure_error(review)
    left = ~review.checked & ~review.reached
    if not left.any():
        return Forecast(np.array([now.estimate]), np.array([now.high]))
    skipped = ~review.checked & review.reached
    doubt = 1 - review.confidence
    stays = doubt[skipped].sum() / now.rows
    rate = np.clip((now.estimate - stays) * now.rows / left.sum(), 0, 1)
    rows, doubt = review.by_task(left), review.by_task(doubt * left)
    rows, doubt = rows[rows > 0], doubt[rows > 0]
    order = _order(rows, doubt)
    size, errors = (np.append(np.cumsum(part[order][::-1])[::-1], 0) for part in (rows, _with_mean(doubt, rows, rate)))

    # Wilson's upper end, with today's evidence as the number of plain random draws that would give today's margin.
    top = (now.high - now.unanswerable - now.unreached) * now.rows / size[0]
    evidence = Z**2 * top * (1 - top) / (top - rate) ** 2 if now.measured and top > rate else now.sampled
    evidence = min(evidence, 2 * now.sampled * size[0] / len(rows))
    # Draws that were spent on tasks which have since been reviewed say nothing about the rest.
    sample = (evidence + np.arange(len(size)) * RANDOM_IN_BLOCK / BLOCK) * size / size[0]
    rates, z2 = np.clip(errors / np.maximum(size, 1), 0, 1), Z**2
    tops = (sample * rates + z2 / 2 + np.sqrt(z2 * sample * rates * (1 - rates) + z2**2 / 4)) / (sample + z2)
    high = np.minimum(tops * size / now.rows + now.unanswerable, now.high)
    high[0] = now.high
    error = errors / now.rows + stays
    return Forecast(error, np.maximum(np.minimum.accumulate(high), error))


def _with_mean(doubt: np.ndarray, rows: np.ndarray, rate: float) -> np.ndarray:
    """Each task's expected errors, moved so that they add up to the measured rate."""
    expected = doubt.sum() / rows.sum()
    if rate > expected:
        return doubt + (rows - doubt) * (rate - expected) / (1 - expected)
    return doubt * rate / expected if expected else doubt


def _order(rows: np.ndarray, doubt: np.ndarray) -> list[int]:
    """One order in which the plan might ask every task."""
    waits = np.random.default_rng(0).exponential(size=len(rows)) / draw_weight(rows, doubt)
    asked: dict[int, None] = {}
    orders = np.argsort(-doubt, kind="stable"), np.argsort(waits)
    queues = [filterfalse(asked.__contains__, order.tolist()) for order in orders]
    for at_random in islice(cycle(islice(random_steps(0), BLOCK)), len(rows)):
        asked[next(queues[int(at_random)])] = None
    return list(asked)
