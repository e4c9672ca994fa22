"""Bring a box, as the editor or a script gave it, upright if it nearly is, and inside its image."""

from typing import Any

import shapely

from crowdjury.engines.regions.boxes import box_points
from crowdjury.engines.regions.geometry import BOX, SIZE, Region
from crowdjury.kinds.codec import Value
from crowdjury.kinds.regions.codec import is_number, rounded
from crowdjury.kinds.regions.image import WHOLE, area_in_coco, area_is_outside, read_size, size_of

UPRIGHT_WITHIN = 1  # degrees. A box that is turned by no more was meant to be upright.
_ROUNDING = 1e-3


def read_box(value: Value) -> Region | None:
    """Only a box that comes with its image's size is known to be in percent, and so can be clipped."""
    box = {key: rounded(each) for key in BOX.fields if is_number(each := value.get(key))}
    rotation = value.get("rotation") or 0
    if len(box) < len(BOX.fields) or not is_number(rotation):
        return None
    box = upright(box | read_size(value), rounded(rotation % 360))
    return box if "rotation" in box or not size_of(box) or is_outside(box) else clipped(box)


def upright(box: Region, rotation: float) -> Region:
    """The same area with sides above 0 and no rotation; or the box with its `rotation`, if it really is at an angle.

    The editor turns a box clockwise about its `x` and `y`. It does so in pixels, so a quarter turn needs the size.
    """
    turns, size = round(rotation / 90), size_of(box)
    if abs(rotation - 90 * turns) > UPRIGHT_WITHIN or (turns % 2 and not size):
        if min(box["width"], box["height"]) < 0:  # it was dragged backward, so another corner is its first
            x, y = box_points(box | {"rotation": rotation})[[[0, 1], [3, 2]][box["height"] < 0][box["width"] < 0]]
            box = _with_place(box, x, y, abs(box["width"]), abs(box["height"]))
        return box | {"rotation": rotation}
    aspect = size[0] / size[1] if size else 1
    across, down = box["width"], box["height"]
    for _ in range(turns % 4):
        across, down = -down / aspect, across * aspect
    return _with_place(box, box["x"] + min(across, 0), box["y"] + min(down, 0), abs(across), abs(down))


def is_outside(box: Region) -> bool:
    """Whether none of it is on its image, or it is so much larger that its numbers cannot be percent."""
    if "rotation" in box:
        return area_is_outside(shapely.Polygon(box_points(box)))
    left, top, right, bottom = BOX.to_corners(*BOX.numbers(box))
    return max(left, top) >= WHOLE or min(right, bottom) <= 0 or max(box["width"], box["height"]) > 2 * WHOLE


def clipped(box: Region) -> Region:
    """The part of a box that is on its image."""
    corners = BOX.to_corners(*BOX.numbers(box))
    if all(-_ROUNDING <= each <= WHOLE + _ROUNDING for each in corners):
        return box
    return _with_place(box, *BOX.from_corners(*(min(max(each, 0), WHOLE) for each in corners)))


def box_in_coco(box: Region, size: tuple[int, int]) -> dict[str, Any]:
    """The corners are rounded, and not the sides, so that no box ends past its image."""
    if "rotation" in box:
        area = shapely.Polygon(box_points(box | dict(zip(SIZE, size, strict=True))))
        return area_in_coco(area, size) | {"rotation": box["rotation"]}
    corners = zip(BOX.to_corners(*BOX.numbers(box)), 2 * size, strict=True)
    left, top, right, bottom = (round(min(max(each, 0), WHOLE) * side / WHOLE, 2) for each, side in corners)
    width, height = round(right - left, 2), round(bottom - top, 2)
    return {"bbox": [left, top, width, height], "area": round(width * height, 2)}


def _with_place(box: Region, *numbers: float) -> Region:
    return box | dict(zip(BOX.fields, map(rounded, numbers), strict=True))
