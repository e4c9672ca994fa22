"""Fit each worker's offset and noise, with each task's answer and its own level of noise integrated out.

    vote = answer + offset(worker) + noise(worker) x level(task) x a standard normal

Answers have a flat prior, so a verdict is a weighted mean of its votes less their offsets, and is not drawn toward the
other tasks. 1 / level^2 has a gamma prior with mean 1, so an answer's posterior is Student's t. All is measured in
tolerances, which makes the fit the same in any unit.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, softmax

from crowdjury.engines.memory import Memory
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
class RatingFit:
    """Everything is in the unit of the votes."""

    answer: np.ndarray
    weight: np.ndarray
    """By vote: its share of its task's answer."""
    variance: np.ndarray
    """By task: the variance of the answer if its level is 1 and its votes err independently. 0 for gold."""
    level: np.ndarray
    """By task: its noise, as a multiple of the usual."""
    degrees: np.ndarray
    """By task: the degrees of freedom of its answer's posterior."""
    offset: np.ndarray
    noise: np.ndarray
    crowd_noise: float
    converged: bool


def fit_ratings(votes: RatingVotes, memory: Memory) -> RatingFit:
    """Fisher scoring on the restricted likelihood, which allows for each vote's pull on the answer that judges it."""
    task, worker, is_gold = votes.task, votes.worker, ~np.isnan(votes.gold)
    counted = (~votes.is_slip).astype(float)
    checks = np.maximum(votes.by_task(counted) - ~is_gold, 0)
    offset, log_variance, offset_variance = np.zeros((3, len(votes.workers)))
    crowd_offset, crowd_variance, converged = 0.0, 1.0, False
    codes = memory.codes("workers", votes.workers)
    for _ in range(MAX_ITERATIONS):
        offset, log_variance = memory.keep_each("habits", codes, np.array([offset, log_variance]))
        crowd_offset, crowd_variance = memory.keep("crowd", [float(crowd_offset), float(crowd_variance)])
        precision = counted / (crowd_variance * np.exp(log_variance))[worker]
        variance = np.divide(1, votes.by_task(precision), out=np.zeros(len(is_gold)), where=~is_gold)
        weight = precision * variance[task]
        corrected = votes.answer - (crowd_offset + offset[worker]) * votes.tolerance
        answer = np.where(is_gold, votes.gold, votes.by_task(weight * corrected))
        residual = counted * (corrected - answer[task]) / votes.tolerance
        scatter = votes.by_task(precision * residual**2)
        degrees = memory.keep("degrees", _prior_degrees(scatter, checks))
        calm = (degrees + checks) / (degrees + scatter)
        if converged := not memory.learning:
            break

        trust, free = precision * calm[task], counted - weight
        pull, stiffness = trust * residual, trust * free
        noise = max(np.sqrt(crowd_variance), LEAST_UNIT)
        new_offset, offset_variance = _shrink(offset, votes.by_worker(pull), votes.by_worker(stiffness), noise)
        # Only gold can show that the whole crowd is too high or too low. Each gold task counts as one observation.
        on_gold = is_gold[task] / np.maximum(checks[task], 1)
        (new_crowd_offset,), _ = _shrink(crowd_offset, pull[None] @ on_gold, stiffness[None] @ on_gold, noise)
        excess, evidence = votes.by_worker(pull * residual - free) / 2, votes.by_worker(free**2) / 2
        new_log_variance, _ = _shrink(log_variance, _in_logs(excess, evidence), evidence, 1.0)
        growth = (pull @ residual + PRIOR_VOTES / crowd_variance) / (checks.sum() + PRIOR_VOTES)

        new_offset, new_log_variance = _centred(new_offset), _centred(new_log_variance).clip(-WIDEST, WIDEST)
        steps = new_offset - offset, new_crowd_offset - crowd_offset, new_log_variance - log_variance
        if np.abs(np.hstack([steps[0] / noise, steps[1] / noise, steps[2], growth - 1])).max() < SMALLEST_STEP:
            converged = True
            break
        offset = offset + DAMPING * steps[0]
        crowd_offset += DAMPING * steps[1]
        log_variance = log_variance + DAMPING * steps[2]
        crowd_variance *= growth

    unit = votes.tolerance
    # A young project knows its own noise only roughly, which thickens the tails as a task's own level does.
    known = 1 / (1 / (degrees + checks) + 1 / (memory.keep("checks", checks.sum()) + PRIOR_VOTES))
    # The average worker is taken to have no offset. That is only as true as the mean of so many offsets is exact.
    centre_variance = memory.keep("centre", (offset**2).sum() / max(len(offset), 1) ** 2) * ~is_gold
    # A newcomer's offset may be as large as the others' are.
    unknown = (offset**2 + offset_variance).sum() / max(len(offset), 1)
    offset_variance = memory.keep_each("offset variance", codes, offset_variance, default=unknown)
    return RatingFit(
        answer=answer,
        weight=weight,
        variance=(variance + votes.by_task(weight**2 * offset_variance[worker]) + centre_variance) * unit**2,
        level=calm**-0.5,
        degrees=known,
        offset=(crowd_offset + offset) * unit,
        noise=np.sqrt(crowd_variance * np.exp(log_variance)) * unit,
        crowd_noise=float(np.sqrt(crowd_variance)) * unit,
        converged=converged,
    )


def _centred(effects: np.ndarray) -> np.ndarray:
    """What all workers have in common belongs to the crowd."""
    return effects - effects.sum() / max(len(effects), 1)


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
