"""A segment is `start` and `end` in seconds, `label`, and its `channel` unless that is the first, 0.

No two people hit the same time, so overlap decides.
"""

from crowdjury.engines.regions.geometry import SEGMENT, Region
from crowdjury.kinds.codec import Value
from crowdjury.kinds.control import Control
from crowdjury.kinds.kind import Kind
from crowdjury.kinds.regions.codec import RegionsCodec, distance_of, is_number, rounded
from crowdjury.kinds.regions.engine import RegionsEngine
from crowdjury.kinds.regions.timeline import TimelineView, file_of_stretches
from crowdjury.model.questions import Question


class SegmentsCodec(RegionsCodec):
    types, shape = ("labels",), SEGMENT

    def configure(self, control: Control, question: Question) -> Question | str:
        target = control.named.get(question.to_name)
        if target is None or target.tag not in ("audio", "audioplus"):
            return "crowdjury judges segments only on an Audio"
        return self.with_labels(control, question)

    def place(self, value: Value) -> Region | None:
        start, end, channel = value.get("start"), value.get("end"), value.get("channel") or 0
        if not (is_number(start) and is_number(end) and is_number(channel)) or start > end or channel % 1:
            return None
        return {"start": rounded(start), "end": rounded(end)} | ({"channel": int(channel)} if channel else {})

    def with_extras(self, answer: list[Region], marks: list[Region]) -> list[Region]:
        return [each | {key: rounded(each[key]) for key in SEGMENT.fields} for each in answer]

    def write(self, question: Question, answer: str) -> list[Value]:
        return [{"channel": 0} | value if answer else value for value in super().write(question, answer)]


_CODEC = SegmentsCodec()
KIND = Kind(
    "segments",
    _CODEC,
    distance_of(SEGMENT),
    RegionsEngine(_CODEC),
    TimelineView(SEGMENT, "segments", "{:.2f} s"),
    {
        "segments.jsonl": file_of_stretches(
            "segments", "segments", "no question marks segments of a recording", channel=0
        )
    },
)
