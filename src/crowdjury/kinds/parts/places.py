"""Where a part is, and which parts of two answers are the same one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from scipy.optimize import linear_sum_assignment

from crowdjury import kinds
from crowdjury.engines.regions.geometry import Region, Shape
from crowdjury.engines.regions.matching import MIN_OVERLAP
from crowdjury.engines.regions.votes import MAX_REGIONS
from crowdjury.kinds.codec import Value
from crowdjury.kinds.regions.codec import NO_LABEL, RegionsCodec, is_number
from crowdjury.kinds.regions.scale import with_scale_of
from crowdjury.model.questions import PerPart, Question, shown_value

INDEX = "item_index"


class ItemsCodec(RegionsCodec):
    """An item of a list is read as a region that is one index long."""

    types = ()
    shape = Shape("item", (INDEX,), True, lambda at: (at, at + 1), lambda at, _: (int(at),), "its index must be whole")

    def place(self, value: Value) -> Region | None:
        return {INDEX: int(at)} if is_number(at := value.get(INDEX)) and at >= 0 and not at % 1 else None


def per_part(question: Question) -> PerPart:
    assert question.per_part
    return question.per_part


def inner_question(question: Question) -> Question:
    """What is asked of one part."""
    return replace(question, kind=per_part(question).kind, tolerance=per_part(question).tolerance, per_part=None)


def silent_answer(question: Question) -> str:
    """What it says of a part to leave it unanswered: with several choices that none applies, and otherwise ""."""
    inner = inner_question(question)
    return kinds.of(inner).codec.read(inner, []) or ""


def places_question(question: Question) -> Question:
    """Where the parts are, whatever is said of them. It has a `target` if every item of that list has an answer."""
    asked = per_part(question)
    target = question.target if not asked.regions and silent_answer(question) else None
    return with_scale_of(Question(question.name, asked.regions_kind, question.type, target=target), question)


def listed_items(places: Question, data: Mapping[str, Any]) -> list[Region]:
    """Those of a task's list, for a `places_question` that has a `target`."""
    listed = shown_value(data, places.target) if places.target else None
    return [{INDEX: at} for at in range(len(listed[:MAX_REGIONS]))] if isinstance(listed, list) else []


def unlabelled(parts: Sequence[Region]) -> list[Region]:
    return [part | {"label": NO_LABEL} for part in parts]


def is_asked_of(question: Question, labels: Sequence[str]) -> bool:
    """Whether the form shows the question for a region with these labels."""
    wanted = question.attributes.get("whenlabelvalue")
    return not wanted or not {wanted, *wanted.split(",")}.isdisjoint(labels)


def same_places(shape: Shape, one: Sequence[Region], other: Sequence[Region]) -> dict[int, int]:
    """For each of `one` that marks the same thing as one of `other`, the position of that. Labels play no part."""
    overlap = shape.overlaps(one, other)
    overlap[overlap < MIN_OVERLAP] = 0
    pairs = zip(
        *linear_sum_assignment(overlap**2, maximize=True), strict=True
    )  # squared, so a close fit beats two loose
    return {int(row): int(column) for row, column in pairs if overlap[row, column]}
