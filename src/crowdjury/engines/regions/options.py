"""Choose among what a candidate's marks propose, such as its label or its ends.

This is Dawid and Skene's (1979) model with four changes. Only what somebody proposed is an option, so any number of
labels costs the same. A worker's confusion is drawn toward the crowd's. Each task has its own mix of labels. And no
candidate is judged by counts that include its own marks.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from crowdjury.engines.lookup import Lookup
from crowdjury.engines.regions.matching import Candidates
from crowdjury.engines.regions.votes import GOLD, RegionVotes

ROUNDS = 15
PRIOR_RIGHT = 0.9
"""The share of marks that propose the right option, until votes show it."""
PRIOR_MARKS = (50, 20)
"""How many marks the level above counts for: in the crowd's confusion, and in a worker's."""
TASK_PRIOR = 10
"""How many objects the project's mix of labels counts for, in a task's mix."""
FEW_REPEATS = 0.5
"""Where a label comes twice in a task less than this often, against chance, it is taken to name one part of a whole."""
SAME_SLIP = 0.1
"""The chance that a span that is too short, or too long, has one particular pair of ends."""
MIN_CORRELATION = 0.02
"""Of workers' errors. With a correlation of c, n marks are worth n / (1 + (n - 1) c) independent ones."""
SHARED_ERROR = 6
"""All workers err together this many times as often as the correlation times one's error. No vote can show it."""


@dataclass(frozen=True)
class Choice:
    mark: np.ndarray
    """By candidate, a mark that proposes the best option."""
    mark_right: np.ndarray
    """By mark, the chance that what it proposes is right, if its candidate is real."""


@dataclass(frozen=True)
class Confusions:
    """What a fit learns about proposals."""

    counts: list[Lookup]
    """Of marks: by row and by cell of the crowd's confusion matrix, and then of each worker's."""
    common: np.ndarray
    """By row, its share of the objects."""
    error: float
    """The share of marks that propose a wrong option."""
    together: float
    """The chance that a mark is wrong, if another of its candidate is."""
    repeats: float = 1
    """How often two objects of a task have one label, against chance. It is near 0 for the joints of one body."""


