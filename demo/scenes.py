"""The demo's projects of labels and of comparisons, and how its simulated annotators behave in them."""

import math
import random
from collections.abc import Callable, Mapping
from itertools import combinations
from typing import Any, NamedTuple

from demo import pictures
from kit.crowd import Behaviour, Result
from kit.processes import ROOT
from kit.studio import choice, side

# How often each simulated annotator is right on a clear ring and on a hazy one. The last one guesses.
SKILLS = [(0.99, 0.75), (0.99, 0.65), (0.99, 0.6), (0.98, 0.55), (0.98, 0.5), (0.98, 0.5), (0.96, 0.5), (0.5, 0.5)]
CROWD = [f"simulated-{number}" for number in range(1, len(SKILLS) + 1)]
FIXED_OVERLAP = 7


class Scene(NamedTuple):
    title: str
    config: str
    tasks: list[dict[str, Any]]
    answer: Behaviour
    truth: Callable[[int], Result]  # of a task, by its place in `tasks`
    policy: str = ""  # TOML, with ID for the project's number
    earlier: int = 0  # this many tasks were labeled at a fixed overlap before crowdjury came

    def rows(self, people: list[int]) -> list[dict[str, Any]]:
        """The tasks in Label Studio's import format, the earlier ones with their votes."""
        rows: list[dict[str, Any]] = [{"data": data, "annotations": []} for data in self.tasks]
        for number, row in enumerate(rows[: self.earlier], 1):
            for who in random.Random(number).sample(range(len(people)), FIXED_OVERLAP):
                chance = random.Random(f"{who} {number}")
                if result := self.answer(who, row | {"inner_id": number}, chance):
                    vote = {"completed_by": people[who], "result": result, "lead_time": chance.uniform(2, 9)}
                    row["annotations"].append(vote | {"ground_truth": False})
        return rows


def rings(count: int) -> Scene:
    chance = random.Random(1)
    truth = [(chance.random() < 0.5, chance.random() < 0.3) for _ in range(count)]
    tasks = [
        {"image": pictures.ring(broken * (9 if hazy else 32), 0.9 if hazy else chance.uniform(0, 0.3), seed)}
        for seed, (broken, hazy) in enumerate(truth)
    ]

    def answer(annotator: int, task: Mapping[str, Any], chance: random.Random) -> Result | None:
        broken, hazy = truth[task["inner_id"] - 1]
        if hazy and chance.random() < 0.05:
            return None
        right = chance.random() < SKILLS[annotator][hazy]
        return choice("ring", "image", "Broken" if broken == right else "Whole")

    def right(at: int) -> Result:
        return choice("ring", "image", "Broken" if truth[at][0] else "Whole")

    config = (ROOT / "config" / "binary.xml").read_text()
    return Scene("Is the ring broken?", config, tasks, answer, right, earlier=count // 2)


def landscapes(items: int, comparisons: int) -> Scene:
    chance = random.Random(2)
    names = [f"lens {chr(ord('A') + number)}" for number in range(items)]
    blur = dict(zip(chance.sample(names, items), (0.3 + 0.55 * step for step in range(items)), strict=True))
    image = {name: pictures.landscape(blur[name], seed) for seed, name in enumerate(names)}
    pairs = [chance.sample(pair, 2) for pair in chance.sample(list(combinations(names, 2)), comparisons)]
    tasks = [{"left_name": a, "right_name": b, "left_image": image[a], "right_image": image[b]} for a, b in pairs]

    def answer(annotator: int, task: Mapping[str, Any], chance: random.Random) -> Result:
        lead = blur[task["data"]["right_name"]] - blur[task["data"]["left_name"]]
        keenness = 2.4 * (sum(SKILLS[annotator]) - 1)
        return side("sharper", "left" if chance.random() < 1 / (1 + math.exp(-keenness * lead)) else "right")

    def right(at: int) -> Result:
        return side("sharper", "left" if blur[pairs[at][0]] < blur[pairs[at][1]] else "right")

    config = (ROOT / "config" / "pairwise.xml").read_text()
    policy = '[projects.ID.questions.sharper]\nleft_item = "left_name"\nright_item = "right_name"\n'
    return Scene("Which photograph is sharper?", config, tasks, answer, right, policy)
