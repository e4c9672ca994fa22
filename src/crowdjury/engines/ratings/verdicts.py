"""Each task's answer, and how far it may be from the truth: set guessers aside, fit the rest, and check the fit."""

from dataclasses import dataclass, replace

import numpy as np

from crowdjury.engines.memory import Memory
from crowdjury.engines.ratings.checks import find_pile, trusted_power
from crowdjury.engines.ratings.fit import PRIOR_VOTES, Habits, Weighing, fit_habits, weigh
from crowdjury.engines.ratings.guessers import find_guessers
from crowdjury.engines.ratings.votes import RatingVotes

SHARED_ERROR = 0.06
"""The variance of the error that all of a task's voters share, as a fraction of one vote's. No vote can show it."""
GUESSERS_SAY = 0.2
"""Who guesses may still know what is usual. They can move the whole project by this much of one vote's noise."""


@dataclass(frozen=True)
class RatingFit:
    """Everything is in the unit of the votes."""

    answer: np.ndarray
    spread: np.ndarray
    """By task: the scale of the answer's error, which has Student's distribution. 0 for gold."""
    degrees: np.ndarray
    """By task: that distribution's degrees of freedom."""
    level: np.ndarray
    """By task: its noise, as a multiple of the usual."""
    weight: np.ndarray
    """By vote: its share of its task's answer."""
    offset: np.ndarray
    noise: np.ndarray
    crowd_noise: float
    converged: bool


def fit_ratings(votes: RatingVotes, memory: Memory) -> RatingFit:
    codes, unit = memory.codes("workers", votes.workers), votes.tolerance
    guessing = find_guessers(votes) if memory.learning else np.zeros(len(codes))
    guessing = memory.keep_each("guessing", codes, guessing.astype(float)) > 0
    counted = ~votes.is_slip & ~guessing[votes.worker]
    habits, unchecked = _habits(votes, counted, codes, memory)
    found = weigh(votes, counted, habits)

    level = np.sqrt((habits.degrees + found.scatter) / (habits.degrees + found.checks))
    typical = memory.keep("mean square level", _mean(level**2))
    # The average vote is taken to have no offset. That is only as true as the mean of so many offsets is exact.
    turnout = votes.by_worker(counted) / max(counted.sum(), 1)
    centre = memory.keep("centre", (turnout @ habits.offset**2) * (turnout @ turnout))
    offsets = votes.by_task(found.weight**2 * habits.offset_variance[votes.worker])
    # Votes that all agree, as at the end of a scale, may share as large an error as any.
    shared = SHARED_ERROR * habits.crowd_variance * np.maximum(level**2, typical)
    variance = level**2 * (found.variance + offsets + centre) + shared

    usual, between, pull = _in_place_of_guesses(votes, found, typical * found.variance, guessing, memory)
    answer = found.answer + pull * (usual - found.answer)
    variance = (1 - pull) ** 2 * variance + pull**2 * between + _doubt(votes, found, unchecked, memory)

    # A young project knows its own noise only roughly, which thickens the tails as a task's own level does.
    known = memory.keep("checks", found.checks.sum()) + PRIOR_VOTES
    offset, noise = _plain_errors(votes, answer)
    return RatingFit(
        answer=answer,
        spread=np.sqrt(variance) * unit * np.isnan(votes.gold),
        degrees=1 / (1 / (habits.degrees + found.checks) + 1 / known),
        level=level,
        weight=found.weight,
        offset=np.where(guessing, offset, (habits.crowd_offset + habits.offset) * unit),
        noise=np.where(guessing, noise, np.sqrt(habits.crowd_variance * np.exp(habits.log_variance)) * unit),
        crowd_noise=float(np.sqrt(habits.crowd_variance)) * unit,
        converged=habits.converged,
    )


