"""Simulated crowds that outline objects, and a project of large masks as the editor saves them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from crowdjury.engines.regions.boxes import ROTATED_BOX
from crowdjury.engines.regions.geometry import BOX, Region
from crowdjury.engines.regions.masks import MASK, Mask
from crowdjury.engines.regions.polygons import POLYGON
from kit.builders import annotation
from kit.crowds.regions import Crowd, Habits, simulate
from kit.outlines import mask, painted, rle_of_runs
from kit.regions import image_data

WIDTH, HEIGHT = 4000, 3000
_MARGIN = 50  # pixels, so that no simulated mask is cut by its image's edge


def _polygon(box: Region, angle: float, shake: Callable[[int], np.ndarray]) -> Region:
    turns = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    unit = 0.5 + 0.5 * np.column_stack([np.cos(turns), np.sin(turns)]) * (1 + shake(16))[:, None]
    return {"points": (unit * (box["width"], box["height"]) + (box["x"], box["y"])).tolist()}


def _mask(box: Region, angle: float, shake: Callable[[int], np.ndarray]) -> Region:
    across = (np.arange(count := max(round(box["width"]), 1)) + 0.5) / count * 2 - 1
    half = np.maximum(np.sqrt(1 - across**2) * box["height"] / 2, 1)
    middle = (_MARGIN + round(box["x"]) + np.arange(count)) * HEIGHT + _MARGIN + box["y"] + box["height"] / 2
    return Mask.of(np.column_stack([middle - half, middle + half]).round().astype(int).ravel(), WIDTH, HEIGHT).place()


def _rotated(box: Region, angle: float, shake: Callable[[int], np.ndarray]) -> Region:
    half = complex(box["width"], box["height"]) / 2
    rotation = angle + 100 * float(shake(1)[0])
    origin = complex(box["x"], box["y"]) + half * (1 - np.exp(1j * np.radians(rotation)))
    return box | {"x": origin.real, "y": origin.imag, "rotation": rotation % 360}


SHAPES = {"polygon": (POLYGON, _polygon), "mask": (MASK, _mask), "rotated box": (ROTATED_BOX, _rotated)}


def outlined(name: str, habits: Habits, seed: int = 0) -> Crowd:
    """A crowd that draws boxes, with each box replaced by the oval in it, or turned by its task's angle."""
    (shape, draw), boxes, rng = SHAPES[name], simulate(BOX, habits, seed), np.random.default_rng(seed)
    angles = dict(zip(boxes.truth, rng.uniform(0, 360, len(boxes.truth)), strict=True))

    def redrawn(task: Any, answer: list[Region], noise: float) -> list[Region]:
        shake = lambda count: rng.normal(0, noise, count)  # noqa: E731
        return [draw(box, angles[task], shake) | {"label": box["label"]} for box in answer]

    answers = [redrawn(task, answer, habits.slip / 2) for task, answer in boxes.votes[["task", "answer"]].to_numpy()]
    truth = {task: redrawn(task, answer, 0) for task, answer in boxes.truth.items()}
    return Crowd(shape, boxes.votes.assign(answer=answers), truth)


def large_task(number: int) -> dict[str, Any]:
    """An image of 12 megapixels. Three people have painted one object, with a brush's soft edge on every row."""
    rng = np.random.default_rng(number)
    centre, radius = rng.uniform(0.45, 0.55, 2) * (WIDTH, HEIGHT), rng.uniform(0.25, 0.38, 2) * (WIDTH, HEIGHT)
    votes = []
    for worker in rng.choice(6, 3, replace=False).tolist():
        (x, y), (across, down) = (each + rng.normal(0, 20, 2) for each in (centre, radius))
        rows = np.arange(int(y - down) + 2, int(y + down) - 1)
        half = across * np.sqrt(1 - ((rows - y) / down) ** 2) * (1 + 0.03 * np.sin(rows / 40 + rng.uniform(0, 7)))
        left, right = (rows * WIDTH + (x + side * half).astype(int) for side in (-1, 1))
        ends = np.column_stack([left, left + 1, left + 2, right, right + 1, right + 2]).ravel()
        opacities = np.append(np.tile([0, 60, 190, 255, 190, 60], len(rows)), 0)
        (item,) = mask(painted(size=(1, 1)))
        item["value"]["rle"] = rle_of_runs(np.diff(ends, prepend=0, append=WIDTH * HEIGHT), opacities)
        votes.append(annotation(worker + 1, [item | {"original_width": WIDTH, "original_height": HEIGHT}]))
    return {"id": number, "data": image_data(number), "annotations": votes}
