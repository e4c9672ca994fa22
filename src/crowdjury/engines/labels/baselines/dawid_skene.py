"""One confusion matrix per worker, fitted by expectation-maximisation."""

import numpy as np

from crowdjury.engines.labels.result import LabelFit
from crowdjury.engines.labels.votes import NO_GOLD, LabelVotes

MAX_ITERATIONS = 500
TOLERANCE = 1e-5
"""Stop when the log-posterior gains less than this per vote."""
PSEUDO_VOTES = 1.0
PSEUDO_ACCURACY = 0.7
"""Each row of a confusion matrix starts with this much voting, so that no answer is impossible or certain."""


def dawid_skene(votes: LabelVotes) -> LabelFit:
    """A task has one true class, and each worker answers from their own confusion matrix, independently of the rest.

    From Dawid and Skene, "Maximum Likelihood Estimation of Observer Error-Rates Using the EM Algorithm" (1979).
    We start from the vote shares, hold gold tasks at their class, and smooth the matrices and the class shares.
    """
    n_classes = votes.n_classes
    known = np.flatnonzero(votes.gold != NO_GOLD)
    ruled_out = np.where(np.arange(n_classes)[:, None] == votes.gold[known], 0, -np.inf)
    # Classes come first in every array, because NumPy is slow to reduce along a short last axis.
    posterior = votes.with_gold(votes.tally / np.maximum(votes.per_task, 1)[:, None]).T
    pseudo = PSEUDO_VOTES * np.where(np.eye(n_classes), PSEUDO_ACCURACY, (1 - PSEUDO_ACCURACY) / (n_classes - 1))
    by_answer = votes.answers.T
    previous, converged = -np.inf, False
    for _ in range(MAX_ITERATIONS):
        taught = posterior * votes.checked
        counts = np.stack([by_answer @ row for row in taught]).reshape(n_classes, votes.n_workers, n_classes)
        confusion = (counts + pseudo[:, None]) / (counts.sum(axis=2, keepdims=True) + PSEUDO_VOTES)
        shares = (taught.sum(axis=1) + 1) / (votes.checked.sum() + n_classes)

        log_confusion = np.log(confusion)
        joint = np.stack([votes.answers @ row.ravel() for row in log_confusion]) + np.log(shares)[:, None]
        joint[:, known] += ruled_out
        peak = joint.max(axis=0)
        posterior = np.exp(joint - peak)
        total = posterior.sum(axis=0)
        posterior /= total

        log_prior = np.vdot(pseudo, log_confusion.sum(axis=1)) + np.log(shares).sum()
        objective = (peak + np.log(total))[votes.checked].sum() + log_prior
        if objective - previous < TOLERANCE * len(votes.task):
            converged = True
            break
        previous = objective

    if_right = np.einsum("kwk->wk", confusion)
    if_wrong = (np.einsum("c,cwk->wk", shares, confusion) - shares * if_right) / (1 - shares)
    weights = np.log(if_right / if_wrong)[votes.worker, votes.label]
    return LabelFit(posterior.T, weights, converged, accuracy=if_right @ shares)
