"""Polygons, and the rectangles that people draw among them where a form offers both tools."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import Any, Self

import numpy as np
import shapely

from crowdjury.engines.regions.boxes import ROTATED_BOX, box_points
from crowdjury.engines.regions.geometry import SIZE, Region
from crowdjury.engines.regions.outlines import Outline, Outlines
from crowdjury.engines.regions.rings import area_of, pieces_of, ring_of

MAX_POINTS = 10_000
MAX_WINDING = 50
"""The longest that a self-crossing polygon may be, in perimeters of its bounding box. A longer scribble can have
millions of crossings."""
PULL = 0.12
"""How far an edge may draw the merged one toward itself. This and the next are shares of an outline's thickness."""
DETAIL = 0.01
"""A point that moves the merged edge by less is left out, so that an expert can still edit it."""
SLIVER = 0.02
"""A piece or a hole with less of the merged area is an accident of where edges crossed."""

_STIFFNESS = 0.05  # keeps a point in its place along a straight edge
_POINTS, _RECTANGLE = "points", "rectangle"


class Polygon(Outline):
    """Its key is how it was drawn, and then its points' numbers, or a rectangle's numbers and its image's size."""

    @classmethod
    def key_of(cls, region: Mapping[str, Any]) -> tuple[Any, ...]:
        if _POINTS in region:
            return _POINTS, *chain.from_iterable(region[_POINTS])
        return _RECTANGLE, *ROTATED_BOX.numbers(region)[:-1], *(region.get(key, 0) for key in SIZE)

    def place(self) -> Region:
        if self.key[0] == _POINTS:
            return {_POINTS: self.points.tolist()}
        numbers = zip((*ROTATED_BOX.fields, "rotation", *SIZE), self.key[1:], strict=True)
        return {key: number for key, number in numbers if number or key in ROTATED_BOX.fields}

    @cached_property
    def points(self) -> np.ndarray:
        return np.array(self.key[1:], float).reshape(-1, 2) if self.key[0] == _POINTS else box_points(self.place())

    @cached_property
    def is_too_intricate(self) -> bool:
        if len(points := self.points) <= 2 * MAX_WINDING:
            return False
        is_long = abs(np.diff(points, axis=0)).sum() > MAX_WINDING * 2 * np.ptp(points, axis=0).sum()
        return len(points) > MAX_POINTS or (is_long and not shapely.linearrings(points).is_simple)

    @cached_property
    def area(self) -> shapely.Geometry:
        """One that is too intricate to work out is only ever set aside, so its hull will do."""
        return shapely.multipoints(self.points).convex_hull if self.is_too_intricate else area_of(self.points)

    def bounds(self) -> tuple[float, ...]:
        return self.area.bounds

    def size(self) -> float:
        return self.area.area

    def shared(self, other: Self) -> float:
        return self.area.intersection(other.area).area

    @classmethod
    def merged(cls, outlines: Sequence[Self], share: np.ndarray) -> Self:
        """A rectangle where most drew one. Otherwise the vote's outline, drawn a little toward each of the others."""
        is_box = np.array([each.key[0] == _RECTANGLE for each in outlines])
        if is_box.mean() > 0.5:
            boxes = [each.place() for each, chosen in zip(outlines, is_box, strict=True) if chosen]
            (row,) = ROTATED_BOX.merge(ROTATED_BOX.rows(boxes), np.zeros(len(boxes), int), share[is_box] ** 0.5)
            return cls(cls.key_of(boxes[0] | {"rotation": 0} | ROTATED_BOX.region(row.tolist(), "")))
        areas = np.array([each.area for each in outlines], object)
        voted = _covered_by_half(areas, share)
        thickness = 2 * voted.area / voted.length
        pull = partial(_pulled, edges=shapely.boundary(areas), share=share, reach=PULL * thickness)
        moved = [shapely.Polygon(pull(at.exterior), [*map(pull, at.interiors)]) for at in _without_slivers(voted)]
        pulled = shapely.make_valid(shapely.MultiPolygon(moved), method="structure", keep_collapsed=False) or voted
        detail = DETAIL * thickness
        if PULL * thickness > 1 and not any((each.points % 1).any() for each in outlines):
            pulled = shapely.set_precision(pulled.simplify(detail), 1) or pulled  # whole pixels, as the votes are
        while len(ring := ring_of(*_without_slivers(pulled.simplify(detail)))) > MAX_POINTS:
            detail *= 2
        return cls((_POINTS, *ring.ravel().tolist()))


def _covered_by_half(areas: np.ndarray, share: np.ndarray) -> shapely.Geometry:
    """The edges cut the plane into faces, and each face is voted on. If none wins, those with the most weight do."""
    if share.max() > 0.5:
        return areas[share.argmax()]
    faces = shapely.get_parts(shapely.polygonize([shapely.union_all(shapely.boundary(areas))]))
    votes = share @ shapely.contains_xy(areas[:, None], shapely.get_coordinates(shapely.point_on_surface(faces)))
    return shapely.union_all(faces[votes >= min(0.5, votes.max()) - 1e-6])


def _pulled(ring: shapely.LinearRing, edges: np.ndarray, share: np.ndarray, reach: float) -> np.ndarray:
    """Each side moves by the weighted mean of its ways to the nearest of each one's `edges`, each at most `reach` long.

    A vote alone follows one person's edge at a time. This evens out their shakes, and lets two votes meet half way.
    """
    points = shapely.get_coordinates(ring.segmentize(max(4 * reach, ring.length / 100)))
    sides = np.diff(points, axis=0)
    normal = sides[:, ::-1] * (1, -1) / np.maximum(np.linalg.norm(sides, axis=1, keepdims=True), 1e-12)
    middles = points[:-1] + sides / 2
    nearest = shapely.get_coordinates(shapely.shortest_line(shapely.points(middles), edges[:, None]))[1::2]
    way = nearest.reshape(len(edges), -1, 2) - middles
    way *= reach / np.maximum(np.linalg.norm(way, axis=-1, keepdims=True), reach)
    move = normal * (share @ (way * normal).sum(axis=-1))[:, None]
    # A point goes where its two sides then meet, by least squares, so that a corner stays a corner.
    across = normal[:, :, None] * normal[:, None]
    both = across + np.roll(across, 1, axis=0) + _STIFFNESS * np.eye(2)
    return points[:-1] + np.linalg.solve(both, (move + np.roll(move, 1, axis=0))[..., None])[..., 0]


def _without_slivers(area: shapely.Geometry) -> list[shapely.Polygon]:
    pieces = pieces_of(area)
    least = SLIVER * pieces[0].area
    return [
        shapely.Polygon(piece.exterior, [hole for hole in piece.interiors if shapely.Polygon(hole).area >= least])
        for piece in pieces
        if piece.area >= least
    ]


POLYGON = Outlines.made_of(Polygon, "polygon", _POINTS, "points that enclose an area, as [[x, y], ...]")