class Options(ABC):
    """The distinct proposals of each candidate, and the pairs of a worker's mark and one of its candidate's options.

    `real` is by candidate: the chance that it is an object.
    """

    spread: float
    """The share of errors that fall in any one column of a confusion matrix, until votes show it."""
    rarity: float
    """The chance of one particular wrong proposal, given its column."""
    rounds = ROUNDS

    def __init__(self, votes: RegionVotes, candidates: Candidates, proposals: np.ndarray) -> None:
        group = candidates.of_mark
        rows = np.column_stack([group, proposals])
        _, self.proposer, self.of_mark = np.unique(rows, axis=0, return_index=True, return_inverse=True)
        self.owner = group[self.proposer]
        self.first = np.searchsorted(self.owner, np.arange(len(candidates.task)))
        count = np.bincount(self.owner)[group] * (votes.mark_vote != GOLD)
        self.pair_mark = np.repeat(np.arange(len(group)), count)
        self.pair_option = np.arange(count.sum()) + (self.first[group] - np.cumsum(count) + count)[self.pair_mark]
        self.is_right = self.of_mark[self.pair_mark] == self.pair_option
        self.size, self.has_gold = np.bincount(group), candidates.gold_mark >= 0
        self.is_known = np.isin(np.arange(len(self.owner)), self.of_mark[votes.mark_vote == GOLD])

        self.true, given = self.rows_and_columns(votes)
        self.side = side = max(len(votes.labels), 4)  # of a confusion matrix
        crowd_row = self.true[self.pair_option]
        worker_row = votes.worker_codes[votes.worker[votes.mark_vote[self.pair_mark]]] * side + crowd_row
        keys = crowd_row, crowd_row * side + given, worker_row, worker_row * side + given
        self.keys, self.codes = zip(*(np.unique(each, return_inverse=True) for each in keys), strict=True)
        self.task = candidates.task
        self.task_and_true = np.unique(candidates.task[self.owner] * side + self.true, return_inverse=True)[1]

    @abstractmethod
    def rows_and_columns(self, votes: RegionVotes) -> tuple[np.ndarray, np.ndarray]:
        """By option, its row in a confusion matrix; by pair, the mark's column if the option is right."""

    def fit(self, real: np.ndarray) -> tuple[Confusions, Choice]:
        """Learn the confusions and the options' chances in turn."""
        support = np.bincount(self.of_mark) * 2.0
        for _ in range(self.rounds):
            found, weight = self._shares(support, real)
            counts = [np.bincount(code, weight[self.pair_option]) for code in self.codes]
            common = (np.bincount(self.true, found, self.side) + 1) / (found.sum() + self.true.max(initial=0) + 1)
            support, likely = self._support(found, weight, counts, common, repeats := self._repeats(found, real))

        own = weight[self.pair_option]
        error = (own @ ~self.is_right + PRIOR_MARKS[0] * (1 - PRIOR_RIGHT)) / (own.sum() + PRIOR_MARKS[0])
        # Errors that gather on the same candidates are a sign of errors that all workers share.
        wrong, drawn = np.bincount(self.pair_option, ~self.is_right, len(self.owner)), self.size[self.owner]
        together = (weight @ (wrong * (wrong - 1)) + 1) / (error * weight @ (drawn * (drawn - 1)) + 5)
        confusions = Confusions([*map(Lookup.of, self.keys, counts)], common, float(error), float(together), repeats)
        return confusions, self._choose(confusions, support, likely)

    def predict(self, confusions: Confusions, real: np.ndarray) -> Choice:
        """It takes rounds too, because each task has its own mix of labels."""
        counts = [lookup[keys] for lookup, keys in zip(confusions.counts, self.keys, strict=True)]
        support = np.bincount(self.of_mark) * 2.0
        for _ in range(self.rounds):
            support, likely = self._support(*self._shares(support, real), counts, confusions.common, confusions.repeats)
        return self._choose(confusions, support, likely)

    def _shares(self, support: np.ndarray, real: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """By option: the chance that it is a real object's right option, and its weight in the confusions."""
        found = self._chances(support) * real[self.owner]
        # A lone mark always agrees with itself, and so tells nothing about its worker.
        return found, found * (self.size > 1)[self.owner]

    def _repeats(self, found: np.ndarray, real: np.ndarray) -> float:
        same = (np.bincount(self.task_and_true, found) ** 2).sum() - found @ found
        pairs = (np.bincount(self.task, real) ** 2).sum() - real @ real
        by_chance = ((np.bincount(self.true, found) / max(found.sum(), 1)) ** 2).sum()
        return float((same + 10) / (pairs * by_chance + 10))

    def _support(
        self, found: np.ndarray, weight: np.ndarray, counts: list[np.ndarray], common: np.ndarray, repeats: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """By option, its log-posterior up to a constant; by pair, the chance of the mark's column."""
        own = weight[self.pair_option]
        others = [np.maximum(count[code] - own, 0) for count, code in zip(counts, self.codes, strict=True)]
        likely = np.where(self.is_right, PRIOR_RIGHT, (1 - PRIOR_RIGHT) * self.spread)
        for row, cell, prior in zip(others[::2], others[1::2], PRIOR_MARKS, strict=True):
            likely = (cell + prior * likely) / (row + prior)
        in_task = np.maximum(np.bincount(self.task_and_true, found)[self.task_and_true] - found, 0)
        by_mark = np.log(np.where(self.is_right, likely, likely * self.rarity))
        if repeats < FEW_REPEATS:
            support = np.log(common[self.true]) + in_task * np.log(repeats)
        else:
            support = np.log(in_task + TASK_PRIOR * common[self.true])
        return support + np.bincount(self.pair_option, by_mark, len(self.owner)), likely

    def _choose(self, confusions: Confusions, support: np.ndarray, likely: np.ndarray) -> Choice:
        """What nobody proposed may be right: always if workers err together, and most of all beside a lone mark."""
        owner, size, error, together = self.owner, self.size, confusions.error, confusions.together
        correlation = max(together - error, MIN_CORRELATION) / (1 - error)
        shared = min(SHARED_ERROR * correlation, 1)
        lone = np.bincount(self.pair_option, 1 - likely, len(owner))[self.first]
        proposed = 1 - np.where(size == 1, lone, error * (shared + (1 - shared) * max(together, error) ** (size - 1)))
        chance = self._chances(support / (1 + correlation * (size - 1))[owner])
        chance *= np.where(self.has_gold, 1, proposed)[owner]
        return Choice(self.proposer[np.lexsort((-chance.round(9), owner))[self.first]], chance[self.of_mark])

    def _chances(self, support: np.ndarray) -> np.ndarray:
        support = np.where(self.is_known, 1e6, support)
        chance = np.exp(support - np.maximum.reduceat(support, self.first)[self.owner])
        return chance / np.bincount(self.owner, chance)[self.owner]


class LabelOptions(Options):
    rarity = 1

    def __init__(self, votes: RegionVotes, candidates: Candidates) -> None:
        super().__init__(votes, candidates, votes.mark_label[:, None])
        self.has_one_label, self.spread = len(votes.labels) < 2, 1 / max(len(votes.labels) - 1, 1)
        self.rounds = 1 if self.has_one_label else ROUNDS

    def rows_and_columns(self, votes: RegionVotes) -> tuple[np.ndarray, np.ndarray]:
        return votes.mark_label[self.proposer], votes.mark_label[self.pair_mark]

    def _choose(self, confusions: Confusions, support: np.ndarray, likely: np.ndarray) -> Choice:
        if self.has_one_label:
            return Choice(self.proposer, np.ones(len(self.of_mark)))
        return super()._choose(confusions, support, likely)


class EndOptions(Options):
    """A mark is exact, too short, too long or shifted, and each worker has a rate of each."""

    spread, rarity = 1 / 3, SAME_SLIP

    def __init__(self, votes: RegionVotes, candidates: Candidates) -> None:
        super().__init__(votes, candidates, votes.corners)

    def rows_and_columns(self, votes: RegionVotes) -> tuple[np.ndarray, np.ndarray]:
        start, end = (votes.corners[self.pair_mark] - votes.corners[self.proposer[self.pair_option]]).T
        return np.zeros(len(self.owner), int), ((start > 0) | (end < 0)) + 2 * ((start < 0) | (end > 0))
