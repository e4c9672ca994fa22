"""A rating's answer is a number. Its verdict is an estimate that may lie between the steps of the control."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from crowdjury.kinds.codec import Codec, Value
from crowdjury.kinds.control import blank_value
from crowdjury.kinds.kind import Distance, Kind
from crowdjury.kinds.measure import RMSE
from crowdjury.kinds.rating.engine import RatingEngine
from crowdjury.kinds.rating.numbers import as_text, number, scale
from crowdjury.kinds.rating.tables import RatingTables
from crowdjury.kinds.training import row_per_verdict
from crowdjury.kinds.view import View
from crowdjury.model.judgement import Judgement
from crowdjury.model.questions import Question


class RatingCodec(Codec):
    types, tables = ("number", "rating"), RatingTables()
    per_part = True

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


class RatingView(View):
    def habit(self, vote: Mapping[str, Any], person: Mapping[str, Any]) -> str:
        if vote["gold"] or not (offset := person.get("offset")):
            return ""
        return f"rates {abs(offset):#.2g} too {'high' if offset > 0 else 'low'}, which is allowed for"

    def headline(self, judgement: Judgement, question: Question, listing: Callable[..., str]) -> str:
        if not question.tolerance:
            return "ratings"
        return f"ratings, which count as right within {question.tolerance:g} (the policy's tolerance)"


def _training_keys(question: Question, row: Mapping[str, Any]) -> dict[str, Any]:
    return {key: row[key] for key in ("rating", "low", "high")}


KIND = Kind(
    "rating",
    RatingCodec(),
    Distance(distance, measure=RMSE),
    RatingEngine(),
    RatingView(),
    {"ratings.jsonl": row_per_verdict("rating", "no question is a rating", _training_keys)},
)
