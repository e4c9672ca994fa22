"""Masks, which are never laid out pixel by pixel.

A mask is held as its edges: the places where it starts and stops, in the order of COCO, down each column in turn. A
mask of twelve million pixels has a few thousand. Its text is COCO's compressed `counts`, so pycocotools reads it.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import combinations
from typing import Any, Self

import numpy as np

from crowdjury.engines.regions.geometry import BOX_MATCH, SIZE, Region
from crowdjury.engines.regions.outlines import Outline, Outlines

MAX_PIXELS = 2**30 - 1  # all that the editor's own format can hold
_DIGITS = 7  # the five-bit digits that the largest count needs
_REMEMBERED = 128  # masks to cache. Agreement compares each of some fifty answers with every other.


class Mask(Outline):
    """Its key is its image's width and height, and its text."""

    @classmethod
    def key_of(cls, region: Mapping[str, Any]) -> tuple[Any, ...]:
        return region[SIZE[0]], region[SIZE[1]], region["mask"]

    @classmethod
    def of(cls, edges: np.ndarray, width: int, height: int) -> Self:
        return cls((width, height, _as_text(edges, width * height)))

    def place(self) -> Region:
        return dict(zip((*SIZE, "mask"), self.key, strict=True))

    @cached_property
    def edges(self) -> np.ndarray:
        """Raises ValueError unless the text is a mask of this size."""
        return _from_text(self.key[2], self.key[0] * self.key[1])

    @cached_property
    def box(self) -> tuple[int, int, int, int]:
        """Its `bounds` in pixels."""
        return _box(self.key)

    def bounds(self) -> tuple[float, ...]:
        return tuple(100 * each / side for each, side in zip(self.box, 2 * self.key[:2], strict=True))

    def size(self) -> float:
        return _area(self.edges)

    def shared(self, other: Self) -> float:
        return _area(_covered([self, other], np.ones(2), 2)) if self.key[:2] == other.key[:2] else 0

    @classmethod
    def merged(cls, outlines: Sequence[Self], share: np.ndarray) -> Self:
        edges = _covered(outlines, share, 0.5)
        return cls.of(edges, *outlines[0].key[:2]) if len(edges) else outlines[int(share.argmax())]

    @classmethod
    def union(cls, masks: Sequence[Self]) -> Self:
        return cls.of(_covered(masks, np.ones(len(masks)), 1), *masks[0].key[:2])


MASK = Outlines.made_of(Mask, "mask", "mask", f"a mask that is not empty, as COCO's counts, with {' and '.join(SIZE)}")


def regrouped(answers: Sequence[list[Region]]) -> list[list[Region]]:
    """One task's answers, in which several masks become one where at least half of the people painted them as one.

    The editor adds strokes to a region for as long as it is selected. So one person's three cars are one mask, and
    another's one car is three.
    """
    if max(map(len, answers), default=0) < 2:
        return list(answers)
    rows = [MASK.rows(answer) for answer in answers]
    found = []
    for at, answer in enumerate(answers):
        others = (_parts_of_one(answer, rows[at], answers[to], rows[to]) for to in range(len(answers)) if to != at)
        joined: dict[tuple[int, int], int] = {}
        for pair in (pair for groups in others for group in groups for pair in combinations(group, 2)):
            joined[pair] = joined.get(pair, 0) + 1
        first = list(range(len(answer)))
        for one, other in sorted(pair for pair, count in joined.items() if 2 * count >= len(answers)):
            first = [first[one] if each == first[other] else each for each in first]
        groups = [[part for part, each in enumerate(first) if each == head] for head in sorted(set(first))]
        found.append([answer[each[0]] | Mask.union(list(rows[at][each, 4])).place() for each in groups])
    return found


def _parts_of_one(answer: list[Region], rows: np.ndarray, other: list[Region], theirs: np.ndarray) -> list[list[int]]:
    """The groups of an answer's masks that lie mostly in one mask of another answer, and together match it."""
    if len(answer) < 2 or not other:
        return []
    groups = []
    for whole, mask, overlaps in zip(other, theirs[:, 4], MASK.overlap(theirs[:, None], rows[None]), strict=True):
        near = [at for at in np.flatnonzero(overlaps).tolist() if answer[at]["label"] == whole["label"]]
        inside = [at for at in near if 2 * mask.shared(rows[at, 4]) > rows[at, 4].size()] if len(near) > 1 else []
        if len(inside) > 1 and mask.iou(Mask.union(list(rows[inside, 4]))) > max(BOX_MATCH, overlaps.max()):
            groups.append(inside)
    return groups


