"""Two votes a task as a budget, against a flat overlap of two; and the forecast of votes against what is spent."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.command import report
from crowdjury.triage.budget import expected_votes
from kit.builders import judged, task
from kit.spending import spend

TASKS = 120
TEAMS = {"all 80%": [0.8] * 5, "65 to 95%": [0.65, 0.75, 0.8, 0.85, 0.95]}
POLICIES = {"budget of 240": {"budget": 2 * TASKS}, "flat 2": {"min_votes": 2, "max_votes": 2}}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--out", type=Path, required=True)
parser.add_argument("--seeds", type=int, default=10)
flags = parser.parse_args()
flags.out.mkdir(parents=True, exist_ok=True)

rows = []
for team, accuracy in TEAMS.items():
    for name, policy in POLICIES.items():
        for seed in range(flags.seeds):
            judgement, truth = spend(np.random.default_rng(seed), TASKS, accuracy, policy)
            right = (judgement.tasks["label"].str[0] == truth).mean()
            unseen = (judgement.statuses["votes"] == 0).sum()
            rows.append(
                {"team": team, "policy": name, "right": 100 * right, "unseen": unseen, "votes": judgement.spent}
            )
report(pd.DataFrame(rows).groupby(["team", "policy"]).mean(), f"Mean of {flags.seeds} seeds", flags.out / "budget.csv")

for accuracy in (0.7, 0.8, 0.9):
    done, _ = spend(np.random.default_rng(0), TASKS, [accuracy] * 6, {})
    first = done.answers[done.answers["task"] < TASKS // 3].groupby("task")
    begun = [
        task(n, "".join(dict(zip(own["worker"], own["answer"], strict=True)).get(w, ".")[0] for w in range(6)))
        for n, own in first
    ]
    early = judged([*begun, *(task(n, "") for n in range(len(begun), TASKS))], pool=range(1, 7))
    forecast = early.spent + expected_votes(early.statuses, early.policy)
    print(f"Six annotators at {accuracy:.0%}: after a third, {forecast} votes are forecast; {done.spent} are spent.")
