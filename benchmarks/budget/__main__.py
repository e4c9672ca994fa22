"""Two votes a task as a budget, against a flat overlap of two; and the forecast of votes against what is spent."""

import argparse
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from benchmarks.command import parse, run_named
from crowdjury.judge.forecast import votes_to_come
from kit.builders import judged, task
from kit.output import Output, same
from kit.parts import saved
from kit.spending import spend

TASKS = 120
TEAMS = {"all 80%": [0.8] * 5, "65 to 95%": [0.65, 0.75, 0.8, 0.85, 0.95]}
POLICIES = {"A budget of 240": {"budget": 2 * TASKS}, "Two votes on every task": {"min_votes": 2, "max_votes": 2}}


def right_pct(team: str, policy: str, seed: int) -> float:
    judgement, truth = spend(np.random.default_rng(seed), TASKS, TEAMS[team], POLICIES[policy])
    return 100 * (judgement.tasks["label"].str[0] == truth).mean()


def budgets(seeds: int, out: Output) -> None:
    runs = product(TEAMS, POLICIES, range(seeds))
    rows = [(*run, saved(out.folder, f"budget, {run}", right_pct, *run)) for run in runs]
    table = (
        pd.DataFrame(rows, columns=["team", "policy", "seed", "right"])
        .pivot_table("right", "team", "policy")
        .loc[list(TEAMS)]
    )
    out.publish("budget", table, {"Annotators' accuracy": "{team}"} | same(POLICIES, ".1f"))


def forecasts(out: Output) -> None:
    rows = []
    for accuracy in (0.7, 0.8, 0.9):
        done, _ = spend(np.random.default_rng(0), TASKS, [accuracy] * 6, {})
        first = done.answers[done.answers["task"] < TASKS // 3].groupby("task")
        begun = [
            task(n, "".join(dict(zip(own["worker"], own["answer"], strict=True)).get(w, ".")[0] for w in range(6)))
            for n, own in first
        ]
        early = judged([*begun, *(task(n, "") for n in range(len(begun), TASKS))], pool=range(1, 7))
        forecast = early.spent + votes_to_come(early)
        rows.append({"Annotators' accuracy": f"{accuracy:.0%}", "Forecast": forecast, "Spent": done.spent})
    out.publish("budget-forecast", pd.DataFrame(rows).set_index("Annotators' accuracy"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    flags = parse(parser)
    parts = {
        f"budget, {flags.seeds} seeds": partial(budgets, flags.seeds, flags.out),
        "budget, forecast": partial(forecasts, flags.out),
    }
    run_named(parts, flags.out)
