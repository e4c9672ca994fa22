"""Tell an order that somebody meant from one that is only how the list came.

Each worker has a rate of idleness, and the order shown is about right on some share of the tasks. Both are learnt by
EM: agreement with the order shown gathers on tasks, and idleness on workers.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import gammaln, softmax

from crowdjury.engines.lookup import Lookup
from crowdjury.engines.orders.votes import OrderVotes

KEPT_IF_GOOD = 0.7
"""The chance that a careful worker changes nothing, where the order shown is about right."""
PRIOR_IDLE, PRIOR_GOOD = 0.1, 0.2
ROUNDS = 29


@dataclass(frozen=True)
class Idleness:
    rate: Lookup  # by worker; a row for each bucket, if it is about the order within buckets
    good: float  # the share of tasks on which the order shown is about right


@dataclass(frozen=True)
class Effort:
    untouched: np.ndarray  # for each vote, the chance that it was submitted without a look
    unsorted: np.ndarray  # for each placed entry, the chance that no order was meant within its bucket
    is_sorted: np.ndarray  # for each task and bucket: some voter meant its order


def fit_idleness(votes: OrderVotes) -> tuple[Idleness, Idleness]:
    """About whole lists, and about the order within buckets."""
    return _whole_lists(votes).fit(), _within_buckets(votes)[0].fit()


def predict_effort(idleness: tuple[Idleness, Idleness], votes: OrderVotes) -> Effort:
    orders, columns = _within_buckets(votes)
    unsorted = np.zeros(len(votes.task) * orders.rows)
    unsorted[columns] = orders.predict(idleness[1])
    is_sorted = np.ones(len(votes.tasks) * orders.rows, bool)
    is_sorted[orders.task] = False
    is_sorted[orders.task[unsorted[columns] < 0.5]] = True
    is_sorted = is_sorted.reshape(-1, orders.rows) | votes.is_gold[:, None]
    return Effort(_whole_lists(votes).predict(idleness[0]), unsorted[votes.column], is_sorted)


@dataclass(frozen=True)
class _Orders:
    """Orders that may have been left as they were shown. Arrays are by order."""

    workers: pd.Index
    rows: int  # how many rates each worker has
    task: np.ndarray
    rate: np.ndarray  # which one applies: worker * rows + row
    kept: np.ndarray  # it is the order shown
    size: np.ndarray
    is_good: np.ndarray  # whether gold says that the order shown is right, or NaN

    def fit(self) -> Idleness:
        idle, good, tasks = np.full(len(self.workers) * self.rows, PRIOR_IDLE), PRIOR_GOOD, np.unique(self.task)
        for _ in range(ROUNDS):
            untouched, is_good = self._expect(idle, good)
            count = np.bincount(self.rate, minlength=len(idle))
            idle = (np.bincount(self.rate, untouched, len(idle)) + 2 * PRIOR_IDLE) / (count + 2)
            good = (is_good[tasks].sum() + 2 * PRIOR_GOOD) / (len(tasks) + 2)
        return Idleness(Lookup.of(self.workers, idle.reshape(-1, self.rows).T, default=PRIOR_IDLE), float(good))

    def predict(self, idleness: Idleness) -> np.ndarray:
        return self._expect(idleness.rate[self.workers].T.ravel(), idleness.good)[0]

    def _expect(self, idle: np.ndarray, good: float) -> tuple[np.ndarray, np.ndarray]:
        """By order, the chance that it was kept out of idleness; by task, the chance that the order shown is good."""
        task, kept, idle, known = self.task, self.kept, idle[self.rate], ~np.isnan(self.is_good)
        by_chance = np.minimum(np.exp(-gammaln(self.size + 1)), 0.1)
        keeps = idle[:, None] + (1 - idle[:, None]) * np.column_stack([by_chance, np.full(len(kept), KEPT_IF_GOOD)])
        logs = np.log(np.where(kept[:, None], keeps, 1 - keeps))
        state = softmax(np.column_stack([np.bincount(task, each) for each in logs.T]) + np.log([1 - good, good]), 1)
        state[task[known]] = np.eye(2)[self.is_good[known].astype(int)]
        return kept * idle * (state[task] / keeps).sum(axis=1), state[:, 1]


def _whole_lists(votes: OrderVotes) -> _Orders:
    """The editor submits the order shown by itself."""
    differing = np.bincount(votes.entry_vote, votes.place != votes.gold_place[votes.entry_slot], len(votes.task))
    is_good = np.where(votes.as_shown & votes.is_gold[votes.task], differing == 0, np.nan)
    return _Orders(votes.workers, 1, votes.task, votes.worker, votes.as_shown, votes.size, is_good)


def _within_buckets(votes: OrderVotes) -> tuple[_Orders, np.ndarray]:
    """Somebody who drags items into a bucket one by one leaves them as listed, and may mean no order by it.

    Gives the buckets that a vote put several items in, and their numbers as in `votes.column`.
    """
    count, column = max(len(votes.buckets), 1), votes.column
    size, listed = np.bincount(column), votes.listed_place[votes.entry_slot[votes.placed]]
    moved = np.bincount(column[1:], (np.diff(column) == 0) & ~(np.diff(listed) > 0), len(size))
    several = np.flatnonzero((size > 1) & bool(votes.buckets))
    vote, bucket = np.divmod(several, count)
    # A worker may sort the items that they pick, and not the rest. So they have a rate for each bucket.
    task, rate, unknown = (
        votes.task[vote] * count + bucket,
        votes.worker[vote] * count + bucket,
        np.full(len(vote), np.nan),
    )
    return _Orders(votes.workers, count, task, rate, moved[several] == 0, size[several], unknown), several
