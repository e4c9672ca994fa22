"""The engine for labels, with positions in the task's list for classes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from msgspec import json

from crowdjury.engines.labels.result import likeliest
from crowdjury.kinds.engine import Engine, Fit, Verdicts, Votes
from crowdjury.kinds.label.engine import LabelEngine
from crowdjury.kinds.task_choices import Positions
from crowdjury.model.parameters import NeedsFullFit, Parameters

USUAL = "usual choices"  # a key of a judged question's `attributes`: how many a task has, on average
_LABELS = LabelEngine()


@dataclass(frozen=True)
class _Shared:
    most: int  # choices on one task
    usual: float
    labels: Any


class PickEngine(Engine):
    def fit(self, votes: Votes) -> Fit:
        if votes.policy.engine or votes.policy.label_map:
            raise ValueError("choices that differ from task to task take no `engine` and no `label_map`, so remove it")
        positions = Positions(votes, as_paths)
        fit = _LABELS.fit(as_labels := _as_labels(votes, positions, positions.most))
        usual = float(np.mean([*positions.counts.values()] or 2))
        assert fit.verdicts
        return replace(
            fit,
            parameters=replace(fit.parameters, shared=_Shared(positions.most, usual, fit.parameters.shared)),
            verdicts=_verdicts(votes, positions, usual, as_labels, fit.verdicts),
        )

    def predict(self, parameters: Parameters, votes: Votes) -> Verdicts:
        shared, positions = parameters.shared_as(_Shared), Positions(votes, as_paths)
        if positions.most > shared.most:
            raise NeedsFullFit("a task has more choices than any at the last full fit")
        as_labels = _as_labels(votes, positions, shared.most)
        found = _LABELS.predict(Parameters(shared.labels), as_labels)
        return _verdicts(votes, positions, shared.usual, as_labels, found)


def as_paths(answer: str) -> list[tuple[str]]:
    return [(answer,)]


def _as_labels(votes: Votes, positions: Positions, count: int) -> Votes:
    answers = positions.answers
    answers = answers.assign(value=pd.Series([str(at) for ((at,),) in answers["value"]], answers.index, object))
    question = replace(votes.question, choices=tuple(map(str, range(count))))
    return replace(votes, question=question, answers=answers, models=votes.models[:0])


def _verdicts(votes: Votes, positions: Positions, usual: float, as_labels: Votes, found: Verdicts) -> Verdicts:
    """A position past the end of a task's list has no chance, and the verdict is a choice that somebody made."""
    assert found.probabilities is not None
    index, answers = found.tasks.index, as_labels.answers
    chances, counts = found.probabilities.to_numpy(float), np.array([positions.counts[task] for task in index], int)
    cells, ticks = (index.get_indexer(answers["task"]), answers["value"].to_numpy(int)), np.zeros(chances.shape, int)
    np.add.at(ticks, cells, 1)
    chances = chances * (np.arange(chances.shape[1]) < counts[:, None])
    chances /= chances.sum(axis=1, keepdims=True)
    best = likeliest(np.where(ticks > 0, chances, -1))

    verdicts, options = [], []
    for task, at, own_ticks, own in zip(index, best.tolist(), ticks, chances.round(4), strict=True):
        chosen = {each: positions.choice_at(task, (each,)) or () for each in np.flatnonzero(own_ticks).tolist()}
        verdicts.append(chosen[at][0])
        options.append(json.encode([(path, int(own_ticks[each]), float(own[each])) for each, path in chosen.items()]))
    verdict = pd.Series(verdicts, index, object)
    tasks = found.tasks.assign(
        verdict=verdict,
        label=verdict,
        confidence=chances[np.arange(len(best)), best],
        options=[each.decode() for each in options],
    )
    question = replace(votes.question, attributes=votes.question.attributes | {USUAL: f"{usual:.3g}"})
    return Verdicts(question, tasks, found.weights, set_aside=positions.set_aside)
