"""The boxes as a COCO data set for object detection, in pixels."""

from collections.abc import Mapping
from typing import Any

from msgspec import json

from crowdjury.kinds.training import ExportOptions, Selection, select
from crowdjury.model.fields import field_value
from crowdjury.model.judgement import Judgement
from crowdjury.model.questions import Question, Shown

SIZE = ("original_width", "original_height")
# Why a verdict is not in the file. These words are in the manifest.
NO_IMAGE = "its image is unknown"
NO_SIZE = "no vote gives its image's size"


def size_of(box: Mapping[str, Any]) -> tuple[int, int] | None:
    return (box[SIZE[0]], box[SIZE[1]]) if SIZE[0] in box else None


def image_field(question: Question, data: Mapping[str, Any]) -> Shown | None:
    """Without a labeling config, it is the field that is named as the image's tag or `image`, or the only field."""
    if question.from_config:
        return question.target
    names = [name for name in (question.to_name, "image") if name in data] or list(data) * (len(data) == 1)
    return Shown(names[0], "image") if names else None


def obstacle(judgement: Judgement) -> str | None:
    return None if _questions(judgement) else "no question marks boxes on an image"


def dataset(judgement: Judgement, options: ExportOptions) -> Selection:
    """An image for each task and question. If nobody drew on one, its size is unknown and is left out."""
    questions, answers = _questions(judgement), judgement.answers
    tasks, left_out = select(judgement, questions, options)
    answers = answers[answers["question"].isin(questions) & (answers["answer"] != "")]
    marks = {
        (task, name): json.decode(text)
        for task, name, text in answers[["task", "question", "answer"]].to_numpy()
        if SIZE[0] in text
    }
    # From all the verdicts, so that a category's id does not depend on which tasks are settled.
    seen = judgement.tasks.loc[judgement.tasks["question"].isin(questions), "verdict"].dropna()
    labels = [label for question in questions.values() for label in question.choices]
    labels += sorted({str(box["label"]) for verdict in seen for box in json.decode(verdict)})
    categories = {label: number for number, label in enumerate(dict.fromkeys(labels), 1)}

    images: list[dict[str, Any]] = []
    boxes: list[dict[str, Any]] = []
    rows = []
    for row, task in zip(tasks.index, tasks.to_dict("records"), strict=True):
        data, verdict = judgement.data[task["task"]], json.decode(task["verdict"])
        shown = image_field(questions[task["question"]], data)
        address = field_value(data, shown.field) if shown else None
        size = next(filter(None, map(size_of, [*verdict, *marks.get((task["task"], task["question"]), ())])), None)
        if not isinstance(address, str) or (verdict and not size):
            left_out[NO_SIZE if isinstance(address, str) else NO_IMAGE] += 1
            continue
        image = {"id": len(images) + 1, "file_name": address} | ({"width": size[0], "height": size[1]} if size else {})
        about = {name: task[name] for name in ("task", "question", "confidence", "votes", "status")}
        images.append(image | about | {"expert_checked": task["gold"]})
        rows.append(row)
        for box, confidence in zip(verdict, task["region_confidence"], strict=True):
            sides = zip(("x", "y", "width", "height"), 2 * (size or (0, 0)), strict=True)
            bbox = [round(box[key] * side / 100, 2) for key, side in sides]
            ids = {"id": len(boxes) + 1, "image_id": len(images), "category_id": categories[str(box["label"])]}
            boxes.append(
                ids | {"bbox": bbox, "area": round(bbox[2] * bbox[3], 2), "iscrowd": 0, "confidence": confidence}
            )
    document = {
        "info": {"description": "Consensus boxes from crowdjury"},
        "images": images,
        "annotations": boxes,
        "categories": [{"id": number, "name": label or "object"} for label, number in categories.items()],
    }
    sizeless = sum("width" not in image for image in images)
    note = f"Images in coco.json with no size, as nobody drew on them: {sizeless:,}. Add it if your trainer needs it."
    return Selection(images, left_out, tasks.loc[rows].index, (note,) if sizeless else (), document=document)


def _questions(judgement: Judgement) -> dict[str, Question]:
    return {question.name: question for question in judgement.questions if question.kind == "boxes"}
