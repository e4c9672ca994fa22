"""A simulated team that sorts support tickets for six weeks, and what can change meanwhile."""

import json
from collections.abc import Callable
from datetime import date, timedelta

import numpy as np

from crowdjury.model.tasks import Annotation, Item, Task
from kit.projects import Project

CLASSES = ("Billing", "Refund", "Shipping", "Returns", "Account", "Other")
CONFIG = f"""<View><Text name="text" value="$text"/><Choices name="topic" toName="text">
{"".join(f'<Choice value="{name}"/>' for name in CLASSES)}</Choices></View>"""
MONDAY, DAYS, TEAM = date(2026, 3, 2), 42, 5
WEEKEND = DAYS - 2  # the last
FALL, FALLER = 28, 5

# The day -> the share of tasks that look like their twin, for Billing and Refund, and for Shipping and Returns.
Ambiguity = Callable[[int], tuple[float, float]]


def steady(day: int) -> tuple[float, float]:
    return 0.4, 0.05


def new_pair(day: int) -> tuple[float, float]:
    return 0.4, 0.7 if day >= WEEKEND else 0.05


def mended_pair(day: int) -> tuple[float, float]:
    return 0.4 if day < 32 else 0, 0.05


def weeks(ambiguity: Ambiguity, seed: int = 0, daily: int = 60, falls: bool = False, batches: bool = False) -> Project:
    """Two votes a task, and a third on a tie. With `batches`, each day has its own mix of classes."""
    random, tasks, number = np.random.default_rng(seed), [], 0
    for day in range(DAYS):
        stamp = f"{MONDAY + timedelta(days=day)}T12:00:00Z"
        mix = random.dirichlet(np.full(len(CLASSES), 3)) if batches else None
        for truth in random.choice(len(CLASSES), daily, p=mix).tolist():
            unclear, votes = random.random() < (*ambiguity(day), 0)[truth // 2], []
            for worker in (random.permutation(TEAM)[:3] + 1).tolist():
                if len(votes) == 2 and votes[0].items == votes[1].items:
                    break
                said = truth ^ 1 if unclear and random.random() < 0.4 else truth
                if random.random() < (0.6 if falls and worker == FALLER and day >= FALL else 0.04):
                    said = int(random.integers(len(CLASSES)))
                item, number = Item("topic", "choices", json.dumps({"choices": [CLASSES[said]]})), number + 1
                votes.append(Annotation(number, worker, stamp, (item,), seconds=8 + 4 * random.random()))
            tasks.append(Task(len(tasks) + 1, {"text": f"Simulated ticket {len(tasks) + 1}"}, tuple(votes)))
    names = {worker: f"annotator-{worker:02}" for worker in range(1, TEAM + 1)}
    return Project("Support tickets (simulated)", CONFIG, tasks, names)
