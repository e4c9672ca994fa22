"""Each task's answer, and how far it may be from the truth: set guessers aside, fit the rest, and check the fit."""

from dataclasses import dataclass

import numpy as np

from crowdjury.engines.lookup import Lookup
from crowdjury.engines.ratings.checks import find_fallback, trusted_power
from crowdjury.engines.ratings.guessers import find_guessers
from crowdjury.engines.ratings.habits import PRIOR_VOTES, Habits, Weighing, fit_habits, weigh
from crowdjury.engines.ratings.votes import RatingVotes

SHARED_ERROR = 0.06
"""The variance of the error that all of a task's voters share, as a fraction of one vote's. No vote can show it."""
GUESSERS_PULL = 0.2
"""A guesser may still know what is usual. They can move the whole project by this much of one vote's noise."""


@dataclass(frozen=True)
class Raters:
    """Each worker's `Habits`, and the crowd's."""

    is_guessing: Lookup
    habits: Lookup
    """Rows: offset, log-variance, and the offset's variance."""
    unchecked: Lookup
    """The log-variances as they were before `trusted_power` checked them."""
    crowd_offset: float
    crowd_variance: float
    degrees: float

    def of(self, votes: RatingVotes) -> Habits:
        offset, log_variance, offset_variance = self.habits[votes.workers]
        return Habits(offset, log_variance, offset_variance, self.crowd_offset, self.crowd_variance, self.degrees)


@dataclass(frozen=True)
class UsualTask:
    """What the project's tasks are like as a whole. Variances are in square tolerances."""

    square_level: float
    centre_variance: float
    """Of the average vote's offset, which is taken to be 0."""
    answer: float
    between_tasks: float
    """The variance of the truths around the usual answer."""
    fallback: float
    fallback_share: float
    """Both as `find_fallback` gives them."""
    doubt: float
    checks: float
    """The degrees of freedom behind the crowd's noise."""


@dataclass(frozen=True)
class Estimates:
    """Everything is in the unit of the votes."""

    answer: np.ndarray
    spread: np.ndarray
    """By task: the scale of the answer's error, which has Student's distribution. Next to 0 for gold."""
    degrees: np.ndarray
    """By task: that distribution's degrees of freedom."""
    level: np.ndarray
    """By task: its noise, as a multiple of the usual."""
    weight: np.ndarray
    """By vote: its share of its task's answer."""
    offset: np.ndarray
    noise: np.ndarray
    crowd_noise: float


def fit_raters(votes: RatingVotes) -> tuple[Raters, bool]:
    """The habits as far as they pass the check, and whether their fit converged."""
    guessing = find_guessers(votes)
    counted = ~votes.is_slip & ~guessing[votes.worker]
    unchecked = habits = fit_habits(votes, counted)
    if (power := trusted_power(votes, weigh(votes, counted, habits))) < 1:
        habits = fit_habits(votes, counted, power * habits.log_variance)
    own = np.array([habits.offset, habits.log_variance, habits.offset_variance])
    # A newcomer's offset may be as large as the others' are.
    newcomer = [0, 0, _mean(habits.offset**2 + habits.offset_variance)]
    raters = Raters(
        is_guessing=Lookup.of(votes.workers, guessing, default=False),
        habits=Lookup.of(votes.workers, own, default=newcomer),
        unchecked=Lookup.of(votes.workers, unchecked.log_variance),
        crowd_offset=float(habits.crowd_offset - _guessers_shift(votes, counted, habits)),
        crowd_variance=float(habits.crowd_variance),
        degrees=float(habits.degrees),
    )
    return raters, habits.converged


def fit_usual(raters: Raters, votes: RatingVotes) -> UsualTask:
    habits, counted, found, level = _weighed(raters, votes)
    square_level, turnout = _mean(level**2), votes.by_worker(counted) / max(counted.sum(), 1)
    is_judged = (found.variance > 0) | np.isfinite(votes.gold)
    answer = _mean(found.answer[is_judged])
    seen = _mean(((found.answer[is_judged] - answer) / votes.tolerance) ** 2)
    between = max(seen - _mean(square_level * found.variance[is_judged]), 0) + (seen + 1) / np.sqrt(is_judged.sum() + 1)
    fallback, fallback_share = find_fallback(votes, found.precision > 0)
    return UsualTask(
        square_level=square_level,
        centre_variance=float((turnout @ habits.offset**2) * (turnout @ turnout)),
        answer=answer,
        between_tasks=float(between),
        fallback=fallback,
        fallback_share=fallback_share,
        doubt=_mean(_doubt(raters, votes, found, fallback, fallback_share)[found.variance > 0]),
        checks=float(found.checks.sum()),
    )


