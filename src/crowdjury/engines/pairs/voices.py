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

Engine = Callable[[Comparisons], RankingFit]


def fit_voices(data: Comparisons, engine: Engine) -> RankingFit:
    people, rows = task_votes(data)
    if not len(rows):
        return engine(data)
    voices, back, tasks = Voices(people, Memory()), np.argsort(rows), data.tasks
    fit = engine(data) if voices.copiers.empty else _fit_as(data, engine, voices.place[back], voices.votes.worker)

    assert fit.weight is not None
    if voices.split_changed(by_class(fit.verdicts.probability[tasks.contest], tasks.shown), fit.weight[rows]):
        fit = _fit_as(data, engine, voices.place[back], voices.votes.worker)
        right = fit.verdicts.probability[data.votes.contest, 1 - data.votes.answer]
        fit = replace(fit, changes=describe_changes(people, voices.is_later, right[rows]))
    return replace(fit, copiers=voices.copiers)


def _fit_as(data: Comparisons, engine: Engine, place: np.ndarray, voice: np.ndarray) -> RankingFit:
    """Votes with one `place` count as one, cast by that place's `voice`, and share its weight."""
    voices, voice = np.unique(voice, return_inverse=True)
    kept = np.sort(np.unique(place, return_index=True)[1])
    votes = replace(data.votes[kept], worker=voice[place[kept]])
    fit = engine(replace(data, votes=votes, worker_ids=voices, time=None))
    assert fit.weight is not None and fit.side_bias is not None
    weight = np.bincount(place[kept], fit.weight) / np.bincount(place)
    side_bias = np.bincount(data.votes.worker, fit.side_bias[voice[place]]) / np.bincount(data.votes.worker)
    return replace(fit, weight=weight[place], side_bias=side_bias)
