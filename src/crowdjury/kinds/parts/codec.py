"""The editor submits an item for each part. It repeats the region's place and id, or has the item's index."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
from msgspec import json

from crowdjury import kinds
from crowdjury.engines.regions.geometry import SIZE
from crowdjury.kinds.codec import Codec, Value
from crowdjury.kinds.parts.places import (
    INDEX,
    inner_question,
    is_asked_of,
    per_part,
    places_question,
    same_places,
    silent_answer,
)
from crowdjury.kinds.regions.codec import RegionsCodec
from crowdjury.kinds.regions.scale import shape_for
from crowdjury.kinds.tables import Tables, result_values
from crowdjury.model.ballots import Ballots
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question
from crowdjury.sheets.sheet import as_text, decoded


class PartsTables(Tables):
    def read(self, question: Question, cell: str) -> str | None:
        """The cell holds Label Studio's result values, or places that each have a `label`."""
        values = result_values(given := decoded(cell.strip()))
        if not values and given != []:
            return None
        inner = inner_question(question)
        codec = kinds.of(inner).codec
        for value in (each for each in values if "label" in each):
            answer = codec.tables.read(inner, as_text(value["label"]))
            if answer is None or (written := codec.write(inner, answer) or codec.write(inner, "")) is None:
                return None
            value |= written[0]
        return kinds.of(question).codec.read(question, values)


class PartsCodec(Codec):
    types, tables = (), PartsTables()

    def __init__(self, inner: Codec, places: RegionsCodec) -> None:
        self.inner, self.places = inner, places
        self.limits = (*places.limits, *inner.limits)  # type: ignore[misc]
        self.prefill_review, self.meta_columns = inner.prefill_review, inner.meta_columns  # type: ignore[misc]

    def why_optional(self, question: Question, controls: Mapping[str, str]) -> str:
        return self.inner.why_optional(inner_question(question), controls)

    def read(self, question: Question, values: Sequence[Value]) -> str | None:
        """Whoever draws no region answers about none, and that is a vote. A list's items are there in any case."""
        inner, silent, parts = inner_question(question), silent_answer(question), {}
        for value in values:
            if (answer := self.inner.read(inner, [value])) in ("", silent):
                continue
            if answer is None or (place := self.places.place(value)) is None:
                return None
            if self.places.shape.has_size(place):
                parts[self.places.shape.numbers(place)] = place | {"label": answer}
        if not parts and (question.conditional or not (per_part(question).regions or silent)):
            return ""
        return self.places.as_text(list(parts.values()))

    def write(self, question: Question, answer: str) -> list[Value] | None:
        inner, values = inner_question(question), []
        if not answer:
            return self.inner.write(inner, "")
        for part in json.decode(answer):
            if (written := self.inner.write(inner, part.pop("label"))) is None:
                return None
            values += [part | value for value in written]
        return values

    def finish(self, question: Question, items: list[Value], details: Mapping[str, Any]) -> list[Value]:
        return [item | {INDEX: item["value"].pop(INDEX)} if INDEX in item["value"] else item for item in items]

    def link(self, question: Question, result: list[Value]) -> list[Value]:
        """Give each answer the id and the place of its region. One that has no region there would draw a bare one."""
        if not (names := per_part(question).regions):
            return result
        own = [item for item in result if item["from_name"] == question.name]
        rest = [dict(item) for item in result if item["from_name"] != question.name]
        asked = (
            item
            for item in rest
            if item["from_name"] in names and is_asked_of(question, item["value"].get(item["type"], ()))
        )
        (answers, places), (regions, drawn) = self._placed(own), self._placed(list(asked))
        # The editor gives all of a region's items the `meta` of its first, so ours goes on an item of its own.
        (blank,) = self.write(question, "") or [{}]
        linked = [item | {"value": blank} for item in own if "meta" in item]
        for at, to in same_places(shape_for(self.places.shape, question), places, drawn).items():
            answer, region = answers[at], regions[to]
            region.setdefault("id", f"cj{zlib.crc32(json.encode([region['from_name'], region['value']])):x}")
            value = {key: each for key, each in region["value"].items() if key != region["type"]}
            value |= {key: each for key, each in answer["value"].items() if key not in places[at]}
            shared = {key: each for key, each in region.items() if key not in ("meta", "score")}
            linked.append(shared | {"from_name": question.name, "type": question.type, "value": value})
        return rest + linked

    def same(self, question: Question, written: str, submitted: str) -> bool:
        """Our answers come back at their regions' places, and without those that had no region."""
        try:
            ours, theirs = json.decode(written), json.decode(submitted)
            pairs = same_places(shape_for(self.places.shape, question), theirs, ours)
            kept = sum(theirs[at]["label"] == ours[to]["label"] for at, to in pairs.items())
        except (ValueError, TypeError, KeyError):  # `written` is from an annotation's `meta`, which may hold anything
            return False
        return kept == len(theirs) and bool(theirs) == bool(ours)

    def match_data(self, question: Question, ballots: Ballots) -> Ballots:
        """A place is read as its region is."""
        regions = [each for each in ballots.form.questions if each.name in per_part(question).regions]
        return self.places.match_data(replace(regions[0], name=question.name), ballots) if regions else ballots

    def interpret(self, question: Question, policy: QuestionPolicy, answers: pd.DataFrame) -> pd.DataFrame:
        """An answer is set aside whole if its places are, or if any part's answer is."""
        answers = self.places.interpret(places_question(question), policy, answers)
        parts = {text: json.decode(text) for text in {*answers["answer"], *answers["value"]}}
        given = sorted({part["label"] for each in parts.values() for part in each})
        table = pd.DataFrame({"task": given, "answer": given, "value": given, "reason": ""}, dtype=object)
        read = self.inner.interpret(inner_question(question), policy, table).set_axis(given).to_dict()

        def relabelled(text: str, column: str) -> str:
            return self.places.as_text([part | {"label": read[column][part["label"]]} for part in parts[text]])

        def reason(text: str, otherwise: str) -> str:
            return next(filter(None, (read["reason"][part["label"]] for part in parts[text])), otherwise)

        return answers.assign(
            reason=list(map(reason, answers["answer"], answers["reason"])),
            **{column: [relabelled(text, column) for text in answers[column]] for column in ("answer", "value")},
        )

    def chosen(self, answer: str) -> list[str]:
        return [name for part in json.decode(answer) for name in self.inner.chosen(part["label"])]

    def lists_options(self, question: Question) -> bool:
        return self.inner.lists_options(inner_question(question))

    def _placed(self, items: list[Value]) -> tuple[list[Value], list[Value]]:
        """The items that are not blank, and their places."""
        whole = ({key: item[key] for key in (INDEX, *SIZE) if key in item} | item["value"] for item in items)
        found = [(item, place) for item, value in zip(items, whole, strict=True) if (place := self.places.place(value))]
        return [item for item, _ in found], [place for _, place in found]
