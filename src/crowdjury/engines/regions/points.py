"""Marks without an area, which are matched by their distance: points on an image, and instants of a series or video.

Two are at the same place if they are within the *reach* of each other. They may be in pixels, percent or seconds, so
the reach is learnt from how far apart people put the same mark, as COCO's constants for keypoints were.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from crowdjury.engines.regions.geometry import SIZE, Average, Region, Shape, iou, weighted_mean
from crowdjury.engines.regions.matching import runs
from crowdjury.engines.regions.times import milliseconds
from crowdjury.engines.regions.votes import RegionVotes

MEDIANS = 3
"""The reach is this many times the median distance between two people's marks of one thing."""
LEAST_REACH, USUAL_REACH, MOST_REACH = 0.005, 0.02, 0.1
"""As shares of an image, or of the time that a task's marks span. The second holds until two people mark one thing."""


@dataclass(frozen=True)
class Pointlike(Shape, ABC):
    reach: float = 0
    other_label = 0.2

    @abstractmethod
    def apart(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """The distance between rows, which broadcast. It is infinite where they cannot be matched by distance."""

    @abstractmethod
    def extent(self, votes: RegionVotes) -> tuple[float, float]:
        """About how large the space is that the marks lie in, and the most that the reach may be."""

    def _closeness(self, distance: np.ndarray) -> np.ndarray:
        """In place of an IoU. It is a half at the reach, and then falls slowly, so that a careless mark is matched."""
        reaches = distance / (self.reach or 1e-100)
        return np.where(reaches < 1, 1 - reaches / 2, 0.5 / np.sqrt(np.maximum(reaches, 1)))


@dataclass(frozen=True)
class Points(Pointlike):
    """A row is `x`, `y`, and the image's width over its height, or 0 if that is unknown."""

    def has_size(self, region: Mapping[str, Any]) -> bool:
        return True

    def apart(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return np.where(one[..., -1] == other[..., -1], _distance(one, other), np.inf)

    def extent(self, votes: RegionVotes) -> tuple[float, float]:
        side = 100 if votes.corners[:, 2].any() else abs(votes.corners[:, :2]).max(initial=0) or 1
        return side, MOST_REACH * side

    def merge(self, rows: np.ndarray, group: np.ndarray, weight: np.ndarray) -> np.ndarray:
        """A mean, which wastes less than a median, in which marks far from the median count for less."""
        near = self.overlap(rows, super().merge(rows, group, weight)[group])
        return self._average(rows, group, (weight * near) ** 2 + 1e-12, weighted_mean)

    def _row(self, region: Mapping[str, Any]) -> tuple[Any, ...]:
        return *self._numbers(region), region.get(SIZE[0], 0) / region.get(SIZE[1], 1)

    def _place(self, row: Sequence[Any]) -> Region:
        return {"x": row[0], "y": row[1]}

    def _overlap(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return self._closeness(_distance(one, other))


@dataclass(frozen=True)
class Stretches(Pointlike):
    """From `start` to `end`, which are numbers or dates. An instant has both the same."""

    time_format: str = ""
    step: float = 0
    """How long the time at its end lasts, where that is a frame."""

    def corners(self, region: Any) -> tuple[Any, ...]:
        try:
            start, end = row = self.row(region)
        except (KeyError, TypeError):
            raise ValueError(f"each {self.name} needs start, end and label") from None
        if region.get("label") is None or not -math.inf < start <= end < math.inf:
            raise ValueError(f"a {self.name} has {dict(region)}, but {self.rule}")
        return row

    def has_size(self, region: Mapping[str, Any]) -> bool:
        return True

    def apart(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return np.where(_is_instant(one) & _is_instant(other), abs(one[..., 0] - other[..., 0]), np.inf)

    def extent(self, votes: RegionVotes) -> tuple[float, float]:
        """How long a series is, we do not know."""
        spans = [np.ptp(votes.corners[rows]) for rows in runs(votes.mark_task)]
        return float(np.median(spans or 0)), math.inf

    def _numbers(self, region: Mapping[str, Any]) -> tuple[Any, ...]:
        return isinstance(region["start"], str), region["start"], region["end"]

    def _row(self, region: Mapping[str, Any]) -> tuple[Any, ...]:
        ends = region["start"], region["end"]
        return tuple(milliseconds(each, self.time_format) if isinstance(each, str) else each for each in ends)

    def _overlap(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """An instant is as far from a stretch as from its farther end."""
        with np.errstate(invalid="ignore"):  # two instants have no length to share
            shared = iou(one + np.array([0, self.step]), other + np.array([0, self.step]))
        near = self._closeness(abs(one - other).max(axis=-1))
        return np.nan_to_num(np.where(_is_instant(one) | _is_instant(other), np.fmax(shared, near), shared))

    def _average(self, rows: np.ndarray, group: np.ndarray, weight: np.ndarray, average: Average) -> np.ndarray:
        first = rows[np.unique(group, return_index=True)[1], :1]
        return first + super()._average(rows - first[group], group, weight, average)


def _same(*numbers: float) -> tuple[float, ...]:
    return numbers


POINT = Points(
    "point", ("x", "y"), False, _same, _same, "both must be numbers", plane="item_index", reach=100 * USUAL_REACH
)
STRETCH = Stretches(
    "stretch", ("start", "end"), False, _same, _same, "it needs a label, and times that are in order and can be read"
)
FRAMES = replace(STRETCH, from_corners=lambda *ends: tuple(math.floor(each + 0.5) for each in ends), step=1)


def learn_reach(votes: RegionVotes) -> float:
    """From the marks that are each other's nearest in two answers. It is 0 for a shape that needs none."""
    if not isinstance(shape := votes.shape, Pointlike):
        return 0
    partners, neighbours = [np.zeros(0)], [np.zeros(0)]
    for rows in runs(votes.mark_task):
        corners, label = votes.corners[rows], votes.mark_label[rows]
        _, first, vote = np.unique(votes.mark_vote[rows], return_index=True, return_inverse=True)
        apart = np.where(label[:, None] == label, shape.apart(corners[:, None], corners[None]), np.inf)
        np.fill_diagonal(apart, np.inf)
        nearest = np.minimum.reduceat(apart, first, axis=1)[:, vote]
        partners.append(apart[(apart == nearest) & (apart == nearest.T) & (vote[:, None] < vote) & (apart < np.inf)])
        neighbours.append(nearest.diagonal()[nearest.diagonal() < np.inf])
    between, within = np.concatenate(partners), np.concatenate(neighbours)
    extent, most = shape.extent(votes)
    reach = max(MEDIANS * np.median(between), LEAST_REACH * extent) if len(between) else USUAL_REACH * extent
    # Where like things lie close together, it must not stretch from one to the next.
    return float(f"{min(reach, most, np.median(within) / 2 if len(within) else np.inf):.2g}")


def with_reach(shape: Shape, reach: float) -> Shape:
    return replace(shape, reach=reach) if reach and isinstance(shape, Pointlike) else shape


def _distance(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Between points that are in percent of a known image, it is in percent of the longer side."""
    aspect = np.maximum(one[..., 2], other[..., 2])
    aspect = np.where(aspect > 0, aspect, 1)
    return np.hypot((one[..., 0] - other[..., 0]) * aspect, one[..., 1] - other[..., 1]) / np.maximum(aspect, 1)


def _is_instant(rows: np.ndarray) -> np.ndarray:
    return rows[..., 0] == rows[..., 1]
