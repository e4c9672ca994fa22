"""hard-easy on simulated crowds: difficulty, flags, intervals, rare classes and bad annotators."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from benchmarks.command import run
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
from kit.output import Output, same

SEEDS = 10


def over_seeds(scenarios: dict[str, Scenario], measure: Callable[[Crowd], dict[str, float]]) -> pd.DataFrame:
    means = {
        name: pd.DataFrame([measure(scenario(seed)) for seed in range(SEEDS)]).mean()
        for name, scenario in scenarios.items()
    }
    return pd.DataFrame(means).T


def main(_data: Path | None, out: Output) -> None:
    rare = {
        f"{accuracy:.0%} accurate, {votes} votes": lambda seed, a=accuracy, n=votes: rare_positives(seed, a, n)
        for accuracy, votes in ((0.9, 3), (0.9, 5), (0.8, 5), (0.85, 10))
    }
    spoilt = {name: TWO_TYPES[name] for name in ("5 votes", "5 votes, 30% random", "5 votes, 30% inverted")}
    crowd, cover = {"Crowd": "{index}"}, {"Cover": "{interval_cover_pct:.1f}"}
    types = {
        "AUC of `difficulty`": "{auc:.3f}",
        "Oracle's AUC": "{oracle_auc:.3f}",
        "Recall of `hard`": "{recall:.2f}",
        "Precision": "{precision:.2f}",
    }
    out.publish("labels-two-types", over_seeds(TWO_TYPES, types_and_intervals), crowd | types | cover)
    flagged = {"Flagged as hard, %": "{flagged_pct:.1f}"}
    out.publish("labels-one-type", over_seeds(ONE_TYPE, types_and_intervals), crowd | flagged | cover)
    errors = same(("hard-easy", "dawid-skene", "majority"), ".1f") | {"The bad come last, %": "{spoilt_last_pct:.0f}"}
    out.publish("labels-spoilt", over_seeds(spoilt, spoilt_crowd), crowd | errors)
    f1 = over_seeds(rare, rare_class_f1)
    out.publish("labels-rare", f1, {"The other seven": "{index}"} | same(f1, ".3f"))


if __name__ == "__main__":
    run(main)
