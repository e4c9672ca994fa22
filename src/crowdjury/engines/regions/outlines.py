"""What polygons and masks share: each covers an area, and the areas of several people are merged by a weighted vote.

A row is an outline's bounds, and then the `Outline` itself. Only outlines whose bounds meet are ever compared.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, ClassVar, Self

import numpy as np

from crowdjury.engines.regions.geometry import Region, Shape, iou

NESTED, LEAST_PART = 0.4, 0.1
"""An outline inside another of its label is matched as if their IoU were NESTED, if it fills LEAST_PART of it."""
_OUTLINE = 4  # its place in a row


@dataclass(order=True, unsafe_hash=True)
class Outline(ABC):
    key: tuple[Any, ...]
    """Describes the outline in full, so outlines with equal keys are equal."""
    _overlaps: dict[tuple[Any, ...], float] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    @abstractmethod
    def key_of(cls, region: Mapping[str, Any]) -> tuple[Any, ...]: ...

    @classmethod
    @abstractmethod
    def merged(cls, outlines: Sequence[Self], share: np.ndarray) -> Self:
        """What at least half of the weight covers. The shares add up to 1."""

    @abstractmethod
    def place(self) -> Region:
        """The opposite of `key_of`."""

    @abstractmethod
    def bounds(self) -> tuple[float, ...]:
        """Left, top, right and bottom."""

    @abstractmethod
    def size(self) -> float:
        """Its area."""

    @abstractmethod
    def shared(self, other: Self) -> float:
        """The area that both cover."""

    def iou(self, other: Self) -> float:
        """A fit asks for the same pairs in every round."""
        if self == other:
            return 1.0
        if other.key not in self._overlaps:
            shared = min(self, other).shared(max(self, other))
            overlap = min(shared / (self.size() + other.size() - shared), 1)
            self._overlaps[other.key] = other._overlaps[self.key] = overlap
        return self._overlaps[other.key]


@dataclass(frozen=True)
class Outlines(Shape):
    of: type[Outline] = Outline  # type: ignore[type-abstract]
    dtype: ClassVar[type] = object

    @classmethod
    def made_of(cls, of: type[Outline], name: str, key: str, rule: str) -> Self:
        return cls(name, (key,), False, tuple, tuple, rule, axes=2, plane="item_index", of=of)

    @property
    def width(self) -> int:
        return _OUTLINE + 2

    def outline(self, region: Mapping[str, Any]) -> Any:
        return self.of(self.of.key_of(region))

    def corners(self, region: Any) -> tuple[Any, ...]:
        try:
            if region["label"] is not None and (row := self.row(region))[_OUTLINE].size() > 0:
                return row
        except (KeyError, TypeError, ValueError, IndexError):
            pass
        raise ValueError(f"each {self.name} needs a label, and {self.rule}")

    def has_size(self, region: Mapping[str, Any]) -> bool:
        return bool(self.outline(region).size() > 0)

    def likeness(self, rows: np.ndarray, label: np.ndarray) -> np.ndarray:
        """People differ on where an object ends: one outlines the lamp, and another only its shade."""
        overlap, size = super().likeness(rows, label), np.array([each.size() for each in rows[:, _OUTLINE]], float)
        inside = overlap / (1 + overlap) * (size[:, None] + size) / np.minimum(size[:, None], size)
        return np.maximum(overlap, NESTED * inside * (overlap >= LEAST_PART) * (label[:, None] == label))

    def merge(self, rows: np.ndarray, group: np.ndarray, weight: np.ndarray) -> np.ndarray:
        """`weight` is one over a worker's error, and an area is weighed by one over its square, the variance."""
        merged = np.empty((group.max(initial=-1) + 1, self.width), object)
        for number, members in enumerate(_members(rows, group)):
            outlines, share = list(rows[members, _OUTLINE]), weight[members] ** 2 / (weight[members] ** 2).sum()
            found = outlines[0] if len(set(outlines)) == 1 else self.of.merged(outlines, share.round(9))
            merged[number] = (*found.bounds(), found, rows[members[0], -1])
        return merged

    def nearness(self, rows: np.ndarray, group: np.ndarray, weight: np.ndarray) -> np.ndarray:
        """No mean is drawn. With 1 - IoU as a distance, that to the mean follows from those between the members."""
        pairs = [pair for members in _members(rows, group) for pair in combinations(members.tolist(), 2)]
        one, other = np.array(pairs + [pair[::-1] for pair in pairs], int).reshape(-1, 2).T
        apart = np.array([1 - a.iou(b) for a, b in zip(rows[one, _OUTLINE], rows[other, _OUTLINE], strict=True)])
        share = weight / np.bincount(group, weight)[group]
        to_others = np.bincount(one, share[other] * apart**2, len(rows))
        return 1 - np.sqrt(np.maximum(to_others - np.bincount(group, share * to_others)[group] / 2, 0))

    def _numbers(self, region: Mapping[str, Any]) -> tuple[Any, ...]:
        return (self.of.key_of(region),)

    def _row(self, region: Mapping[str, Any]) -> tuple[Any, ...]:
        outline = self.outline(region)
        return *outline.bounds(), outline

    def _place(self, row: Sequence[Any]) -> Region:
        return row[_OUTLINE].place()

    def _overlap(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        overlap = iou(one[..., :_OUTLINE].astype(float), other[..., :_OUTLINE].astype(float))
        ours, theirs = (each[overlap > 0] for each in np.broadcast_arrays(one[..., _OUTLINE], other[..., _OUTLINE]))
        overlap[overlap > 0] = [a.iou(b) for a, b in zip(ours, theirs, strict=True)]
        return overlap


def _members(rows: np.ndarray, group: np.ndarray) -> list[np.ndarray]:
    """The rows of each group, in an order that does not depend on the workers' names."""
    order = np.lexsort((*rows[:, :_OUTLINE].astype(float).T, group))
    return np.split(order, np.flatnonzero(np.diff(group[order])) + 1) if len(group) else []
