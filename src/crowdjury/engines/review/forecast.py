"""What further answers would do to the error and to the upper end of its interval, and how many should be picks."""

from dataclasses import dataclass

import numpy as np

from crowdjury.engines.review.error import MeasuredError, Z, measure_error
from crowdjury.engines.review.state import Review

BLOCK = 5
PICKS_IN_BLOCK = 4
"""Of every BLOCK steps, at most this many are picks."""
PICKS_WITH_LOSSES = 1
"""The same where verdicts can be partly right. Most then have a fault, so a random draw mends nearly as much."""
MARGIN_WORTH = 0.5
"""With no target, a point off the interval's upper margin is worth this share of a point off the error."""
PICK_DISCOUNT = 0.8
"""With a target, what picks would remove counts for this much less: it is only claimed, and luck may end it sooner."""
MODEL_DRAWS = 30
"""The forecast trusts the confidences as much as this many random draws, so that one early answer does not swing it."""


@dataclass(frozen=True)
class Forecast:
    """Entry n of each array is for n more reviews, from none until no task is left."""

    error: np.ndarray
    high: np.ndarray
    """Neither this nor `error` ever rises."""
    picks: np.ndarray
    """How many of the n are best spent on picks."""

    def reviews_for(self, target_error: float) -> int | None:
        """How many more reviews should bring the interval's upper end to the target. None if no number would."""
        enough = np.flatnonzero(self.high <= target_error)
        return int(enough[0]) if len(enough) else None


def picks_in_block(review: Review) -> int:
    return PICKS_WITH_LOSSES if review.has_losses else PICKS_IN_BLOCK


def forecast(review: Review, target: float | None = None) -> Forecast:
    """Try each split of n answers into picks and random draws, on today's confidences, and keep the best.

    With a `target`, that is the one with the lowest upper end. What the engine would learn is left out.
    """
    now = measure_error(review)
    left = ~review.checked & ~review.reached
    if not left.any():
        return Forecast(np.array([now.estimate]), np.array([now.high]), np.zeros(1, int))
    doubt = 1 - review.confidence
    stays = doubt[~review.checked & review.reached].sum() / now.rows
    measured = float(np.clip((now.estimate - stays) * now.rows / left.sum(), 0, 1))
    rate = (now.sampled * measured + MODEL_DRAWS * doubt[left].mean()) / (now.sampled + MODEL_DRAWS)
    rows, doubt = review.by_task(left), review.by_task(doubt * left)
    rows, doubt = rows[rows > 0], doubt[rows > 0]
    tasks, order = len(rows), np.argsort(-doubt, kind="stable")
    # Entry k of each is what remains after k picks.
    size, errors = (np.append(np.cumsum(part[order][::-1])[::-1], 0) for part in (rows, _with_mean(doubt, rows, rate)))

    # A row for each number of answers, and a column for each split.
    answers = np.unique(np.append(0, np.geomspace(1, tasks, 400).round()))[:, None]
    splits = np.ones(1) if review.has_losses else np.linspace(0, 1, 33)
    picks = (answers * splits * picks_in_block(review) / BLOCK).round().astype(int)
    rates = np.clip(errors[picks] / np.maximum(size[picks], 1), 0, 1)
    remains = size[picks] * (tasks - answers) / np.maximum(tasks - picks, 1)
    # Draws that fell on tasks which are later picked say nothing about the rest.
    earlier = _evidence(now, measured, size[0], tasks) * size[picks] / size[0]
    sample = earlier + answers - picks
    # Wilson's upper end. What the earlier draws found stays in the sample, less the errors that picks remove.
    found = np.clip(rates + (measured - rate) * earlier / np.maximum(sample, 1), 0, 1)
    spread = Z * np.sqrt(sample * found * (1 - found) + Z**2 / 4)
    error = rates * remains / now.rows + stays
    high = (sample * found + Z**2 / 2 + spread) / (sample + Z**2) * remains / now.rows + now.unanswerable
    margin, removed = high - error, error[:, :1] - error
    cost = error + MARGIN_WORTH * margin if target is None else high + PICK_DISCOUNT * removed
    best = cost.argmin(axis=1)

    def curve(values: np.ndarray, first: float) -> np.ndarray:
        chosen = values[np.arange(len(best)), best]
        return np.interp(np.arange(tasks + 1), answers[:, 0], np.append(first, chosen[1:]))

    error, high = np.minimum.accumulate(curve(error, now.estimate)), np.minimum.accumulate(curve(high, now.high))
    return Forecast(error, np.maximum(high, error), curve(picks, 0).round().astype(int))


def _evidence(now: MeasuredError, rate: float, size: float, tasks: int) -> float:
    """The number of plain random draws that would give today's margin."""
    top = (now.high - now.unanswerable - now.unreached) * now.rows / size
    draws = Z**2 * top * (1 - top) / (top - rate) ** 2 if now.measured and rate < top < 1 else now.sampled
    return min(draws, 2 * now.sampled * size / tasks)


def _with_mean(doubt: np.ndarray, rows: np.ndarray, rate: float) -> np.ndarray:
    """Each task's expected errors, moved so that they add up to the measured rate."""
    expected = doubt.sum() / rows.sum()
    if rate > expected:
        return doubt + (rows - doubt) * (rate - expected) / (1 - expected)
    return doubt * rate / expected if expected else doubt
