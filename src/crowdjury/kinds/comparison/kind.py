"""A comparison's answer is "left", "right" or "tie", or a choice that the policy maps to one of them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from crowdjury.errors import UserError
from crowdjury.kinds.choices import classes, map_labels, read_choice, write_choice
from crowdjury.kinds.codec import Codec, Value
from crowdjury.kinds.comparison import preferences
from crowdjury.kinds.comparison.engine import ComparisonEngine
from crowdjury.kinds.comparison.suggestions import suggest_pairs
from crowdjury.kinds.comparison.tables import ComparisonTables
from crowdjury.kinds.comparison.view import ComparisonView
from crowdjury.kinds.control import Control, blank_value
from crowdjury.kinds.kind import Distance, Kind
from crowdjury.kinds.training import TrainingFile
from crowdjury.model.ballots import MISFIT
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question

NO_SIDE = "choice names no side"
# A rank that moves by less than this share of its group is not written again. Among under 20 items, ranks are exact.
RANK_TOLERANCE = 0.05


class ComparisonCodec(Codec):
    types = ("pairwise",)
    tables = ComparisonTables()
    json_answers = False
    meta_columns = ("left_rank", "right_rank", "ranked_items")

    def configure(self, control: Control, question: Question) -> Question | str:
        return question if len(control.targets) == 2 else "its toName does not name two objects"

    def take_over(self, question: Question, policy: QuestionPolicy) -> Question | None:
        return replace(question, kind="comparison") if policy.sides and question.kind == "label" else None

    def read(self, question: Question, values: Sequence[Value]) -> str | None:
        if question.type == "choices":
            return read_choice(values)
        side = values[-1].get("selected") if values else None
        return side if side in ("left", "right") else "" if side in (None, "", "none") else None

    def write(self, question: Question, answer: str) -> list[Value] | None:
        if question.type == "choices":
            return write_choice(answer)
        if answer:
            return None if answer == "tie" else [{"selected": answer}]
        return [blank_value(question, {"selected": "none"})]

    def submitted_to(self, question: Question) -> str:
        return question.to_name if question.type == "choices" else question.name

    def interpret(self, question: Question, policy: QuestionPolicy, answers: pd.DataFrame) -> pd.DataFrame:
        if question.type == "choices":
            answers = _choices_to_sides(question, policy, map_labels(question, policy, answers))
        # Whoever saw the task mirrored gets the side as the task has it. A choice keeps its words.
        value = self.mirror(answers["value"].to_numpy(object), answers["mirrored"].to_numpy(bool))
        return answers.assign(value=value, answer=answers["answer"] if question.type == "choices" else value)

    def mirror(self, values: np.ndarray, mirrored: np.ndarray | bool) -> np.ndarray:
        left, right = (mirrored & (values == side) for side in ("left", "right"))
        return np.where(left, "right", np.where(right, "left", values)) if len(values) else values

    def meta_moved(self, old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
        slack = RANK_TOLERANCE * new.get("ranked_items", 0)
        ranks = ("left_rank", "right_rank")
        return any((key in old) != (key in new) or abs(old.get(key, 0) - new.get(key, 0)) > slack for key in ranks)


def _choices_to_sides(question: Question, policy: QuestionPolicy, answers: pd.DataFrame) -> pd.DataFrame:
    key = f"questions.{question.name}.sides"
    if missing := [choice for choice in classes(question, policy) if choice not in policy.sides]:
        raise UserError(f"{key} leaves out {missing[0]!r}. Map it to left, right, tie or none.")
    if question.choices and not {"left", "right"} <= set(policy.sides.values()):
        raise UserError(f"{key} must map one choice to left and one to right.")
    value = answers["answer"].map(policy.sides).astype(object)
    return answers.assign(
        value=value, reason=answers["reason"].mask(value.isna(), MISFIT).mask(value == "none", NO_SIDE)
    )


KIND = Kind(
    "comparison",
    ComparisonCodec(),
    Distance(),
    ComparisonEngine(),
    ComparisonView(),
    {"preferences.jsonl": TrainingFile(preferences.obstacle, preferences.preferences)},
    suggest_pairs,
)
