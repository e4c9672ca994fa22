"""The default engine: a confusion matrix for each worker on easy tasks, and another on hard ones."""

import numpy as np
from scipy.special import betaincinv, softmax

from crowdjury.engines.labels.result import Fit
from crowdjury.engines.labels.votes import NO_GOLD, Votes


def hard_easy(votes: Votes) -> Fit:
    """Each task has a class and a type, inferred together; the posterior is tempered for correlated errors."""
    k, eye = votes.n_classes, np.eye(votes.n_classes)
    right = np.array([0.85, 0.6])[:, None, None]
    prior = 8 * (right * eye[:, None, None] + (1 - right) * (1 - eye[:, None, None]) / (k - 1)).reshape(k, 2, k)
    prior = prior.transpose(2, 0, 1)
    allowed = (votes.gold[:, None] == NO_GOLD) | (votes.gold[:, None] == np.arange(k))
    mask = np.where(allowed, 0, -np.inf)[:, :, None]
    posterior = votes.with_gold((votes.tally + 1 / k) / (votes.per_task[:, None] + 1))[:, :, None] * [0.7, 0.3]
    converged = False
    for _ in range(300):
        counts = (votes.answers.T @ posterior.reshape(-1, 2 * k)).reshape(-1, k, k, 2) + prior
        confusion = counts / counts.sum(axis=1, keepdims=True)
        shares = np.outer(posterior.sum(axis=(0, 2)) + 5, posterior.sum(axis=(0, 1)) + 5)
        shares /= shares.sum()
        joint = (votes.answers @ np.log(confusion).reshape(-1, 2 * k)).reshape(-1, k, 2) + np.log(shares) + mask
        previous, posterior = posterior, softmax(joint, axis=(1, 2))
        if np.abs(posterior - previous).max() < 1e-3:
            converged = True
            break
    temper = 1 + 0.2 * np.maximum(votes.per_task - 1, 0)
    probabilities = softmax(np.log(posterior.sum(axis=2) + 1e-300) / temper[:, None], axis=1)
    by_type = np.einsum("wkkt,k->wt", confusion, shares.sum(axis=1))
    agreed = np.bincount(votes.worker, posterior.sum(axis=2)[votes.task, votes.label])
    hits, misses = agreed + 1.5, votes.per_worker - agreed + 0.5
    if_right = np.einsum("wkkt,t->wk", confusion, shares.sum(axis=0))
    if_wrong = (np.einsum("wkct,t->wk", confusion, shares.sum(axis=0)) - if_right) / (k - 1)
    return Fit(
        probabilities,
        np.log(if_right / if_wrong)[votes.worker, votes.label] / temper[votes.task],
        converged,
        difficulty=posterior.sum(axis=1) @ (1 - by_type.mean(axis=0)),
        hard=posterior.sum(axis=1)[:, 1] > 0.5,
        accuracy=hits / (hits + misses),
        accuracy_low=betaincinv(hits, misses, 0.05),
        accuracy_high=betaincinv(hits, misses, 0.95),
        accuracy_easy=by_type[:, 0],
        accuracy_hard=by_type[:, 1],
    )
