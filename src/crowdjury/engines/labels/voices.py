"""Fit to voices, not names: copiers' equal answers are one voice, and a worker whose accuracy changed has two."""

from dataclasses import replace

import numpy as np
import pandas as pd

from crowdjury.engines.labels.copiers import copier_groups, find_copiers
from crowdjury.engines.labels.drift import later_votes
from crowdjury.engines.labels.result import NO_COPIERS
from crowdjury.engines.labels.votes import LabelVotes
from crowdjury.engines.memory import Memory

_TOGETHER = 1 << 30
"""Added to a group's code, to tell its common voice from that of its first member."""


class Voices:
    """`votes` has a vote for each voice. Its workers are keys, by which a `Memory` knows a voice again."""

    def __init__(self, people: LabelVotes, memory: Memory) -> None:
        self._people, self._memory = people, memory
        self._codes = memory.codes("workers", people.workers)
        self.copiers = find_copiers(people) if memory.learning else NO_COPIERS.copy()
        group = memory.keep_each("copiers", self._codes, copier_groups(self.copiers, people.n_workers), default=-1)
        self._kept, self.place, self._key = _merge_copies(people, self._codes, np.where(group < 0, self._codes, group))
        """`place` is the row in `votes` of each of the people's votes."""
        since = memory.keep_each("changed", self._codes, np.full(people.n_workers, np.inf), default=np.inf)
        self.is_later = np.zeros(len(people.task), bool)
        if people.time is not None and np.isfinite(since).any():
            self.is_later = _as_numbers(people.time) >= since[people.worker]
        self.votes = self._cast()

    def split_changed(self, probabilities: np.ndarray, weights: np.ndarray) -> bool:
        """Give a second voice to whoever changed, as a first fit shows. True if `votes` must be fitted again."""
        people = self._people
        if not self._memory.learning or people.time is None:
            return False
        self.is_later = later_votes(people, probabilities, weights)
        if not self.is_later.any():
            return False
        since = np.full(people.n_workers, np.inf)
        np.minimum.at(since, people.worker[self.is_later], _as_numbers(people.time[self.is_later]))
        self._memory.keep_each("changed", self._codes, since, default=np.inf)
        self.votes = self._cast()
        return True

    @property
    def are_people(self) -> bool:
        """Whether every person is one voice, so that `votes` differ from the people's only in the workers' names."""
        return isinstance(self._kept, slice) and not self.is_later.any()

    def _cast(self) -> LabelVotes:
        people, kept = self._people, self._kept
        if self.are_people:
            return replace(people, workers=pd.Index(2 * self._codes), time=None)
        keys, voice = np.unique(2 * self._key + (np.bincount(self.place, ~self.is_later) == 0), return_inverse=True)
        task, label = people.task[kept], people.label[kept]
        return replace(people, task=task, worker=voice, label=label, workers=pd.Index(keys), time=None)


def _merge_copies(
    votes: LabelVotes, codes: np.ndarray, group: np.ndarray
) -> tuple[np.ndarray | slice, np.ndarray, np.ndarray]:
    """The votes that stay when a group's equal answers count once; each vote's place among them; and their voices."""
    if (group == codes).all():
        return slice(None), np.arange(len(votes.task)), codes[votes.worker]
    keys = (votes.task * (group.max() + 1) + group[votes.worker]) * votes.n_classes + votes.label
    _, kept, place, times = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    worker = votes.worker[kept]
    return kept, place, np.where(times > 1, _TOGETHER + group[worker], codes[worker])


def _as_numbers(time: pd.Index) -> np.ndarray:
    """A missing time is NaN, or the earliest of all, so that it never comes after a change."""
    if isinstance(time, pd.DatetimeIndex):
        return time.as_unit("us").to_numpy("datetime64[us]").astype(np.int64).astype(float)
    return time.to_numpy(float, na_value=np.nan)
