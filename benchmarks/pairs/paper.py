"""The simulations of the C-GEM paper, section 4: random graphs, 11 votes an edge, 10% of edges misleading.

The paper gives neither the graphs' density nor the distribution of difficulties. We take the density of its real
experiment (52 edges on 16 items), and uniform difficulties, handed out by distance so that they obey its constraints.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks import command
from benchmarks.pairs.output import save
from kit.crowds.pairs_paper import METRICS, REPEATS, SIZES, measure, simulate
from kit.output import Output
from kit.parts import saved

ENGINES = ("em", "graph-em", "cgem-paper", "bradley-terry", "cgem")


def trials(items: int) -> list[dict]:
    rows = []
    for seed in range(REPEATS):
        votes, truth = simulate(np.random.default_rng([items, seed]), items)
        rows += [{"engine": engine, "items": items, **measure(votes, truth, engine)} for engine in ENGINES]
    return rows


def run(data: Path | None, out: Output) -> None:
    rows = [row for items in SIZES for row in saved(out.folder, f"pairs, paper, {items} items", trials, items)]
    groups = pd.DataFrame(rows).groupby(["engine", "items"], sort=False)
    mean, error = groups.mean(), groups.sem()
    mean.to_csv(out / "pairs-paper-sizes.csv")
    columns = {
        "Engine": "`{engine}`",
        "Edge accuracy": "{edge accuracy:.3f}",
        "Cross-entropy": "{cross-entropy:.3f}",
        "Difficulty MSE": "{difficulty MSE:.3f}",
        "Acyclic": "{acyclic:.0%}",
    }
    out.publish("pairs-paper", mean.xs(16, level="items"), columns)

    figure = Figure(figsize=(13, 3.4), layout="constrained")
    for axes, metric in zip(figure.subplots(1, 4), METRICS, strict=True):
        for engine in ENGINES:
            axes.errorbar(SIZES, mean.loc[engine, metric], error.loc[engine, metric], marker="o", ms=3, label=engine)
        axes.set(title=metric, xlabel="items")
    figure.axes[-1].legend(frameon=False)
    save(figure, out, "paper")


if __name__ == "__main__":
    command.run(run)
