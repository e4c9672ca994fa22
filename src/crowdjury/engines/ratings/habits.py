"""Fit each worker's offset and noise, with each task's answer and its own level of noise integrated out.

    vote = answer + offset(worker) + noise(worker) x level(task) x a standard normal

Answers have a flat prior, so a verdict is a weighted mean of its votes less their offsets, and is not drawn toward the
other tasks. 1 / level^2 has a gamma prior with mean 1, so an answer's posterior is Student's t. All is measured in
tolerances, which makes the fit the same in any unit.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import gammaln, softmax

from crowdjury.engines.ratings.votes import RatingVotes

SPREADS = np.array([0, 0.1, 0.15, 0.22, 0.33, 0.5, 0.75, 1.1, 1.7, 2.5])
"""How far workers may differ, as a standard deviation: of offsets over the crowd's noise, and of log-variances."""
LEAST_UNIT = 0.5
"""In tolerances. Offsets are measured by no less than this: a very steady crowd may still have a harsh member."""
WIDEST = 3
"""The most that a log-variance may differ from the crowd's. Workers who always agree would drive it on for ever."""
ALL_ALIKE = 0.8
"""The prior chance that they do not differ at all, which makes every verdict the plain mean."""
DEGREES = np.array([1.5, 2, 3, 4, 6, 9, 14, 25, 50, 100])
"""The degrees of freedom that the prior on tasks' levels may have. The fewer, the more tasks differ."""
PRIOR_VOTES = 3
"""Before its first votes, a crowd is taken to have missed by one tolerance on this many."""
DAMPING = 0.6
"""All workers move at once, so each goes only part of the way."""
MAX_ITERATIONS = 500
SMALLEST_STEP = 1e-4


@dataclass(frozen=True)
class Habits:
    """Measured in tolerances. Arrays are by worker."""

    offset: np.ndarray
    log_variance: np.ndarray
    """Beside the crowd's."""
    offset_variance: np.ndarray
    crowd_offset: float = 0.0
    crowd_variance: float = 1.0
    degrees: float = DEGREES[-1]
    converged: bool = True


@dataclass(frozen=True)
class Weighing:
    """What the votes say, given the habits. A task with no vote that counts has an answer and a variance of 0."""

    answer: np.ndarray
    """By task, in the unit of the votes."""
    variance: np.ndarray
    """By task, in square tolerances, if its level is 1 and its votes err independently. 0 for gold."""
    scatter: np.ndarray
    checks: np.ndarray
    """By task: the degrees of freedom of its `scatter`."""
    corrected: np.ndarray
    """By vote, as are the rest: the answer less its offset."""
    precision: np.ndarray
    weight: np.ndarray
    residual: np.ndarray


def weigh(votes: RatingVotes, counted: np.ndarray, habits: Habits) -> Weighing:
    task, worker, is_gold = votes.task, votes.worker, ~np.isnan(votes.gold)
    precision = counted / (habits.crowd_variance * np.exp(habits.log_variance))[worker]
    total = votes.by_task(precision)
    variance = np.divide(1, total, out=np.zeros(len(total)), where=~is_gold & (total > 0))
    weight = precision * variance[task]
    corrected = votes.answer - (habits.crowd_offset + habits.offset[worker]) * votes.tolerance
    answer = np.where(is_gold, votes.gold, votes.by_task(weight * corrected))
    residual = counted * (corrected - answer[task]) / votes.tolerance
    checks = np.maximum(votes.by_task(counted) - ~is_gold, 0)
    scatter = votes.by_task(precision * residual**2)
    return Weighing(answer, variance, scatter, checks, corrected, precision, weight, residual)


