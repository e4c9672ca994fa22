"""The editor's `rle`: the bytes of a bit stream that holds the runs of an image's RGBA values, row by row.

    header   32 bits, the number of values; 5, their size less one; four times 4, the sizes of lengths less one
    run      1 bit, whether one value repeats; 2, which size its length has; its length less one; its value or values

The format is that of @thi.ng/rle-pack. We read only the runs, so an image's size costs nothing.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from crowdjury.engines.regions.geometry import SIZE
from crowdjury.engines.regions.masks import Mask, transposed, unpaired

MAX_BYTES = MAX_EDGES = 2_000_000  # a painted 12-megapixel mask has some 30,000 bytes and 5,000 edges
PAINTED = 100  # of 255. Old editors paint at half opacity, and an eraser leaves a fringe of up to a quarter.
_HEADER, _LONGEST = 53, 2**16


def packed(value: dict[str, Any]) -> dict[str, Any]:
    """A result value with a `mask` in place of its `rle`, which is some fifteen times as long.

    A value that has no sound `rle` is returned as it is. Raises OverflowError for one past the limits.
    """
    rle, (width, height) = value.get("rle"), map(value.get, SIZE)
    if not (isinstance(rle, list) and isinstance(width, int) and isinstance(height, int) and min(width, height) > 0):
        return value
    if len(rle) > MAX_BYTES:
        raise OverflowError("the mask is too long")
    try:
        text = _as_mask(bytes(rle), width, height)
    except (TypeError, ValueError, IndexError):
        return value
    return {key: each for key, each in value.items() if key not in ("rle", "format")} | {"mask": text}


def as_rle(mask: Mask) -> list[int]:
    width, height, _ = mask.key
    values = 4 * width * height
    edges = 4 * transposed(mask.edges.astype(np.int64), height, width)
    starts = np.union1d(edges[edges < values], np.arange(0, values, _LONGEST))
    lengths, painted = np.diff(starts, append=values), np.searchsorted(edges, starts, side="right") % 2
    runs = (0b111 << 24 | (lengths - 1) << 8 | 255 * painted).astype(">u4")  # 27 bits each
    header = f"{values:032b}{8 - 1:05b}{3 - 1:04b}{4 - 1:04b}{8 - 1:04b}{16 - 1:04b}"
    bits = np.unpackbits(runs.view(np.uint8)).reshape(-1, 32)[:, 5:]
    return np.packbits(np.append(np.array([*header], np.uint8), bits)).tolist()


@lru_cache(maxsize=8)  # with Brush and Labels each mask comes twice, and an export repeats a model's with every vote
def _as_mask(rle: bytes, width: int, height: int) -> str:
    ends, values = _runs(rle, 4 * width * height)
    ends //= 4  # in pixels: a run holds those whose fourth value, the opacity, it has
    is_opacity = np.diff(ends, prepend=0) > 0
    ends, values = ends[is_opacity], values[is_opacity]
    painted = values >= (1 if values.max() == 1 else PAINTED)  # a script may paint with ones
    edges = unpaired(np.append(0, ends)[np.diff(painted, prepend=False, append=False)])
    return Mask.of(transposed(edges, width, height, MAX_EDGES), width, height).key[2]


def _runs(rle: bytes, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each run ends, and its value."""
    bits = f"{int.from_bytes(rle):0{8 * len(rle)}b}"
    if int(bits[:32], 2) != count:
        raise ValueError("the mask has another size than its image")
    word = int(bits[32:37], 2) + 1
    sizes = {f"{at:02b}": int(bits[37 + 4 * at : 41 + 4 * at], 2) + 1 for at in range(4)}
    at, end, ends, values = _HEADER, 0, [], []
    while end < count:
        repeats, start = bits[at] == "1", at + 3
        at = start + sizes.get(bits[at + 1 : start], 0)
        length = int(bits[start:at], 2) + 1
        for step in (length,) if repeats else (1,) * length:
            ends.append(end := end + step)
            values.append(int(bits[at : (at := at + word)], 2))
    if at > len(bits):
        raise ValueError("the mask is cut short")
    return np.minimum(ends, count), np.array(values)
