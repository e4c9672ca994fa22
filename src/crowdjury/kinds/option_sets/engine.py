"""Run the set engine on one question's votes."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import pandas as pd
from msgspec import json

from crowdjury.engines import sets
from crowdjury.engines.sets.votes import Path, with_ancestors
from crowdjury.kinds.engine import Engine, Fit, Verdicts, Votes
from crowdjury.kinds.option_sets.codec import as_answer, as_path, paths
from crowdjury.kinds.task_choices import Positions
from crowdjury.model.parameters import NeedsFullFit, Parameters
from crowdjury.model.questions import Question


class OptionSetEngine(Engine):
    worker_columns = ("misses", "false_marks")

    def __init__(self, rules_of: Callable[[Question], sets.AnswerRules]) -> None:
        self.rules_of = rules_of

    def fit(self, votes: Votes) -> Fit:
        if votes.policy.engine or votes.policy.label_map:
            raise ValueError("the keys `engine` and `label_map` are for single choices, so remove them")
        positions, (cast, gold) = self._decoded(votes)
        shared, found = sets.fit(cast, self.rules_of(votes.question), gold, votes.policy.tolerance)
        parameters = Parameters(shared, whole_only=shared.rates is None)
        return Fit(
            parameters, found.workers, found.converged, verdicts=self._verdicts(votes.question, found, positions)
        )

    def predict(self, parameters: Parameters, votes: Votes) -> Verdicts:
        shared, (positions, (cast, gold)) = parameters.shared_as(sets.SetParameters), self._decoded(votes)
        given = {frozenset(map(as_path, answer)) for answer in (*cast["answer"], *gold)}
        if reason := shared.tree.misfit([*map(with_ancestors, given)]):
            raise NeedsFullFit(reason)
        found = sets.predict(shared, cast, self.rules_of(votes.question), gold)
        return self._verdicts(votes.question, found, positions)

    def _decoded(self, votes: Votes) -> tuple[Positions | None, tuple[pd.DataFrame, pd.Series]]:
        """Choices that differ from task to task go by their positions."""
        if not votes.question.task_choices:
            return None, votes.decoded(cache(json.decode))
        positions, name = Positions(votes, paths), self.rules_of(votes.question).name
        answers = positions.answers.assign(value=positions.answers["value"].map(lambda given: [*map(name, given)]))
        return positions, replace(votes, answers=answers).decoded(list)

    def _verdicts(self, question: Question, found: sets.SetVerdicts, positions: Positions | None) -> Verdicts:
        def named(task: Any, option: Any) -> Path | None:
            return positions.choice_at(task, as_path(option)) if positions else as_path(option)

        options: dict[Any, list[tuple[Any, ...]]] = {task: [] for task in found.tasks.index}
        for task, option, ticks, chance in found.options.itertuples(index=False):
            options[task] += [(path, ticks, round(chance, 4))] if (path := named(task, option)) else []
        nested = self.rules_of(question).nested
        verdicts = [
            as_answer(filter(None, (named(task, each) for each in answer)), nested)
            for task, answer in found.tasks["answer"].items()
        ]
        tasks = found.tasks.drop(columns="answer").assign(
            verdict=verdicts, label=verdicts, options=[json.encode(each).decode() for each in options.values()]
        )
        aside = positions.set_aside if positions else {}
        return Verdicts(replace(question, tolerance=found.tolerance), tasks, found.weights, set_aside=aside)
