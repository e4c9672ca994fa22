"""What is lost when 30% of simulated annotators answer at random or backwards, and whether they are found."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import command
from benchmarks.pairs.calibration import KINDS
from benchmarks.pairs.public import tau
from crowdjury.engines.pairs import infer_ranking
from kit.crowds import pairs as crowds
from kit.output import Output

SEEDS, ANNOTATORS, BAD = range(10), 20, 6
CROWDS = {"careful": {}, "30% random": {"random": BAD / ANNOTATORS}, "30% inverted": {"inverted": BAD / ANNOTATORS}}


def majority_accuracy(project: crowds.Project) -> float:
    """By each task's own votes; there are three, so never a draw."""
    for_left = (project.votes["winner"] == project.votes["left"]).groupby(project.votes["task"]).mean()
    return float(np.mean((for_left > 0.5) == (project.side == "left")))


def run(data: Path | None, out: Output) -> None:
    rows = []
    for kind, crowd, seed in product(KINDS, CROWDS, SEEDS):
        rng = np.random.default_rng(seed)
        project = KINDS[kind](rng, crowds.crowd(rng, ANNOTATORS, **CROWDS[crowd]), 3)
        row = {"kind": kind, "crowd": crowd, "majority right": majority_accuracy(project)}
        for engine in ("bradley-terry", "cgem"):
            result = infer_ranking(project.votes, engine, per_task=project.per_task)
            row[f"{engine} right"] = np.mean(result.tasks["side"] == project.side)
            row[f"{engine} tau"] = np.nan if kind == "one-off" else tau(result.items["score"], pd.Series(project.score))
        row["bad come last"] = np.nan if crowd == "careful" else np.mean(result.workers.index[-BAD:] < BAD)
        rows.append(row)
    columns = {
        "Project": "{kind}",
        "Crowd": "{crowd}",
        "Right: majority": "{majority right:.3f}",
        "bradley-terry": "{bradley-terry right:.3f}",
        "cgem": "{cgem right:.3f}",
        "Tau: bradley-terry": "{bradley-terry tau:.3f}",
        "Tau: cgem": "{cgem tau:.3f}",
        "The bad come last": "{bad come last:.0%}",
    }
    out.publish("pairs-robustness", pd.DataFrame(rows).groupby(["kind", "crowd"], sort=False).mean(), columns)


if __name__ == "__main__":
    command.run(run)
