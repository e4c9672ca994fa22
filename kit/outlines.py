"""Labeling configs for polygons and masks, and their results as the editor submits them."""

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kit.crowd import Result
from kit.regions import BOXES, SPLIT_BOXES, box_item

POLYGONS, MASKS = BOXES.replace("Rectangle", "Polygon"), BOXES.replace("Rectangle", "Brush")
SPLIT_POLYGONS = SPLIT_BOXES.replace('<Rectangle name="rect"', '<Polygon name="poly"')
SPLIT_MASKS = SPLIT_BOXES.replace('<Rectangle name="rect"', '<Brush name="brush"')
BOTH_TOOLS = SPLIT_BOXES.replace("<Rectangle", '<Polygon name="poly" toName="image"/><Rectangle')

Points = Sequence[Sequence[float]]


def square(x: float, y: float = 10, width: float = 20.5, height: float = 40) -> Points:
    return [[x, y], [x + width, y], [x + width, y + height], [x, y + height]]


def polygon(points: Points, label: str = "cat", **more: Any) -> Result:
    return [_item("label", "polygonlabels", {"points": points, "closed": True, "polygonlabels": [label]} | more)]


def split_polygon(points: Points, label: str = "cat") -> Result:
    value = {"points": points, "closed": True}
    return [_item("poly", "polygon", value), _item("label", "labels", value | {"labels": [label]})]


def painted(*boxes: tuple[int, int, int, int], size: tuple[int, int] = (400, 200)) -> np.ndarray:
    """Opacities by row and column. Each box, as left, top, right and bottom, paints where it is bare, else erases."""
    pixels = np.zeros(size[::-1], np.uint8)
    for left, top, right, bottom in boxes:
        pixels[top:bottom, left:right] ^= 255
    return pixels


def mask(pixels: np.ndarray, label: str = "cat") -> Result:
    value = {"format": "rle", "rle": rle_of(pixels), "brushlabels": [label]}
    return [_item("label", "brushlabels", value, pixels.shape[::-1])]


def split_mask(pixels: np.ndarray, label: str = "cat") -> Result:
    value, size = {"format": "rle", "rle": rle_of(pixels)}, pixels.shape[::-1]
    return [_item("brush", "brush", value, size), _item("label", "labels", value | {"labels": [label]}, size)]


def rle_of(pixels: np.ndarray) -> list[int]:
    """As the editor writes it, with each pixel's opacity in all four of its values."""
    flat = pixels.ravel()
    starts = np.append(0, np.flatnonzero(flat[1:] != flat[:-1]) + 1)
    return rle_of_runs(np.diff(starts, append=len(flat)), flat[starts])


def rle_of_runs(lengths: ArrayLike, opacities: ArrayLike) -> list[int]:
    """`lengths` are in pixels. A run holds up to 2**16 values, and gives their count in the least of four sizes."""
    values = 4 * np.asarray(lengths)
    pieces = -(-values // 2**16)
    count = np.full(pieces.sum(), 2**16 - 1)
    count[np.cumsum(pieces) - 1] = (values - 1) % 2**16
    which = np.searchsorted([8, 16, 256], count, side="right")
    size = np.array([3, 4, 8, 16])[which]
    runs = (((4 + which) << size | count) << 8 | np.repeat(opacities, pieces)).astype(">u4")
    bits = np.unpackbits(runs.view(np.uint8)).reshape(-1, 32)[np.arange(32) >= 21 - size[:, None]]
    header = f"{values.sum():032b}" + "00111" + "0010" + "0011" + "0111" + "1111"
    return np.packbits(np.append(np.array([*header], np.uint8), bits)).tolist()


def _item(control: str, tag: str, value: dict[str, Any], size: tuple[int, ...] = (400, 200)) -> dict[str, Any]:
    place = repr(value.get("points", value.get("rle"))[:200])
    return box_item(control, tag, 0, (size[0], size[1])) | {"id": f"at{zlib.crc32(place.encode()):x}", "value": value}
