"""A span is `start`, `end` and `label`, and the `text` that it covers if the editor gave that."""

from collections.abc import Mapping
from typing import ClassVar

from crowdjury.engines.regions.geometry import SPAN, Region
from crowdjury.kinds.control import Control
from crowdjury.kinds.protocol import Value
from crowdjury.kinds.regions.kind import Regions
from crowdjury.kinds.regions.tables import RegionTables
from crowdjury.kinds.spans import training
from crowdjury.kinds.spans.view import SpanView
from crowdjury.kinds.training import TrainingFile
from crowdjury.model.questions import Question

LONGEST = 10**9  # characters of a text


class Spans(Regions):
    name, types, shape = "spans", ("labels",), SPAN
    training: ClassVar[Mapping[str, TrainingFile]] = {"spans.jsonl": TrainingFile(training.obstacle, training.spans)}
    tables, view = RegionTables(), SpanView(SPAN, "spans")

    def configure(self, control: Control, question: Question) -> Question | str:
        target = control.named.get(question.to_name)
        if target is None or target.tag != "text":
            return (
                "crowdjury judges Labels only on a Text, an Audio, or an Image whose only drawing tool is one Rectangle"
            )
        return self.with_labels(control, question)

    def place(self, value: Value) -> Region | None:
        start, end, text = map(value.get, ("start", "end", "text"))
        if not (isinstance(start, int | float) and isinstance(end, int | float) and 0 <= start <= end <= LONGEST):
            return None
        if "channel" in value:  # it is a segment of a recording
            return None
        place = {"start": int(start), "end": int(end)}
        return None if start % 1 or end % 1 else place | ({"text": text} if isinstance(text, str) else {})

    def with_extras(self, answer: list[Region], marks: list[Region]) -> list[Region]:
        texts = {(mark["start"], mark["end"]): {"text": mark["text"]} for mark in marks if "text" in mark}
        return [span | texts.get((span["start"], span["end"]), {}) for span in answer]


KIND = Spans()
