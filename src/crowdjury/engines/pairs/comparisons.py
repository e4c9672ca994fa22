"""Votes and gold as the arrays that every ranking engine reads."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from crowdjury.engines.pairs.graph import Graph

BLOCK = 4096  # votes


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
class Tasks:
    ids: np.ndarray
    contest: np.ndarray
    first: np.ndarray
    second: np.ndarray
    shown: np.ndarray
    gold: np.ndarray  # coded like an answer; NaN without gold


@dataclass(frozen=True)
class Surroundings:
    """Per pair, what all the other pairs say of it."""

    gap: np.ndarray  # the first item's score less the second's
    variance: np.ndarray  # of that gap, if votes were independent
    wide_variance: np.ndarray  # and allowing for the design effect
    shift: np.ndarray  # what models add to the gap
    lone: np.ndarray  # neither item is in any other pair
    hold: np.ndarray  # the log-odds that keep its edge pointing as it does
    raised: np.ndarray  # what the ranking's constraints add to its difficulty


@dataclass(frozen=True)
class Comparisons:
    """Votes on contests. A contest is what gets one verdict: a pair of items, or with `per_task` a task.

    The contests between two different items come first, sorted by pair, and `pair` has an entry for each. Those
    of an item with itself follow; there "first" means the left side.
    """

    votes: PairVotes
    tasks: Tasks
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
    advice: np.ndarray | None = None  # contests by (first, tie, second): the log of how much likelier models make each
    advice_came_first: bool = False  # the models gave all of it before the project's first vote
    around: Surroundings | None = None  # if these are only a few of the project's tasks

    @property
    def advised_lean(self) -> np.ndarray:
        """Per contest, the log-odds that models add to the first item."""
        return np.zeros(len(self.gold)) if self.advice is None else (self.advice[:, 0] - self.advice[:, 2]).round(9)

    @property
    def ranking_votes(self) -> PairVotes:
        """The votes between two different items."""
        return self.votes[: np.searchsorted(self.votes.contest, len(self.pair))]

    @property
    def pair_gold(self) -> np.ndarray:
        """Per pair, +1 or -1 where gold fixes its direction, otherwise 0."""
        gold = np.nan_to_num(self.gold[: len(self.pair)])
        if self.per_task:
            gold = gold * self.lone
        return np.bincount(self.pair, gold, self.graph.n_pairs)

    @property
    def lone(self) -> np.ndarray:
        """Per contest between two items: is it the only one that either of them is in?"""
        if self.around is not None:
            return self.around.lone[self.pair]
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
