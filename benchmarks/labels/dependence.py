"""Confidence in simulated crowds that err independently, and that confuse classes together. The tests use these too."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.command import report, run
from benchmarks.labels.crowds import Crowd, simulate, skills
from benchmarks.labels.metrics import outcomes, score
from crowdjury.engines.labels import infer_labels

SEEDS = 20


def independent(seed: int, n_tasks: int) -> Crowd:
    """Six annotators who are each 80% right, and vote on every task."""
    return simulate(seed, skills(seed, 6, easy=0.8, spread=0), n_tasks, votes=6, hard_share=0)


def confused(seed: int, n_tasks: int) -> Crowd:
    """Four classes in two pairs. Each task draws its seven voters to its class's twin at a rate of its own."""
    crowd, rng = simulate(seed, skills(seed, 20, n_classes=4), n_tasks, votes=7), np.random.default_rng([seed, 6])
    task = crowd.votes["task"].to_numpy()
    is_drawn = rng.random(len(task)) < rng.beta(0.5, 1.5, n_tasks)[task]
    return replace(crowd, votes=crowd.votes.assign(label=crowd.truth[task] ^ is_drawn))


def measure(crowd: Crowd) -> dict[str, float]:
    probabilities = infer_labels(crowd.votes).probabilities
    tasks = outcomes(probabilities, crowd.truth)
    settled = tasks["confidence"] >= 0.9
    counted = score(infer_labels(crowd.votes, "majority").probabilities, crowd.truth)
    return score(probabilities, crowd.truth) | {
        "below_0.9_pct": 100 * (1 - settled.mean()),
        "wrong_at_0.9_pct": 100 * (1 - tasks["credit"][settled].mean()),
        "majority_log_loss": counted["log_loss"],
    }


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
