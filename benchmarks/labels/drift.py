"""Simulated annotators whose skill changes, and projects that could be taken for that. The tests use these too."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from benchmarks.command import run
from crowdjury.engines.labels import infer_labels
from kit.crowds.labels import Crowd
from kit.crowds.labels_drift import SCENARIOS
from kit.crowds.labels_metrics import score
from kit.output import Output
from kit.parts import saved

SEEDS = 20


def measure(crowd: Crowd) -> dict[str, float]:
    result, timeless = infer_labels(crowd.votes), infer_labels(crowd.votes.drop(columns="time"))
    return {
        "first_reported_pct": 100 * (result.changes["worker"] == 0).any(),
        "another_reported_pct": 100 * (result.changes["worker"] != 0).any(),
    } | {
        f"{name}{suffix}": score(fit.probabilities, crowd.truth)[name]
        for name in ("error_pct", "log_loss")
        for suffix, fit in (("", result), ("_without_time", timeless))
    }


def over_seeds(scenario: Callable, n_tasks: int) -> pd.Series:
    return pd.DataFrame(measure(scenario(seed, n_tasks)) for seed in range(SEEDS)).mean()


def main(_data: Path | None, out: Output) -> None:
    means = {
        (name, n_tasks): saved(out.folder, f"labels, drift, {name}, {n_tasks}", over_seeds, scenario, n_tasks)
        for name, scenario in SCENARIOS.items()
        for n_tasks in (300, 1000)
    }
    columns = {
        "Change": "{crowd}",
        "Tasks": "{tasks:,}",
        "Seeds with the first listed, %": "{first_reported_pct:.0f}",
        "With another, %": "{another_reported_pct:.0f}",
        "Error": "{error_pct:.1f} ({error_pct_without_time:.1f})",
        "Log-loss": "{log_loss:.3f} ({log_loss_without_time:.3f})",
    }
    out.publish("labels-drift", pd.DataFrame(means).T.rename_axis(["crowd", "tasks"]), columns)


if __name__ == "__main__":
    run(main)
