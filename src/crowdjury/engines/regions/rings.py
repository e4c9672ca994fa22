"""Between an area and a single ring of points, which is all that the editor's polygon can hold."""

from typing import Any

import numpy as np
import shapely
from scipy.spatial import KDTree


def area_of(points: Any) -> shapely.Geometry:
    """What the editor fills: the ring is closed, and where it crosses itself, each loop counts."""
    if len(points) < 3:
        return shapely.Polygon()
    area = shapely.polygons(np.asarray(points, float))
    return area if area.is_valid else shapely.make_valid(area, method="structure", keep_collapsed=False)


def pieces_of(area: shapely.Geometry) -> list[shapely.Polygon]:
    """Largest first, without the lines and points that an intersection may leave."""
    parts = shapely.get_parts(shapely.get_parts(area))
    return sorted((part for part in parts if part.area > 0), key=lambda part: -part.area)


def ring_of(*pieces: shapely.Polygon) -> np.ndarray:
    """Holes and further pieces are reached along a line that is walked there and back, and so covers nothing."""
    ring, *others = (
        shapely.get_coordinates(each)[:-1] for each in shapely.get_rings(shapely.orient_polygons(list(pieces)))
    )
    for other in others:
        gap, nearest = KDTree(ring).query(other)
        at, start = nearest[gap.argmin()], gap.argmin()
        ring = np.concatenate([ring[: at + 1], other[start:], other[: start + 1], ring[at:]])
    return ring
