"""Tell an order that somebody meant from one that is only how the list came."""

import numpy as np
from scipy.special import gammaln, softmax

from crowdjury.engines.memory import Memory, NotLearnt
from crowdjury.engines.orders.votes import OrderVotes

KEPT_IF_GOOD = 0.7
"""The chance that a careful worker changes nothing, where the order shown is about right."""


def untouched_votes(votes: OrderVotes, size: np.ndarray, codes: np.ndarray, memory: Memory) -> np.ndarray:
    """For each vote, the chance that it was submitted without a look. The editor submits the order shown by itself."""
    differing = np.bincount(votes.entry_vote, votes.place != votes.gold_place[votes.entry_slot], len(size))
    is_good = np.where(votes.as_shown & votes.is_gold[votes.task], differing == 0, np.nan)
    return _idle_chances(votes.task, votes.worker, votes.as_shown, size, is_good, codes, memory)


def unsorted_entries(
    votes: OrderVotes, entries: np.ndarray, column: np.ndarray, codes: np.ndarray, memory: Memory
) -> tuple[np.ndarray, np.ndarray]:
    """Who drags items into a bucket one by one leaves them in the list's order, and may mean nothing by it.

    `entries` are the placed ones, in their order, and `column` numbers each one's vote and bucket. Gives each entry's
    chance of being in such a column, and for each task and bucket whether its order is more than that.
    """
    count = max(len(votes.buckets), 1)
    is_sorted = np.ones(len(votes.tasks) * count, bool)
    if not votes.buckets:
        return np.zeros(len(entries)), is_sorted.reshape(-1, count)
    size, listed = np.bincount(column), votes.listed_place[votes.entry_slot[entries]]
    moved = np.bincount(column[1:], (np.diff(column) == 0) & ~(np.diff(listed) > 0), len(size))
    vote, bucket = np.divmod(several := np.flatnonzero(size > 1), count)
    task, worker = votes.task[vote] * count + bucket, votes.worker[vote] * count + bucket
    # A worker may sort the items that they pick, and not the rest. So they have a habit for each bucket.
    habits, unknown = (codes[:, None] * count + np.arange(count)).ravel(), np.full(len(several), np.nan)
    chance = np.zeros(len(size))
    chance[several] = _idle_chances(
        task, worker, moved[several] == 0, size[several], unknown, habits, memory.part("within buckets")
    )
    is_sorted[task] = False
    is_sorted[task[chance[several] < 0.5]] = True
    return chance[column], is_sorted.reshape(-1, count) | votes.is_gold[:, None]


def _idle_chances(
    task: np.ndarray,
    worker: np.ndarray,
    kept: np.ndarray,
    size: np.ndarray,
    is_good: np.ndarray,
    codes: np.ndarray,
    memory: Memory,
) -> np.ndarray:
    """For each order of `size` items, the chance that it `kept` the order shown out of idleness.

    Each worker has a rate of idleness, and the order shown is about right on some share of the tasks (`is_good`, or NaN
    if unknown). Both are learnt by EM: agreement with the order shown gathers on tasks, and idleness on workers.
    """
    if not kept.any():
        return np.zeros(len(kept))
    if not memory.learning and "idle" not in memory.values:
        raise NotLearnt("this is the first vote that leaves the order as it was shown")
    by_chance = np.minimum(np.exp(-gammaln(size + 1)), 0.1)
    careful, known = np.column_stack([by_chance, np.full(len(kept), KEPT_IF_GOOD)]), ~np.isnan(is_good)
    idle, good = np.full(len(codes), 0.1), 0.2
    for _ in range(30 if memory.learning else 1):
        idle, good = memory.keep_each("idle", codes, idle, default=0.1), memory.keep("shown well", good)
        keeps = idle[worker, None] + (1 - idle[worker, None]) * careful
        logs = np.log(np.where(kept[:, None], keeps, 1 - keeps))
        state = softmax(np.column_stack([np.bincount(task, each) for each in logs.T]) + np.log([1 - good, good]), 1)
        state[task[known]] = np.eye(2)[is_good[known].astype(int)]
        untouched = kept * idle[worker] * (state[task] / keeps).sum(axis=1)
        idle = (np.bincount(worker, untouched, len(codes)) + 0.2) / (np.bincount(worker, minlength=len(codes)) + 2)
        good = (state[np.unique(task), 1].sum() + 0.4) / (len(np.unique(task)) + 2)
    return untouched
