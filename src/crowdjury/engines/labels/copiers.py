"""Find workers who copy each other or one source.

Two workers who err independently agree, beyond chance, by the product of their reliabilities. So for a pair (i, j) and
two witnesses (k, l), kappa(i, j) x kappa(k, l) should equal kappa(i, k) x kappa(j, l): Spearman's tetrad condition.
Two experts meet it, and two copiers far exceed it. In a team of three there are no two witnesses, and nobody is found.

Witnesses who err together break the condition too, and make a pair that is simply right look like copiers. What sets
copiers apart is that they share mistakes. So a pair that is clearly better than the witnesses is reported only if it
also goes against the others on tasks where those agree.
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
BETTER = 1.15
"""A pair is clearly better than the witnesses if their kappa with it is this many times their kappa with each other."""
CLEAR_SHARE = 0.8
"""The others agree on a task if two or more of them, and this share, give one answer."""
FEW_MISTAKES = 0.75
"""A pair seems right if it goes against them at most this often, as a fraction of the error that copiers would have."""
MANY_COPIERS = 1 / 3
"""If this share of the others' votes are suspected copiers' too, agreeing with them is no sign of being right."""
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
    found, better = [], []
    for i, j in np.argwhere(np.triu(is_close)):
        witnesses = np.flatnonzero(can_testify[i] & can_testify[j])
        expected, evidence, is_better = _tetrad(i, j, witnesses, kappa, variance, can_testify)
        if evidence > needed and kappa[i, j] - expected > COPIED * (1 - expected):
            rates = agreed[i, j] / shared[i, j], chance[i, j] + (1 - chance[i, j]) * expected
            found.append((workers[i], workers[j], shared[i, j], *rates))
            better.append(is_better)
    pairs = pd.DataFrame(
        {name: np.array([row[n] for row in found], kind) for n, (name, kind) in enumerate(COLUMNS.items())}
    )
    group = copier_groups(pairs, votes.n_workers)
    right = [row for row in np.flatnonzero(better) if _seem_right(votes, found[row][:2], found[row][-1], group)]
    return pairs.drop(right).reset_index(drop=True)


def _tetrad(
    i: int, j: int, witnesses: np.ndarray, kappa: np.ndarray, variance: np.ndarray, can_testify: np.ndarray
) -> tuple[float, float, bool]:
    """The pair's kappa if it worked apart, by how many standard errors its own is higher, and whether it is better."""
    among = np.ix_(witnesses, witnesses)
    (a, a_variance), (b, b_variance) = ((kappa[w, witnesses], variance[w, witnesses]) for w in (i, j))
    doubt = a_variance + b_variance
    weight = can_testify[among] / (variance[among] + doubt + doubt[:, None])
    theirs, cross = np.vdot(weight, kappa[among]), a @ weight @ b
    if theirs <= 0:
        return 1.0, 0.0, False
    # The delta method. Each pair of witnesses is in the table twice, and a's errors move with b's.
    of_witnesses = 2 * kappa[i, j] ** 2 * np.vdot(weight**2, variance[among])
    of_cross = ((np.abs(weight @ b) * np.sqrt(a_variance) + np.abs(weight @ a) * np.sqrt(b_variance)) ** 2).sum()
    error = np.sqrt(theirs**2 * variance[i, j] + of_witnesses + of_cross)
    is_better = cross * weight.sum() > (BETTER * theirs) ** 2
    return float(np.clip(cross / theirs, 0, 1)), (kappa[i, j] * theirs - cross) / error, is_better


def _seem_right(votes: LabelVotes, pair: tuple[int, int], expected: float, group: np.ndarray) -> bool:
    """Whether the pair's joint answers seldom go against others who agree. Those in its `group` are not others."""
    answers = np.full((2, votes.n_tasks), -1)
    for row, worker in zip(answers, pair, strict=True):
        row[votes.task[votes.worker == worker]] = votes.label[votes.worker == worker]
    is_joint = (answers[0] == answers[1]) & (answers[0] >= 0)
    others = is_joint[votes.task] & (group != group[pair[0]])[votes.worker]
    if np.count_nonzero(np.bincount(group)[group][votes.worker[others]] > 1) >= MANY_COPIERS * others.sum():
        return False
    cells, times = np.unique(votes.task[others] * votes.n_classes + votes.label[others], return_counts=True)
    task, label = np.divmod(cells, votes.n_classes)
    is_clear = (times >= 2) & (times >= CLEAR_SHARE * np.bincount(task, times)[task])
    error = 1 - np.sqrt(expected)  # two who work apart agree about as often as both are right
    return bool((label != answers[0, task])[is_clear].sum() < FEW_MISTAKES * error * is_clear.sum())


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
