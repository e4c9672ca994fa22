"""A point is `x`, `y` and `label`. The `width` that the editor gives is only that of its dot."""

from typing import Any

import numpy as np

from crowdjury.engines.regions.geometry import Region
from crowdjury.engines.regions.points import POINT
from crowdjury.kinds.codec import Value
from crowdjury.kinds.keypoints import coco
from crowdjury.kinds.kind import Kind
from crowdjury.kinds.regions.codec import distance_of, is_number, rounded
from crowdjury.kinds.regions.image import WHOLE, ImageCodec, ImageEngine, OutlineDistance, read_size
from crowdjury.kinds.regions.image_view import ImageView
from crowdjury.model.questions import Question

DOT = 0.5  # percent of the image's width
_MARGIN = 1  # percent. A click on the image's edge may land just past it.


class KeypointsCodec(ImageCodec):
    types, shape = ("keypointlabels", "labels", "keypoint"), POINT
    many, tools, has_area = "points", ("keypoint",), False

    def on_image(self, value: Value) -> Region | None:
        point = {key: rounded(each) for key in POINT.fields if is_number(each := value.get(key))}
        is_other_shape = value.keys() & {"height", "radiusX"}
        return None if len(point) < len(POINT.fields) or is_other_shape else point | read_size(value)

    def write(self, question: Question, answer: str) -> list[Value]:
        values = super().write(question, answer)
        return [value | {"width": DOT} for value in values] if answer else values

    def is_outside(self, region: Region) -> bool:
        return not all(-_MARGIN <= region[key] <= WHOLE + _MARGIN for key in POINT.fields)

    def in_coco(self, region: Region, size: tuple[int, int]) -> dict[str, Any]:
        place = np.clip([region["x"], region["y"]], 0, WHOLE) * size / WHOLE
        return {"point": place.round(2).tolist()}


class KeypointsView(ImageView):
    def rings(self, region: Region) -> list[np.ndarray]:
        """A small diamond."""
        return [np.array([(0, -1), (1, 0), (0, 1), (-1, 0)]) + np.array([region["x"], region["y"]])]


_CODEC = KeypointsCodec()
_DISTANCE = OutlineDistance.of(POINT, distance_of(POINT).between)
KIND = Kind("keypoints", _CODEC, _DISTANCE, ImageEngine(_CODEC), KeypointsView(POINT, "points"), coco.FILES)
