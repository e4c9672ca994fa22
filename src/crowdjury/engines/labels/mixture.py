"""Fit workers' behaviour and the shares of classes and types, with each task's class and type summed out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from crowdjury.engines.labels.behaviour import Behaviour
from crowdjury.engines.labels.votes import LabelVotes

TYPE_TASKS = (7.0, 3.0)
"""The prior on the shares of easy and hard tasks, as tasks already seen."""
CLASS_TASKS = 5.0
"""The same, for each class."""
MAX_ITERATIONS = 500
TOLERANCE = 1e-7
"""Stop when a step gains less than this fraction of the objective."""
ROUGH_GAIN, ROUGH_TOLERANCE = 0.01, 1e-6
"""A rough fit stops when a step gains less than about this much log-likelihood, or than this fraction."""
START_ITERATIONS = 15
"""Spent on the start, which only has to be near its optimum."""


@dataclass(frozen=True)
class Mixture:
    log_confusion: np.ndarray
    """By answer, type, class and worker."""
    newcomer: np.ndarray
    """The same without the worker, for one who has cast no vote."""
    shares: np.ndarray
    """By type and class."""
    errors: np.ndarray
    """By type: the chance that a vote on such a task is wrong."""
    posterior: np.ndarray
    """By type, class and task."""
    log_likelihood: float
    objective: float
    converged: bool


def fit_mixture(
    votes: LabelVotes, majority: np.ndarray, anchor: np.ndarray | float, by_type: bool, rough: bool = False
) -> Mixture:
    """Maximise the posterior, starting from the effects that best explain `majority` (by type, class and task).

    `anchor` is the weight, for each task, of taking `majority` for the truth; the rest goes to the likelihood of the
    votes. Half of it holds both class and type, and half holds the class alone and leaves the type to the votes.
    """
    objective = Objective(votes, majority, anchor, by_type)
    tolerance = max(ROUGH_GAIN / len(votes.task), ROUGH_TOLERANCE) if rough else TOLERANCE
    mixture = _fit_from(majority, objective, votes, tolerance)
    if len(majority) == 2 and mixture.errors.max() > 1 - 1 / votes.n_classes:
        # When different workers are good at each type, the fit can find the types and yet swap the classes within one,
        # which leaves the crowd worse than chance there. Keep those types, and read the classes afresh.
        second = _fit_from(
            mixture.posterior.sum(axis=1, keepdims=True) * majority.sum(axis=0), objective, votes, tolerance
        )
        return max(mixture, second, key=lambda fit: fit.objective)
    return mixture


def log_joint(votes: LabelVotes, log_confusion: np.ndarray, log_shares: np.ndarray) -> np.ndarray:
    """By type, class and task: the log-probability of that type and class together with the task's votes and gold."""
    by_answer = log_confusion.transpose(3, 0, 1, 2).reshape(-1, log_shares.size)
    joint = np.add((votes.answers @ by_answer).T, log_shares.reshape(-1, 1), order="C")
    joint = joint.reshape(*log_shares.shape, votes.n_tasks)
    joint[:, :, votes.known] += np.where(np.arange(votes.n_classes)[:, None] == votes.gold[votes.known], 0, -1e9)
    return joint


def _fit_from(start: np.ndarray, objective: "Objective", votes: LabelVotes, tolerance: float) -> Mixture:
    # First fit the counts that `start` implies. That never touches the votes, so it is quick.
    counts = objective.count(start * votes.checked)
    near = _descend(partial(objective.of_counts, *counts), np.zeros(objective.size), START_ITERATIONS, tolerance)
    best = _descend(objective.of_votes, near.x, MAX_ITERATIONS, tolerance)
    log_confusion, log_shares = objective.parameters(best.x)
    posterior, log_votes = normalise(log_joint(votes, log_confusion, log_shares))
    shares = np.exp(log_shares)
    right = np.exp(np.einsum("ktkw->tkw", log_confusion)) @ (votes.per_worker / len(votes.task))
    errors = 1 - right @ shares.sum(axis=0)
    log_likelihood = log_votes[votes.checked].sum()
    newcomer = objective.newcomer(best.x)
    return Mixture(log_confusion, newcomer, shares, errors, posterior, log_likelihood, -best.fun, best.success)


def _descend(
    function: Callable[[np.ndarray], tuple[float, np.ndarray]], start: np.ndarray, iterations: int, tolerance: float
) -> Any:
    from scipy.optimize import minimize

    options = {"maxiter": iterations, "ftol": tolerance, "gtol": 1e-3}
    return minimize(function, start, jac=True, method="L-BFGS-B", options=options)