def estimate(raters: Raters, usual: UsualTask, votes: RatingVotes) -> Estimates:
    habits, _, found, level = _weighed(raters, votes)
    guessing, unit = raters.is_guessing[votes.workers], votes.tolerance
    offsets = votes.by_task(found.weight**2 * habits.offset_variance[votes.worker])
    # Votes that all agree, as at the end of a scale, may share as large an error as any.
    shared = SHARED_ERROR * habits.crowd_variance * np.maximum(level**2, usual.square_level)
    variance = level**2 * (found.variance + offsets + usual.centre_variance) + shared

    pull = _pull_of_usual(usual, votes, found, guessing)
    answer = found.answer + pull * (usual.answer - found.answer)
    # Half of the doubt is the whole project's, because a task may have drawn only one sort of voter.
    doubt = (_doubt(raters, votes, found, usual.fallback, usual.fallback_share) + usual.doubt) / 2
    variance = (1 - pull) ** 2 * variance + pull**2 * usual.between_tasks + doubt

    offset, noise = _plain_errors(votes, answer)
    return Estimates(
        answer=answer,
        # The floor lets gold pass through the same formulas, and counts a vote exactly one tolerance from it as within.
        spread=np.maximum(np.sqrt(variance) * unit * np.isnan(votes.gold), 1e-12 * unit),
        # A young project knows its own noise only roughly, which thickens the tails as a task's own level does.
        degrees=1 / (1 / (habits.degrees + found.checks) + 1 / (usual.checks + PRIOR_VOTES)),
        level=level,
        weight=found.weight,
        offset=np.where(guessing, offset, (habits.crowd_offset + habits.offset) * unit),
        noise=np.where(guessing, noise, np.sqrt(habits.crowd_variance * np.exp(habits.log_variance)) * unit),
        crowd_noise=float(np.sqrt(habits.crowd_variance)) * unit,
    )


def _weighed(raters: Raters, votes: RatingVotes) -> tuple[Habits, np.ndarray, Weighing, np.ndarray]:
    """These workers' habits, the votes that count, what they say, and each task's level of noise."""
    habits, counted = raters.of(votes), ~votes.is_slip & ~raters.is_guessing[votes.workers][votes.worker]
    found = weigh(votes, counted, habits)
    return habits, counted, found, np.sqrt((habits.degrees + found.scatter) / (habits.degrees + found.checks))


def _guessers_shift(votes: RatingVotes, counted: np.ndarray, habits: Habits) -> float:
    """In tolerances, how far to go back toward the level of the plain mean. Gold knows that level better."""
    found = weigh(votes, counted, habits)
    guesses = ~counted & ~votes.is_slip & ~votes.is_constant[votes.worker]
    if not (guesses.any() and counted.any()):
        return 0.0
    gap = (votes.answer[counted | guesses].mean() - votes.answer[counted].mean()) / votes.tolerance
    most = GUESSERS_PULL * np.sqrt(found.residual @ found.residual / max(found.checks.sum(), 1))
    return float(np.clip(gap, -most, most) / (1 + np.isfinite(votes.gold).sum()))


def _pull_of_usual(usual: UsualTask, votes: RatingVotes, found: Weighing, guessing: np.ndarray) -> np.ndarray:
    """For each task, how far its answer is drawn to the usual one.

    Guesses draw a plain mean toward the middle, which helps where the other votes say little. The usual answer takes
    their place as far as it helps, and never further than they would have.
    """
    is_judged, variance = (found.variance > 0) | np.isfinite(votes.gold), usual.square_level * found.variance
    share = votes.by_task(guessing[votes.worker]) / np.maximum(votes.by_task(np.ones(len(votes.task))), 1)
    return np.where(is_judged, np.minimum(variance / (variance + usual.between_tasks), share), 1)


def _doubt(raters: Raters, votes: RatingVotes, found: Weighing, fallback: float, fallback_share: float) -> np.ndarray:
    """A variance for each task: how far its answer would move if the votes had to be read in another way.

    One way is by the weights that failed the check; the other is without a value that people fall back on.
    """
    counted = found.precision > 0
    precision = counted * np.exp(-raters.unchecked[votes.workers])[votes.worker]
    weight = precision / np.maximum(votes.by_task(precision), 1e-12)[votes.task]
    moved = votes.by_task((weight - found.weight) * votes.answer) / votes.tolerance
    is_off = counted & (votes.answer != fallback)
    away = votes.by_task(is_off * (votes.answer - fallback)) / np.maximum(votes.by_task(is_off), 1) / votes.tolerance
    freed = away * votes.by_task(counted & ~is_off) / np.maximum(votes.by_task(counted), 1)
    return (moved**2 + fallback_share * freed**2) * (found.variance > 0)


def _plain_errors(votes: RatingVotes, answer: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each worker's mean error and its standard deviation, for those who are not in the fit."""
    error, count = votes.answer - answer[votes.task], votes.by_worker(np.ones(len(votes.task)))
    offset = votes.by_worker(error) / count
    return offset, np.sqrt((votes.by_worker((error - offset[votes.worker]) ** 2) + votes.tolerance**2) / count)


def _mean(values: np.ndarray) -> float:
    return float(values.sum() / max(len(values), 1))
