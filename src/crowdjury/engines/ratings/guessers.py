"""Find the workers whose answers do not follow the tasks: they always say the same, guess, or reverse the scale.

Closeness to other votes cannot show this, because people who always say 0 are very close to each other. So the test is
whether a worker's answers rise and fall with those of the others on the same tasks.
"""

import numpy as np
from scipy.special import expit, logit

from crowdjury.engines.ratings.checks import has_fallback
from crowdjury.engines.ratings.votes import RatingVotes

ROUNDS = 3
CONSTANT_TASKS = 8
"""A worker is constant if they have given only one answer, and others gave another on this many of their tasks."""
SLOPE_SD = 0.1, 0.35
"""As shares of the usual slope: how far a guesser's may be from 0, and anybody else's from the usual."""
SURE = 0.8
"""A worker is set aside if it is this likely that they guess."""
PRIOR_VOTES = 3
"""A worker is taken to have been as noisy as the crowd on this many votes before their first."""


def find_guessers(votes: RatingVotes) -> np.ndarray:
    """For each worker, whether to set them aside. It is never everybody."""
    usable = ~votes.is_slip
    others = votes.others(votes.answer, usable)
    differing = votes.by_worker(np.abs(others - votes.answer) > 1e-6 * votes.tolerance)
    constant = votes.is_constant & (differing >= CONSTANT_TASKS)
    guessing = constant
    for _ in range(ROUNDS):
        if guessing.all():
            break
        slope, variance, usual = _slopes(votes, usable, guessing)
        reversing = slope < -3 * np.sqrt(variance)
        guessing = constant | reversing | (_chance_of_guessing(slope, variance, usual) > SURE)
        # Those who agree with each other are a camp, and the votes cannot say which camp is right.
        unrelated = guessing & ~constant & ~reversing
        if _agree(votes, usable & unrelated[votes.worker]):
            guessing = guessing & ~unrelated
    if has_fallback(votes, usable & ~(guessing & votes.is_constant)[votes.worker]):
        guessing = constant
    return guessing & ~guessing.all()


def _slopes(votes: RatingVotes, usable: np.ndarray, guessing: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Each worker's slope on the others' mean, its variance, and the usual slope."""
    gold = votes.gold[votes.task]
    others = np.where(np.isnan(gold), votes.others(votes.answer, usable & ~guessing[votes.worker]), gold)
    compared = usable & ~np.isnan(others)
    x, y = (_about_own_mean(votes, each, compared) for each in (others, votes.answer))
    xx, xy, yy = votes.by_worker(x * x) + 1e-9, votes.by_worker(x * y), votes.by_worker(y * y)
    unexplained, free = np.maximum(yy - xy**2 / xx, 0), np.maximum(votes.by_worker(compared) - 2, 0)
    crowd = (unexplained[~guessing].sum() + PRIOR_VOTES) / (free[~guessing].sum() + PRIOR_VOTES)
    variance = (unexplained + PRIOR_VOTES * crowd) / (free + PRIOR_VOTES) / xx
    return xy / xx, variance, max(xy[~guessing].sum() / xx[~guessing].sum(), 0)


def _chance_of_guessing(slope: np.ndarray, variance: np.ndarray, usual: float) -> np.ndarray:
    flat, rising = (variance + (share * usual) ** 2 for share in SLOPE_SD)
    slope = slope.clip(0, usual)
    evidence = ((slope - usual) ** 2 / rising - slope**2 / flat + np.log(rising / flat)) / 2
    share = 0.1
    for _ in range(10):
        chance = expit(evidence + logit(share))
        share = (chance.sum() + 0.5) / (len(chance) + 5)
    return chance


def _agree(votes: RatingVotes, among: np.ndarray) -> bool:
    own = _about_own_mean(votes, votes.answer, among)
    together = (votes.by_task(own) ** 2 - votes.by_task(own**2)) / 2
    by_chance = np.sqrt((together**2).sum())
    pairs = own**2 @ (votes.by_task(among) - 1)[votes.task] / 2
    return bool(together.sum() > max(by_chance, 0.15 * pairs))


def _about_own_mean(votes: RatingVotes, values: np.ndarray, among: np.ndarray) -> np.ndarray:
    """In tolerances, and 0 for the votes that are not `among` those that count."""
    mean = votes.by_worker(np.where(among, values, 0)) / np.maximum(votes.by_worker(among), 1)
    return np.where(among, values - mean[votes.worker], 0) / votes.tolerance
