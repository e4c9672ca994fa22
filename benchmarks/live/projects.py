"""Simulated projects for the load benchmarks."""

import random
from collections.abc import Sequence
from typing import Any

from kit.studio import Studio, choice

CONFIG = """<View><Text name="text" value="$text"/>
<Choices name="label" toName="text"><Choice value="Yes"/><Choice value="No"/></Choices></View>"""
TEAM = [f"annotator-{number}" for number in range(1, 9)]
SKILLS = [(0.97, 0.7), (0.96, 0.65), (0.95, 0.65), (0.94, 0.6), (0.93, 0.6), (0.92, 0.6), (0.9, 0.55), (0.8, 0.5)]


def vote(annotator: int, number: int) -> list[dict[str, Any]]:
    """One task in five is hard."""
    right = random.Random(f"{annotator} {number}").random() < SKILLS[annotator][number % 5 == 4]
    return choice("label", "text", "Yes" if (number % 2 == 0) == right else "No")


def task(number: int, votes: int, people: Sequence[int]) -> dict[str, Any]:
    voters = random.Random(number).sample(range(len(people)), votes)
    rows = [{"completed_by": people[who], "result": vote(who, number), "ground_truth": False} for who in voters]
    return {"data": {"text": f"{number} " + "simulated text " * 13}, "annotations": rows}


def create(studio: Studio, tasks: int, voted: int) -> int:
    """The first `voted` tasks have three votes each."""
    people = [studio.user(name).id for name in TEAM]
    rows = [task(number, 3 * (number < voted), people) for number in range(tasks)]
    return studio.create_project(f"{tasks} tasks", CONFIG, rows, maximum_annotations=3)
