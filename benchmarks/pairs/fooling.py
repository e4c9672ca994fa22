"""The share of verdicts that reach 0.9 when simulated annotators do not look, and what the check costs those who do."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import command
from benchmarks.pairs import crowds
from benchmarks.pairs.output import show
from crowdjury.engines.pairs import infer_ranking

ANNOTATORS, VOTES = 5, 3
PROJECTS = {10: 60, 20: 40, 50: 20, 200: 6, 1000: 2}  # by their number of tasks
KINDS = {
    "recurring": lambda rng, people, tasks: crowds.recurring(rng, people, int(1.5 * tasks**0.6), tasks, VOTES),
    "one-off": lambda rng, people, tasks: crowds.one_off(rng, people, tasks, VOTES),
    "leaderboard": lambda rng, people, tasks: crowds.leaderboard(rng, people, 6, tasks, VOTES),
}
CROWDS = {  # skill and side bias
    "coin tosses": (0, 0),
    "always left": (0, 30),
    "90% left": (0, 2.2),
    "70% left": (0, 0.85),
    "3 of 5 always left": ([0, 0, 0, 1, 1], [30, 30, 30, 0, 0]),
    "careful": (1, 0),
}


def project_of(crowd: str, kind: str, tasks: int, seed: int) -> crowds.Project:
    people = crowds.Crowd(*(np.broadcast_to(each, ANNOTATORS) for each in CROWDS[crowd]))
    return KINDS[kind](np.random.default_rng([seed, tasks]), people, tasks)


def run(data: Path | None, out: Path) -> None:
    rows = []
    for crowd, kind, tasks in product(CROWDS, KINDS, PROJECTS):
        for seed in range(PROJECTS[tasks]):
            project = project_of(crowd, kind, tasks, seed)
            found = infer_ranking(project.votes, per_task=project.per_task).tasks
            sure, right = found["confidence"] >= 0.9, found["side"] == project.side
            rows.append((crowd, kind, tasks, sure.mean(), (sure & ~right).mean(), (found["confidence"] - right).mean()))
    measures = ["sure", "sure-and-wrong", "excess"]
    table = pd.DataFrame(rows, columns=["crowd", "kind", "tasks", *measures])
    for measure in measures:
        show(table.pivot_table(measure, ["crowd", "kind"], "tasks", sort=False), out, f"fooling-{measure}")


if __name__ == "__main__":
    command.run(run)
