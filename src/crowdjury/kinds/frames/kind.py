"""A stretch is `label`, and `start` and `end`, its first frame and its last. The editor counts frames from 1."""

from collections.abc import Sequence
from typing import Any, ClassVar

from crowdjury.engines.regions.geometry import Region
from crowdjury.engines.regions.points import FRAMES
from crowdjury.kinds.codec import Value
from crowdjury.kinds.control import Control
from crowdjury.kinds.kind import Kind
from crowdjury.kinds.regions.codec import RegionsCodec, distance_of, is_number
from crowdjury.kinds.regions.engine import RegionsEngine
from crowdjury.kinds.regions.timeline import TimelineView, file_of_stretches
from crowdjury.model.questions import Question


class FramesCodec(RegionsCodec):
    types, shape = ("timelinelabels",), FRAMES
    nowhere: ClassVar = {"ranges": [{"start": 0, "end": 0}]}

    def configure(self, control: Control, question: Question) -> Question | str:
        target = control.named.get(question.to_name)
        if target is None or target.tag != "video":
            return "crowdjury judges TimelineLabels only on a Video"
        return self.with_labels(control, question)

    def read(self, question: Question, values: Sequence[Value]) -> str | None:
        """The editor gives each region one range, but a script may give several."""
        return super().read(question, [each for value in values for each in _by_range(value)])

    def place(self, value: Value) -> Region | None:
        ranges = value.get("ranges", [value])
        if not (isinstance(ranges, list) and len(ranges) == 1 and isinstance(ranges[0], dict)):
            return None
        start, end = map(ranges[0].get, FRAMES.fields)
        if not (is_number(start) and is_number(end)) or start % 1 or end % 1 or start > end:
            return None
        return {"start": int(start), "end": int(end)}

    def write(self, question: Question, answer: str) -> list[Value]:
        if not answer:
            return super().write(question, answer)
        return [
            {"ranges": [{key: value[key] for key in FRAMES.fields}], question.type: value[question.type]}
            for value in super().write(question, answer)
        ]


def _by_range(value: Value) -> list[Value]:
    ranges: Any = value.get("ranges")
    return [value | {"ranges": [each]} for each in ranges] if isinstance(ranges, list) else [value]


_CODEC = FramesCodec()
KIND = Kind(
    "frames",
    _CODEC,
    distance_of(FRAMES),
    RegionsEngine(_CODEC),
    TimelineView(FRAMES, "stretches", "frame {}"),
    {"frames.jsonl": file_of_stretches("frames", "stretches", "no question marks frames of a video")},
)
