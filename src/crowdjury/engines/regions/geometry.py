"""What the engine needs to know of a shape: how much two regions overlap, and what lies in the middle of several.

The engine holds each region as a row. For spans and boxes that is their corners: the lowest along each axis, and then
the highest. Other shapes are subclasses of `Shape`, with rows of their own.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar

import numpy as np

Region = dict[str, Any]
# (values, group, weight) to one value for each group. The groups are numbered from 0, with none left out.
Average = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]

SIZE = ("original_width", "original_height")
"""The keys of an image's size in pixels. A region that has them is measured in percent of that image."""


@dataclass(frozen=True)
class Shape:
    name: str
    fields: tuple[str, ...]
    """The numbers that a region has, beside its `label`."""
    exact: bool
    """Whether a region is right only if its corners are the true ones. If not, an overlap of `BOX_MATCH` will do."""
    to_corners: Callable[..., tuple[float, ...]]
    from_corners: Callable[..., tuple[float, ...]]
    rule: str
    optional: tuple[str, ...] = ()
    """More numbers that it may have, which are 0 where they are left out."""
    axes: int = 1
    plane: str = ""
    """The key of a whole number, such as a page, that is 0 where it is left out. It is the last of a row, and regions
    on different planes never overlap."""
    dtype: ClassVar[type] = float
    other_label: ClassVar[float] = 1e-3
    """The penalty in matching for two marks whose labels differ. One as small as this only settles ties."""

    @property
    def width(self) -> int:
        """Of a row."""
        return len(self.row(dict.fromkeys(self.fields, 0)))

    def numbers(self, region: Mapping[str, Any]) -> tuple[Any, ...]:
        """A region's place, as a key that can be hashed and sorted."""
        return *self._numbers(region), *self._plane(region)

    def corners(self, region: Any) -> tuple[Any, ...]:
        """The row of a region that a caller gave, which is checked."""
        if not isinstance(region, Mapping) or any(region.get(key) is None for key in (*self.fields, "label")):
            raise ValueError(f"each {self.name} needs {', '.join(self.fields)} and label")
        numbers = self.numbers(region)
        valid = all(isinstance(x, Real) and math.isfinite(x) and not (self.exact and x % 1) for x in numbers)
        if valid and self.has_size(region):
            return self.row(region)
        raise ValueError(f"a {self.name} has {dict(zip(self.fields, numbers, strict=False))}, but {self.rule}")

    def has_size(self, region: Mapping[str, Any]) -> bool:
        corners, axes = self._row(region), self.axes
        return all(low < high for low, high in zip(corners[:axes], corners[axes:], strict=False))

    def bounds(self, region: Mapping[str, Any]) -> tuple[float, ...]:
        """The lowest along each axis, and then the highest."""
        return self._row(region)[: 2 * self.axes]

    def row(self, region: Mapping[str, Any]) -> tuple[Any, ...]:
        return *self._row(region), *self._plane(region)

    def rows(self, regions: Sequence[Region]) -> np.ndarray:
        return np.array([*map(self.row, regions)], self.dtype)

    def region(self, row: Sequence[Any], label: Any) -> Region:
        """The opposite of `row`."""
        plane = {self.plane: round(row[-1])} if self.plane and round(row[-1]) else {}
        return self._place(row[:-1] if self.plane else row) | plane | {"label": label}

    def overlap(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """From 0 to 1. The last axis holds the rows, and the others broadcast."""
        if not self.plane:
            return self._overlap(one, other)
        return self._overlap(one[..., :-1], other[..., :-1]) * (abs(one[..., -1] - other[..., -1]) < 0.5)

    def overlaps(self, one: Sequence[Region], other: Sequence[Region]) -> np.ndarray:
        """Of each region in `one` with each in `other`. Labels play no part."""
        if not one or not other:
            return np.zeros((len(one), len(other)))
        return self.overlap(self.rows(one)[:, None], self.rows(other)[None])

    def likeness(self, rows: np.ndarray, label: np.ndarray) -> np.ndarray:
        """For matching a task's marks: how much each two seem to be of one object, on the scale of `overlap`."""
        return self.overlap(rows[:, None], rows[None])

    def merge(self, rows: np.ndarray, group: np.ndarray, weight: np.ndarray) -> np.ndarray:
        """By group, the row that its regions agree on."""
        return self._average(rows, group, weight, weighted_median)

    def nearness(self, rows: np.ndarray, group: np.ndarray, weight: np.ndarray) -> np.ndarray:
        """By row, its overlap with the mean of its group."""
        return self.overlap(rows, self._average(rows, group, weight, weighted_mean)[group])

    # What a subclass may change. Only `_average` is given the plane, which is the same within a group.

    def _numbers(self, region: Mapping[str, Any]) -> tuple[Any, ...]:
        return *(region[key] for key in self.fields), *(region.get(key, 0) for key in self.optional)

    def _row(self, region: Mapping[str, Any]) -> tuple[Any, ...]:
        return self.to_corners(*self._numbers(region))

    def _place(self, row: Sequence[Any]) -> Region:
        numbers = zip((*self.fields, *self.optional), self.from_corners(*row), strict=True)
        return {key: number for key, number in numbers if number or key in self.fields}

    def _overlap(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return iou(one, other)

    def _average(self, rows: np.ndarray, group: np.ndarray, weight: np.ndarray, average: Average) -> np.ndarray:
        return np.column_stack([average(column, group, weight) for column in rows.T])

    def _plane(self, region: Mapping[str, Any]) -> tuple[Any, ...]:
        return (region.get(self.plane, 0),) if self.plane else ()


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


def weighted_mean(values: np.ndarray, group: np.ndarray, weight: np.ndarray) -> np.ndarray:
    return np.bincount(group, weight * values) / np.bincount(group, weight)


def weighted_median(values: np.ndarray, group: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """By group, the mean of the middle fifth of the weight, so that two like votes meet half way."""
    order = np.lexsort((values, group))
    group, values, share = group[order], values[order], (weight / np.bincount(group, weight)[group])[order]
    above = np.cumsum(share) - group
    inside = np.clip(above, 0.4, 0.6) - np.clip(above - share, 0.4, 0.6)
    first = values[np.searchsorted(group, np.arange(group.max(initial=-1) + 1))]
    return first + np.bincount(group, inside * (values - first[group])) / np.bincount(group, inside)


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
    return [(*shape.row(region), region["label"]) for region in answer]


def _pair(shape: Shape, one: list[tuple[Any, ...]], other: list[tuple[Any, ...]]) -> dict[int, int]:
    if shape.exact or not one or not other:
        position = {region: at for at, region in enumerate(other)}
        return {at: position.pop(region) for at, region in enumerate(one) if region in position}
    ours: np.ndarray = np.array([region[:-1] for region in one], shape.dtype)
    theirs: np.ndarray = np.array([region[:-1] for region in other], shape.dtype)
    overlap = shape.overlap(ours[:, None], theirs[None])
    rows, columns = np.nonzero(overlap >= BOX_MATCH)
    order = np.argsort(-overlap[rows, columns], kind="stable")
    paired: dict[int, int] = {}
    taken = set()
    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        if row not in paired and column not in taken and one[row][-1] == other[column][-1]:
            paired[row] = column
            taken.add(column)
    return paired
