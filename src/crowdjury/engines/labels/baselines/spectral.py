"""Weighted voting, with and without the spectral split into hard and easy tasks.

From Kong, Mandal, Katselis and Srikant, "An Algorithm for Crowdsourcing with Hard and Easy Tasks".
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from crowdjury.engines.labels.baselines.reliability import Estimate, leading_eigenpair
from crowdjury.engines.labels.result import LabelFit
from crowdjury.engines.labels.votes import LabelVotes

Method = Callable[[sparse.csr_array], Estimate]


def one_type(votes: LabelVotes, method: Method) -> LabelFit:
    """Estimate one reliability per worker, and vote with the weights that follow from it."""
    estimate = method(_signs(votes))
    weights = estimate.weight[votes.worker]
    return LabelFit(
        _weighted_vote(votes, weights), weights, estimate.converged, accuracy=(1 + estimate.reliability) / 2
    )


def two_types(votes: LabelVotes, method: Method) -> LabelFit:
    """Split the tasks into easy and hard, and treat each part as `one_type` does.

    A task's difficulty is the mean error rate of the workers on its part.
    """
    signs = _signs(votes)
    hard = hard_tasks(signs)
    weights, right = np.zeros(len(votes.task)), np.zeros(len(votes.task))
    difficulty = np.full(votes.n_tasks, np.nan)
    accuracies = np.full((2, votes.n_workers), np.nan)
    converged = True
    for part, accuracy in zip((~hard, hard), accuracies, strict=True):
        inside = part[votes.task]
        if not inside.any():
            continue
        present, worker = np.unique(votes.worker[inside], return_inverse=True)
        estimate = method(signs[present][:, part])
        accuracy[present] = (1 + estimate.reliability) / 2
        weights[inside], right[inside] = estimate.weight[worker], accuracy[present][worker]
        difficulty[part] = 1 - right[inside].mean()
        converged &= estimate.converged
    return LabelFit(
        _weighted_vote(votes, weights),
        weights,
        converged,
        difficulty=difficulty,
        hard=hard,
        accuracy=np.bincount(votes.worker, right) / votes.per_worker,
        accuracy_easy=accuracies[0],
        accuracy_hard=accuracies[1],
    )


def hard_tasks(signs: sparse.csr_array) -> np.ndarray:
    """The tasks whose entry in the leading eigenvector of O'O is smaller in size than the mean entry.

    O'O is tasks by tasks, so we take the eigenvector u of OO', which is workers by workers; O'u is the one wanted.
    """
    _, by_worker = leading_eigenpair(signs @ signs.T)
    size = np.abs(signs.T @ by_worker)
    # Rounding must not split tasks whose entries are equal.
    return size < size.mean() * (1 - 1e-9)


def _signs(votes: LabelVotes) -> sparse.csr_array:
    entries = (2.0 * votes.label - 1, (votes.worker, votes.task))
    return sparse.csr_array(entries, shape=(votes.n_workers, votes.n_tasks))


def _weighted_vote(votes: LabelVotes, weights: np.ndarray) -> np.ndarray:
    log_odds = np.bincount(votes.task, weights * (2 * votes.label - 1), minlength=votes.n_tasks)
    lean = np.tanh(log_odds / 2)
    return np.column_stack([1 - lean, 1 + lean]) / 2
