"""How answers about parts look."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from msgspec import json

from crowdjury.engines.regions.geometry import Region, Shape
from crowdjury.kinds.kind import Kind
from crowdjury.kinds.parts.places import INDEX, inner_question, per_part, same_places, silent_answer
from crowdjury.kinds.regions.scale import shape_for
from crowdjury.kinds.view import View
from crowdjury.model.judgement import Judgement
from crowdjury.model.questions import Question, Shown


class Row(NamedTuple):
    """One part of a verdict."""

    place: str
    shown: Shown | None  # what an item of a list shows
    answer: str
    confidence: float
    votes: list[tuple[str, bool] | None]  # each one's answer and whether it agrees; None if it has none for this part


class PartsView(View):
    votes_note = "The weight of a vote is its mean over the parts."
    annotators_note = "For a question about parts, accuracy is that of the answer about one part."

    def __init__(self, inner: Kind, shape: Shape) -> None:
        self.inner, self.shape = inner, shape

    def text(self, question: Question, value: str) -> str:
        inner = inner_question(question)
        return ", ".join(self.inner.view.text(inner, part["label"]) for part in json.decode(value)) or "No answers"

    def parts(self, value: str) -> set[str]:
        is_class = not (self.inner.codec.json_answers or self.inner.codec.typed_answers)
        given = {part["label"] for part in json.decode(value)}
        return given if is_class else set().union(*map(self.inner.view.parts, given))

    def chance_of_guess(self, question: Question, said: Any, verdicts: Any) -> float:
        """On one part, as the annotators' accuracy is."""
        one, other = ([part["label"] for text in side for part in json.decode(text)] for side in (said, verdicts))
        size = min(len(one), len(other))
        return self.inner.view.chance_of_guess(inner_question(question), one[:size], other[:size]) if size else 0.0

    def headline(self, judgement: Judgement, question: Question, listing: Callable[..., str]) -> str:
        return f"an answer about each {self.shape.name} ({per_part(question).kind})"

    def rows(self, question: Question, verdict: Mapping[str, Any], votes: list[Any]) -> list[Row]:
        inner, parts = inner_question(question), json.decode(verdict["verdict"] or "[]")
        answers, shape = [json.decode(vote["value"]) for vote, _ in votes], shape_for(self.shape, question)
        given = [{to: each[at]["label"] for at, to in same_places(shape, each, parts).items()} for each in answers]
        silent = "" if per_part(question).regions else silent_answer(question)

        def cell(said: str, agreed: str) -> tuple[str, bool]:
            return self.inner.view.text(inner, said), bool(self.inner.agree(inner, [said], [agreed])[0])

        return [
            Row(
                self._in_words(part),
                Shown(f"{shown.field}[{part[INDEX]}]", shown.tag)
                if INDEX in self.shape.fields and (shown := question.target)
                else None,
                self.inner.view.text(inner, part["label"]),
                verdict["part_confidence"][at],
                [cell(said, part["label"]) if (said := each.get(at, silent)) else None for each in given],
            )
            for at, part in enumerate(parts)
        ]

    def _in_words(self, part: Region) -> str:
        if INDEX in self.shape.fields:
            return f"Item {part[INDEX] + 1}"
        page = [f"page {part[INDEX] + 1}"] if INDEX in part else []
        place = {name: part[name] for name in self.shape.fields if name in part}
        if len(self.shape.fields) == 1:  # an outline
            place = dict(zip("xy", self.shape.bounds(part), strict=False))
        return part.get("text") or ", ".join([*page, *(f"{name} {_short(each)}" for name, each in place.items())])


def _short(place: float | str) -> str:
    """A date stays as it is."""
    return place if isinstance(place, str) else f"{round(place, 1):.15g}"
