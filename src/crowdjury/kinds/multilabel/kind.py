"""Several choices: the answer is the list of those ticked."""

from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

from crowdjury.kinds.choices import fixed_choices
from crowdjury.kinds.control import Control
from crowdjury.kinds.ticks.kind import Ticks
from crowdjury.kinds.ticks.tables import TicksTables
from crowdjury.kinds.ticks.training import training_file
from crowdjury.kinds.training import TrainingFile
from crowdjury.model.questions import Question


class Multilabel(Ticks):
    name, types, nested = "multilabel", ("choices",), False
    tables = TicksTables(nested)
    training: ClassVar[Mapping[str, TrainingFile]] = {
        "multilabel.jsonl": training_file(name, nested, "no question allows several choices")
    }

    def configure(self, control: Control, question: Question) -> Question | str:
        if control.get("choice").lower() != "multiple" or control.is_on("allownested"):
            return "it is no plain list of several choices"
        if isinstance(choices := fixed_choices(control), str):
            return choices
        return replace(question, choices=choices) if choices else "it has no choices"


KIND = Multilabel()
