"""An `Engine` made of a function that takes a `Memory`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from crowdjury.engines.memory import Memory, NotLearnt
from crowdjury.kinds import engine
from crowdjury.kinds.engine import Engine, Verdicts, Votes
from crowdjury.model.parameters import NeedsFullFit, Parameters
from crowdjury.model.questions import Question


@dataclass(frozen=True)
class Fit:
    question: Question
    tasks: pd.DataFrame
    workers: pd.DataFrame
    weights: pd.DataFrame
    converged: bool
    probabilities: pd.DataFrame | None = None
    ranking: pd.DataFrame = field(default_factory=pd.DataFrame)
    pairs: pd.DataFrame = field(default_factory=pd.DataFrame)
    set_aside: Mapping[str, pd.Index] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    model_weights: pd.Series = field(default_factory=lambda: pd.Series(dtype=float))
    model_checks: Mapping[str, str] = field(default_factory=dict)
    copiers: pd.DataFrame = field(default_factory=pd.DataFrame)
    changes: pd.DataFrame = field(default_factory=pd.DataFrame)


@dataclass(frozen=True)
class _WithVerdicts(Parameters):
    answers: Any = None
    found: Any = None


class Remembering(Engine):
    run: Callable[..., Fit]

    def fit(self, votes: Votes) -> engine.Fit:
        found = self.run(votes.question, votes.policy, votes.answers, votes, memory := Memory())
        weights = {str(name): float(each) for name, each in found.model_weights.items()}
        kept = _WithVerdicts(
            memory.values, memory.by_task, weights, found.model_checks, not memory.is_complete, votes.answers, found
        )
        tables = (found.ranking, found.pairs, found.notes, found.copiers, found.changes)
        return engine.Fit(kept, found.workers, found.converged, *tables)

    def predict(self, parameters: Parameters, votes: Votes) -> Verdicts:
        if isinstance(parameters, _WithVerdicts) and parameters.answers.equals(votes.answers):
            found = parameters.found
        else:
            memory = Memory(parameters.shared, parameters.by_task)
            try:
                found = self.run(votes.question, votes.policy, votes.answers, votes, memory)
            except NotLearnt as error:
                raise NeedsFullFit(f"Question {votes.question.name!r}: {error}") from error
        return Verdicts(found.question, found.tasks, found.weights, found.probabilities, found.set_aside)
