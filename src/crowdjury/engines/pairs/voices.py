"""Run `cgem` with annotators who copy each other merged, and with those whose accuracy changed split in two.

The label engine finds both (`labels/voices.py`), and so they need a task column. A voice is what then counts as one
annotator.
"""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from crowdjury.engines.labels.drift import describe_changes
from crowdjury.engines.labels.result import NO_CHANGES, NO_COPIERS
from crowdjury.engines.labels.voices import Voices, VoiceVotes, by_voice, find_voices, split_changed
from crowdjury.engines.pairs import cgem
from crowdjury.engines.pairs.comparisons import Comparisons, by_class, task_votes
from crowdjury.engines.pairs.estimates import ContestVerdicts


@dataclass(frozen=True)
class VoiceFit:
    """Its weights, side biases and tables are of people again, by their codes."""

    fit: cgem.CgemFit
    voices: Voices | None  # None if no vote has a task
    copiers: pd.DataFrame = field(default_factory=NO_COPIERS.copy)
    changes: pd.DataFrame = field(default_factory=NO_CHANGES.copy)


def fit_by_voice(data: Comparisons) -> VoiceFit:
    people, rows = task_votes(data)
    if not len(rows):
        return VoiceFit(cgem.fit(replace(data, worker_ids=np.arange(len(data.worker_ids)))), None)
    voices, copiers = find_voices(people)
    fit = _fit(data, by_voice(voices, people), rows)
    verdicts, tasks = fit.ranking.verdicts, data.tasks
    assert verdicts.weight is not None
    chosen = by_class(verdicts.probability[tasks.contest], tasks.shown)[people.task, people.label]
    if (split := split_changed(voices, people, chosen, verdicts.weight[rows])) is None:
        return VoiceFit(fit, voices, copiers)
    voice_votes = by_voice(split, people)
    fit = _fit(data, voice_votes, rows)
    right = fit.ranking.verdicts.probability[data.votes.contest, 1 - data.votes.answer]
    return VoiceFit(fit, split, copiers, describe_changes(people, voice_votes.is_later, right[rows]))


def predict_by_voice(
    voices: Voices, parameters: cgem.CgemParameters, data: Comparisons, by_task: pd.DataFrame
) -> ContestVerdicts:
    people, rows = task_votes(data)
    merged, row = _merge(data, by_voice(voices, people), rows)
    return _share_weights(cgem.predict(parameters, merged, by_task), row)


def _fit(data: Comparisons, voice_votes: VoiceVotes, rows: np.ndarray) -> cgem.CgemFit:
    merged, row = _merge(data, voice_votes, rows)
    fit, worker = cgem.fit(merged), data.votes.worker
    if voice_votes.are_people:
        return fit
    assert fit.ranking.side_bias is not None
    side_bias = np.bincount(worker, fit.ranking.side_bias[merged.votes.worker[row]]) / np.bincount(worker)
    verdicts = _share_weights(fit.ranking.verdicts, row)
    return replace(fit, ranking=replace(fit.ranking, verdicts=verdicts, side_bias=side_bias))


def _merge(data: Comparisons, voice_votes: VoiceVotes, rows: np.ndarray) -> tuple[Comparisons, np.ndarray]:
    """The comparisons with a vote for each voice, and each person's vote's row there. `rows` is from `task_votes`."""
    data = replace(data, worker_ids=voice_votes.votes.workers.to_numpy(), time=None)
    if voice_votes.are_people:
        return data, np.arange(len(rows))
    place = voice_votes.place[np.argsort(rows)]
    first = np.unique(place, return_index=True)[1]
    kept = np.sort(first)
    votes = replace(data.votes[kept], worker=voice_votes.votes.worker[place[kept]])
    return replace(data, votes=votes), np.searchsorted(kept, first[place])


def _share_weights(verdicts: ContestVerdicts, row: np.ndarray) -> ContestVerdicts:
    """Votes that were merged into one share its weight."""
    assert verdicts.weight is not None
    return replace(verdicts, weight=(verdicts.weight / np.bincount(row))[row])
