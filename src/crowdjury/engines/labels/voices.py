"""Merge annotators who copy each other, and split those whose accuracy changed.

The engine then fits *voices*: an annotator, a group of copiers where they agree, or an annotator since a change.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from crowdjury.engines.labels.copiers import copier_groups, find_copiers
from crowdjury.engines.labels.drift import later_votes
from crowdjury.engines.labels.votes import LabelVotes
from crowdjury.engines.lookup import Lookup

_TOGETHER = 1 << 30
"""Added to a group's code, to tell its common voice from that of its first member."""


@dataclass(frozen=True)
class Voices:
    code: Lookup
    """By worker: their position in the fit. A newcomer has -1."""
    group: np.ndarray
    """By code: that of the first of their group of copiers, which is their own if they copy nobody."""
    changed_at: np.ndarray
    """By code: the time of their first vote since their accuracy changed, or infinity."""


@dataclass(frozen=True)
class VoiceVotes:
    votes: LabelVotes
    """One for each voice. Its workers are integers, and a voice has the same one in any set of tasks."""
    place: np.ndarray
    """For each of the people's votes, its row in `votes`."""
    is_later: np.ndarray
    """For each of the people's votes, whether it came after a change."""
    are_people: bool
    """Whether each person is one voice, so that `votes` differ from the people's only in the workers' names."""


def find_voices(people: LabelVotes) -> tuple[Voices, pd.DataFrame]:
    """The voices before any change is known, and the table of copiers."""
    copiers, size = find_copiers(people), people.n_workers
    code = Lookup.of(people.workers, np.arange(size), default=-1)
    return Voices(code, copier_groups(copiers, size), np.full(size, np.inf)), copiers


def split_changed(voices: Voices, people: LabelVotes, chosen: np.ndarray, weights: np.ndarray) -> Voices | None:
    """Give a second voice to whoever changed, as a first fit of the same `people` shows. None if nobody did."""
    if people.time is None or not (is_later := later_votes(people, chosen, weights)).any():
        return None
    changed_at = np.full(people.n_workers, np.inf)
    np.minimum.at(changed_at, people.worker[is_later], _as_numbers(people.time[is_later]))
    return replace(voices, changed_at=changed_at)


def by_voice(voices: Voices, people: LabelVotes) -> VoiceVotes:
    code = voices.code[people.workers]
    newcomers = len(voices.group) + np.arange(np.count_nonzero(code < 0))
    code[code < 0] = newcomers
    group = np.r_[voices.group, newcomers][code]
    changed_at = np.r_[voices.changed_at, np.full(len(newcomers), np.inf)][code]

    is_later = np.zeros(len(people.task), bool)
    if people.time is not None and np.isfinite(changed_at).any():
        is_later = _as_numbers(people.time) >= changed_at[people.worker]
    has_copiers = (group != code).any()
    kept = place = np.arange(len(people.task))
    if not has_copiers and not is_later.any():
        return VoiceVotes(replace(people, workers=pd.Index(2 * code), time=None), place, is_later, True)

    speaker = code[people.worker]
    if has_copiers:
        answer = (people.task * (group.max() + 1) + group[people.worker]) * people.n_classes + people.label
        _, kept, place, times = np.unique(answer, return_index=True, return_inverse=True, return_counts=True)
        speaker = np.where(times > 1, _TOGETHER + group[people.worker[kept]], speaker[kept])
    keys, voice = np.unique(2 * speaker + (np.bincount(place, ~is_later) == 0), return_inverse=True)
    task, label = people.task[kept], people.label[kept]
    votes = replace(people, task=task, worker=voice, label=label, workers=pd.Index(keys), time=None)
    return VoiceVotes(votes, place, is_later, False)


def _as_numbers(time: pd.Index) -> np.ndarray:
    """A missing time is NaN, or the earliest of all, so that it never comes after a change."""
    if isinstance(time, pd.DatetimeIndex):
        return time.as_unit("us").to_numpy("datetime64[us]").astype(np.int64).astype(float)
    return time.to_numpy(float, na_value=np.nan)
