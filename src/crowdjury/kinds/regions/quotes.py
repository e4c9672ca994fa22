"""Spans in what we do not lay out as the editor does, such as HTML. They are shown by the words that they cover."""

from collections.abc import Mapping
from typing import Any, ClassVar

from msgspec import json

from crowdjury.engines.regions.geometry import Region
from crowdjury.kinds.control import Control
from crowdjury.kinds.kind import Kind
from crowdjury.kinds.regions.codec import RegionsCodec, distance_of, is_number
from crowdjury.kinds.regions.engine import RegionsEngine
from crowdjury.kinds.regions.view import RegionView
from crowdjury.kinds.training import row_per_verdict
from crowdjury.model.questions import Question, Shown


class QuotesCodec(RegionsCodec):
    target: ClassVar[str]  # the object's tag, as a labeling config spells it

    def configure(self, control: Control, question: Question) -> Question | str:
        if (target := control.named.get(question.to_name)) is None or target.tag != self.target.lower():
            return f"its object is no {self.target}"
        return self.with_labels(control, question)

    def with_extras(self, answer: list[Region], marks: list[Region]) -> list[Region]:
        """A span's ends are those of some mark."""
        by_place = {self.shape.numbers(mark): mark for mark in sorted(marks, key=json.encode)}
        return [by_place[self.shape.numbers(span)] | span for span in answer]


class QuotesView(RegionView):
    def draws(self, question: Question) -> tuple[Shown, ...]:
        return ()


def whole_numbers(*values: Any) -> list[int] | None:
    """The editor saves some as text."""
    numbers = [int(each) if isinstance(each, str) and each.isdecimal() and len(each) < 10 else each for each in values]
    return [*map(int, numbers)] if all(is_number(each) and each >= 0 and not each % 1 for each in numbers) else None


def quotes_kind(name: str, codec: QuotesCodec) -> Kind:
    def keys(question: Question, row: Mapping[str, Any]) -> dict[str, Any]:
        spans = zip(json.decode(row["verdict"]), row["region_confidence"], strict=True)
        return {"spans": [span | {"label": str(span["label"]), "confidence": float(chance)} for span, chance in spans]}

    files = {f"{name}-spans.jsonl": row_per_verdict(name, f"no question marks spans of a {codec.target}", keys)}
    return Kind(name, codec, distance_of(codec.shape), RegionsEngine(codec), QuotesView(codec.shape, "spans"), files)