def _habits(votes: RatingVotes, counted: np.ndarray, codes: np.ndarray, memory: Memory) -> tuple[Habits, np.ndarray]:
    """The habits as far as they pass the check, and the workers' log-variances as they were before it."""
    unchecked = habits = Habits(np.zeros(len(codes)), np.zeros(len(codes)), np.zeros(len(codes)))
    if memory.learning:
        unchecked = habits = fit_habits(votes, counted)
        if (power := trusted_power(votes, weigh(votes, counted, habits))) < 1:
            habits = fit_habits(votes, counted, power * habits.log_variance)
        habits = replace(habits, crowd_offset=habits.crowd_offset - _guessers_shift(votes, counted, habits))
    # A newcomer's offset may be as large as the others' are.
    newcomer = [0, 0, _mean(habits.offset**2 + habits.offset_variance), 0]
    own = np.array([habits.offset, habits.log_variance, habits.offset_variance, unchecked.log_variance])
    own = memory.keep_each("habits", codes, own, default=newcomer)
    crowd = memory.keep("crowd", [*map(float, (habits.crowd_offset, habits.crowd_variance, habits.degrees))])
    return Habits(own[0], own[1], own[2], crowd[0], crowd[1], crowd[2], habits.converged), own[3]


def _guessers_shift(votes: RatingVotes, counted: np.ndarray, habits: Habits) -> float:
    """In tolerances, how far to go back toward the level of the plain mean. Gold knows that level better."""
    found = weigh(votes, counted, habits)
    guesses = ~counted & ~votes.is_slip & ~votes.is_constant[votes.worker]
    if not (guesses.any() and counted.any()):
        return 0.0
    gap = (votes.answer[counted | guesses].mean() - votes.answer[counted].mean()) / votes.tolerance
    most = GUESSERS_SAY * np.sqrt(found.residual @ found.residual / max(found.checks.sum(), 1))
    return float(np.clip(gap, -most, most) / (1 + np.isfinite(votes.gold).sum()))


def _in_place_of_guesses(
    votes: RatingVotes, found: Weighing, variance: np.ndarray, guessing: np.ndarray, memory: Memory
) -> tuple[float, float, np.ndarray]:
    """The usual answer, the variance of the truths around it, and for each task how far its answer is drawn to it.

    Guesses draw a plain mean toward the middle, which helps where the other votes say little. The usual answer takes
    their place as far as it helps, and never further than they would have.
    """
    is_gold = np.isfinite(votes.gold)
    is_judged = (found.variance > 0) | is_gold
    usual = memory.keep("usual answer", _mean(found.answer[is_judged]))
    seen = _mean(((found.answer[is_judged] - usual) / votes.tolerance) ** 2)
    between = max(seen - _mean(variance[is_judged]), 0) + (seen + 1) / np.sqrt(is_judged.sum() + 1)
    between = memory.keep("between tasks", between)
    share = votes.by_task(guessing[votes.worker]) / np.maximum(votes.by_task(np.ones(len(votes.task))), 1)
    return usual, between, np.where(is_judged, np.minimum(variance / (variance + between), share), 1)


def _doubt(votes: RatingVotes, found: Weighing, unchecked: np.ndarray, memory: Memory) -> np.ndarray:
    """A variance for each task: how far its answer would move if the votes had to be read in another way.

    One way is by the weights that failed the check; the other is without a value that people fall back on. Half comes
    from the task's own votes, and half from the whole project's, because a task may have drawn only one sort of voter.
    """
    counted = found.precision > 0
    precision = counted * np.exp(-unchecked)[votes.worker]
    weight = precision / np.maximum(votes.by_task(precision), 1e-12)[votes.task]
    moved = votes.by_task((weight - found.weight) * votes.answer) / votes.tolerance
    pile, strays = memory.keep("pile", list(find_pile(votes, counted)))
    is_off = counted & (votes.answer != pile)
    away = votes.by_task(is_off * (votes.answer - pile)) / np.maximum(votes.by_task(is_off), 1) / votes.tolerance
    freed = away * votes.by_task(counted & ~is_off) / np.maximum(votes.by_task(counted), 1)
    is_open = found.variance > 0
    own = (moved**2 + strays * freed**2) * is_open
    return (own + memory.keep("doubt", _mean(own[is_open]))) / 2


def _plain_errors(votes: RatingVotes, answer: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each worker's mean error and its standard deviation, for those who are not in the fit."""
    error, count = votes.answer - answer[votes.task], votes.by_worker(np.ones(len(votes.task)))
    offset = votes.by_worker(error) / count
    return offset, np.sqrt((votes.by_worker((error - offset[votes.worker]) ** 2) + votes.tolerance**2) / count)


def _mean(values: np.ndarray) -> float:
    return float(values.sum() / max(len(values), 1))
