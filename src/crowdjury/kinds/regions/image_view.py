"""How regions are drawn over their image, by boxes/templates/task.html."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from crowdjury.engines.regions.boxes import box_points
from crowdjury.engines.regions.geometry import Region
from crowdjury.kinds.regions.view import RegionView


class Drawing(NamedTuple):
    """In percent of the image."""

    path: str  # as SVG has it
    x: float  # of its highest point, where its title goes
    y: float


class ImageView(RegionView):
    def rings(self, region: Region) -> Iterable[np.ndarray]:
        """The closed lines around a region. That of a hole runs the other way."""
        return [box_points(region)]

    def drawing(self, region: Region) -> Drawing:
        rings = [ring.round(2) for ring in self.rings(region)]
        path = "".join(f"M{' '.join(f'{x:g},{y:g}' for x, y in ring.tolist())}Z" for ring in rings)
        y, x = min((y, x) for ring in rings for x, y in ring.tolist())
        return Drawing(path, max(x, 0), max(y, 0))