class Objective:
    """The negative log-posterior and its gradient, with parameters rescaled to about equal curvature."""

    def __init__(self, votes: LabelVotes, majority: np.ndarray, anchor: np.ndarray | float, by_type: bool) -> None:
        self._votes, self._by_answer = votes, votes.answers.T
        self._n_types, self._n_classes, _ = majority.shape
        self._behaviour = Behaviour(votes, self._n_types, by_type)
        self._prior_tasks = np.array([*TYPE_TASKS[: self._n_types], *[CLASS_TASKS] * self._n_classes])

        spread = self._behaviour.spread
        # A vote tells about 0.1 in Fisher information on a log-odds.
        self._in_spreads = 1 / np.sqrt(1 + 0.1 * self._behaviour.votes_behind * spread**2)
        self._effect_unit = spread * self._in_spreads
        self._share_unit = 1 / np.sqrt(0.1 * votes.n_tasks + 1)
        self.size = len(spread) + len(self._prior_tasks)

        self._is_anchored = bool(np.any(anchor))
        self._free = (1 - anchor) * votes.checked
        self._held_class = anchor / 2 * majority.sum(axis=0)
        self._held_counts = self.count(anchor / 2 * majority)

    def parameters(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log confusion matrices, and the log share of each type and class."""
        effects, logits = self._split(point)
        types, classes = (part - np.logaddexp.reduce(part) for part in np.split(logits, [self._n_types]))
        return self._behaviour.log_confusion(effects), types[:, None] + classes

    def newcomer(self, point: np.ndarray) -> np.ndarray:
        return self._behaviour.newcomer(self._split(point)[0])

    def of_counts(self, answers: np.ndarray, tasks: np.ndarray, point: np.ndarray) -> tuple[float, np.ndarray]:
        """The objective if these counts were the truth."""
        log_confusion, log_shares = self.parameters(point)
        value = np.vdot(answers, log_confusion) + np.vdot(tasks, log_shares)
        return self._with_prior(point, log_confusion, log_shares, value, answers, tasks)

    def of_votes(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        log_confusion, log_shares = self.parameters(point)
        joint = log_joint(self._votes, log_confusion, log_shares)
        if self._is_anchored:
            type_given_class, log_class = normalise(joint, axis=0)
            classes, log_votes = normalise(log_class, axis=0)
            value = self._free @ log_votes + np.vdot(self._held_class, log_class)
            weight = type_given_class * (self._free * classes + self._held_class)
        else:
            weight, log_votes = normalise(joint)
            weight *= self._free
            value = self._free @ log_votes
        answers, tasks = self.count(weight)
        held_answers, held_tasks = self._held_counts
        value += np.vdot(held_answers, log_confusion) + np.vdot(held_tasks, log_shares)
        return self._with_prior(point, log_confusion, log_shares, value, answers + held_answers, tasks + held_tasks)

    def _split(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        n_effects = len(self._effect_unit)
        return point[:n_effects] * self._effect_unit, point[n_effects:] * self._share_unit

    def count(self, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From a weight by type, class and task: the expected number of each answer, and of each kind of task."""
        answers = self._by_answer @ weight.reshape(self._n_types * self._n_classes, -1).T
        answers = answers.reshape(-1, self._n_classes, self._n_types, self._n_classes).transpose(1, 2, 3, 0)
        return np.ascontiguousarray(answers), weight.sum(axis=2)

    def _with_prior(
        self,
        point: np.ndarray,
        log_confusion: np.ndarray,
        log_shares: np.ndarray,
        value: float,
        answers: np.ndarray,
        tasks: np.ndarray,
    ) -> tuple[float, np.ndarray]:
        deviation = point[: len(self._in_spreads)] * self._in_spreads
        effect_slope = self._behaviour.gradient(log_confusion, answers) * self._effect_unit
        effect_slope -= deviation * self._in_spreads

        joint = np.exp(log_shares)
        shares = np.concatenate([joint.sum(axis=1), joint.sum(axis=0)])
        seen = np.concatenate([tasks.sum(axis=1), tasks.sum(axis=0)]) + self._prior_tasks
        totals = np.repeat(np.add.reduceat(seen, [0, self._n_types]), [self._n_types, self._n_classes])
        share_slope = (seen - shares * totals) * self._share_unit
        log_prior = self._prior_tasks @ np.log(shares) - deviation @ deviation / 2
        return -(value + log_prior), -np.concatenate([effect_slope, share_slope])


def normalise(logs: np.ndarray, axis: int | tuple[int, int] = (0, 1)) -> tuple[np.ndarray, np.ndarray]:
    """Softmax and log-sum-exp together, in a third of the time that SciPy takes for the two."""
    peak = logs.max(axis=axis)
    weights = logs - peak
    np.exp(weights, out=weights)
    total = weights.sum(axis=axis)
    weights /= total
    return weights, peak + np.log(total)
