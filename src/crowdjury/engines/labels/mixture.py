"""Fit workers' behaviour and the shares of classes and types, with each task's class and type summed out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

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
BLOCK = 1 << 16
"""How many numbers an E-step takes at a time: few enough to stay in the processor's cache."""
MANY_VOTES = 100_000
"""From here on the search's E-steps use single precision, whose rounding is then far below TOLERANCE."""
SHORTER_STEP = 0.6
"""For effects that overlap, in a project with so many votes. The search reaches the same optimum in fewer steps."""

_Rows = np.ndarray | list[np.ndarray]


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
    joint = np.add(_products(votes.answers, _by_cell(log_confusion)), log_shares.reshape(-1, 1), order="C")
    joint = joint.reshape(*log_shares.shape, votes.n_tasks)
    joint[:, :, votes.known] += _ruled_out(votes, votes.known)
    return joint


def _ruled_out(votes: LabelVotes, tasks: np.ndarray) -> np.ndarray:
    """By class and gold task: what to add to a log-probability, so that only the gold class remains."""
    return np.where(np.arange(votes.n_classes)[:, None] == votes.gold[tasks], 0, -1e9)


def _by_cell(by_answer: np.ndarray) -> np.ndarray:
    """From answer, type, class and worker, to a row for each cell (a type and a class) over `answers`' columns."""
    return by_answer.transpose(1, 2, 3, 0).reshape(by_answer.shape[1] * by_answer.shape[2], -1)


def _products(matrix: sparse.sparray, rows: _Rows) -> _Rows:
    """The matrix times each row. With only a few rows, SciPy is quicker at one at a time."""
    return [matrix @ row for row in rows] if len(rows) <= 4 else (matrix @ np.transpose(rows)).T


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
        if len(votes.task) >= MANY_VOTES:
            self._in_spreads[self._behaviour.overlaps] *= SHORTER_STEP
        self._effect_unit = spread * self._in_spreads
        self._share_unit = 1 / np.sqrt(0.1 * votes.n_tasks + 1)
        self.size = len(spread) + len(self._prior_tasks)

        self._is_anchored = bool(np.any(anchor))
        self._precision = np.float32 if len(votes.task) >= MANY_VOTES else np.float64
        self._free = ((1 - anchor) * votes.checked).astype(self._precision)
        self._held_class = (anchor / 2 * majority.sum(axis=0)).astype(self._precision)
        # Each answer's count over all cells. It is constant, because a task's weights always have the same sum.
        self._all_counts = self._by_answer @ (self._free + self._held_class.sum(axis=0, dtype=float))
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
        # Only the ratios of a task's cells matter, so each is taken relative to the first, which then needs no product.
        first, *others = _by_cell(log_confusion)
        table = _products(self._votes.answers, others - first)
        value, tasks = self._all_counts @ first, np.zeros(log_shares.shape)
        for start in range(0, self._votes.n_tasks, step := BLOCK // log_shares.size):
            rows = slice(start, min(start + step, self._votes.n_tasks))
            weight, part = self._expect(table, log_shares, rows)
            value, tasks = value + part, tasks + weight.sum(axis=2)
            for row, weights in zip(table, weight.reshape(log_shares.size, -1)[1:], strict=True):
                row[rows] = weights  # in place, to save a second large array
        counts = _products(self._by_answer, table)
        answers = self._as_answers([self._all_counts - np.sum(counts, axis=0), *counts])
        held_answers, held_tasks = self._held_counts
        value += np.vdot(held_answers, log_confusion) + np.vdot(held_tasks, log_shares)
        return self._with_prior(point, log_confusion, log_shares, value, answers + held_answers, tasks + held_tasks)

    def _expect(self, ratios: _Rows, log_shares: np.ndarray, rows: slice) -> tuple[np.ndarray, float]:
        """For a run of tasks: the weight of each type and class, and their part of the objective."""
        joint: np.ndarray = np.zeros((log_shares.size, rows.stop - rows.start), self._precision)
        for cell, row in enumerate(ratios, 1):
            joint[cell] = row[rows]
        joint = joint.reshape(*log_shares.shape, -1)
        joint += log_shares[:, :, None].astype(self._precision)
        if len(known := self._votes.known):
            known = known[slice(*np.searchsorted(known, [rows.start, rows.stop]))]
            joint[:, :, known - rows.start] += _ruled_out(self._votes, known)
        free, held = self._free[rows], self._held_class[:, rows]
        if not self._is_anchored:
            weight, log_votes = normalise(joint)
            weight *= free
            return weight, (free * log_votes).sum(dtype=float)
        weight, log_class = normalise(joint, axis=0)
        classes, log_votes = normalise(log_class, axis=0)
        weight *= free * classes + held
        return weight, (free * log_votes + (held * log_class).sum(axis=0)).sum(dtype=float)

    def _split(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        n_effects = len(self._effect_unit)
        return point[:n_effects] * self._effect_unit, point[n_effects:] * self._share_unit

    def count(self, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From a weight by type, class and task: the expected number of each answer, and of each kind of task."""
        counts = _products(self._by_answer, weight.reshape(self._n_types * self._n_classes, -1))
        return self._as_answers(counts), weight.sum(axis=2)

    def _as_answers(self, by_cell: _Rows) -> np.ndarray:
        """The reverse of `_by_cell`."""
        counts = np.reshape(by_cell, (self._n_types, self._n_classes, -1, self._n_classes))
        return np.ascontiguousarray(counts.transpose(3, 0, 1, 2))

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
    if axis == 0 and len(logs) == 2:  # one exponential will do for two alternatives, and they are most of the cost
        odds = np.exp(np.minimum(logs[0] - logs[1], 80))
        total = 1 + odds
        weights = np.empty_like(logs)
        np.divide(odds, total, out=weights[0])
        np.divide(1, total, out=weights[1])
        return weights, np.maximum(logs[1] + np.log(total), logs[0])
    peak = logs.max(axis=axis)
    weights = logs - peak
    np.exp(weights, out=weights)
    total = weights.sum(axis=axis)
    weights /= total
    return weights, peak + np.log(total)
