"""Simulated annotators who copy each other, and good ones who could be taken for them. The tests use these too."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from benchmarks.command import run
from kit.crowds.labels_copiers import SCENARIOS, measure
from kit.output import Output
from kit.parts import saved

SEEDS = 20


def over_seeds(scenario: Callable, n_tasks: int) -> pd.Series:
    return pd.DataFrame(measure(scenario(seed, n_tasks)) for seed in range(SEEDS)).mean()


def main(_data: Path | None, out: Output) -> None:
    means = {
        (name, n_tasks): saved(out.folder, f"labels, copiers, {name}, {n_tasks}", over_seeds, scenario, n_tasks)
        for name, scenario in SCENARIOS.items()
        for n_tasks in (100, 500)
    }
    columns = {
        "Crowd": "{crowd}",
        "Tasks": "{tasks}",
        "Seeds with a pair listed, %": "{reported_pct:.0f}",
        "Error": "{error_pct:.1f}",
        "Majority's error": "{majority:.1f}",
    }
    out.publish("labels-copiers", pd.DataFrame(means).T.rename_axis(["crowd", "tasks"]), columns)


if __name__ == "__main__":
    run(main)
