"""The demo's projects of named entities and of boxes."""

import random
from collections.abc import Mapping
from typing import Any

from demo import pictures
from demo.scenes import SKILLS, Scene
from kit.crowd import Result
from kit.processes import ROOT
from kit.regions import box, span

_WORDS = {
    "Date": ["3 March", "Monday morning", "12 June", "Friday night"],
    "Place": ["Cape Town", "Buenos Aires", "Hong Kong", "San Juan", "Port Said", "Le Havre"],
    "Goods": ["olive oil", "green coffee", "steel pipes", "raw cotton"],
}
_SENTENCE = "🚢 On {} a ship left {} for {} with {} on board."
_SHAPES = ("Circle", "Square")


def _slips(annotator: int) -> float:
    """How often a simulated annotator misses a region. They mistake its label or its place half as often."""
    return 0.03 + 0.6 * (1 - SKILLS[annotator][0])


def entities(count: int) -> Scene:
    chance, labels = random.Random(3), ("Date", "Place", "Place", "Goods")
    truth = [
        [chance.choice(_WORDS["Date"]), *chance.sample(_WORDS["Place"], 2), chance.choice(_WORDS["Goods"])]
        for _ in range(count)
    ]

    def answer(annotator: int, task: Mapping[str, Any], chance: random.Random) -> Result:
        slips, result = _slips(annotator), []
        for words, label in zip(truth[task["inner_id"] - 1], labels, strict=True):
            marked = words.split()[-1] if chance.random() < slips / 2 else words
            given = chance.choice(list(_WORDS)) if chance.random() < slips / 2 else label
            result += [span(marked, given, text=task["data"]["text"])] if chance.random() > slips else []
        return result

    def right(at: int) -> Result:
        return [span(words, label, text=tasks[at]["text"]) for words, label in zip(truth[at], labels, strict=True)]

    tasks = [{"text": _SENTENCE.format(*words)} for words in truth]
    config = (ROOT / "config" / "spans.xml").read_text()
    return Scene("Mark the dates, places and goods", config, tasks, answer, right, earlier=count * 3 // 4)


def shapes(count: int) -> Scene:
    chance, corners = random.Random(4), [(x, y) for x in (4, 36, 68) for y in (4, 36, 68)]
    truth = [
        [
            (x + chance.uniform(0, 5), y + chance.uniform(0, 5), chance.uniform(14, 24), chance.choice(_SHAPES))
            for x, y in chance.sample(corners, chance.randint(2, 5))
        ]
        for _ in range(count)
    ]

    def answer(annotator: int, task: Mapping[str, Any], chance: random.Random) -> Result:
        slips, result = _slips(annotator), []
        for left, top, side, label in truth[task["inner_id"] - 1]:
            x, y, width, height = (abs(chance.gauss(true, 0.5 + 4 * slips)) for true in (left, top, side, side))
            given = chance.choice(_SHAPES) if chance.random() < slips else label
            if chance.random() > slips:
                result += box(x, given, y=y, width=width, height=height, size=pictures.PIXELS)
        return result

    def right(at: int) -> Result:
        drawn = (box(x, label, y=y, width=side, height=side, size=pictures.PIXELS) for x, y, side, label in truth[at])
        return [item for each in drawn for item in each]

    tasks = [{"image": pictures.shapes(objects, seed)} for seed, objects in enumerate(truth)]
    config = (ROOT / "config" / "boxes.xml").read_text()
    return Scene("Draw a box around each shape", config, tasks, answer, right, earlier=count * 3 // 4)
