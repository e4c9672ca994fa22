"""A span is `start`, `end` and `label`, and the `text` that it covers if the editor gave that."""

from dataclasses import replace

import pandas as pd
from msgspec import json

from crowdjury.engines.regions.geometry import SPAN, Region
from crowdjury.kinds.codec import Value
from crowdjury.kinds.control import Control
from crowdjury.kinds.kind import Kind
from crowdjury.kinds.regions.codec import RegionsCodec, distance_of, with_question
from crowdjury.kinds.regions.engine import RegionsEngine
from crowdjury.kinds.spans import source, training
from crowdjury.kinds.spans.offsets import locate, own_words, trimmed
from crowdjury.kinds.spans.view import SpanView
from crowdjury.kinds.training import file_of
from crowdjury.model.ballots import Ballots
from crowdjury.model.questions import Question

LONGEST = 10**9  # characters of a text


class SpansCodec(RegionsCodec):
    types, shape = ("labels",), SPAN

    def configure(self, control: Control, question: Question) -> Question | str:
        target = control.named.get(question.to_name)
        if target is None or target.tag != "text":
            return (
                "crowdjury judges Labels only on a Text, a HyperText, an Audio, "
                "or an Image with a Rectangle, Polygon, Brush or KeyPoint"
            )
        return self.with_labels(control, replace(question, attributes=question.attributes | source.form_of(target)))

    def place(self, value: Value) -> Region | None:
        start, end, text = map(value.get, ("start", "end", "text"))
        if not (isinstance(start, int | float) and isinstance(end, int | float) and 0 <= start <= end <= LONGEST):
            return None
        if "channel" in value or start % 1 or end % 1:  # it is a segment of a recording
            return None
        span = {"start": int(start), "end": int(end)} | ({"text": text} if isinstance(text, str) else {})
        return trimmed(span, own_words(span))

    def match_data(self, question: Question, ballots: Ballots) -> Ballots:
        """Spans on the same words must agree, however a tool counted and whatever spaces a mouse took along."""
        if not question.from_config:
            own = _given(question, ballots.answers)
            given = list(zip(own["task"], map(json.decode, own["answer"]), strict=True))
            ballots = with_question(ballots, question := source.with_source(question, ballots.data, given))
        texts = {task: source.text_of(question, data) for task, data in ballots.data.items()}

        def aligned(table: pd.DataFrame) -> pd.DataFrame:
            own, answers = _given(question, table), table["answer"].to_numpy(object, copy=True)
            answers[own.index] = list(map(self._on_text, own["answer"], map(texts.get, own["task"])))
            return table.assign(answer=pd.Series(answers, table.index, object))

        return replace(ballots, answers=aligned(ballots.answers), models=aligned(ballots.models))

    def _on_text(self, answer: str, text: str | None) -> str:
        if not text or not (found := locate(text, given := json.decode(answer))):
            return answer
        found = [trimmed(span, text[span["start"] : span["end"]]) for span in found]
        return answer if found == given else self.as_text([span for span in found if SPAN.has_size(span)])

    def with_extras(self, answer: list[Region], marks: list[Region]) -> list[Region]:
        texts = {(mark["start"], mark["end"]): {"text": mark["text"]} for mark in marks if "text" in mark}
        return [span | texts.get((span["start"], span["end"]), {}) for span in answer]


def _given(question: Question, table: pd.DataFrame) -> pd.DataFrame:
    """The rows that answer the question, indexed by their position."""
    table = table[["task", "question", "answer"]].reset_index(drop=True)
    return table[(table["question"] == question.name) & table["answer"].notna() & (table["answer"] != "")]


_CODEC = SpansCodec()
KIND = Kind(
    "spans",
    _CODEC,
    distance_of(SPAN),
    RegionsEngine(_CODEC),
    SpanView(SPAN, "spans"),
    {"spans.jsonl": file_of("spans", "no question marks spans of a text", training.spans)},
)
