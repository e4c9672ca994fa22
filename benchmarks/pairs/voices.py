"""Simulated annotators who copy each other or stop caring: how often they are found, and honest ones accused."""

from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import command
from benchmarks.pairs import crowds
from benchmarks.pairs.output import show
from crowdjury.engines.pairs import infer_ranking

SEEDS, TASKS = range(40), 400
KINDS = {
    "recurring": lambda rng, people: crowds.recurring(rng, people, 100, TASKS, 5),
    "one-off": lambda rng, people: crowds.one_off(rng, people, TASKS, 5),
}


def project_of(crowd: str, kind: str, seed: int) -> crowds.Project:
    """Five equal annotators answer every task. Annotator 1 copies annotator 0, or tosses coins from half-way."""
    rng = np.random.default_rng(seed)
    project = KINDS[kind](rng, crowds.Crowd(np.ones(5), np.zeros(5)))
    votes = project.votes.assign(time=project.votes["task"])
    own = votes["worker"] == 1
    if crowd == "copier":
        votes.loc[own, "winner"] = votes.loc[votes["worker"] == 0, "winner"].to_numpy()
    if crowd == "tires":
        tossed = votes["left"].where(rng.random(len(votes)) < 0.5, votes["right"])
        votes["winner"] = votes["winner"].mask(own & (votes["time"] >= TASKS / 2), tossed)
    return replace(project, votes=votes)


def run(data: Path | None, out: Path) -> None:
    rows = []
    for crowd, kind, seed in product(("honest", "copier", "tires"), KINDS, SEEDS):
        project = project_of(crowd, kind, seed)
        result, votes = infer_ranking(project.votes, per_task=project.per_task), project.votes
        for_left = (votes["winner"] == votes["left"]).groupby(votes["task"]).mean() > 0.5
        measures = {
            "majority wrong": np.mean(for_left != (project.side == "left")),
            "wrong": np.mean(result.tasks["side"] != project.side),
            "copiers": len(result.copiers),
            "changes": len(result.changes),
        }
        rows.append({"crowd": crowd, "kind": kind, **measures})
    show(pd.DataFrame(rows).groupby(["crowd", "kind"], sort=False).mean(), out, "voices")


if __name__ == "__main__":
    command.run(run)
