"""Bring a box, as the editor or a script gave it, upright and inside its image."""

from collections.abc import Mapping
from typing import Any

from crowdjury.engines.regions.geometry import BOX, Region
from crowdjury.kinds.regions.codec import rounded

SIZE = ("original_width", "original_height")
UPRIGHT_WITHIN = 1  # degrees. A box that is turned by no more was meant to be upright.
WHOLE = 100  # percent
_ROUNDING = 1e-3


def size_of(box: Mapping[str, Any]) -> tuple[int, int] | None:
    return (box[SIZE[0]], box[SIZE[1]]) if SIZE[0] in box else None


def upright(box: Region, rotation: float) -> Region:
    """The same area with sides above 0 and no rotation; or the box with its `rotation`, if it really is at an angle.

    The editor turns a box clockwise about its `x` and `y`. It does so in pixels, so a quarter turn needs the size.
    """
    turns, size = round(rotation / 90), size_of(box)
    if abs(rotation - 90 * turns) > UPRIGHT_WITHIN or (turns % 2 and not size):
        return box | {"rotation": rotation}
    aspect = size[0] / size[1] if size else 1
    across, down = box["width"], box["height"]
    for _ in range(turns % 4):
        across, down = -down / aspect, across * aspect
    return _with_place(box, box["x"] + min(across, 0), box["y"] + min(down, 0), abs(across), abs(down))


def is_outside(box: Region) -> bool:
    """Whether none of it is on its image, or it is so much larger that its numbers cannot be percent."""
    left, top, right, bottom = BOX.to_corners(*BOX.numbers(box))
    return max(left, top) >= WHOLE or min(right, bottom) <= 0 or max(box["width"], box["height"]) > 2 * WHOLE


def clipped(box: Region) -> Region:
    """The part of a box that is on its image."""
    corners = BOX.to_corners(*BOX.numbers(box))
    if all(-_ROUNDING <= each <= WHOLE + _ROUNDING for each in corners):
        return box
    return _with_place(box, *BOX.from_corners(*(min(max(each, 0), WHOLE) for each in corners)))


def _with_place(box: Region, *numbers: float) -> Region:
    return box | dict(zip(BOX.fields, map(rounded, numbers), strict=True))
