"""A label's answer is the name of a class."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from crowdjury.kinds.choices import fixed_choices, map_labels, read_choice, write_choice
from crowdjury.kinds.codec import Codec, Value
from crowdjury.kinds.control import Control
from crowdjury.kinds.kind import Distance, Kind
from crowdjury.kinds.label import soft_labels
from crowdjury.kinds.label.engine import LabelEngine
from crowdjury.kinds.label.tables import LabelTables
from crowdjury.kinds.label.view import LabelView
from crowdjury.kinds.training import TrainingFile
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question


class LabelCodec(Codec):
    types, json_answers = ("choices",), False
    tables, per_part = LabelTables(), True

    def configure(self, control: Control, question: Question) -> Question | str:
        if isinstance(choices := fixed_choices(control), str):
            return choices
        if control.get("choice").lower() == "multiple":
            return "it allows several choices"
        if control.is_on("allownested"):
            return "its choices are nested"
        if len(choices) < 2:
            return "it has fewer than two choices"
        return replace(question, choices=choices)

    def read(self, question: Question, values: Sequence[Value]) -> str | None:
        return read_choice(values)

    def write(self, question: Question, answer: str) -> list[Value]:
        return write_choice(answer)

    def interpret(self, question: Question, policy: QuestionPolicy, answers: pd.DataFrame) -> pd.DataFrame:
        return map_labels(question, policy, answers)


KIND = Kind(
    "label",
    LabelCodec(),
    Distance(),
    LabelEngine(),
    LabelView(),
    {"labels.jsonl": TrainingFile(soft_labels.obstacle, soft_labels.soft_labels)},
)
