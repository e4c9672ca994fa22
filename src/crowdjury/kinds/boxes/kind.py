"""A box is `x`, `y`, `width`, `height` and `label`, and the image's size in pixels if the editor gave that.

The editor measures in percent of the image. With Rectangle and Labels it submits each box twice, and the item of the
Labels control says all that the other does. So that control is the question, and the Rectangle is a part of it.
"""

import zlib
from collections.abc import Mapping
from dataclasses import replace
from statistics import mode
from typing import Any, ClassVar

import pandas as pd
from msgspec import json

from crowdjury.engines.regions.geometry import BOX, Region
from crowdjury.kinds.boxes import coco
from crowdjury.kinds.boxes.view import BoxView
from crowdjury.kinds.control import Control
from crowdjury.kinds.protocol import Value
from crowdjury.kinds.regions.kind import Regions, is_number, rounded
from crowdjury.kinds.regions.tables import RegionTables
from crowdjury.kinds.training import TrainingFile
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question

ROTATED = "with a rotated box"  # why an answer is not a vote
# The controls that draw on an image, and take their label from a Labels control.
_TOOLS = {"bitmask", "brush", "ellipse", "keypoint", "magicwand", "polygon", "rectangle", "vector"}


class Boxes(Regions):
    name, types, shape = "boxes", ("rectanglelabels", "labels", "rectangle"), BOX
    training: ClassVar[Mapping[str, TrainingFile]] = {"coco.json": TrainingFile(coco.obstacle, coco.dataset)}
    tables, view = RegionTables(), BoxView(BOX, "boxes")
    limits = (*Regions.limits, ROTATED)

    def configure(self, control: Control, question: Question) -> Question | str:
        target = control.named.get(question.to_name)
        if target is None or target.tag != "image" or target.get("valuelist"):
            return "crowdjury judges boxes only on a single Image"
        others = [each for each in control.named.values() if each.targets[0] == question.to_name]
        if control.tag == "rectangle" and any(each.tag == "labels" for each in others):
            return "its boxes share their Labels with another drawing tool"  # or else it is a part of that question
        if control.tag == "labels":
            tools = [each for each in others if each.tag in _TOOLS]
            if [tool.tag for tool in tools] != ["rectangle"]:
                return "its only drawing tool must be one Rectangle"
            question = replace(question, parts=(tools[0].get("name"),))
        return self.with_labels(control, question)

    def place(self, value: Value) -> Region | None:
        numbers = {key: value.get(key) for key in BOX.fields} | {"rotation": value.get("rotation") or 0}
        place = {key: rounded(each) for key, each in numbers.items() if is_number(each)}
        if len(place) < len(numbers) or value.get("item_index") or min(place["width"], place["height"]) < 0:
            return None
        if not place["rotation"] % 360:
            del place["rotation"]
        size = {key: int(each) for key in coco.SIZE if is_number(each := value.get(key)) and each >= 1}
        return place | (size if len(size) == 2 else {})

    def with_extras(self, answer: list[Region], marks: list[Region]) -> list[Region]:
        sizes = sorted(filter(None, map(coco.size_of, marks)))
        size = dict(zip(coco.SIZE, mode(sizes), strict=True)) if sizes else {}
        return [box | {key: rounded(box[key]) for key in BOX.fields} | size for box in answer]

    def interpret(self, question: Question, policy: QuestionPolicy, answers: pd.DataFrame) -> pd.DataFrame:
        """The whole answer is set aside: without that one box, it would count as a miss."""
        rotated = answers["answer"].map(lambda text: any("rotation" in box for box in json.decode(text))).astype(bool)
        answers = super().interpret(question, policy, answers)
        return answers.assign(reason=answers["reason"].mask(rotated, ROTATED))

    def finish(self, question: Question, items: list[Value], details: Mapping[str, Any]) -> list[Value]:
        boxes, parts = [], []
        for number, item in enumerate(super().finish(question, items, details)):
            if "x" not in (value := item["value"]):  # a blank
                return items
            size = {key: value.pop(key) for key in coco.SIZE if key in value}
            value.setdefault("rotation", 0)
            # Items with one id are one region to the editor.
            boxes.append(item | size | {"id": f"cj{zlib.crc32(question.name.encode()):x}-{number}"})
            bare = {"type": "rectangle", "value": {key: each for key, each in value.items() if key != question.type}}
            parts += [boxes[-1] | bare | {"from_name": part} for part in question.parts]
        return boxes + parts


KIND = Boxes()
