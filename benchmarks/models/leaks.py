"""Claimed against real error through `judge`, beside undated models that have seen the votes, and honest ones."""

from dataclasses import replace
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
from kit.output import Output, cells
from kit.parts import saved

SEEDS = range(5)
COLUMNS = {
    "Votes a task": "{crowd}",
    "No model": "{none}",
    "Honest, 97% right": "{97% right}",
    "Half": "{half copied}",
    "Noisy": "{majority, noisy}",
    "Trained": "{trained}",
}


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


def trials(name: str) -> dict[tuple[str, str, int], dict[str, float]]:
    rows = {}
    for seed in SEEDS:
        crowd = CROWDS[name](seed)
        rows[name, "none", seed] = settle(crowd, None)
        rows |= {(name, kind, seed): settle(crowd, draw(seed, crowd)) for kind, draw in (HONEST | LEAKY).items()}
    return rows


def leaks(data: Path | None, out: Output) -> None:
    rows = {}
    for name in CROWDS:
        rows |= saved(out.folder, f"models, leaks, {name}", trials, name)
    table = pd.DataFrame(rows).T.astype(float).groupby(level=[0, 1], sort=False).mean().rename_axis(["crowd", "model"])
    table[["claimed", "real"]] = 100 * table[["claimed", "real"]].div(table["settled"].replace(0, np.nan), axis=0)
    table.to_csv(out / "models-leaks-measures.csv")
    errors = cells(table, "{claimed:.1f} / {real:.1f}").replace("", "none settle")
    seeds = (len(SEEDS) * table["has weight"]).map("{:.0f}: ".format).mask(table.index.isin(["none"], "model"), "")
    out.publish("models-leaks", (seeds + errors).unstack().loc[list(CROWDS)], COLUMNS)


if __name__ == "__main__":
    command.run(leaks)
