"""Fit to voices, not names: copiers' equal answers are one voice, and an annotator whose skill changed has two.

Both are found by the label engine's tests (`labels/copiers.py`, `labels/drift.py`), and so need a task column.
"""

from collections.abc import Callable
from dataclasses import replace

import msgspec
import numpy as np

from crowdjury.engines.labels.drift import describe_changes
from crowdjury.engines.labels.voices import Voices, VoiceVotes, by_voice, find_voices, split_changed
from crowdjury.engines.memory import Memory
from crowdjury.engines.pairs.as_labels import by_class, task_votes
from crowdjury.engines.pairs.comparisons import Comparisons
from crowdjury.engines.pairs.fit import RankingFit

Engine = Callable[[Comparisons, Memory], RankingFit]


def fit_voices(data: Comparisons, engine: Engine, memory: Memory) -> RankingFit:
    people, rows = task_votes(data)
    memory.needs_votes(len(rows))
    if not len(rows):
        return engine(replace(data, worker_ids=np.arange(len(data.worker_ids))), memory)
    back, tasks = np.argsort(rows), data.tasks
    if not memory.learning:
        return _fit_as(data, engine, by_voice(msgspec.convert(memory["voices"], Voices), people), back, memory)
    known, copiers = find_voices(people)
    voices = by_voice(memory.keep("voices", known), people)
    fit = _fit_as(data, engine, voices, back, memory)

    assert fit.weight is not None
    probabilities = by_class(fit.verdicts.probability[tasks.contest], tasks.shown)
    if changed := split_changed(known, people, probabilities, fit.weight[rows]):
        voices = by_voice(memory.keep("voices", changed), people)
        fit = _fit_as(data, engine, voices, back, memory)
        right = fit.verdicts.probability[data.votes.contest, 1 - data.votes.answer]
        fit = replace(fit, changes=describe_changes(people, voices.is_later, right[rows]))
    return replace(fit, copiers=copiers)


def _fit_as(data: Comparisons, engine: Engine, voices: VoiceVotes, back: np.ndarray, memory: Memory) -> RankingFit:
    """Votes with one place among the voices' count as one, and share its weight. `back` finds ours among theirs."""
    data = replace(data, worker_ids=voices.votes.workers.to_numpy(), time=None)
    if voices.are_people:
        return engine(data, memory)
    place, voice = voices.place[back], voices.votes.worker
    kept = np.sort(np.unique(place, return_index=True)[1])
    votes = replace(data.votes[kept], worker=voice[place[kept]])
    fit = engine(replace(data, votes=votes), memory)
    assert fit.weight is not None and fit.side_bias is not None
    weight = np.bincount(place[kept], fit.weight) / np.bincount(place)
    side_bias = np.bincount(data.votes.worker, fit.side_bias[voice[place]]) / np.bincount(data.votes.worker)
    return replace(fit, weight=weight[place], side_bias=side_bias)
