"""The share of verdicts that reach 0.9 when simulated annotators do not look, and what the check costs those who do."""

from itertools import product
from pathlib import Path

import pandas as pd

from benchmarks import command
from crowdjury.engines.pairs import infer_ranking
from kit.crowds.pairs_fooling import CROWDS, KINDS, project_of
from kit.output import Output, cells
from kit.parts import saved

PROJECTS = {10: 60, 20: 40, 50: 20, 200: 6, 1000: 2}  # by their number of tasks
MIXED = "3 of 5 always left"


def trials(crowd: str) -> list[tuple]:
    rows = []
    for kind, tasks in product(KINDS, PROJECTS):
        for seed in range(PROJECTS[tasks]):
            project = project_of(crowd, kind, tasks, seed)
            found = infer_ranking(project.votes, per_task=project.per_task).tasks
            sure, right = found["confidence"] >= 0.9, found["side"] == project.side
            rows.append((crowd, kind, tasks, sure.mean(), (sure & ~right).mean(), (found["confidence"] - right).mean()))
    return rows


def run(data: Path | None, out: Output) -> None:
    rows = [row for crowd in CROWDS for row in saved(out.folder, f"pairs, fooling, {crowd}", trials, crowd)]
    trial = pd.DataFrame(rows, columns=["crowd", "kind", "tasks", "sure", "sure and wrong", "excess"])
    means = trial.groupby(["crowd", "kind", "tasks"], sort=False).mean()
    means.to_csv(out / "pairs-fooling-kinds.csv")
    shown = {}
    for crowd in CROWDS:
        # Where some annotators do look, a sure verdict is a fault only if it is wrong.
        name, measure = (f"{crowd}: sure and wrong", "sure and wrong") if crowd == MIXED else (crowd, "sure")
        ends = (100 * means[measure].xs(crowd)).groupby("tasks").agg(["min", "max"]).round().astype(int)
        shown[name] = cells(ends, "{min}-{max}%").where(ends["min"] < ends["max"], cells(ends, "{max}%"))
    out.publish("pairs-fooling", pd.DataFrame(shown).T.rename(columns="{:,} tasks".format).rename_axis("Crowd"))


if __name__ == "__main__":
    command.run(run)
