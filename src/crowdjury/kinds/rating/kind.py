"""A rating's answer is a number. Its verdict is an estimate that may lie between the steps of the control."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from crowdjury.engines.memory import Memory
from crowdjury.engines.ratings import infer_ratings
from crowdjury.kinds.codec import Codec, Value
from crowdjury.kinds.control import blank_value
from crowdjury.kinds.engine import Votes
from crowdjury.kinds.kind import Distance, Kind
from crowdjury.kinds.rating import training
from crowdjury.kinds.rating.numbers import as_text, nearest_answer, number, scale
from crowdjury.kinds.rating.tables import RatingTables
from crowdjury.kinds.rating.view import RatingView
from crowdjury.kinds.remembering import Fit, Remembering
from crowdjury.kinds.training import TrainingFile
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question


class RatingCodec(Codec):
    types, tables = ("number", "rating"), RatingTables()

    def read(self, question: Question, values: Sequence[Value]) -> str | None:
        given = values[-1].get(question.type) if values else None
        if given is None or given == "" or (question.type == "rating" and number(given) == 0):  # no star is lit
            return ""
        low, high, _ = scale(question)
        return as_text(value) if (value := number(given)) is not None and low <= value <= high else None

    def write(self, question: Question, answer: str) -> list[Value]:
        if not answer:
            return [{"rating": 0} if question.type == "rating" else blank_value(question, {"number": 0})]
        value = float(answer)
        return [{question.type: int(value) if value.is_integer() else value}]


def distance(question: Question, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.abs(one.astype(float) - other.astype(float))


class RatingEngine(Remembering):
    task_columns, worker_columns = ("rating", "low", "high"), ("offset", "noise")

    def run(
        self, question: Question, policy: QuestionPolicy, answers: pd.DataFrame, ballots: Votes, memory: Memory
    ) -> Fit:
        if policy.engine:
            raise ValueError("ratings have only one engine, so remove the key `engine`")
        answers = answers.assign(answer=answers["value"].astype(float))
        gold = answers[answers["gold"]].set_index("task")["answer"]
        tolerance = policy.tolerance or (1 if question.type == "rating" else None)
        result = infer_ratings(answers.loc[~answers["gold"], ["task", "worker", "answer"]], gold, tolerance, memory)

        low, high, _ = scale(question)
        digits = 2 - math.floor(math.log10(result.tolerance))  # finer ones say nothing
        tasks = result.tasks.rename(columns={"answer": "rating"})
        estimated = ~tasks.index.isin(gold.index)
        for column in ("rating", "low", "high"):
            tasks[column] = tasks[column].mask(estimated, tasks[column].round(digits).clip(low, high))
        tasks["verdict"] = tasks["rating"].map(as_text)
        shown = tasks["rating"].mask(estimated, tasks["rating"].map(lambda value: nearest_answer(question, value)))
        tasks["label"] = shown.map(as_text)
        judged = replace(question, tolerance=result.tolerance)
        return Fit(judged, tasks, result.workers, result.weights, result.converged)


KIND = Kind(
    "rating",
    RatingCodec(),
    Distance(distance),
    RatingEngine(),
    RatingView(),
    {"ratings.jsonl": TrainingFile(training.obstacle, training.ratings)},
)
