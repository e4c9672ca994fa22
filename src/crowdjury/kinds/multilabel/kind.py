"""Several choices: the answer is the list of those ticked."""

from dataclasses import replace

from crowdjury.engines.sets import AnswerRules
from crowdjury.kinds.choices import fixed_choices
from crowdjury.kinds.control import Control
from crowdjury.kinds.kind import Kind
from crowdjury.kinds.option_sets.codec import DISTANCE, OptionSetCodec
from crowdjury.kinds.option_sets.engine import OptionSetEngine
from crowdjury.kinds.option_sets.tables import OptionSetTables
from crowdjury.kinds.option_sets.view import OptionSetView, training_keys
from crowdjury.kinds.task_choices import with_task_choices
from crowdjury.kinds.training import row_per_verdict
from crowdjury.model.questions import Question


class MultilabelCodec(OptionSetCodec):
    types, nested = ("choices",), False
    tables = OptionSetTables(nested)

    def configure(self, control: Control, question: Question) -> Question | str:
        if control.get("choice").lower() != "multiple" or control.is_on("allownested"):
            return "it is no plain list of several choices"
        if isinstance(choices := fixed_choices(control), str):
            return with_task_choices(control, question)
        return replace(question, choices=choices) if choices else "it has no choices"


KIND = Kind(
    "multilabel",
    MultilabelCodec(),
    DISTANCE,
    OptionSetEngine(lambda question: AnswerRules()),
    OptionSetView(),
    {
        "multilabel.jsonl": row_per_verdict(
            "multilabel", "no question allows several choices", lambda _, row: training_keys(row, nested=False)
        )
    },
)
