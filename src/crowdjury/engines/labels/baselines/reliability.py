"""Three estimates of each worker's reliability, r = 2 x accuracy - 1, for two classes and one type of task.

Each takes O, sparse, workers by tasks, with +1 or -1 for a vote. All rest on one fact: over the tasks that two workers
share, the mean product of their votes, C_ik, has expectation r_i r_k.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

UNKNOWN = 0.4
"""The reliability of a worker whom a method cannot place, having too few colleagues: right 7 times in 10."""
MAX_STEPS = 5000
TOLERANCE = 1e-7


@dataclass(frozen=True)
class Estimate:
    reliability: np.ndarray
    weight: np.ndarray
    """The log-odds that each worker's vote adds."""
    converged: bool = True


def triangular(signs: sparse.csr_array) -> Estimate:
    """TE (Bonald and Combes, 2017): |r_k| = sqrt(|C_ik C_jk / C_ij|), for the two others with the largest |C_ij|.

    Where several pairs are largest we take the mean, so that the workers' names decide nothing. Only pairs whose
    members have both shared a task with k can bear witness to k.
    """
    first, second, _, agreement = _agreements(signs)
    n_workers = signs.shape[0]
    pairs = sparse.csr_array((agreement, (first, second)), shape=(n_workers, n_workers))
    size = np.full(n_workers, np.nan)
    for worker in range(n_workers):
        row = slice(pairs.indptr[worker], pairs.indptr[worker + 1])
        colleagues, with_worker = pairs.indices[row], np.abs(pairs.data[row])
        among = abs(pairs[colleagues][:, colleagues]).tocoo()
        if among.nnz and (largest := among.data.max()) > 0:
            i, j = (ends[among.data == largest] for ends in among.coords)
            size[worker] = np.sqrt(with_worker[i] * with_worker[j] / largest).mean()
    placed = ~np.isnan(size)
    reliability = np.full(n_workers, UNKNOWN)
    if placed.any():
        # r_k^2 + sum of C_ik estimates r_k x the sum of all r, which is positive: so it has the sign of r_k. The
        # worker for whom that is clearest gives the others their signs, and those who never met them keep their own.
        lean = np.where(placed, size**2 + pairs.sum(axis=1), 0)
        clearest = np.abs(lean) >= np.abs(lean).max() * (1 - 1e-9)
        follows = (np.bincount(first, clearest[second], minlength=n_workers) > 0) & ~clearest
        side = np.where(follows, pairs @ (np.sign(lean) * clearest), lean)
        reliability[placed] = (size * np.sign(side))[placed]
    return _with_log_odds(reliability, signs)


def ratio_of_eigenvectors(signs: sparse.csr_array) -> Estimate:
    """ER (Dalvi et al., 2013): the leading eigenvector of C over that of the graph of who shares a task with whom.

    Its votes are weighted linearly. We scale the ratio by the two eigenvalues, so that it estimates r itself, and take
    2r, the first-order term of the log-odds, as the weight; neither changes a verdict.
    """
    first, second, _, agreement = _agreements(signs)
    shape = (signs.shape[0], signs.shape[0])
    itself = sparse.diags_array((np.diff(signs.indptr) > 0).astype(float))
    value, vector = leading_eigenpair(sparse.csr_array((agreement, (first, second)), shape=shape) + itself)
    scale, overlap = leading_eigenpair(sparse.csr_array((np.ones(len(first)), (first, second)), shape=shape) + itself)
    overlap = np.abs(overlap)
    placed = (overlap > 1e-8) & (np.bincount(first, minlength=shape[0]) > 0)
    reliability = np.full(shape[0], UNKNOWN)
    if placed.sum() >= 3:
        reliability[placed] = _better_than_chance(np.sqrt(value / scale) * vector[placed] / overlap[placed])
    return Estimate(np.clip(reliability, -1, 1), 2 * reliability)


def projected_gradient(signs: sparse.csr_array) -> Estimate:
    """PGD (Ma, Olshevsky, Saligrama and Szepesvari, 2020): minimise sum N_ik (C_ik - r_i r_k)^2 within a box.

    N_ik is the number of shared tasks. Each worker's step is divided by their sum of N_ik, which bounds the curvature,
    so that one step size suits every data set.
    """
    first, second, shared, agreement = _agreements(signs)
    shape = (signs.shape[0], signs.shape[0])
    counts = sparse.csr_array((shared, (first, second)), shape=shape)
    products = sparse.csr_array((shared * agreement, (first, second)), shape=shape)
    step = 0.5 / np.maximum(counts.sum(axis=1), 1)
    limit = _limit(signs)
    reliability = np.full(shape[0], min(UNKNOWN, limit))
    converged = False
    for _ in range(MAX_STEPS):
        gradient = reliability * (counts @ reliability**2) - products @ reliability
        previous, reliability = reliability, np.clip(reliability - step * gradient, -limit, limit)
        if np.abs(reliability - previous).max() < TOLERANCE:
            converged = True
            break
    placed = counts.sum(axis=1) > 0
    reliability[placed] = _better_than_chance(reliability[placed])
    return _with_log_odds(reliability, signs, converged)


def leading_eigenpair(matrix: sparse.csr_array) -> tuple[float, np.ndarray]:
    """The largest eigenvalue of a symmetric matrix, and its eigenvector."""
    size = matrix.shape[0]
    if size <= 200:
        values, vectors = np.linalg.eigh(matrix.toarray())
    else:
        from scipy.sparse.linalg import eigsh

        # ARPACK would draw its own start, and a different one at every call.
        values, vectors = eigsh(matrix, k=1, which="LA", v0=np.random.default_rng(0).uniform(1, 2, size))
    return float(values[-1]), vectors[:, -1]


def _agreements(signs: sparse.csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """For each ordered pair of different workers who share a task: the two workers, N_ik and C_ik."""
    voted = abs(signs)
    shared = voted @ voted.T
    # Adding the counts twice keeps an entry for the pairs whose products sum to zero.
    padded = signs @ signs.T + 2 * shared
    shared.sort_indices()
    padded.sort_indices()
    first, second = shared.tocoo().coords
    differ = first != second
    return first[differ], second[differ], shared.data[differ], ((padded.data - 2 * shared.data) / shared.data)[differ]


def _better_than_chance(reliability: np.ndarray) -> np.ndarray:
    """Votes fit r and -r equally well; the methods assume that the average worker beats a coin."""
    return reliability if reliability.sum() >= 0 else -reliability


def _limit(signs: sparse.csr_array) -> float:
    """The largest reliability that this many tasks can support: 1 - 1 / sqrt(tasks)."""
    return max(1 - 1 / np.sqrt(signs.shape[1]), UNKNOWN)


def _with_log_odds(reliability: np.ndarray, signs: sparse.csr_array, converged: bool = True) -> Estimate:
    clipped = np.clip(reliability, -_limit(signs), _limit(signs))
    return Estimate(clipped, np.log((1 + clipped) / (1 - clipped)), converged)
