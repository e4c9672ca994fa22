"""A box is `x`, `y`, `width`, `height` and `label`, and the image's size in pixels if the editor gave that.

The editor measures in percent of the image. With Rectangle and Labels it submits each box twice, and the item of the
Labels control says all that the other does. So that control is the question, and the Rectangle is a part of it.
"""

import re
import zlib
from collections.abc import Mapping
from dataclasses import replace
from statistics import mode
from typing import Any

import pandas as pd
from msgspec import json

from crowdjury.engines.regions.geometry import BOX, Region
from crowdjury.kinds.boxes import coco
from crowdjury.kinds.boxes.geometry import SIZE, clipped, is_outside, size_of, upright
from crowdjury.kinds.codec import Value
from crowdjury.kinds.control import TOOLS, Control
from crowdjury.kinds.engine import Fit, Votes
from crowdjury.kinds.kind import Kind
from crowdjury.kinds.regions.codec import RegionsCodec, distance_of, is_number, rounded, with_question
from crowdjury.kinds.regions.engine import RegionsEngine
from crowdjury.kinds.regions.view import RegionView
from crowdjury.kinds.training import file_of
from crowdjury.model.ballots import Ballots
from crowdjury.model.fields import fields_of
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question, Shown
from crowdjury.sheets.sheet import listing

# Why an answer is not a vote.
ROTATED = "with a rotated box"
OUTSIDE = "whose boxes all lie outside the image"

_IMAGE = re.compile(r"^data:image/|\.(jpe?g|png|gif|bmp|webp|svg|tiff?|avif)($|[?#&])", re.IGNORECASE)


class BoxesCodec(RegionsCodec):
    types, shape = ("rectanglelabels", "labels", "rectangle"), BOX
    limits = (*RegionsCodec.limits, ROTATED, OUTSIDE)

    def configure(self, control: Control, question: Question) -> Question | str:
        target = control.named.get(question.to_name)
        if target is None or target.tag != "image" or target.get("valuelist"):
            return "crowdjury judges boxes only on a single Image"
        others = [each for each in control.named.values() if each.targets[0] == question.to_name]
        if control.tag == "rectangle" and any(each.tag == "labels" for each in others):
            return "its boxes share their Labels with another drawing tool"  # or else it is a part of that question
        if control.tag == "labels":
            tools = [each for each in others if each.tag in TOOLS]
            if [tool.tag for tool in tools] != ["rectangle"]:
                return "its only drawing tool must be one Rectangle"
            question = replace(question, parts=(tools[0].get("name"),))
        return self.with_labels(control, question)

    def place(self, value: Value) -> Region | None:
        """Only a box that comes with its image's size is known to be in percent, and so can be clipped."""
        box = {key: rounded(each) for key in BOX.fields if is_number(each := value.get(key))}
        rotation = value.get("rotation") or 0
        if len(box) < len(BOX.fields) or not is_number(rotation) or value.get("item_index"):
            return None
        size = {key: int(each) for key in SIZE if is_number(each := value.get(key)) and each >= 1}
        if len(size) < len(SIZE):
            return upright(box, rounded(rotation))
        box = upright(box | size, rounded(rotation))
        return box if "rotation" in box or is_outside(box) else clipped(box)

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
        sizes = sorted(filter(None, map(size_of, marks)))
        size = dict(zip(SIZE, mode(sizes), strict=True)) if sizes else {}
        return [box | {key: rounded(box[key]) for key in BOX.fields} | size for box in answer]

    def interpret(self, question: Question, policy: QuestionPolicy, answers: pd.DataFrame) -> pd.DataFrame:
        """An answer with a rotated box is set aside whole: without that one box, it would count as a miss.

        A box outside the image marks nothing. But an answer of only such boxes does not say that there is nothing.
        """
        answers = super().interpret(question, policy, answers)
        values, reasons = [], []
        for text, reason in zip(answers["answer"], answers["reason"], strict=True):
            boxes = json.decode(text)
            inside = [box for box in boxes if not _is_off_image(box)]
            rotated = any("rotation" in box for box in boxes)
            values.append(text if len(inside) in (0, len(boxes)) else self.as_text(inside))
            reasons.append(ROTATED if rotated else OUTSIDE if boxes and not inside else reason)
        return answers.assign(value=values, reason=reasons)

    def finish(self, question: Question, items: list[Value], details: Mapping[str, Any]) -> list[Value]:
        boxes, parts = [], []
        for number, item in enumerate(super().finish(question, items, details)):
            if "x" not in (value := item["value"]):  # a blank
                return items
            size = {key: value.pop(key) for key in SIZE if key in value}
            value.setdefault("rotation", 0)
            # Items with one id are one region to the editor.
            boxes.append(item | size | {"id": f"cj{zlib.crc32(question.name.encode()):x}-{number}"})
            bare = {"type": "rectangle", "value": {key: each for key, each in value.items() if key != question.type}}
            parts += [boxes[-1] | bare | {"from_name": part} for part in question.parts]
        return boxes + parts


def _is_off_image(box: Region) -> bool:
    return size_of(box) is not None and is_outside(box)


class BoxesEngine(RegionsEngine):
    def fit(self, votes: Votes) -> Fit:
        fit, answers = super().fit(votes), votes.answers
        changed = answers.loc[answers["value"] != answers["answer"], ["task", "answer"]].to_numpy()
        tasks = listing(dict.fromkeys(task for task, text in changed if any(map(_is_off_image, json.decode(text)))), 5)
        note = f"On {votes.question.name!r}, boxes that lie outside their image are left out. See these tasks: {tasks}."
        return replace(fit, notes=(*fit.notes, note)) if tasks else fit


_CODEC = BoxesCodec()
KIND = Kind(
    "boxes",
    _CODEC,
    distance_of(BOX),
    BoxesEngine(_CODEC),
    RegionView(BOX, "boxes"),
    {"coco.json": file_of("boxes", "no question marks boxes on an image", coco.dataset)},
)
