"""An answer is a sorted JSON list of regions. "[]" is an answer too: it says that there is nothing to mark."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, ClassVar, TypeGuard

import numpy as np
import pandas as pd
from msgspec import json

from crowdjury import kinds
from crowdjury.engines.regions.geometry import SPAN, Region, Shape, distances
from crowdjury.engines.regions.votes import MAX_REGIONS
from crowdjury.kinds.choices import without_unknown_options
from crowdjury.kinds.codec import Codec, Value
from crowdjury.kinds.control import TOOLS, Control, blank_value
from crowdjury.kinds.kind import Distance
from crowdjury.kinds.measure import F1
from crowdjury.kinds.regions.scale import shape_for
from crowdjury.kinds.tables import Seen, Tables, result_values
from crowdjury.model.ballots import Ballots
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question
from crowdjury.sheets.sheet import decoded

# Why an answer is not a vote. These words are shown to people.
CROWDED = f"to a task with over {MAX_REGIONS:,} regions"
NO_LABEL = ""
MOST = "most by label"  # a key of the question's `attributes`: as JSON, each label's `maxUsages`
DIGITS, LARGEST = 4, 1e9  # of a place that is not in whole numbers
CONFIDENCE_STEP = 0.1  # a smaller move of a region's confidence is not worth writing a prediction again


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
        if question.type in TOOLS:
            return "without --label-config, its regions count only as part of the control that labels them"
        misfits = sum(count for (answer, _), count in seen.items() if answer is None)
        return question if 2 * misfits < seen.total() else "its regions are of no kind that crowdjury judges"


class RegionsCodec(Codec):
    prefill_review, tables = True, RegionTables()
    meta_columns = ("region_confidence",)
    limits: ClassVar[tuple[str, ...]] = (CROWDED,)
    shape: ClassVar[Shape]
    nowhere: ClassVar[Value | None] = None  # a place that Label Studio takes for valid, if zeros will not do

    @abstractmethod
    def place(self, value: Value) -> Region | None:
        """A result value's place in one spelling, with what the editor adds to it; or None for a misfit."""

    def with_extras(self, answer: list[Region], marks: list[Region]) -> list[Region]:
        """A verdict's regions, with what the editor added to the marks on its task."""
        return answer

    def with_labels(self, control: Control, question: Question) -> Question:
        """Labels that come from the task's data may be anything."""
        labels = {
            each.stored: (each.get("maxusages") or control.get("maxusages")).strip()
            for each in map(Control, control.element.iter())
            if each.tag == "label"
        }
        most = {label: int(count) for label, count in labels.items() if count.isdecimal() and int(count)}
        return replace(
            question,
            choices=() if control.get("value") else tuple(labels),
            attributes=question.attributes | ({MOST: json.encode(most).decode()} if most else {}),
            left=None,
            right=None,
            context=(*question.context, *filter(None, (question.left, question.right))),
        )

    def read(self, question: Question, values: Sequence[Value]) -> str | None:
        # The editor hands back the blank item of our prediction, and nobody answers a control that is hidden.
        values = [value for value in values if value.keys() - {question.name}]
        if not values and question.conditional:
            return ""
        regions = []
        for value in values:
            place, labels = self.place(value), value.get(question.type, [])
            if place is None or not isinstance(labels, list) or not all(isinstance(each, str | int) for each in labels):
                return None
            if self.shape.has_size(place):  # a stray click marks nothing
                regions += [place | {"label": label} for label in labels or [NO_LABEL]]
        if question.parts:  # a drawing tool's item has no label, and counts only for a region that was given none
            labelled = {self.shape.numbers(region) for region in regions if region["label"] != NO_LABEL}
            regions = [at for at in regions if at["label"] != NO_LABEL or self.shape.numbers(at) not in labelled]
        return self.as_text(regions)

    def write(self, question: Question, answer: str) -> list[Value]:
        has_labels = question.type.endswith("labels")
        if not answer:
            # Label Studio's validation takes a Labels item that comes alone for a span, even on an image.
            own = self.nowhere or dict.fromkeys(self.shape.fields, 0)
            nowhere: Value = dict.fromkeys(SPAN.fields, 0) if question.type == "labels" else own
            return [blank_value(question, nowhere | ({question.type: []} if has_labels else {}))]
        values = []
        for regions in self._grouped(question, json.decode(answer)):
            labels = [region["label"] for region in regions if region["label"] != NO_LABEL]
            place = {key: each for key, each in regions[0].items() if key != "label"}
            values.append(place | ({question.type: labels} if has_labels else {}))
        return values

    def finish(self, question: Question, items: list[Value], details: Mapping[str, Any]) -> list[Value]:
        """The editor shows an item's `score` beside its region."""
        if not (left := list(details.get("region_confidence", ()))):
            return items
        for item in items:
            count = len(item["value"].get(question.type, ())) or 1
            item["score"], left = min(left[:count]), left[count:]
        return items

    def same(self, question: Question, written: str, submitted: str) -> bool:
        try:
            one, other = ([self.key(region) for region in json.decode(text)] for text in (written, submitted))
        except (ValueError, TypeError, KeyError):  # `written` is from an annotation's `meta`, which may hold anything
            return False
        return one == other

    def meta_moved(self, old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
        pairs = zip(old.get("region_confidence", ()), new.get("region_confidence", ()), strict=False)
        return any(abs(one - other) > CONFIDENCE_STEP for one, other in pairs)

    def chosen(self, answer: str) -> list[str]:
        return [str(region["label"]) for region in json.decode(answer) if region["label"] != NO_LABEL]

    def lists_options(self, question: Question) -> bool:
        return True

    def interpret(self, question: Question, policy: QuestionPolicy, answers: pd.DataFrame) -> pd.DataFrame:
        """One huge task must not stop a project."""
        count = answers["answer"].map(lambda text: len(json.decode(text))).astype(int)
        crowded = count.groupby(answers["task"], sort=False).transform("sum") > MAX_REGIONS
        answers = answers.assign(reason=answers["reason"].mask(crowded, CROWDED))
        return without_unknown_options(self, question, answers)

    def as_text(self, regions: list[Region]) -> str:
        """One spelling for each answer, in which no region comes twice."""
        by_key = {self.key(region): region for region in regions}
        order = (*self.shape.fields, "label")
        ordered = (by_key[at] for at in sorted(by_key))
        spelt = [{key: each[key] for key in order if key in each} | dict(sorted(each.items())) for each in ordered]
        return json.encode(spelt).decode()

    def key(self, region: Region) -> tuple[Any, ...]:
        return *self.shape.numbers(region), str(region["label"])

    def _grouped(self, question: Question, regions: list[Region]) -> list[list[Region]]:
        """The regions of each result item. Where a control allows it, one item holds all of a place's labels."""
        if question.attributes.get("choice") != "multiple":
            return [[region] for region in regions]
        return [list(group) for _, group in groupby(regions, lambda region: self.key(region)[:-1])]


def with_question(ballots: Ballots, question: Question) -> Ballots:
    """The ballots with this question in place of its namesake."""
    questions = tuple(question if each.name == question.name else each for each in ballots.form.questions)
    return replace(ballots, form=replace(ballots.form, questions=questions))


def is_number(value: Any) -> TypeGuard[float]:
    return isinstance(value, int | float) and abs(value) <= LARGEST


def rounded(number: float) -> float:
    return round(float(number), DIGITS) + 0  # the sum turns -0.0 into 0.0


def distance_of(shape: Shape) -> Distance:
    def between(question: Question, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        codes, texts = pd.factorize(np.concatenate([one, other]))
        return distances(shape_for(shape, question), [*map(json.decode, texts)], codes[: len(one)], codes[len(one) :])

    return f1_distance(between)


def f1_distance(between: Callable[[Question, np.ndarray, np.ndarray], np.ndarray]) -> Distance:
    """For values that are lists, where `between` gives 1 - F1."""
    return Distance(between, 50, nudge=0, measure=F1, items=lambda value: len(json.decode(value)), is_share=True)
