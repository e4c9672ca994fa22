"""hard-easy on simulated crowds: difficulty, flags, intervals, rare classes and bad annotators."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from benchmarks.command import report, run
from kit.crowds.labels import Crowd
from kit.crowds.labels_simulations import (
    ONE_TYPE,
    TWO_TYPES,
    Scenario,
    rare_class_f1,
    rare_positives,
    spoilt_crowd,
    types_and_intervals,
)

SEEDS = 10


def over_seeds(scenarios: dict[str, Scenario], measure: Callable[[Crowd], dict[str, float]]) -> pd.DataFrame:
    means = {
        name: pd.DataFrame([measure(scenario(seed)) for seed in range(SEEDS)]).mean()
        for name, scenario in scenarios.items()
    }
    return pd.DataFrame(means).T


def main(_data: Path | None, out: Path) -> None:
    rare = {
        f"{accuracy:.0%} accurate, {votes} votes": lambda seed, a=accuracy, n=votes: rare_positives(seed, a, n)
        for accuracy, votes in ((0.9, 3), (0.9, 5), (0.8, 5), (0.85, 10))
    }
    spoilt = {name: TWO_TYPES[name] for name in ("5 votes", "5 votes, 30% random", "5 votes, 30% inverted")}
    report(over_seeds(TWO_TYPES, types_and_intervals), "Simulated: two types of task", out / "labels-two-types.csv")
    report(over_seeds(ONE_TYPE, types_and_intervals), "Simulated: one type of task", out / "labels-one-type.csv")
    report(over_seeds(rare, rare_class_f1), "Simulated: F1 with 5% positives", out / "labels-rare.csv")
    report(over_seeds(spoilt, spoilt_crowd), "Simulated: error with bad annotators", out / "labels-spoilt.csv")


if __name__ == "__main__":
    run(main)
