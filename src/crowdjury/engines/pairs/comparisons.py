"""Votes and gold as the arrays that every ranking engine reads, and as labels for the methods shared with those."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from crowdjury.engines.ids import as_index
from crowdjury.engines.labels.votes import NO_GOLD, LabelVotes
from crowdjury.engines.pairs.graph import Graph

BLOCK = 4096  # votes
LEFT, RIGHT, TIE = range(3)  # the classes, where comparisons are read as labels


@dataclass(frozen=True)
class PairVotes:
    """One entry per vote, sorted by contest. "First" is the item of the pair with the lower code."""

    contest: np.ndarray
    worker: np.ndarray
    answer: np.ndarray  # +1 the first item wins, -1 the second, 0 a tie
    shown: np.ndarray  # +1 the first item was on the left, -1 on the right
    task: np.ndarray  # -1 without a task column

    def __getitem__(self, rows: np.ndarray | slice) -> "PairVotes":
        return PairVotes(self.contest[rows], self.worker[rows], self.answer[rows], self.shown[rows], self.task[rows])

    def blocks(self, contests: int) -> list[tuple[slice, "PairVotes"]]:
        """Runs of contests with their votes, renumbered from 0, and few enough to stay in the processor's cache."""
        blocks = []
        for start, end in pairwise([*np.unique(np.r_[0, self.contest[BLOCK::BLOCK]]).tolist(), contests]):
            some = self[slice(*np.searchsorted(self.contest, [start, end]))]
            blocks.append((slice(start, end), replace(some, contest=some.contest - start)))
        return blocks


@dataclass(frozen=True)
class PairTasks:
    ids: np.ndarray
    contest: np.ndarray
    first: np.ndarray
    second: np.ndarray
    shown: np.ndarray
    gold: np.ndarray  # its own, or else its contest's, coded like an answer; NaN without gold
    has_own_gold: np.ndarray


@dataclass(frozen=True)
class Comparisons:
    """Votes on contests. A contest is what gets one verdict: a pair of items, or with `per_task` a task.

    The contests between two different items come first, sorted by pair, and `pair` has an entry for each. Those
    of an item with itself follow; there "first" means the left side.
    """

    votes: PairVotes
    tasks: PairTasks
    graph: Graph
    pair: np.ndarray
    gold: np.ndarray  # per contest, coded like an answer; NaN without gold
    per_task: bool
    worker_ids: np.ndarray
    item_ids: np.ndarray
    group: np.ndarray  # per item
    group_ids: np.ndarray
    has_ties: bool  # some person in the project gave one
    time: pd.Index | None = None  # per vote, if the table says
    # Contests by (first, tie, second): the log of how much likelier the models' answers make each.
    model_evidence: np.ndarray | None = None
    models_came_first: bool = False  # they gave all their answers before the project's first vote

    @property
    def model_log_odds(self) -> np.ndarray:
        """Per contest, the log-odds that models add to the first item."""
        if self.model_evidence is None:
            return np.zeros(len(self.gold))
        return (self.model_evidence[:, 0] - self.model_evidence[:, 2]).round(9)

    @property
    def ranking_votes(self) -> PairVotes:
        """The votes between two different items."""
        return self.votes[: np.searchsorted(self.votes.contest, len(self.pair))]

    @property
    def pair_gold(self) -> np.ndarray:
        """Per pair, +1 or -1 where gold fixes its direction, otherwise 0."""
        gold = np.nan_to_num(self.gold[: len(self.pair)])
        if self.per_task:
            gold = gold * self.isolated
        return np.bincount(self.pair, gold, self.graph.n_pairs)

    @property
    def isolated(self) -> np.ndarray:
        """Per contest between two items: is it the only one that either of them is in?"""
        first, second = self.graph.first[self.pair], self.graph.second[self.pair]
        contests = np.bincount(np.r_[first, second], minlength=self.graph.n_items)
        return (contests[first] == 1) & (contests[second] == 1)

    def tally(self) -> np.ndarray:
        """Per contest, the votes for the first item, for a tie and for the second item."""
        cell = 3 * self.votes.contest + (1 - self.votes.answer)
        return np.bincount(cell, minlength=3 * len(self.gold)).reshape(-1, 3)

    def pair_tally(self) -> np.ndarray:
        """The same, per pair."""
        votes = self.ranking_votes
        cell = 3 * self.pair[votes.contest] + (1 - votes.answer)
        return np.bincount(cell, minlength=3 * self.graph.n_pairs).reshape(-1, 3)


def label_of(answer: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """The class of each answer, where `shown` is +1 if its first item counts as the left. NaN is no gold."""
    side = answer * shown
    return np.select([side > 0, side < 0, side == 0], [LEFT, RIGHT, TIE], NO_GOLD)


def by_class(table: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """Columns for the first item, a tie and the second item, as columns for left, right and tie."""
    return np.where(shown[:, None] > 0, table[:, [0, 2, 1]], table[:, [2, 0, 1]])


def by_answer(table: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """The reverse of `by_class`."""
    return np.where(shown[:, None] > 0, table[:, [LEFT, TIE, RIGHT]], table[:, [RIGHT, TIE, LEFT]])


def classes_of(data: Comparisons) -> pd.Index:
    """A tie is a class only where some person gave one."""
    return pd.RangeIndex(2 + data.has_ties)


def task_votes(data: Comparisons) -> tuple[LabelVotes, np.ndarray]:
    """The votes that have a task, and the place of each in `data.votes`."""
    rows = np.lexsort((data.votes.worker, data.votes.task))
    rows = rows[data.votes.task[rows] >= 0]
    votes, tasks = data.votes[rows], data.tasks
    label, gold = label_of(votes.answer, tasks.shown[votes.task]), label_of(tasks.gold, tasks.shown)
    ids = as_index(tasks.ids, "task"), as_index(data.worker_ids, "worker"), classes_of(data)
    return LabelVotes(votes.task, votes.worker, label, gold, *ids, None if data.time is None else data.time[rows]), rows
