"""What all regions on an image share. Each has the image's size in pixels, if the editor gave that.

The editor measures in percent of the image. With a drawing tool and Labels it submits each region twice, and the item
of the Labels control says all that the other does. So that control is the question, and the tool is a part of it.
"""

import re
import zlib
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from statistics import mode
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import shapely
from msgspec import json

from crowdjury.engines.regions.geometry import SIZE, Region, Shape
from crowdjury.engines.regions.rings import pieces_of, ring_of
from crowdjury.kinds.codec import Value
from crowdjury.kinds.control import TOOLS, Control
from crowdjury.kinds.engine import Fit, Votes
from crowdjury.kinds.kind import Distance
from crowdjury.kinds.regions.codec import RegionsCodec, f1_distance, is_number, with_question
from crowdjury.kinds.regions.engine import RegionsEngine
from crowdjury.model.ballots import Ballots
from crowdjury.model.fields import fields_of
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import VARIABLE, Question, Shown
from crowdjury.sheets.sheet import listing

OUTSIDE = "whose regions all lie outside the image"  # why an answer is not a vote
WHOLE = 100  # percent
PAGE = "item_index"  # in an Image's list of pages, from 0. A region on the first has none.
UNMOVED = 0.98  # an outline with this IoU with our prediction is not worth writing that again

_IMAGE = re.compile(r"^data:image/|\.(jpe?g|png|gif|bmp|webp|svg|tiff?|avif)($|[?#&])", re.IGNORECASE)
_PICTURE = shapely.box(0, 0, WHOLE, WHOLE)


class ImageCodec(RegionsCodec):
    limits = (*RegionsCodec.limits, OUTSIDE)
    many: ClassVar[str]  # its regions, in a sentence
    tools: ClassVar[tuple[str, ...]]  # the tags that may share a Labels control. It needs the first.
    has_area: ClassVar[bool] = True

    @abstractmethod
    def on_image(self, value: Value) -> Region | None:
        """`place`, but for the page."""

    @abstractmethod
    def is_outside(self, region: Region) -> bool:
        """Whether none of it is on its image, or it is so much larger that its numbers cannot be percent."""

    @abstractmethod
    def in_coco(self, region: Region, size: tuple[int, int]) -> dict[str, Any]:
        """Its `bbox`, its `area` and any keys of its own, in pixels."""

    def place(self, value: Value) -> Region | None:
        page, region = value.get(PAGE) or 0, self.on_image(value)
        if region is None or not is_number(page) or page < 0 or page % 1:
            return None
        return region | ({PAGE: int(page)} if page else {})

    def tool_of(self, value: Value) -> str:
        """Which of `tools` draws this value."""
        return self.tools[0]

    def configure(self, control: Control, question: Question) -> Question | str:
        target = control.named.get(question.to_name)
        if target is None or target.tag != "image":
            return f"crowdjury judges {self.many} only on an Image"
        if pages := VARIABLE.fullmatch(target.get("valuelist")):
            question = replace(question, target=Shown(pages[1], target.tag))
        others = [each for each in control.named.values() if each.targets[0] == question.to_name]
        if control.tag in TOOLS and any(each.tag == "labels" for each in others):
            return f"its {self.many} share their Labels with another drawing tool"  # or it is a part of that question
        if control.tag == "labels":
            tools = [each for each in others if each.tag in TOOLS]
            names = {tool.tag: tool.get("name") for tool in tools if tool.tag in self.tools}
            if self.tools[0] not in names or len(names) < len(tools):
                return "its drawing tools do not all draw one kind of region"
            question = replace(question, parts=tuple(names[tag] for tag in self.tools if tag in names))
        return self.with_labels(control, question)

    def match_data(self, question: Question, ballots: Ballots) -> Ballots:
        """Without a labeling config, the image is in the field named as its tag, or in the only one that has images."""
        if question.from_config:
            return ballots
        rows, fields = ballots.data.values(), fields_of(ballots.data, ballots.data)
        images = [name for name in fields if any(_IMAGE.search(str(row.get(name))) for row in rows)]
        named = [name for name in (question.to_name, "image") if name in fields]
        found = named[:1] or images or fields
        return (
            with_question(ballots, replace(question, target=Shown(found[0], "image"))) if len(found) == 1 else ballots
        )

    def with_extras(self, answer: list[Region], marks: list[Region]) -> list[Region]:
        """Each region is spelt as it will be when the editor hands it back."""
        given = defaultdict(list)
        for mark in marks:
            if size := size_of(mark):
                given[mark.get(PAGE, 0)].append(size)
        sizes = {page: dict(zip(SIZE, mode(sorted(own)), strict=True)) for page, own in given.items()}
        return [(self.place(sizes.get(at.get(PAGE, 0), {}) | at) or at) | {"label": at["label"]} for at in answer]

    def interpret(self, question: Question, policy: QuestionPolicy, answers: pd.DataFrame) -> pd.DataFrame:
        """A region outside the image marks nothing. But an answer of only such does not say that there is nothing."""
        answers = super().interpret(question, policy, answers)
        values, reasons = [], []
        for text, reason in zip(answers["answer"], answers["reason"], strict=True):
            regions = json.decode(text)
            inside = [region for region in regions if not (size_of(region) and self.is_outside(region))]
            values.append(text if len(inside) in (0, len(regions)) else self.as_text(inside))
            reasons.append(OUTSIDE if regions and not inside else reason)
        return answers.assign(value=values, reason=reasons)

    def finish(self, question: Question, items: list[Value], details: Mapping[str, Any]) -> list[Value]:
        regions, parts, names = [], [], dict(zip(self.tools, question.parts, strict=False))
        for number, item in enumerate(super().finish(question, items, details)):
            if not (value := item["value"]).keys() - {question.name}:  # a blank
                return items
            size = {key: value.pop(key) for key in (*SIZE, PAGE) if key in value}
            # Items with one id are one region to the editor.
            regions.append(item | size | {"id": f"cj{zlib.crc32(question.name.encode()):x}-{number}"})
            if (tool := self.tool_of(value)) in names:
                bare = {key: each for key, each in value.items() if key != question.type}
                parts.append(regions[-1] | {"from_name": names[tool], "type": tool, "value": bare})
        return regions + parts