def fit_habits(votes: RatingVotes, counted: np.ndarray, log_variance: np.ndarray | None = None) -> Habits:
    """Fisher scoring on the restricted likelihood, which allows for each vote's pull on the answer that judges it.

    Only the `counted` votes take part. A `log_variance` that is given is kept.
    """
    task, is_gold, zeros = votes.task, ~np.isnan(votes.gold), np.zeros(len(votes.workers))
    habits, turnout = Habits(zeros, zeros if log_variance is None else log_variance, zeros), votes.by_worker(counted)
    for _ in range(MAX_ITERATIONS):
        found = weigh(votes, counted, habits)
        degrees = _prior_degrees(found.scatter, found.checks)
        trust = found.precision * ((degrees + found.checks) / (degrees + found.scatter))[task]
        free = counted - found.weight
        pull, stiffness = trust * found.residual, trust * free
        noise = max(np.sqrt(habits.crowd_variance), LEAST_UNIT)
        offset, offset_variance = _shrink(habits.offset, votes.by_worker(pull), votes.by_worker(stiffness), noise)
        # Only gold can show that the whole crowd is too high or too low. Each gold task counts as one observation.
        on_gold = is_gold[task] / np.maximum(found.checks[task], 1)
        (crowd_offset,), _ = _shrink(habits.crowd_offset, pull[None] @ on_gold, stiffness[None] @ on_gold, noise)
        spread = habits.log_variance
        if log_variance is None:
            excess, evidence = votes.by_worker(pull * found.residual - free) / 2, votes.by_worker(free**2) / 2
            spread = _centred(_shrink(spread, _in_logs(excess, evidence), evidence, 1.0)[0], turnout > 0)
        growth = (pull @ found.residual + PRIOR_VOTES / habits.crowd_variance) / (found.checks.sum() + PRIOR_VOTES)

        # The average vote has no offset, so the project as a whole is as high as the plain mean has it.
        steps = (
            _centred(offset, turnout) - habits.offset,
            crowd_offset - habits.crowd_offset,
            spread.clip(-WIDEST, WIDEST) - habits.log_variance,
        )
        habits = replace(habits, offset_variance=offset_variance, degrees=degrees)
        if np.abs(np.hstack([steps[0] / noise, steps[1] / noise, steps[2], growth - 1])).max() < SMALLEST_STEP:
            return habits
        habits = replace(
            habits,
            offset=habits.offset + DAMPING * steps[0],
            crowd_offset=habits.crowd_offset + DAMPING * steps[1],
            log_variance=habits.log_variance + DAMPING * steps[2],
            crowd_variance=habits.crowd_variance * growth,
        )
    return replace(habits, converged=False)


def _centred(effects: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """What all workers have in common belongs to the crowd."""
    return (effects - effects @ weight / max(weight.sum(), 1)) * (weight > 0)


def _in_logs(slope: np.ndarray, information: np.ndarray) -> np.ndarray:
    """The slope of a log-variance, tamed: one wild vote would otherwise ask for a step of hundreds."""
    return np.minimum(slope, 3 * information)


def _shrink(
    value: np.ndarray | float, slope: np.ndarray, information: np.ndarray, unit: float
) -> tuple[np.ndarray, np.ndarray]:
    """The posterior mean and variance of effects that share a normal prior, averaged over how wide that prior is.

    `slope` and `information` are the log-likelihood's first derivative and its curvature, at `value`.
    """
    pull = information * value + slope
    prior = (SPREADS[:, None] * unit) ** 2
    variance = prior / (1 + prior * information)
    evidence = (variance * pull**2 - np.log1p(prior * information)).sum(axis=1) / 2
    belief = np.where(SPREADS == 0, ALL_ALIKE, (1 - ALL_ALIKE) / (len(SPREADS) - 1))
    variance = softmax(evidence + np.log(belief)) @ variance
    return variance * pull, variance


def _prior_degrees(scatter: np.ndarray, checks: np.ndarray) -> float:
    """How alike the tasks' levels are: `DEGREES`, averaged by how well each explains the scatter within tasks."""
    degrees = DEGREES[:, None]
    sizes, times = np.unique(checks, return_counts=True)
    constant = (gammaln((degrees + sizes) / 2) - gammaln(degrees / 2) - sizes / 2 * np.log(degrees)) @ times
    evidence = constant - ((degrees + checks) / 2 * np.log1p(scatter / degrees)).sum(axis=1)
    return float(np.exp(softmax(evidence) @ np.log(DEGREES)))
