"""Simulated annotators who copy each other, and good ones who could be taken for them. The tests use these too."""

from pathlib import Path

import pandas as pd

from benchmarks.command import report, run
from kit.crowds.labels_copiers import SCENARIOS, measure

SEEDS = 20


def main(_data: Path | None, out: Path) -> None:
    means = {
        (name, n_tasks): pd.DataFrame(measure(scenario(seed, n_tasks)) for seed in range(SEEDS)).mean()
        for name, scenario in SCENARIOS.items()
        for n_tasks in (100, 500)
    }
    report(pd.DataFrame(means).T.rename_axis(["crowd", "tasks"]), "Simulated: copiers", out / "labels-copiers.csv")


if __name__ == "__main__":
    run(main)
