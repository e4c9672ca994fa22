"""Spans on a page: the text once for each answer."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any, NamedTuple

from crowdjury.engines.regions.geometry import Region
from crowdjury.kinds.regions.view import RegionView
from crowdjury.kinds.spans.offsets import fits
from crowdjury.kinds.spans.source import text_of
from crowdjury.model.questions import Question, Shown


class Stretch(NamedTuple):
    text: str
    inside: Region | None  # the shortest span that covers it
    ending: list[Region]


class SpanView(RegionView):
    def draws(self, question: Question) -> tuple[Shown, ...]:
        return () if question.attributes.get("valuetype") == "url" else super().draws(question)

    def marked(self, question: Question, data: Mapping[str, Any]) -> str:
        """A text that is given by its address is not shown, so its spans are listed."""
        return text_of(question, data) or ""

    def stretches(self, text: str, spans: list[Region], longest: int) -> list[Stretch]:
        """The start of the text, cut wherever a span begins or ends."""
        found = [span for span in spans if fits(text, span)]
        found.sort(key=lambda span: span["end"] - span["start"])
        cuts = {0, len(text), *(span[edge] for span in found for edge in ("start", "end"))}
        return [
            Stretch(
                text[start:end],
                next((span for span in found if span["start"] <= start < span["end"]), None),
                [span for span in found if span["end"] == end],
            )
            for start, end in pairwise(sorted({min(cut, longest) for cut in cuts}))
        ]

    def not_shown(self, text: str, spans: list[Region], longest: int) -> list[Region]:
        """The spans that `stretches` cannot show."""
        return [span for span in spans if not fits(text, span) or span["end"] > longest]
