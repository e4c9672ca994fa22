"""Where a part is, and which parts of two answers are the same one."""

from collections.abc import Sequence
from dataclasses import replace

from scipy.optimize import linear_sum_assignment

from crowdjury.engines.regions.geometry import Region, Shape
from crowdjury.engines.regions.matching import MIN_OVERLAP
from crowdjury.kinds.codec import Value
from crowdjury.kinds.regions.codec import NO_LABEL, RegionsCodec, is_number
from crowdjury.model.questions import PerPart, Question

INDEX = "item_index"


class ItemsCodec(RegionsCodec):
    """An item of a list is read as a region that is one index long."""

    types = ()
    shape = Shape("item", (INDEX,), True, lambda at: (at, at + 1), lambda at, _: (int(at),), "its index must be whole")

    def place(self, value: Value) -> Region | None:
        return {INDEX: int(at)} if is_number(at := value.get(INDEX)) and at >= 0 and not at % 1 else None

    def with_extras(self, answer: list[Region], marks: list[Region]) -> list[Region]:
        return answer


def per_part(question: Question) -> PerPart:
    assert question.per_part
    return question.per_part


def inner_question(question: Question) -> Question:
    """What is asked of one part."""
    return replace(question, kind=per_part(question).kind, tolerance=per_part(question).tolerance, per_part=None)


def places_question(question: Question) -> Question:
    """Where the parts are, whatever is said of them."""
    return Question(question.name, per_part(question).regions_kind, question.type)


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
