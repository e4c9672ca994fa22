"""The slides' two claims, in simulation: the split pays as the types grow apart, and as annotators grow in number."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.command import run
from crowdjury.engines.labels import infer_labels
from kit.crowds.labels import at_angle
from kit.crowds.labels_metrics import score
from kit.output import Output

SEEDS = 10
ENGINES = ("hard-easy", "te", "te-split")
ANGLES = (0, 15, 30, 45, 60, 75, 90)
SIZES = (4, 6, 10, 14, 20, 30, 40)


def errors(degrees: float, n_workers: int) -> pd.Series:
    crowds = [at_angle(seed, degrees, n_workers) for seed in range(SEEDS)]
    scores = [
        [score(infer_labels(crowd.votes, engine).probabilities, crowd.truth)["error_pct"] for engine in ENGINES]
        for crowd in crowds
    ]
    return pd.Series(np.mean(scores, axis=0), index=ENGINES)


def main(_data: Path | None, out: Output) -> None:
    angle = "angle between the reliability vectors, degrees"
    panels = {
        ("10 annotators", angle): {degrees: errors(degrees, 10) for degrees in ANGLES},
        ("20 annotators", angle): {degrees: errors(degrees, 20) for degrees in ANGLES},
        ("75 degrees apart", "annotators"): {size: errors(75, size) for size in SIZES},
    }
    figure = Figure(figsize=(12, 4), layout="constrained")
    tables = {}
    for axes, ((title, xlabel), points) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        tables[title] = pd.DataFrame(points).T
        tables[title].plot(ax=axes, marker="o", title=title, xlabel=xlabel, ylabel="error, % of tasks", ylim=(0, 32))
    figure.suptitle("Simulated votes on 1,000 tasks, half of them hard")
    figure.savefig(out / "labels-sweep.png", dpi=100)
    out.publish_plot("labels-sweep.png")
    pd.concat(tables).to_csv(out / "labels-sweep.csv")


if __name__ == "__main__":
    run(main)
