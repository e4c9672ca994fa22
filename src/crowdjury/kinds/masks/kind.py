"""A mask is `mask`, which is COCO's compressed counts, with its `label` and its image's size in pixels."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import contourpy
import numpy as np
import pandas as pd
from msgspec import json

from crowdjury.engines.regions.geometry import Region, distance
from crowdjury.engines.regions.masks import MASK, Mask, regrouped
from crowdjury.kinds.codec import Value
from crowdjury.kinds.engine import Fit, Verdicts, Votes
from crowdjury.kinds.kind import Kind
from crowdjury.kinds.masks.rle import as_rle, packed
from crowdjury.kinds.regions import coco
from crowdjury.kinds.regions.image import PAGE, WHOLE, ImageCodec, ImageEngine, OutlineDistance, read_size, size_of
from crowdjury.kinds.regions.image_view import ImageView
from crowdjury.model.parameters import Parameters
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question

OTHER_SIZE = "with a mask of another size than most on its image"  # why an answer is not a vote
DRAWN_CELLS = 120  # along each side of a mask, on a page


class MasksCodec(ImageCodec):
    types, shape = ("brushlabels", "labels", "brush"), MASK
    many, tools = "masks", ("brush", "magicwand")
    limits = (*ImageCodec.limits, OTHER_SIZE)
    nowhere = {"format": "rle", "rle": [0]}  # noqa: RUF012

    def on_image(self, value: Value) -> Region | None:
        try:
            text = packed(value | (size := read_size(value))).get("mask")
            if not (size and isinstance(text, str)):
                return None
            return Mask.of(MASK.outline(size | {"mask": text}).edges, *size.values()).place()
        except (ValueError, OverflowError):
            return None

    def write(self, question: Question, answer: str) -> list[Value]:
        values = super().write(question, answer)
        for value in values if answer else ():
            value |= {"format": "rle", "rle": as_rle(MASK.outline(value))}
            del value["mask"]
        return values

    def interpret(self, question: Question, policy: QuestionPolicy, answers: pd.DataFrame) -> pd.DataFrame:
        """Pixels can be compared only on one grid, which they are not if the image was replaced between votes."""
        answers = super().interpret(question, policy, answers)
        sizes = [
            {((task, each.get(PAGE, 0)), size_of(each)) for each in json.decode(text)}
            for task, text in zip(answers["task"], answers["answer"], strict=True)
        ]
        counts = Counter(each for own in sizes for each in own)
        usual = dict(sorted(counts, key=lambda each: (counts[each], each[1])))
        odd = [any(size != usual[image] for image, size in own) for own in sizes]
        return answers.assign(reason=answers["reason"].mask(np.array(odd, bool), OTHER_SIZE))

    def is_outside(self, region: Region) -> bool:
        return False

    def in_coco(self, region: Region, size: tuple[int, int]) -> dict[str, Any]:
        mask = MASK.outline(region)
        (left, top, right, bottom), (width, height, counts) = mask.box, mask.key
        segmentation = {"size": [height, width], "counts": counts}
        return {"bbox": [left, top, right - left, bottom - top], "area": mask.size(), "segmentation": segmentation}


class MasksEngine(ImageEngine):
    def fit(self, votes: Votes) -> Fit:
        return super().fit(self._regrouped(votes))

    def predict(self, parameters: Parameters, votes: Votes) -> Verdicts:
        return super().predict(parameters, self._regrouped(votes))

    def _regrouped(self, votes: Votes) -> Votes:
        values = votes.answers["value"].to_numpy(object, copy=True)
        for rows in votes.answers.groupby("task", sort=False).indices.values():
            values[rows] = [self.codec.as_text(each) for each in regrouped([*map(json.decode, values[rows])])]
        # An expert's answer is the verdict as they gave it.
        values = np.where(votes.answers["gold"], votes.answers["value"], values)
        return replace(votes, answers=votes.answers.assign(value=pd.Series(values, votes.answers.index, object)))


class MasksView(ImageView):
    def rings(self, region: Region) -> Iterable[np.ndarray]:
        """A mask is traced on a coarse grid. A cell is painted if any pixel in its first column is."""
        mask = MASK.outline(region)
        (left, top, right, bottom), (width, height, _) = mask.box, mask.key
        step = -(-np.array([right - left, bottom - top]) // DRAWN_CELLS)
        columns, rows = np.arange(left, right, step[0]) * height, np.arange(top, bottom, step[1])[:, None]
        first, last = (
            np.searchsorted(mask.edges, columns + row, side="right")
            for row in (rows, np.minimum(rows + step[1], bottom) - 1)
        )
        cells = np.pad((first % 2 == 1) | (last > first), 1)
        lines: Any = contourpy.contour_generator(z=cells.astype(float)).lines(0.5)
        # Of a straight stretch, only the ends are kept.
        corners = (line[1:][np.diff(line, 2, axis=0, append=line[1:2]).any(axis=1)] for line in lines)
        return [((left, top) + (ring - 0.5) * step) * WHOLE / (width, height) for ring in corners]


def _between(question: Question, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Two people who paint the same pixels agree, in however many regions they do it."""
    pairs = [(min(pair), max(pair)) for pair in zip(one, other, strict=True)]
    apart = {(a, b): a != b and distance(MASK, *regrouped([json.decode(a), json.decode(b)])) for a, b in set(pairs)}
    return np.array([apart[pair] for pair in pairs], float)


_CODEC = MasksCodec()
KIND = Kind(
    "masks", _CODEC, OutlineDistance.of(MASK, _between), MasksEngine(_CODEC), MasksView(MASK, "masks"), coco.FILES
)
