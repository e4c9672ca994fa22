"""Simulated annotators who copy each other or stop caring: how often they are found, and honest ones accused."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import command
from crowdjury.engines.pairs import infer_ranking
from kit.crowds.pairs_voices import KINDS, SEEDS, project_of
from kit.output import Output

CROWDS = {"honest": "honest", "copier": "one copies", "tires": "one tires"}


def run(data: Path | None, out: Output) -> None:
    rows = []
    for crowd, kind, seed in product(CROWDS, KINDS, SEEDS):
        project = project_of(crowd, kind, seed)
        result, votes = infer_ranking(project.votes, per_task=project.per_task), project.votes
        for_left = (votes["winner"] == votes["left"]).groupby(votes["task"]).mean() > 0.5
        measures = {
            "majority wrong": np.mean(for_left != (project.side == "left")),
            "wrong": np.mean(result.tasks["side"] != project.side),
            "copiers": len(result.copiers),
            "changes": len(result.changes),
        }
        rows.append({"crowd": CROWDS[crowd], "kind": kind, **measures})
    columns = {
        "Crowd": "{crowd}",
        "Project": "{kind}",
        "Majority wrong": "{majority wrong:.3f}",
        "`cgem` wrong": "{wrong:.3f}",
        "Pairs named as copiers, a project": "{copiers:g}",
        "Changes named, a project": "{changes:g}",
    }
    out.publish("pairs-voices", pd.DataFrame(rows).groupby(["crowd", "kind"], sort=False).mean(), columns)


if __name__ == "__main__":
    command.run(run)
