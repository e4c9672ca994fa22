"""Check what the fit takes for granted: that people err independently, and around the truth."""

import numpy as np

from crowdjury.engines.ratings.habits import PRIOR_VOTES, Weighing
from crowdjury.engines.ratings.votes import RatingVotes

POWERS = (1, 0.7, 0.5, 0.3, 0.15)
"""Weights that fail are tried again nearer to equal, raised to each of these."""
HARMLESS_STEP = 0.5
"""A step away from the plain mean does no harm if the truth lies, on average, at least half of the way along it."""
CAUTION = 2
"""The gain must be this many standard errors above 0."""
FALLBACK_SHARE = 0.15
"""As a share of the votes that are far from the others."""
FAR = 2
"""In standard deviations of a vote: so far from a task's other votes, hardly anybody gives one particular value."""


def trusted_power(votes: RatingVotes, found: Weighing) -> float:
    """The highest of `POWERS` at which the weights pass, or else 0.

    A fit takes agreement for skill, so people who copy each other, or keep to one part of the scale, can capture it. If
    the weights are right, the weighted mean of a task's other votes foretells a vote better than their plain mean does,
    whoever cast it. If a group has captured them, that holds only for its own votes. So the others are the witnesses.
    """
    counted = found.precision > 0
    if has_fallback(votes, counted):
        return 0
    plain, gold = votes.others(found.corrected, counted), votes.gold[votes.task]
    # A witness counts for less than the others on its task do on average. Gold is a witness to all of its votes.
    is_witness = counted & (found.precision < votes.others(found.precision, counted)) & ~np.isnan(plain)
    is_witness = np.where(np.isnan(gold), is_witness, counted & ~np.isnan(plain))
    miss = np.where(is_witness, np.where(np.isnan(gold), found.corrected, gold) - plain, 0) / votes.tolerance
    for power in POWERS:
        weight = (found.precision / found.precision.max(initial=1e-300)) ** power
        step = np.where(is_witness, votes.others(found.corrected, weight) - plain, 0) / votes.tolerance
        gain = votes.by_task(step * (miss - HARMLESS_STEP * step))
        if gain.any() and gain.sum() > CAUTION * gain.std() * np.sqrt(len(gain)) + 1e-9:
            return power
    return 0


def find_fallback(votes: RatingVotes, counted: np.ndarray) -> tuple[float, float]:
    """The commonest value, and its share of the votes that are cast where the other values are far from it.

    People may give one value, such as 0, whenever they see nothing to say. Otherwise that share is close to 0.
    """
    values, times = np.unique(votes.answer[counted], return_counts=True)
    fallback = float(values[times.argmax()]) if len(values) else 0.0
    away, is_off = (votes.answer - fallback) / votes.tolerance, counted & (votes.answer != fallback)
    count = votes.by_task(is_off)
    mean = votes.by_task(is_off * away) / np.maximum(count, 1)
    free = np.maximum(count - 1, 0).sum()
    noise = np.sqrt((is_off @ (away - mean[votes.task]) ** 2 + PRIOR_VOTES) / (free + PRIOR_VOTES))
    is_far = counted & (np.abs(votes.others(away, is_off)) > FAR * noise)
    # A guesser gives every value now and then, so only the commonest's lead over the next counts, less chance.
    most, next_most = times.max(initial=1), np.sort(times)[:-1].max(initial=0)
    excess = max(most - next_most - np.sqrt(most + next_most), 0) / most
    return fallback, float(excess * (is_far & ~is_off).sum() / (is_far.sum() + PRIOR_VOTES))


def has_fallback(votes: RatingVotes, counted: np.ndarray) -> bool:
    """Whether so many fall back on one value that neither agreement nor its lack shows who is any good."""
    return find_fallback(votes, counted)[1] > FALLBACK_SHARE
