"""A box is `x`, `y`, `width`, `height` and `label`, and its `rotation` unless it is upright."""

from typing import Any

from crowdjury.engines.regions.boxes import ROTATED_BOX
from crowdjury.engines.regions.geometry import Region
from crowdjury.kinds.boxes.geometry import box_in_coco, is_outside, read_box
from crowdjury.kinds.codec import Value
from crowdjury.kinds.kind import Kind
from crowdjury.kinds.regions import coco
from crowdjury.kinds.regions.codec import distance_of
from crowdjury.kinds.regions.image import ImageCodec, ImageEngine
from crowdjury.kinds.regions.image_view import ImageView
from crowdjury.model.questions import Question


class BoxesCodec(ImageCodec):
    types, shape = ("rectanglelabels", "labels", "rectangle"), ROTATED_BOX
    many, tools = "boxes", ("rectangle",)

    def on_image(self, value: Value) -> Region | None:
        return read_box(value)

    def write(self, question: Question, answer: str) -> list[Value]:
        values = super().write(question, answer)
        return [value | {"rotation": value.get("rotation", 0)} for value in values] if answer else values

    def is_outside(self, region: Region) -> bool:
        return is_outside(region)

    def in_coco(self, region: Region, size: tuple[int, int]) -> dict[str, Any]:
        return box_in_coco(region, size)


_CODEC = BoxesCodec()
KIND = Kind("boxes", _CODEC, distance_of(ROTATED_BOX), ImageEngine(_CODEC), ImageView(ROTATED_BOX, "boxes"), coco.FILES)