class ImageEngine(RegionsEngine):
    codec: ImageCodec

    def fit(self, votes: Votes) -> Fit:
        fit, answers, codec = super().fit(votes), votes.answers, self.codec
        changed = answers.loc[answers["value"] != answers["answer"], ["task", "answer"]].to_numpy()
        off = (task for task, text in changed for each in json.decode(text) if size_of(each) and codec.is_outside(each))
        if not (tasks := listing(dict.fromkeys(off), 5)):
            return fit
        note = f"On {votes.question.name!r}, {codec.many} that lie outside their image are left out."
        return replace(fit, notes=(*fit.notes, f"{note} See these tasks: {tasks}."))


@dataclass(frozen=True, kw_only=True)
class OutlineDistance(Distance):
    shape: Shape

    @classmethod
    def of(cls, shape: Shape, between: Callable[[Question, np.ndarray, np.ndarray], np.ndarray]) -> Self:
        return cls(**vars(f1_distance(between)), shape=shape)

    def barely_moved(self, question: Question, old: str, new: str) -> bool:
        """Every vote in a project changes the weights a little, and with them every merged edge."""
        try:
            ours, theirs = json.decode(old), json.decode(new)
            same_label = np.array([[one["label"] == other["label"] for other in theirs] for one in ours], bool)
            alike = same_label & (self.shape.overlaps(ours, theirs) >= UNMOVED)
        except (ValueError, TypeError, KeyError):  # `old` is from a prediction's `meta`, which may hold anything
            return False
        return old == new or bool(alike.size and alike.any(axis=0).all() and alike.any(axis=1).all())


def read_size(value: Value) -> dict[str, int]:
    """The image's size, if a result value has it."""
    size = {key: int(each) for key in SIZE if is_number(each := value.get(key)) and each >= 1}
    return size if len(size) == len(SIZE) else {}


def size_of(region: Mapping[str, Any]) -> tuple[int, int] | None:
    return (region[SIZE[0]], region[SIZE[1]]) if SIZE[0] in region else None


def area_is_outside(area: shapely.Geometry) -> bool:
    """`ImageCodec.is_outside`, for an area in percent."""
    left, top, right, bottom = area.bounds
    if min(left, top) >= 0 and max(right, bottom) <= WHOLE:
        return False
    return max(right - left, bottom - top) > 3 * WHOLE or not area.intersection(_PICTURE).area


def area_in_coco(area: shapely.Geometry, size: tuple[int, int]) -> dict[str, Any]:
    """`ImageCodec.in_coco`, for an area in percent. COCO gets what is on the image, as a ring for each piece."""
    area = shapely.transform(area.intersection(_PICTURE), lambda points: points * size / WHOLE)
    rings = [ring_of(piece).round(2) for piece in pieces_of(area)]
    low, high = np.concatenate(rings).min(axis=0), np.concatenate(rings).max(axis=0)
    bbox = [*low.tolist(), *(high - low).round(2).tolist()]
    return {"bbox": bbox, "area": round(area.area, 2), "segmentation": [ring.ravel().tolist() for ring in rings]}
