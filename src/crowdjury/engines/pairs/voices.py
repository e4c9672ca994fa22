"""Fit to voices, not names: copiers' equal answers are one voice, and an annotator whose skill changed has two.

Both are found by the label engine's tests (`labels/copiers.py`, `labels/drift.py`), and so need a task column.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from crowdjury.engines.labels.drift import describe_changes
from crowdjury.engines.labels.voices import Voices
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
    voices, back, tasks = Voices(people, memory), np.argsort(rows), data.tasks
    fit = _fit_as(data, engine, voices, back, memory)

    assert fit.weight is not None
    if voices.split_changed(by_class(fit.verdicts.probability[tasks.contest], tasks.shown), fit.weight[rows]):
        fit = _fit_as(data, engine, voices, back, memory)
        right = fit.verdicts.probability[data.votes.contest, 1 - data.votes.answer]
        fit = replace(fit, changes=describe_changes(people, voices.is_later, right[rows]))
    return replace(fit, copiers=voices.copiers)


def _fit_as(data: Comparisons, engine: Engine, voices: Voices, back: np.ndarray, memory: Memory) -> RankingFit:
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
