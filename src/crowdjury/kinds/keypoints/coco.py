"""The points as a COCO data set for keypoints, where a point belongs to an object, which has one of each at most.

People do not say which object that is. So a point goes to the box or outline that another question has around it, if
there is just one. An image's other points are one object if no label comes twice among them, and else one each.
"""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from crowdjury.engines.regions.points import POINT
from crowdjury.kinds.regions import coco
from crowdjury.kinds.regions.image import WHOLE
from crowdjury.kinds.regions.scale import REACH
from crowdjury.kinds.training import ExportOptions, Selection, file_of, questions_of
from crowdjury.model.judgement import Judgement

VISIBLE = 2  # COCO's flag
OBJECT = "object"  # the category of points that have no box

Annotation = dict[str, Any]


def dataset(judgement: Judgement, options: ExportOptions) -> Selection:
    points, codecs = questions_of(judgement, "keypoints"), coco.codecs_of(judgement)
    pictures = {question.target for question in points.values()}
    areas = [each for each in judgement.questions if each.name in codecs.keys() - points and each.target in pictures]
    chosen = coco.dataset(judgement, options, [*points, *(each.name for each in areas)])
    document, by_image = chosen.document, defaultdict(list)
    label_of = {each["id"]: each["name"] for each in document["categories"]}
    for each in document["annotations"]:
        by_image[each["image_id"]].append(each | {"label": label_of[each["category_id"]]})
    names = [label or OBJECT for label in coco.categories_of(judgement, points)]
    classes = [label or OBJECT for label in coco.categories_of(judgement, {each.name: each for each in areas})]
    reach = max(float(each.attributes.get(REACH, POINT.reach)) for each in points.values()) / WHOLE

    annotations: list[Annotation] = []
    for image in document["images"]:
        size = np.array([image["width"], image["height"]])
        for whole, own in _objects(by_image[image["id"]]):
            found = dict(whole or _around(own, size, reach * size.max()))
            classes += [] if (label := found.pop("label")) in classes else [label]
            at = {point["label"]: point for point in own}
            annotations.append(
                found
                | {"id": len(annotations) + 1, "category_id": classes.index(label) + 1, "num_keypoints": len(own)}
                | {
                    "keypoints": [
                        x for name in names for x in ([*at[name]["point"], VISIBLE] if name in at else [0] * 3)
                    ]
                }
                | {"keypoint_confidence": [at[name]["confidence"] if name in at else 0 for name in names]}
            )
    categories = [{"id": at, "name": name, "keypoints": names, "skeleton": []} for at, name in enumerate(classes, 1)]
    info = {"description": "Consensus keypoints from crowdjury"}
    document |= {"info": info, "annotations": annotations, "categories": categories}
    return replace(chosen, notes=tuple(note.replace("coco.json", "keypoints.json") for note in chosen.notes))


def _objects(drawn: list[Annotation]) -> list[tuple[Annotation | None, list[Annotation]]]:
    """Each object's box, if it has one, and its points."""
    boxes = [each for each in drawn if "bbox" in each]
    corner, sides = np.hsplit(np.reshape([each["bbox"] for each in boxes], (-1, 4)), 2)
    owned: list[list[Annotation]] = [[] for _ in boxes]
    rest: list[Annotation] = []
    for point in sorted((each for each in drawn if "point" in each), key=lambda each: -each["confidence"]):
        around = np.flatnonzero(((corner <= point["point"]) & (point["point"] <= corner + sides)).all(axis=1))
        fits = len(around) == 1 and all(each["label"] != point["label"] for each in owned[around[0]])
        (owned[around[0]] if fits else rest).append(point)
    is_one = not boxes and len({point["label"] for point in rest}) == len(rest) > 0
    return [*zip(boxes, owned, strict=True), *((None, own) for own in ([rest] if is_one else [[at] for at in rest]))]


def _around(points: list[Annotation], size: np.ndarray, margin: float) -> Annotation:
    """An object that has only points. COCO scores them by its area, which therefore must not be 0."""
    places = np.array([each["point"] for each in points])
    low, high = np.maximum(places.min(axis=0) - margin, 0).round(2), np.minimum(places.max(axis=0) + margin, size)
    sides = (high - low).round(2).tolist()
    place = {"bbox": [*low.tolist(), *sides], "area": round(sides[0] * sides[1], 2), "label": OBJECT}
    return {key: each for key, each in points[-1].items() if key != "point"} | place  # the least sure speaks for it


FILES = {"keypoints.json": file_of("keypoints", "no question marks points on an image", dataset)}
