"""Simulated models' answers as a file, and simulated annotators who compare them in an evaluation's form."""

import csv
import random
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from crowdjury.labelstudio.evaluation_form import QUESTION
from kit.crowd import Result
from kit.crowds.evaluations import ANNOTATORS, ANSWER_SD, world
from kit.studio import choice

_TOPICS = {
    "science": ["tides", "rainbows", "vaccines", "magnets", "volcanoes", "eclipses"],
    "computing": ["hash tables", "compilers", "caches", "checksums", "sockets", "transactions"],
}
_READERS = ["a child", "a student", "a journalist", "an engineer", "a sceptic"]
_SENTENCES = [
    "Start from what can be seen, and only then ask what causes it.",
    "A small example shows more than the general rule does.",
    "The usual picture is a useful one, though it leaves out the details.",
    "Each step follows from the one before, so take them in turn.",
    "It helps to ask what would happen if one part were missing.",
]
TIES = 0.08  # of the votes


class Contest:
    """Models of known strength answer 60 prompts. An answer's text is filler, whose quality only the crowd knows."""

    def __init__(self, strengths: Mapping[str, float], seed: int = 0, answer_sd: float = ANSWER_SD) -> None:
        self.models = list(strengths)
        self.world = world(np.random.default_rng(seed), list(strengths.values()), answer_sd=answer_sd)
        self.categories = {
            f"Explain {topic} to {reader}.": category
            for category, topics in _TOPICS.items()
            for topic in topics
            for reader in _READERS
        }
        self.prompts = list(self.categories)

    def write(self, path: Path, models: Sequence[str]) -> Path:
        with path.open("w", newline="", encoding="utf-8") as file:
            rows = [
                (prompt, model, self._text(prompt, model), category)
                for prompt, category in self.categories.items()
                for model in models
            ]
            csv.writer(file).writerows([("prompt", "model", "answer", "category"), *rows])
        return path

    def answer(self, annotator: int, task: Mapping[str, Any], chance: random.Random) -> Result:
        data = task["data"]
        shown = [self.prompts.index(data["prompt"]), *(self.models.index(data[f"model_{side}"]) for side in "ab")]
        for_left = self.world.chance(np.array([shown]), self.world.skill[annotator % ANNOTATORS], 0)[0]
        better = "A is better" if chance.random() < for_left else "B is better"
        return choice(QUESTION, "prompt", "Tie" if chance.random() < TIES else better)

    def _text(self, prompt: str, model: str) -> str:
        length = self.world.length[self.prompts.index(prompt), self.models.index(model)]
        sentences = random.Random(prompt + model).choices(_SENTENCES, k=max(round(length / 65), 1))
        return "This is a simulated answer.\n\n" + " ".join(sentences)
