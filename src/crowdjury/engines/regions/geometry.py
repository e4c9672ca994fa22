"""Spans and boxes as one thing: a row of corners, first the lowest along each axis and then the highest."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

Region = dict[str, Any]


@dataclass(frozen=True)
class Shape:
    name: str
    fields: tuple[str, ...]
    """The numbers that a region has, beside its `label`."""
    exact: bool
    """Whether a region is right only if its corners are the true ones. If not, an IoU of `BOX_MATCH` will do."""
    to_corners: Callable[..., tuple[float, ...]]
    from_corners: Callable[..., tuple[float, ...]]
    rule: str
    optional: tuple[str, ...] = ()
    """More numbers that it may have, which are 0 where they are left out."""
    axes: int = 1

    def numbers(self, region: Mapping[str, Any]) -> tuple[Any, ...]:
        return *(region[key] for key in self.fields), *(region.get(key, 0) for key in self.optional)

    def corners(self, region: Any) -> tuple[float, ...]:
        """The corners of a region that a caller gave, which is checked."""
        if not isinstance(region, Mapping) or any(region.get(key) is None for key in (*self.fields, "label")):
            raise ValueError(f"each {self.name} needs {', '.join(self.fields)} and label")
        numbers = self.numbers(region)
        valid = all(isinstance(x, Real) and math.isfinite(x) and not (self.exact and x % 1) for x in numbers)
        if valid and self.has_size(region):
            return self.to_corners(*numbers)
        raise ValueError(f"a {self.name} has {dict(zip(self.fields, numbers, strict=False))}, but {self.rule}")

    def has_size(self, region: Mapping[str, Any]) -> bool:
        corners, axes = self.to_corners(*self.numbers(region)), self.axes
        return all(low < high for low, high in zip(corners[:axes], corners[axes:], strict=True))

    def region(self, corners: Sequence[float], label: Any) -> Region:
        numbers = zip((*self.fields, *self.optional), self.from_corners(*corners), strict=True)
        return {key: number for key, number in numbers if number or key in self.fields} | {"label": label}


BOX_MATCH = 0.5
SPAN = Shape(
    name="span",
    fields=("start", "end"),
    exact=True,
    to_corners=lambda start, end: (start, end),
    from_corners=lambda start, end: (int(start), int(end)),
    rule="start and end must be whole numbers, with end the greater",
)
BOX = Shape(
    name="box",
    fields=("x", "y", "width", "height"),
    exact=False,
    to_corners=lambda x, y, width, height: (x, y, x + width, y + height),
    from_corners=lambda x, y, right, bottom: (x, y, round(right - x, 10), round(bottom - y, 10)),
    rule="all must be numbers, with width and height above 0",
    axes=2,
)
# The channel is a second axis, so segments on different channels never overlap.
SEGMENT = Shape(
    name="segment",
    fields=("start", "end"),
    exact=False,
    to_corners=lambda start, end, channel: (start, channel, end, channel + 1),
    from_corners=lambda start, channel, end, _: (start, end, round(channel)),
    rule="start and end must be numbers, with end the greater",
    optional=("channel",),
    axes=2,
)


def iou(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Intersection over union. The last axis holds the corners, and the others broadcast."""
    axes = one.shape[-1] // 2
    shared = size = other_size = np.ones(())
    for low, high in zip(range(axes), range(axes, 2 * axes), strict=True):
        side = np.minimum(one[..., high], other[..., high]) - np.maximum(one[..., low], other[..., low])
        shared = shared * np.maximum(side, 0)
        size = size * (one[..., high] - one[..., low])
        other_size = other_size * (other[..., high] - other[..., low])
    return shared / (size + other_size - shared)


def distance(shape: Shape, one: Sequence[Region], other: Sequence[Region]) -> float:
    """1 - F1 of two answers: the share of all their regions that have no partner of the same label and place."""
    return float(distances(shape, [one, other], np.array([0]), np.array([1]))[0])


def distances(shape: Shape, answers: Sequence[Sequence[Region]], one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The `distance` of many pairs, which are given as positions in `answers`."""
    pairs, back = np.unique(np.minimum(one, other) * len(answers) + np.maximum(one, other), return_inverse=True)
    one, other = np.divmod(pairs, max(len(answers), 1))
    laid_out, size = [_lay_out(shape, answer) for answer in answers], np.array([*map(len, answers)], int)
    hits = [size[a] if a == b else len(_pair(shape, laid_out[a], laid_out[b])) for a, b in zip(one, other, strict=True)]
    total = size[one] + size[other]
    return ((total - 2 * np.array(hits)) / np.maximum(total, 1))[back]


def partners(shape: Shape, one: Sequence[Region], other: Sequence[Region]) -> dict[int, int]:
    """For each region of `one` that has a partner in `other`, its position. The best overlaps are paired first."""
    return _pair(shape, _lay_out(shape, one), _lay_out(shape, other))


def _lay_out(shape: Shape, answer: Sequence[Region]) -> list[tuple[Any, ...]]:
    return [(*shape.to_corners(*shape.numbers(region)), region["label"]) for region in answer]


def _pair(shape: Shape, one: list[tuple[Any, ...]], other: list[tuple[Any, ...]]) -> dict[int, int]:
    if shape.exact or not one or not other:
        position = {region: at for at, region in enumerate(other)}
        return {at: position.pop(region) for at, region in enumerate(one) if region in position}
    ours, theirs = (np.array([region[:-1] for region in side], float) for side in (one, other))
    overlap = iou(ours[:, None], theirs[None])
    rows, columns = np.nonzero(overlap >= BOX_MATCH)
    order = np.argsort(-overlap[rows, columns], kind="stable")
    paired: dict[int, int] = {}
    taken = set()
    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        if row not in paired and column not in taken and one[row][-1] == other[column][-1]:
            paired[row] = column
            taken.add(column)
    return paired
