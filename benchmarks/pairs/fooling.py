"""The share of verdicts that reach 0.9 when simulated annotators do not look, and what the check costs those who do."""

from itertools import product
from pathlib import Path

import pandas as pd

from benchmarks import command
from benchmarks.pairs.output import show
from crowdjury.engines.pairs import infer_ranking
from kit.crowds.pairs_fooling import CROWDS, KINDS, project_of
from kit.parts import saved

PROJECTS = {10: 60, 20: 40, 50: 20, 200: 6, 1000: 2}  # by their number of tasks


def trials(crowd: str) -> list[tuple]:
    rows = []
    for kind, tasks in product(KINDS, PROJECTS):
        for seed in range(PROJECTS[tasks]):
            project = project_of(crowd, kind, tasks, seed)
            found = infer_ranking(project.votes, per_task=project.per_task).tasks
            sure, right = found["confidence"] >= 0.9, found["side"] == project.side
            rows.append((crowd, kind, tasks, sure.mean(), (sure & ~right).mean(), (found["confidence"] - right).mean()))
    return rows


def run(data: Path | None, out: Path) -> None:
    rows = [row for crowd in CROWDS for row in saved(out, f"pairs, fooling, {crowd}", trials, crowd)]
    measures = ["sure", "sure-and-wrong", "excess"]
    table = pd.DataFrame(rows, columns=["crowd", "kind", "tasks", *measures])
    for measure in measures:
        show(table.pivot_table(measure, ["crowd", "kind"], "tasks", sort=False), out, f"fooling-{measure}")


if __name__ == "__main__":
    command.run(run)
