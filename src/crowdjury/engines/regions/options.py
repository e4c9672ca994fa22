"""Choose among what a candidate's marks propose, such as its label or its ends.

This is Dawid and Skene's (1979) model with four changes. Only what somebody proposed is an option, so any number of
labels costs the same. A worker's confusion is drawn toward the crowd's. Each task has its own mix of labels. And no
candidate is judged by counts that include its own marks.
"""

from dataclasses import dataclass

import numpy as np

from crowdjury.engines.memory import Memory
from crowdjury.engines.regions.matching import Candidates
from crowdjury.engines.regions.votes import GOLD, RegionVotes

ROUNDS = 15
PRIOR_RIGHT = 0.9
"""The share of marks that propose the right option, until votes show it."""
PRIOR_MARKS = (10, 20)
"""How many marks the level above counts for: in the crowd's confusion, and in a worker's."""
TASK_PRIOR = 10
"""How many objects the project's mix of labels counts for, in a task's mix."""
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


def choose_labels(votes: RegionVotes, candidates: Candidates, real: np.ndarray, memory: Memory) -> Choice:
    options = _Options(votes, candidates, votes.mark_label[:, None])
    if len(votes.labels) < 2:
        return Choice(options.proposer, np.ones(len(votes.mark_label)))
    true, given = votes.mark_label[options.proposer], votes.mark_label[options.pair_mark]
    return options.choose(real, true, given, 1 / (len(votes.labels) - 1), 1, memory)


def choose_ends(votes: RegionVotes, candidates: Candidates, real: np.ndarray, memory: Memory) -> Choice:
    """A mark is exact, too short, too long or shifted, and each worker has a rate of each."""
    options = _Options(votes, candidates, votes.corners)
    start, end = (votes.corners[options.pair_mark] - votes.corners[options.proposer[options.pair_option]]).T
    slip = ((start > 0) | (end < 0)) + 2 * ((start < 0) | (end > 0))
    return options.choose(real, np.zeros(len(options.owner), int), slip, 1 / 3, SAME_SLIP, memory)


class _Options:
    """The distinct proposals of each candidate, and the pairs of a worker's mark and one of its candidate's options."""

    def __init__(self, votes: RegionVotes, candidates: Candidates, proposals: np.ndarray) -> None:
        self.votes, self.candidates = votes, candidates
        group = candidates.of_mark
        rows = np.column_stack([group, proposals])
        _, self.proposer, self.of_mark = np.unique(rows, axis=0, return_index=True, return_inverse=True)
        self.owner = group[self.proposer]
        self.first = np.searchsorted(self.owner, np.arange(len(candidates.task)))
        count = np.bincount(self.owner)[group] * (votes.mark_vote != GOLD)
        self.pair_mark = np.repeat(np.arange(len(group)), count)
        self.pair_option = np.arange(count.sum()) + (self.first[group] - np.cumsum(count) + count)[self.pair_mark]

    def choose(
        self, real: np.ndarray, true: np.ndarray, given: np.ndarray, spread: float, rarity: float, memory: Memory
    ) -> Choice:
        """Learn the confusions and the options' chances in turn.

        Args:
            real: By candidate, the chance that it is an object.
            true: By option, its row in a confusion matrix.
            given: By pair, the column that the mark falls in if the option is right.
            spread: The share of errors that fall in any one column, until votes show it.
            rarity: The chance of one particular wrong proposal, given its column.
            memory: For the confusions, and the other figures of the whole project.
        """
        votes, owner, option = self.votes, self.owner, self.pair_option
        vote, is_right = votes.mark_vote[self.pair_mark], self.of_mark[self.pair_mark] == option
        side = max(len(votes.labels), 4)  # of a confusion matrix
        rows = {"crowd": true[option], "worker": votes.worker_codes[votes.worker[vote]] * side + true[option]}
        levels = [_Sums(f"{who} rows", row, memory) for who, row in rows.items()]
        cells = [_Sums(f"{who} cells", row * side + given, memory) for who, row in rows.items()]
        task = self.candidates.task[owner]
        task_and_true = _Sums("in the task", task * side + true, Memory())
        has_gold = self.candidates.gold_mark >= 0
        is_known = np.isin(np.arange(len(owner)), self.of_mark[votes.mark_vote == GOLD])
        size = np.bincount(self.candidates.of_mark)
        # A lone mark always agrees with itself, and so tells nothing about its worker.
        evidence = (real * (size > 1))[owner]

        support = np.bincount(self.of_mark) * 2.0
        for _ in range(ROUNDS):
            chance = self._normalise(np.where(is_known, 1e6, support))
            own = (chance * evidence)[option]
            likely = np.where(is_right, PRIOR_RIGHT, (1 - PRIOR_RIGHT) * spread)
            for row, cell, prior in zip(levels, cells, PRIOR_MARKS, strict=True):
                likely = (cell.others(own) + prior * likely) / (row.others(own) + prior)
            found = chance * real[owner]
            common = (np.bincount(true, found, side) + 1) / (found.sum() + true.max(initial=0) + 1)
            common = memory.keep("common", common)[true]
            support = np.log(task_and_true.others(found) + TASK_PRIOR * common)
            support += np.bincount(option, np.log(np.where(is_right, likely, likely * rarity)), len(owner))

        # What nobody proposed may be right: always if workers err together, and most of all beside a lone mark.
        error = (own @ ~is_right + PRIOR_MARKS[0] * (1 - PRIOR_RIGHT)) / (own.sum() + PRIOR_MARKS[0])
        # Errors that gather on the same candidates are a sign of errors that all workers share.
        wrong, drawn, weight = np.bincount(option, ~is_right, len(owner)), size[owner], chance * evidence
        together = (weight @ (wrong * (wrong - 1)) + 1) / (error * weight @ (drawn * (drawn - 1)) + 5)
        error, together = memory.keep("errors", [float(error), float(together)])
        correlation = max(together - error, MIN_CORRELATION) / (1 - error)
        shared = min(SHARED_ERROR * correlation, 1)
        lone = np.bincount(option, 1 - likely, len(owner))[self.first]
        proposed = 1 - np.where(size == 1, lone, error * (shared + (1 - shared) * max(together, error) ** (size - 1)))
        chance = self._normalise(np.where(is_known, 1e6, support / (1 + correlation * (size - 1))[owner]))
        chance *= np.where(has_gold, 1, proposed)[owner]
        return Choice(self.proposer[np.lexsort((-chance.round(9), owner))[self.first]], chance[self.of_mark])

    def _normalise(self, support: np.ndarray) -> np.ndarray:
        chance = np.exp(support - np.maximum.reduceat(support, self.first)[self.owner])
        return chance / np.bincount(self.owner, chance)[self.owner]


class _Sums:
    """Sums of values by key, over the whole project."""

    def __init__(self, name: str, keys: np.ndarray, memory: Memory) -> None:
        self._name, self._memory = name, memory
        self._keys, self._code = np.unique(keys, return_inverse=True)

    def others(self, values: np.ndarray) -> np.ndarray:
        """For each value, the sum of the others with its key."""
        sums = self._memory.keep_each(self._name, self._keys, np.bincount(self._code, values))
        return np.maximum(sums[self._code] - values, 0)
