"""Several choices: the answer is the list of those ticked."""

from dataclasses import replace

from crowdjury.kinds.choices import fixed_choices
from crowdjury.kinds.control import Control
from crowdjury.kinds.kind import Kind
from crowdjury.kinds.ticks.kind import DISTANCE, TicksCodec, TicksEngine
from crowdjury.kinds.ticks.tables import TicksTables
from crowdjury.kinds.ticks.training import training_file
from crowdjury.kinds.ticks.view import TicksView
from crowdjury.model.questions import Question


class MultilabelCodec(TicksCodec):
    types, nested = ("choices",), False
    tables = TicksTables(nested)

    def configure(self, control: Control, question: Question) -> Question | str:
        if control.get("choice").lower() != "multiple" or control.is_on("allownested"):
            return "it is no plain list of several choices"
        if isinstance(choices := fixed_choices(control), str):
            return choices
        return replace(question, choices=choices) if choices else "it has no choices"


KIND = Kind(
    "multilabel",
    MultilabelCodec(),
    DISTANCE,
    TicksEngine(),
    TicksView(),
    {"multilabel.jsonl": training_file("multilabel", False, "no question allows several choices")},
)
