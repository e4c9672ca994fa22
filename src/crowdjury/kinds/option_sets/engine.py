"""Run the set engine on one question's votes."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

from msgspec import json

from crowdjury.engines import sets
from crowdjury.engines.sets.votes import with_ancestors
from crowdjury.kinds.engine import Engine, Fit, Verdicts, Votes
from crowdjury.kinds.option_sets.codec import as_answer, as_path, paths
from crowdjury.model.parameters import NeedsFullFit, Parameters
from crowdjury.model.questions import Question


class OptionSetEngine(Engine):
    worker_columns = ("misses", "false_marks")

    def __init__(self, rules_of: Callable[[Question], sets.AnswerRules]) -> None:
        self.rules_of = rules_of

    def fit(self, votes: Votes) -> Fit:
        if votes.policy.engine or votes.policy.label_map:
            raise ValueError("the keys `engine` and `label_map` are for single choices, so remove them")
        cast, gold = votes.decoded(cache(json.decode))
        shared, found = sets.fit(cast, self.rules_of(votes.question), gold, votes.policy.tolerance)
        parameters = Parameters(shared, whole_only=shared.rates is None)
        return Fit(parameters, found.workers, found.converged, verdicts=self._verdicts(votes.question, found))

    def predict(self, parameters: Parameters, votes: Votes) -> Verdicts:
        shared, (cast, gold) = parameters.shared_as(sets.SetParameters), votes.decoded(cache(json.decode))
        if reason := shared.tree.misfit([with_ancestors(paths(each)) for each in votes.answers["value"].unique()]):
            raise NeedsFullFit(reason)
        return self._verdicts(votes.question, sets.predict(shared, cast, self.rules_of(votes.question), gold))

    def _verdicts(self, question: Question, found: sets.SetVerdicts) -> Verdicts:
        options: dict[Any, list[tuple[Any, ...]]] = {task: [] for task in found.tasks.index}
        for task, option, ticks, chance in found.options.itertuples(index=False):
            options[task].append((as_path(option), ticks, round(chance, 4)))
        nested = self.rules_of(question).nested
        verdicts = [as_answer(map(as_path, answer), nested) for answer in found.tasks["answer"]]
        tasks = found.tasks.drop(columns="answer").assign(
            verdict=verdicts, label=verdicts, options=[json.encode(each).decode() for each in options.values()]
        )
        return Verdicts(replace(question, tolerance=found.tolerance), tasks, found.weights)
