"""Total loss over total size, such as 1 - F1 or the mean squared error, measured by the review's random draws."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, stdtrit

from crowdjury.engines.review.sample import Sample, sample_of
from crowdjury.engines.review.state import LOSS_COLUMNS, Review

UNCLAIMED, CLAIM_SD = 0.05, 0.12
"""A real share, such as 1 - F1, is usually this far over an engine's claim, give or take: people err together."""
BAD_TASK = 1 / 3
"""The variance allows for one more draw that has lost this share of its size, so a spotless sample is not trusted."""
UNKNOWN_SQUARES = 4
"""For the upper end, a rating that no draw speaks for has this many times the squared error of the others."""


class MeasuredLoss(NamedTuple):
    """Verdicts that the expert has checked have no loss."""

    claimed: float
    interval: tuple[float, float, float] | None
    """The lower end of a 90% interval, the estimate and the upper end. None until enough draws are answered."""


def measure_loss(review: Review, among: np.ndarray, checked_size: float, is_share: bool) -> MeasuredLoss:
    """The ratio for a set of verdicts.

    Args:
        review: From `assess`, with losses for the set.
        among: As for `measure_error`.
        checked_size: The total size of the set's verdicts that an expert gave.
        is_share: A loss is at most its size. Otherwise it is a squared error.
    """
    loss, size = (review.losses[name].to_numpy() for name in ("loss", "size"))
    unchecked, sample = among & ~review.checked, sample_of(review, among)
    total = max(size[unchecked].sum() + checked_size, 1e-12)
    claimed = float(loss[unchecked].sum() / total)
    if not sample.is_enough:
        return MeasuredLoss(claimed, None)

    low, estimate, high, rest = _share(review, sample) if is_share else _mean_square(review, sample)
    # Skipped and new tasks, and those like them, are taken to be right for one end and wrong for the other.
    others = size[sample.skipped | sample.outside].sum()
    unsure = min((sample.weight @ sample.skipped[sample.seen] + sample.unreached) / sample.rest.sum(), 1)
    unknown = max(unsure, 0) * rest + others
    known, worst = rest + others - unknown, 1 if is_share else UNKNOWN_SQUARES * high
    total = max(rest + others + checked_size, 1e-12)
    ends = low * known / total, estimate * (rest + others) / total, (high * known + worst * unknown) / total
    return MeasuredLoss(claimed, (float(ends[0]), float(ends[1]), float(ends[2])))


def _share(review: Review, sample: Sample) -> tuple[float, float, float, float]:
    """For the rest: the lower end, the estimate, the upper end, and the total size.

    Both totals are the engine's, plus its weighted misses on the draws. The interval is Wilson's, for the number of
    plain draws that would have the ratio's variance (Korn and Graubard, 1998).
    """
    weight, (loss, size, real_loss, real_size) = _answered(review, sample)
    claim, claimed_size = (review.losses[name].to_numpy()[sample.rest].sum() for name in ("loss", "size"))
    total = max(claimed_size + weight @ (real_size - size), 1)
    ratio = float(np.clip((claim + weight @ (real_loss - loss)) / total, 0, 1))
    variance = _variance(weight, real_loss - loss - ratio * (real_size - size), sample) / total**2
    bad = BAD_TASK / sample.answered
    middle = (ratio + bad) / (1 + 2 * bad)
    draws, t = middle * (1 - middle) / (variance + bad**2), stdtrit(sample.answered - 1, 0.95)
    margin = t * np.sqrt(draws * ratio * (1 - ratio) + t**2 / 4)
    low, high = ((draws * ratio + t**2 / 2 + side * margin) / (draws + t**2) for side in (-1, 1))
    # A few draws are noisy, so the estimate leans toward the claim, by at most a standard error.
    pull = (min(claim / max(claimed_size, 1) + UNCLAIMED, 1) - ratio) * variance / (variance + CLAIM_SD**2)
    estimate = np.clip(ratio + np.clip(pull, -np.sqrt(variance), np.sqrt(variance)), low, high)
    return (low if real_loss.any() else 0.0), estimate, high, total


def _mean_square(review: Review, sample: Sample) -> tuple[float, float, float, float]:
    """As `_share`. The interval is a chi-square one, with the degrees of freedom of Satterthwaite (1946)."""
    weight, (loss, _, real_loss, _) = _answered(review, sample)
    rows = sample.rest.sum()
    # The claim counts as one more draw, so that a few exact answers do not show that there is no error.
    mean = (max(weight @ real_loss, 0) / rows * sample.answered + loss.mean()) / (sample.answered + 1) + 1e-12
    # Few draws seldom show a long tail, so the variance is at least that of normal errors.
    normal = (sample.answered - 1) * rows / (rows + sample.answered)
    freedom = max(min(2 * (mean * rows) ** 2 / (_variance(weight, real_loss, sample) + 1e-24), normal), 1)
    return mean * freedom / chdtri(freedom, 0.05), mean, mean * freedom / chdtri(freedom, 0.95), float(rows)


def _answered(review: Review, sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """The weights of the answered rows, which also stand for the skipped ones; and a row for each of LOSS_COLUMNS."""
    answered = review.checked[sample.seen]
    weight = sample.weight[answered]
    skipped = sample.weight[~answered].sum()
    weight = weight + skipped * weight.clip(0) / max(weight.clip(0).sum(), 1e-12)
    return weight, np.nan_to_num(review.losses[list(LOSS_COLUMNS)].to_numpy()[sample.seen][answered].T)


def _variance(weight: np.ndarray, values: np.ndarray, sample: Sample) -> float:
    """Of the weighted sum, as a guess at the sum over the rest, whose own rows vary too."""
    drawn = weight.clip(0) + 1e-12
    squares = (values - np.average(values, weights=drawn)) ** 2 * sample.answered / (sample.answered - 1)
    return float(weight**2 @ squares + drawn @ squares)
