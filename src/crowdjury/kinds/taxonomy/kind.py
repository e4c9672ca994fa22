"""A taxonomy: the answer is a list of paths, each from the top of the tree to a ticked option."""

from collections.abc import Mapping
from typing import ClassVar

from crowdjury.kinds.choices import fixed_choices
from crowdjury.kinds.control import Control
from crowdjury.kinds.ticks.kind import Ticks
from crowdjury.kinds.ticks.tables import TicksTables
from crowdjury.kinds.ticks.training import training_file
from crowdjury.kinds.training import TrainingFile
from crowdjury.model.questions import Question


class Taxonomy(Ticks):
    name, types, nested = "taxonomy", ("taxonomy", "choices"), True
    tables = TicksTables(nested)
    training: ClassVar[Mapping[str, TrainingFile]] = {
        "taxonomy.jsonl": training_file(name, nested, "no question is a taxonomy")
    }

    def configure(self, control: Control, question: Question) -> Question | str:
        """The tree is learnt from the answers: a Taxonomy may load it from elsewhere, and let annotators add to it."""
        if control.tag == "taxonomy":
            return "it labels regions" if control.is_on("labeling") else question
        if not control.is_on("allownested"):
            return "its choices are not nested"
        return choices if isinstance(choices := fixed_choices(control), str) else question

    def blank_is_none(self, question: Question) -> bool:
        """Where one choice is asked for, a blank is no answer, as for a label."""
        one = question.type == "choices" and question.attributes.get("choice", "").lower() != "multiple"
        return super().blank_is_none(question) and not (one and question.from_config)


KIND = Taxonomy()
