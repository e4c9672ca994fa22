"""Is `cgem`'s confidence the chance of being right, and do its 90% intervals cover? On simulated crowds."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks import command
from benchmarks.pairs.output import save
from crowdjury.engines.pairs import infer_ranking
from kit.crowds import pairs as crowds
from kit.output import Output
from kit.parts import saved

SEEDS, VOTES = range(8), (1, 2, 3, 5, 7)
KINDS = {
    "recurring": lambda rng, people, votes, **how: crowds.recurring(rng, people, 150, 1000, votes, **how),
    "one-off": lambda rng, people, votes, **how: crowds.one_off(rng, people, 1000, votes, **how),
    "leaderboard": lambda rng, people, votes, **how: crowds.leaderboard(rng, people, 30, 1000, votes, **how),
}
CROWDS = {
    "careful": ({}, {}),
    "30% random or inverted": ({"random": 0.15, "inverted": 0.15}, {}),
    "all tasks equally hard": ({}, {"flat": 1.3}),
    "25% true ties": ({}, {"ties": 0.25}),
}
BINS = [0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 1]


def trial(kind: str, crowd: str, votes: int, seed: int) -> tuple[pd.DataFrame, dict[str, float]]:
    rng, (who, how) = np.random.default_rng([seed, votes]), CROWDS[crowd]
    project = KINDS[kind](rng, crowds.crowd(rng, 20, **who), votes, **how)
    result = infer_ranking(project.votes, per_task=project.per_task)
    items, workers = result.items, result.workers
    true_rank = pd.Series(-project.score[items.index], items.index).groupby(items["group"]).rank()
    accuracy = pd.Series(project.accuracy)[workers.index]
    covered = {
        "rank": true_rank.between(items["rank_low"], items["rank_high"]).mean(),
        "accuracy": accuracy.between(workers["accuracy_low"], workers["accuracy_high"]).mean(),
    }
    return result.tasks[["confidence"]].assign(right=result.tasks["side"] == project.side), covered


def trials(kind: str, crowd: str) -> list[tuple[int, pd.DataFrame, dict[str, float]]]:
    return [(votes, *trial(kind, crowd, votes, seed)) for votes, seed in product(VOTES, SEEDS)]


def run(data: Path | None, out: Output) -> None:
    verdicts, coverage = [], []
    for crowd, kind in product(CROWDS, KINDS):
        for votes, tasks, covered in saved(out.folder, f"pairs, calibration, {crowd}, {kind}", trials, kind, crowd):
            verdicts.append(tasks.assign(crowd=crowd, kind=kind, votes=votes))
            coverage.append({"crowd": crowd, "kind": kind, **covered})
    tasks = pd.concat(verdicts, ignore_index=True)
    setting = ["crowd", "kind"]
    table = tasks.assign(excess=tasks["confidence"] - tasks["right"]).pivot_table(
        "excess", setting, "votes", sort=False
    )
    sure = tasks[tasks["confidence"] >= 0.9].groupby(setting)
    table = table.add_prefix("at ").join(pd.DataFrame(coverage).groupby(setting).mean())
    table["claimed"], table["wrong"] = 1 - sure["confidence"].mean(), 1 - sure["right"].mean()
    columns = {
        "Crowd": "{crowd}",
        "Project": "{kind}",
        "1 vote": "{at 1:+.3f}",
        "3 votes": "{at 3:+.3f}",
        "7 votes": "{at 7:+.3f}",
        "Wrong at 0.9 or more (claimed)": "{wrong:.1%} ({claimed:.1%})",
        "90% rank intervals cover": "{rank:.0%}",
        "90% accuracy intervals cover": "{accuracy:.0%}",
    }
    out.publish("pairs-calibration", table.loc[list(product(CROWDS, KINDS))], columns)

    figure = Figure(figsize=(13, 9), layout="constrained")
    grid = figure.subplots(len(KINDS), len(CROWDS), sharex=True, sharey=True, squeeze=False)
    for axes, (kind, crowd) in zip(grid.ravel(), product(KINDS, CROWDS), strict=True):
        axes.plot([0.4, 1], [0.4, 1], color="0.75", lw=1)
        for votes, some in tasks[(tasks["kind"] == kind) & (tasks["crowd"] == crowd)].groupby("votes"):
            bins = some.groupby(pd.cut(some["confidence"], BINS), observed=True)
            points = bins[["confidence", "right"]].mean()[bins.size() >= 100]
            axes.plot(points["confidence"], points["right"], marker="o", ms=3, label=votes)
        axes.set_title(f"{kind}: {crowd}", fontsize=10)
    grid[0, 0].legend(title="votes a task", frameon=False)
    figure.supxlabel("confidence")
    figure.supylabel("share of verdicts that are right (simulated)")
    save(figure, out, "reliability")


if __name__ == "__main__":
    command.run(run)
