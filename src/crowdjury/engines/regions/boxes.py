"""Boxes that may be rotated: clockwise about their `x` and `y`, by `rotation` degrees.

A box turns in pixels. Where it is measured in percent of an image that is not square, its sides therefore change
their scale as it turns. A row is the corners before the turn, the rotation, and the image's width over its height.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import shapely

from crowdjury.engines.regions.geometry import BOX, SIZE, Average, Region, Shape, iou

_CORNERS = np.array([0, 1, 1 + 1j, 1j])


@dataclass(frozen=True)
class Boxes(Shape):
    def _row(self, region: Mapping[str, Any]) -> tuple[Any, ...]:
        *sides, rotation = self._numbers(region)
        return *self.to_corners(*sides), rotation, region.get(SIZE[0], 1) / region.get(SIZE[1], 1)

    def _place(self, row: Sequence[Any]) -> Region:
        place = dict(zip(self.fields, self.from_corners(*row[:4]), strict=True))
        return place | ({"rotation": row[4]} if row[4] else {})

    def _overlap(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        overlap = iou(one[..., :4], other[..., :4])
        if (turned := (one[..., 4] != 0) | (other[..., 4] != 0)).any():
            areas = np.broadcast_arrays(*(shapely.polygons(_points(rows)) for rows in (one, other)))
            overlap[turned] = area_iou(*(each[turned] for each in areas))
        return overlap

    def _average(self, rows: np.ndarray, group: np.ndarray, weight: np.ndarray, average: Average) -> np.ndarray:
        """First the angle, and then each edge along that angle. A box is the same after a quarter turn."""
        merged = super()._average(rows, group, weight, average)
        if not (turned := np.bincount(group, rows[:, 4] != 0) > 0).any():
            return merged
        order = np.lexsort((*rows.T, -weight.round(9), group))
        heaviest = rows[order[np.searchsorted(group[order], np.arange(len(merged)))], 4]
        quarters = np.round((rows[:, 4] - heaviest[group]) / 90)
        angle = average(rows[:, 4] - 90 * quarters, group, weight)
        origin, sides, turn = _in_pixels(rows)
        centre = (origin + turn * sides / 2) * np.exp(-1j * np.radians(angle))[group]
        sides = np.where(quarters % 2, sides.imag + 1j * sides.real, sides)
        low, high = (
            average(end.real, group, weight) + 1j * average(end.imag, group, weight)
            for end in (centre - sides / 2, centre + sides / 2)
        )
        origin, aspect = low * np.exp(1j * np.radians(angle)), merged[:, 5]
        far = origin + high - low
        place = np.column_stack([origin.real / aspect, origin.imag, far.real / aspect, far.imag, angle % 360])
        merged[turned, :5] = place[turned]
        return merged


ROTATED_BOX = replace(Boxes(**vars(BOX)), optional=("rotation",), plane="item_index")


def box_points(box: Mapping[str, Any]) -> np.ndarray:
    """Its four corners, clockwise from its `x` and `y`."""
    return _points(np.array(ROTATED_BOX.row(box), float))


def area_iou(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Intersection over union of Shapely's polygons, which broadcast."""
    one, other = np.broadcast_arrays(one, other)
    shared, meet = np.zeros(one.shape), shapely.intersects(one, other)
    shared[meet] = shapely.area(shapely.intersection(one[meet], other[meet]))
    either = shapely.area(one) + shapely.area(other) - shared
    return np.minimum(np.divide(shared, either, out=np.zeros(one.shape), where=either > 0), 1)


def _in_pixels(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As complex numbers, with both axes on one scale: a box's origin, its sides, and the factor that turns it."""
    x, y, right, bottom, rotation, aspect = np.moveaxis(rows[..., :6], -1, 0)
    return x * aspect + 1j * y, (right - x) * aspect + 1j * (bottom - y), np.exp(1j * np.radians(rotation))


def _points(rows: np.ndarray) -> np.ndarray:
    origin, sides, turn = (np.asarray(each)[..., None] for each in _in_pixels(rows))
    points = origin + turn * (sides.real * _CORNERS.real + 1j * sides.imag * _CORNERS.imag)
    return np.stack([points.real / rows[..., 5, None], points.imag], axis=-1)
