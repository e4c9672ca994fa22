"""Imported labels and predictions through `judge`, with a simulated team that casts the votes that it asks for."""

from pathlib import Path

import numpy as np
import pandas as pd

from crowdjury.model.policy import Policy
from crowdjury.model.statuses import SETTLED
from kit.crowds import suspects as cases
from kit.output import Output
from kit.parts import saved

SIZE, BUDGET, ROUNDS = 3000, 0.2, 12


def mending(data: Path | None, out: Output) -> None:
    usual = cases.simulate(SIZE, noise=0.05)
    runs = {
        "simulated": (usual, BUDGET, True),
        "a weak model": (cases.simulate(SIZE, noise=0.05, skill=1.2), BUDGET, True),
        "a model that has learnt half of the labels": (cases.trained_on_labels(usual, 0.5), BUDGET, True),
    }
    if real := cases.cifar10h(data):
        runs = {
            "cifar10h": (real, BUDGET, True),
            "cifar10h, a budget of 0.05": (real, 0.05, True),
            "cifar10h, only the model's label and score": (real, BUDGET, False),
        } | runs
    table = pd.DataFrame({name: saved(out.folder, f"suspects, {name}", _run, *run) for name, run in runs.items()}).T
    columns = {
        "Labels": "{index}",
        "Wrong before": "{before:.0f}",
        "New votes a task": "{votes:.3f}",
        "Wrong after": "{after:.0f}",
        "Removed, %": "{removed:.0f}",
        "By relabelling in cleanlab's order, %": "{relabelled:.0f}",
        "Settled on the import alone": "{settled:.0f}",
    }
    out.publish("suspects-mending", table, columns)


def _run(data: cases.Labelled, budget: float, with_probabilities: bool) -> dict[str, float]:
    size, before = len(data.given), data.wrong.sum()
    rounds = cases.check_by_team(data, Policy(budget=round(budget * size)), size // 5 // ROUNDS, with_probabilities)
    *_, judgement = rounds
    tasks, after, votes = judgement.tasks, cases.left_wrong(data, judgement), len(judgement.answers) - size
    # The same number of votes, each by somebody as good as the team's mean, and each in place of the label.
    redone = np.argsort(data.probabilities[np.arange(size), data.given], kind="stable")[:votes]
    gained = data.wrong[redone].sum() - votes * (1 - np.mean(cases.TEAM))
    return {
        "before": before,
        "votes": votes / size,
        "after": after,
        "removed": 100 * (1 - after / before),
        "relabelled": 100 * gained / before,
        "settled": ((tasks["status"] == SETTLED) & (tasks["votes"] == 1)).sum(),
    }
