"""Confidence in simulated crowds that err independently, and that confuse classes together. The tests use these too."""

from pathlib import Path

import pandas as pd

from benchmarks.command import report, run
from kit.crowds.labels_dependence import confused, independent, measure

SEEDS = 20


def main(_data: Path | None, out: Path) -> None:
    means = {
        (draw.__name__, n_tasks): pd.DataFrame(measure(draw(seed, n_tasks)) for seed in range(SEEDS)).mean()
        for draw in (independent, confused)
        for n_tasks in (100, 1000)
    }
    report(
        pd.DataFrame(means).T.rename_axis(["crowd", "tasks"]), "Simulated: dependence", out / "labels-dependence.csv"
    )


if __name__ == "__main__":
    run(main)
