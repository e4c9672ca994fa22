"""Claimed against real error through `judge`, beside undated models that have seen the votes, and honest ones."""

from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import command
from crowdjury.judge.pipeline import judge
from crowdjury.model.ballots import Ballots, model_table
from crowdjury.model.policy import Policy
from crowdjury.model.questions import Form, Question
from crowdjury.model.statuses import SETTLED
from crowdjury.sheets.source import answer_table
from kit.crowds.labels import Crowd
from kit.crowds.leaks import CROWDS, HONEST, LEAKY

SEEDS = range(5)


def settle(crowd: Crowd, models: pd.DataFrame | None) -> dict[str, float]:
    votes = crowd.votes.assign(answer=crowd.votes["label"].astype(str)).drop(columns="label")
    answers = answer_table(votes.index, **votes, question="label", reason="")
    ballots = Ballots(Form((Question("label", "label", "choices"),)), {task: {} for task in votes["task"]}, answers)
    if models is not None:
        rows = ((row.task, row.model, "label", str(row.label), None) for row in models.itertuples())
        ballots = replace(ballots, models=model_table(rows))
    judgement = judge(ballots, Policy())
    settled = judgement.tasks[judgement.tasks["status"] == SETTLED]
    return {
        "has weight": any(score.weight for score in judgement.models),
        "settled": len(settled),
        "claimed": (1 - settled["confidence"]).sum(),
        "real": (settled["verdict"].astype(int) != crowd.truth[settled["task"].to_numpy(int)]).sum(),
    }


def leaks(data: Path | None, out: Path) -> None:
    rows = {}
    for name, seed in product(CROWDS, SEEDS):
        crowd = CROWDS[name](seed)
        rows[name, "none", seed] = settle(crowd, None)
        rows |= {(name, kind, seed): settle(crowd, draw(seed, crowd)) for kind, draw in (HONEST | LEAKY).items()}
    table = pd.DataFrame(rows).T.astype(float).groupby(level=[0, 1], sort=False).mean().rename_axis(["crowd", "model"])
    table[["claimed", "real"]] = 100 * table[["claimed", "real"]].div(table["settled"].replace(0, np.nan), axis=0)
    command.report(table, "Settled tasks, and their error in %", out / "models-leaks.csv")


if __name__ == "__main__":
    command.run(leaks)
