"""Run the rating engine on one question's votes."""

import math
from dataclasses import replace

import pandas as pd

from crowdjury.engines import ratings
from crowdjury.kinds.engine import Engine, Fit, Verdicts, Votes
from crowdjury.kinds.rating.numbers import as_text, nearest_answer, scale
from crowdjury.model.parameters import Parameters
from crowdjury.model.questions import Question


class RatingEngine(Engine):
    task_columns, worker_columns = ("rating", "low", "high"), ("offset", "noise")

    def fit(self, votes: Votes) -> Fit:
        if votes.policy.engine:
            raise ValueError("ratings have only one engine, so remove the key `engine`")
        cast, gold = votes.decoded(float)
        shared, found = ratings.fit(
            cast, gold, votes.policy.tolerance or (1 if votes.question.type == "rating" else None)
        )
        verdicts = _verdicts(votes.question, gold, found)
        return Fit(Parameters(shared, whole_only=cast.empty), found.workers, found.converged, verdicts=verdicts)

    def predict(self, parameters: Parameters, votes: Votes) -> Verdicts:
        cast, gold = votes.decoded(float)
        found = ratings.predict(parameters.shared_as(ratings.RatingParameters), cast, gold)
        return _verdicts(votes.question, gold, found)


def _verdicts(question: Question, gold: pd.Series, found: ratings.RatingVerdicts) -> Verdicts:
    low, high, _ = scale(question)
    digits = 2 - math.floor(math.log10(found.tolerance))  # finer ones say nothing
    tasks = found.tasks.rename(columns={"answer": "rating"})
    estimated = ~tasks.index.isin(gold.index)
    for column in ("rating", "low", "high"):
        tasks[column] = tasks[column].mask(estimated, tasks[column].round(digits).clip(low, high))
    tasks["verdict"] = tasks["rating"].map(as_text)
    shown = tasks["rating"].mask(estimated, tasks["rating"].map(lambda value: nearest_answer(question, value)))
    tasks["label"] = shown.map(as_text)
    return Verdicts(replace(question, tolerance=found.tolerance), tasks, found.weights)
