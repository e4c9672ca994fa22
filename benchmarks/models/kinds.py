"""Whether confidence holds with models, on the kinds that have no classes."""

from pathlib import Path

import pandas as pd

from benchmarks import command
from kit.crowds.answers_models import CROWDS, outcomes
from kit.output import Output
from kit.parts import saved

SEEDS = 3


def measures(tasks: pd.DataFrame) -> pd.Series:
    sure = tasks[tasks["confidence"] >= 0.9]
    wrong = 100 * (1 - sure["right"].astype(float))
    return pd.Series(
        {
            "weighed": 100 * (tasks["weight"] > 0).mean(),
            "brier": ((tasks["confidence"] - tasks["right"]) ** 2).mean(),
            "sure": 100 * len(sure) / len(tasks),
            "claimed": 100 * (1 - sure["confidence"].mean()),
            "wrong": wrong.mean(),
            "worst": wrong.groupby("crowd").mean().max(),
        }
    )


def kinds(data: Path | None, out: Output) -> None:
    runs = {
        (name, seed): saved(out.folder, f"models, {name}, {seed}", outcomes, name, seed)
        for name in CROWDS
        for seed in range(SEEDS)
    }
    columns = {
        "Model": "{model}",
        "Runs with weight, %": "{weighed:.0f}",
        "Brier score": "{brier:.3f}",
        "Sure, %": "{sure:.0f}",
        "Their claimed error, %": "{claimed:.1f}",
        "Real, %": "{wrong:.1f}",
        "In the worst crowd, %": "{worst:.1f}",
    }
    tasks = pd.concat(runs, names=["crowd", "seed"])
    out.publish("models-kinds", tasks.groupby("model", sort=False).apply(measures), columns)


if __name__ == "__main__":
    command.run(kinds)
