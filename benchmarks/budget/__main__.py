"""Two votes a task as a budget, against a flat overlap of two; and the forecast of votes against what is spent."""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.command import parse, report, run_named
from crowdjury.triage.budget import expected_votes
from kit.builders import judged, task
from kit.spending import spend

TASKS = 120
TEAMS = {"all 80%": [0.8] * 5, "65 to 95%": [0.65, 0.75, 0.8, 0.85, 0.95]}
POLICIES = {"budget of 240": {"budget": 2 * TASKS}, "flat 2": {"min_votes": 2, "max_votes": 2}}


def budgets(seeds: int, out: Path) -> None:
    rows = []
    for team, accuracy in TEAMS.items():
        for name, policy in POLICIES.items():
            for seed in range(seeds):
                judgement, truth = spend(np.random.default_rng(seed), TASKS, accuracy, policy)
                right = (judgement.tasks["label"].str[0] == truth).mean()
                unseen = (judgement.statuses["votes"] == 0).sum()
                rows.append(
                    {"team": team, "policy": name, "right": 100 * right, "unseen": unseen, "votes": judgement.spent}
                )
    report(pd.DataFrame(rows).groupby(["team", "policy"]).mean(), f"Mean of {seeds} seeds", out / "budget.csv")


def forecasts() -> None:
    for accuracy in (0.7, 0.8, 0.9):
        done, _ = spend(np.random.default_rng(0), TASKS, [accuracy] * 6, {})
        first = done.answers[done.answers["task"] < TASKS // 3].groupby("task")
        begun = [
            task(n, "".join(dict(zip(own["worker"], own["answer"], strict=True)).get(w, ".")[0] for w in range(6)))
            for n, own in first
        ]
        early = judged([*begun, *(task(n, "") for n in range(len(begun), TASKS))], pool=range(1, 7))
        forecast = early.spent + expected_votes(early.statuses, early.policy)
        print(f"Six annotators at {accuracy:.0%}: forecast after a third, {forecast} votes; spent, {done.spent}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    flags = parse(parser)
    parts = {f"budget, {flags.seeds} seeds": partial(budgets, flags.seeds, flags.out), "budget, forecast": forecasts}
    run_named(parts, flags.out)
