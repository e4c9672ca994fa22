"""A polygon is its `points`, as [[x, y], ...], and its `label`.

Where a Rectangle shares the Labels with a Polygon, as in OCR, a region may also be a box. One person's box and
another's polygon are then votes on the same object.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import shapely
from msgspec import json

from crowdjury.engines.regions.geometry import Region
from crowdjury.engines.regions.polygons import MAX_POINTS, POLYGON
from crowdjury.engines.regions.rings import pieces_of, ring_of
from crowdjury.kinds.boxes.geometry import read_box
from crowdjury.kinds.codec import Value
from crowdjury.kinds.kind import Kind
from crowdjury.kinds.regions import coco
from crowdjury.kinds.regions.codec import RegionTables, distance_of, is_number, rounded
from crowdjury.kinds.regions.image import (
    WHOLE,
    ImageCodec,
    ImageEngine,
    OutlineDistance,
    area_in_coco,
    area_is_outside,
    read_size,
)
from crowdjury.kinds.regions.image_view import ImageView
from crowdjury.kinds.tables import Seen
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question

INTRICATE = f"with a scribble, or a polygon of over {MAX_POINTS:,} points,"  # why an answer is not a vote


class PolygonTables(RegionTables):
    def claim(self, question: Question, seen: Seen) -> Question | str:
        """Rectangles alone are boxes."""
        claimed = super().claim(question, seen)
        has_points = any("points" in region for answer, _ in seen if answer for region in json.decode(answer))
        return claimed if has_points or question.type != "labels" else "its regions are no polygons"


class PolygonsCodec(ImageCodec):
    types, shape, tables = ("polygonlabels", "labels", "polygon"), POLYGON, PolygonTables()
    many, tools = "polygons", ("polygon", "rectangle")
    limits = (*ImageCodec.limits, INTRICATE)
    nowhere = {"points": []}  # noqa: RUF012

    def on_image(self, value: Value) -> Region | None:
        """A polygon that was left open is closed. One that comes with its image's size is clipped to it."""
        if "points" not in value:
            return read_box(value)
        given, size = value["points"], read_size(value)
        if not isinstance(given, list) or not all(map(_is_point, given)):
            return None
        polygon: Region = {"points": _spelt(given)} | size
        if not size or all(0 <= each <= WHOLE for point in polygon["points"] for each in point):
            return polygon
        outline = POLYGON.outline(polygon)
        if outline.is_too_intricate or not outline.size() or area_is_outside(outline.area):
            return polygon
        inside = pieces_of(outline.area.intersection(shapely.box(0, 0, WHOLE, WHOLE)))
        return polygon | {"points": _spelt(ring_of(*inside).tolist())}

    def read(self, question: Question, values: Sequence[Value]) -> str | None:
        """Only a Labels control can have boxes among its polygons."""
        has_box = any("x" in value and "points" not in value for value in values)
        return None if has_box and question.type != "labels" else super().read(question, values)

    def write(self, question: Question, answer: str) -> list[Value]:
        values = super().write(question, answer)
        return (
            [({"closed": True} if "points" in each else {"rotation": 0}) | each for each in values]
            if answer
            else values
        )

    def tool_of(self, value: Value) -> str:
        return "polygon" if "points" in value else "rectangle"

    def interpret(self, question: Question, policy: QuestionPolicy, answers: pd.DataFrame) -> pd.DataFrame:
        answers = super().interpret(question, policy, answers)
        outlines = (map(POLYGON.outline, json.decode(text)) for text in answers["answer"])
        intricate = np.array([any(each.is_too_intricate for each in answer) for answer in outlines], bool)
        return answers.assign(reason=answers["reason"].mask(intricate, INTRICATE))

    def is_outside(self, region: Region) -> bool:
        outline = POLYGON.outline(region)
        return not (0 <= outline.points.min() <= outline.points.max() <= WHOLE) and area_is_outside(outline.area)

    def in_coco(self, region: Region, size: tuple[int, int]) -> dict[str, Any]:
        return area_in_coco(POLYGON.outline(region).area, size)


class PolygonsView(ImageView):
    def rings(self, region: Region) -> Iterable[np.ndarray]:
        return [POLYGON.outline(region).points]


def _is_point(point: Any) -> bool:
    return isinstance(point, list) and len(point) == 2 and is_number(point[0]) and is_number(point[1])


def _spelt(given: list[list[float]]) -> list[list[float]]:
    """Without a point that repeats the next, as the last may the first."""
    points = [[rounded(x), rounded(y)] for x, y in given]
    return [point for point, following in zip(points, points[1:] + points[:1], strict=True) if point != following]


_CODEC = PolygonsCodec()
KIND = Kind(
    "polygons",
    _CODEC,
    OutlineDistance.of(POLYGON, distance_of(POLYGON).between),
    ImageEngine(_CODEC),
    PolygonsView(POLYGON, "polygons"),
    coco.FILES,
)
