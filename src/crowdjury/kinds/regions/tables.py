"""Regions in files."""

from crowdjury import kinds
from crowdjury.kinds.tables import Seen, Tables, result_values
from crowdjury.model.questions import Question
from crowdjury.sheets.sheet import decoded


class RegionTables(Tables):
    def read(self, question: Question, cell: str) -> str | None:
        """The cell holds Label Studio's result values, or regions that each have one `label`."""
        values = result_values(given := decoded(cell.strip()))
        if not values:
            return "[]" if given == [] else None
        values = [
            {question.type: [each["label"]] if each["label"] != "" else []} | each if "label" in each else each
            for each in values
        ]
        return kinds.of(question).codec.read(question, values)

    def claim(self, question: Question, seen: Seen) -> Question | str:
        if question.type == "rectangle":
            return "its boxes have no labels of their own, so it is judged only with --label-config"
        misfits = sum(count for (answer, _), count in seen.items() if answer is None)
        return (
            question
            if 2 * misfits < seen.total()
            else "its regions are no spans of a text, boxes or segments of a recording"
        )