def transposed(edges: np.ndarray, length: int, lines: int, most: float = np.inf) -> np.ndarray:
    """The edges of a mask that is read along `lines` of this `length`, when it is read across them instead.

    Those are the pixels that differ from their neighbour in the line before. Raises OverflowError past `most` of them.
    """
    start, stop = unpaired(np.concatenate([edges, edges + length])).reshape(-1, 2).T
    if (count := stop - start).sum() > most:
        raise OverflowError("the mask has too many edges")
    line, along = np.divmod(np.arange(count.sum()) + np.repeat(stop - np.cumsum(count), count), length)
    return unpaired(along * lines + line)


def unpaired(edges: np.ndarray) -> np.ndarray:
    """Sorted, and without those that cancel out: where a mask stops and starts again, it has no edge."""
    places, count = np.unique(edges, return_counts=True)
    return places[count % 2 == 1]


@lru_cache(maxsize=_REMEMBERED)
def _box(key: tuple[int, int, str]) -> tuple[int, int, int, int]:
    edges, height = Mask(key).edges, key[1]
    (first, top), (last, bottom) = np.divmod(edges[::2], height), np.divmod(edges[1::2] - 1, height)
    rows = (0, height) if (first != last).any() else (int(top.min()), int(bottom.max()) + 1)
    return int(first[0]), rows[0], int(last[-1]) + 1, rows[1]


def _area(edges: np.ndarray) -> int:
    return int((edges[1::2] - edges[::2]).sum())


def _covered(masks: Sequence[Mask], weight: np.ndarray, least: float) -> np.ndarray:
    """The edges of where the masks' weights add up to `least`."""
    places = np.concatenate([mask.edges for mask in masks])
    steps = np.repeat(weight, [len(mask.edges) for mask in masks])
    steps[1::2] *= -1
    order = np.argsort(places, kind="stable")
    return unpaired(places[order][np.diff(np.cumsum(steps[order]) >= least - 1e-6, prepend=False)])


def _as_text(edges: np.ndarray, pixels: int) -> str:
    """From the fourth on, a count is given as its difference from the one before last, in digits of five bits."""
    counts = np.diff(edges, prepend=0, append=pixels).astype(np.int64)
    counts = counts if counts[-1] else counts[:-1]
    counts[3:] -= counts[1:-2].copy()
    shift = 5 * np.arange(_DIGITS)
    more = np.maximum(counts, ~counts)[:, None] >> (shift + 4) > 0
    used = np.column_stack([np.ones(len(counts), bool), more[:, :-1]])
    return (48 + (counts[:, None] >> shift & 31) + 32 * more)[used].astype(np.uint8).tobytes().decode()


@lru_cache(maxsize=_REMEMBERED)
def _from_text(text: str, pixels: int) -> np.ndarray:
    digits = np.frombuffer(text.encode(), np.uint8).astype(np.int64) - 48
    if not len(digits) or digits.min() < 0 or digits.max() > 63 or digits[-1] > 31 or pixels > MAX_PIXELS:
        raise ValueError("it is no mask")
    last = np.flatnonzero(digits < 32)
    size = np.diff(last, prepend=-1)
    shift = 5 * (np.arange(len(digits)) - np.repeat(last - size + 1, size))
    counts = np.add.reduceat((digits & 31) << shift, last - size + 1) - ((digits[last] & 16) << (shift[last] + 1))
    counts[1::2], counts[2::2] = np.cumsum(counts[1::2]), np.cumsum(counts[2::2])
    if size.max() > _DIGITS or counts.min() < 0 or counts.sum() != pixels:
        raise ValueError("the mask does not fill its image")
    edges = np.cumsum(counts)[: len(counts) // 2 * 2]
    return (edges if counts[1:].all() else unpaired(edges)).astype(np.int32)
