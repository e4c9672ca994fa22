"""Simulated annotators who copy each other, and good ones who could be taken for them. The tests use these too."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from benchmarks.command import report, run
from kit.crowds.labels_copiers import SCENARIOS, measure
from kit.parts import saved

SEEDS = 20


def over_seeds(scenario: Callable, n_tasks: int) -> pd.Series:
    return pd.DataFrame(measure(scenario(seed, n_tasks)) for seed in range(SEEDS)).mean()


def main(_data: Path | None, out: Path) -> None:
    means = {
        (name, n_tasks): saved(out, f"labels, copiers, {name}, {n_tasks}", over_seeds, scenario, n_tasks)
        for name, scenario in SCENARIOS.items()
        for n_tasks in (100, 500)
    }
    report(pd.DataFrame(means).T.rename_axis(["crowd", "tasks"]), "Simulated: copiers", out / "labels-copiers.csv")


if __name__ == "__main__":
    run(main)
