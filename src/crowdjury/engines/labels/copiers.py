"""Find workers who copy each other or one source.

Two workers who err independently agree, beyond chance, by the product of their reliabilities. So for a pair (i, j) and
two witnesses (k, l), kappa(i, j) x kappa(k, l) should equal kappa(i, k) x kappa(j, l): Spearman's tetrad condition.
Two experts meet it, and two copiers far exceed it. In a team of three there are no two witnesses, and nobody is found.
"""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import bdtr

from crowdjury.engines.labels.votes import LabelVotes

FEWEST_SHARED = 20
CLOSE = 0.5
"""A pair is examined if it disagrees at most this often, as a fraction of how often all pairs do."""
COPIED = 0.7
"""It is reported if this share of the disagreements to be expected of its two workers is missing."""
STANDARD_ERRORS = 2.0
"""The evidence needed in a team of five, which has ten pairs. It rises with the number of pairs."""
MOST_WORKERS = 300
"""Only so many workers, those with most votes, are examined: the tables here are workers by workers."""
COLUMNS = {"worker": int, "other": int, "tasks": int, "agreement": float, "expected": float}


def find_copiers(votes: LabelVotes) -> pd.DataFrame:
    """A row for each pair, by position: their shared `tasks`, their `agreement`, and the agreement `expected`."""
    too_few = np.sort(votes.per_worker)[:-MOST_WORKERS].max(initial=FEWEST_SHARED - 1)
    workers = np.flatnonzero(votes.per_worker > too_few)
    shared, agreed, chance = _agreements(votes, workers)
    is_known = (shared >= FEWEST_SHARED) & (chance < 0.99)
    usual = 1 - agreed.sum() / max(shared.sum(), 1)
    is_close = is_known & (shared - agreed <= CLOSE * usual * shared)
    is_close[is_close] = bdtr((shared - agreed)[is_close], shared[is_close].astype(int), usual) < 0.01

    room, rate = np.maximum(shared * (1 - chance), 0.1), (agreed + 1) / (shared + 2)
    kappa, variance = (agreed - shared * chance) / room, shared * rate * (1 - rate) / room**2
    can_testify = (shared >= FEWEST_SHARED / 2) & (chance < 0.99) & ~is_close
    needed = np.sqrt(STANDARD_ERRORS**2 + 4 * np.log(max(is_known.sum() / 20, 1)))
    found = []
    for i, j in np.argwhere(np.triu(is_close)):
        witnesses = np.flatnonzero(can_testify[i] & can_testify[j])
        expected, evidence = _tetrad(i, j, witnesses, kappa, variance, can_testify)
        if evidence > needed and kappa[i, j] - expected > COPIED * (1 - expected):
            rates = agreed[i, j] / shared[i, j], chance[i, j] + (1 - chance[i, j]) * expected
            found.append((workers[i], workers[j], shared[i, j], *rates))
    return pd.DataFrame(
        {name: np.array([row[n] for row in found], kind) for n, (name, kind) in enumerate(COLUMNS.items())}
    )


def _tetrad(
    i: int, j: int, witnesses: np.ndarray, kappa: np.ndarray, variance: np.ndarray, can_testify: np.ndarray
) -> tuple[float, float]:
    """The pair's kappa if it erred independently, and by how many standard errors its own is higher."""
    among = np.ix_(witnesses, witnesses)
    (a, a_variance), (b, b_variance) = ((kappa[w, witnesses], variance[w, witnesses]) for w in (i, j))
    doubt = a_variance + b_variance
    weight = can_testify[among] / (variance[among] + doubt + doubt[:, None])
    theirs, cross = np.vdot(weight, kappa[among]), a @ weight @ b
    if theirs <= 0:
        return 1.0, 0.0
    # The delta method. Each pair of witnesses is in the table twice, and a's errors move with b's.
    of_witnesses = 2 * kappa[i, j] ** 2 * np.vdot(weight**2, variance[among])
    of_cross = ((np.abs(weight @ b) * np.sqrt(a_variance) + np.abs(weight @ a) * np.sqrt(b_variance)) ** 2).sum()
    error = np.sqrt(theirs**2 * variance[i, j] + of_witnesses + of_cross)
    return float(np.clip(cross / theirs, 0, 1)), (kappa[i, j] * theirs - cross) / error


def copier_groups(copiers: pd.DataFrame, n_workers: int) -> np.ndarray:
    """For each worker, the first of those whom copying links them to. Whoever copies nobody is their own."""
    if copiers.empty:
        return np.arange(n_workers)
    links = sparse.coo_array((np.ones(len(copiers)), (copiers["worker"], copiers["other"])), (n_workers, n_workers))
    group = connected_components(links, directed=False)[1]
    return np.unique(group, return_index=True)[1][group]


def _agreements(votes: LabelVotes, workers: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each two of these workers: the tasks that they share, those that they agree on, and their chance level."""
    place = np.full(votes.n_workers, -1)
    place[workers] = np.arange(len(workers))
    rows = np.flatnonzero(place[votes.worker] >= 0)
    worker, task, label = place[votes.worker[rows]], votes.task[rows], votes.label[rows]

    def matches(table: np.ndarray | sparse.csr_array) -> np.ndarray:
        counts = sparse.csr_array(table.T @ table).toarray()
        np.fill_diagonal(counts, 0)
        return counts

    def by(key: np.ndarray) -> sparse.csr_array:
        return sparse.csr_array((np.ones(len(rows)), (key, worker)), (key.max(initial=0) + 1, len(workers)))

    answer = np.unique(task * votes.n_classes + label, return_inverse=True)[1]
    habits = np.bincount(label * len(workers) + worker, minlength=votes.n_classes * len(workers))
    habits = habits.reshape(votes.n_classes, len(workers)) / votes.per_worker[workers]
    return matches(by(task)), matches(by(answer)), matches(habits)
