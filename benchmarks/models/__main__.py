"""Votes spent and error through `judge`, with and without models.

Each set in DATA/models has votes.csv, models.csv and truth.csv. Tasks are served in a random order, a tenth at
a time, and those already begun get the votes that they want first, as in Label Studio's stream.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import command
from benchmarks.models.kinds import kinds
from benchmarks.models.leaks import leaks
from crowdjury.importers.reading import read_votes
from crowdjury.judge.context import Context, Earlier
from crowdjury.judge.pipeline import judge
from crowdjury.model.ballots import Ballots
from crowdjury.model.policy import Policy
from crowdjury.sheets.options import InputOptions
from kit.crowds.labels_models import SETS
from kit.output import Output
from kit.parts import saved

BATCHES = 10
POLICIES = {
    "people alone": Policy(min_votes=2, models=()),
    "with models": Policy(min_votes=2),
}


def run(ballots: Ballots, policy: Policy, truth: pd.Series) -> dict[str, float]:
    tasks, answers = pd.Index(list(ballots.data), dtype=object), ballots.answers
    task, place = tasks.get_indexer(answers["task"]), answers.groupby("task").cumcount().to_numpy()
    batch = np.random.default_rng(0).permutation(len(tasks)) % BATCHES
    recorded, asked, earlier, turn = np.bincount(task), np.zeros(len(tasks), int), {}, 0
    while True:
        context = Context(set(answers["worker"]), earlier, left=pd.Series(recorded - asked, tasks))
        judgement = judge(replace(ballots, answers=answers[place < asked[task]]), policy, context)
        rows = judgement.tasks
        granted = np.minimum(judgement.statuses["wanted"].to_numpy(), recorded - asked) * (batch <= turn)
        if turn >= BATCHES and not granted.any():
            break
        asked, turn = asked + granted, turn + 1
        last = rows[["task", "question", "status", "votes", "label"]].itertuples(index=False)
        earlier = {(each, question): Earlier(*rest) for each, question, *rest in last}
    wrong, lone = rows["verdict"] != rows["task"].map(truth), rows["votes"] == 1
    return {
        "votes a task": asked.mean(),
        "error %": 100 * wrong.mean(),
        "on one vote %": 100 * lone.mean(),
        "their error %": 100 * wrong[lone].mean(),
        "claimed %": 100 * (1 - rows["confidence"][lone].mean()),
    }


def loop(folder: Path | None, out: Output) -> None:
    if folder is None or not (folder / "models").is_dir():
        print("Skipped: there are no sets of votes and models in --data.")
        return
    results = {}
    for data in (folder / "models" / name for name in SETS):
        ballots, _ = read_votes([data / "votes.csv"], InputOptions(models=data / "models.csv"))
        truth = pd.read_csv(data / "truth.csv", dtype=str, index_col="task").iloc[:, 0]
        for name, policy in POLICIES.items():
            results[name, data.name] = saved(out.folder, f"models, {data.name}, {name}", run, ballots, policy, truth)
    both = pd.DataFrame(results).T
    table = both.loc["with models"].join(both.loc["people alone"].add_prefix("alone, "))
    table.loc["mean"] = table.filter(regex="^(alone, )?(votes a task|error %)").mean()
    columns = {
        "Set": "{index}",
        "People alone: votes a task": "{alone, votes a task:.2f}",
        "Their error, %": "{alone, error %:.1f}",
        "With models: votes a task": "{votes a task:.2f}",
        "Error, %": "{error %:.1f}",
        "Tasks on one vote, %": "{on one vote %:.0f}",
        "Wrong among those, %": "{their error %:.1f}",
        "Claimed, %": "{claimed %:.1f}",
    }
    out.publish("models-loop", table, columns)


if __name__ == "__main__":
    command.run(loop, leaks, kinds)
