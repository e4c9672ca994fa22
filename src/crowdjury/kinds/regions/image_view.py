"""How regions are drawn over their image, by boxes/templates/task.html."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from crowdjury.engines.regions.boxes import box_points
from crowdjury.engines.regions.geometry import Region
from crowdjury.kinds.regions.image import PAGE
from crowdjury.kinds.regions.view import Layer, RegionView
from crowdjury.model.questions import Question, Shown, shown_value

MOST_PAGES = 20


class Drawing(NamedTuple):
    """In percent of the image."""

    path: str  # as SVG has it
    x: float  # of its highest point, where its title goes
    y: float


class Page(NamedTuple):
    shown: Shown | None
    title: str  # "" where the task has one image
    layers: list[Layer]


class ImageView(RegionView):
    def pages(self, question: Question, data: Mapping[str, Any], layers: list[Layer]) -> list[Page]:
        """Of a list of images, the first few that somebody marked, or else the first few."""
        listed = shown_value(data, shown) if (shown := question.target) else None
        marked = sorted({each.get(PAGE, 0) for layer in layers for each in layer.regions})
        if not isinstance(listed, list) and not any(marked):
            return [Page(shown, "", layers)]
        count = len(listed) if isinstance(listed, list) else 0
        return [
            Page(
                shown and Shown(f"{shown.field}[{page}]", shown.tag),
                f"Page {page + 1}{f' of {count}' if count else ''}",
                [Layer(person, [each for each in own if each.get(PAGE, 0) == page]) for person, own in layers],
            )
            for page in (marked or range(count))[:MOST_PAGES]
        ]

    def rings(self, region: Region) -> Iterable[np.ndarray]:
        """The closed lines around a region. That of a hole runs the other way."""
        return [box_points(region)]

    def drawing(self, region: Region) -> Drawing:
        rings = [ring.round(2) for ring in self.rings(region)]
        path = "".join(f"M{' '.join(f'{x:g},{y:g}' for x, y in ring.tolist())}Z" for ring in rings)
        y, x = min((y, x) for ring in rings for x, y in ring.tolist())
        return Drawing(path, max(x, 0), max(y, 0))
