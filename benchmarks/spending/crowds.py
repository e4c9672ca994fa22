"""The projects that spending is measured on, each as ballots with their truth."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd

from crowdjury.importers.gold import read_truth
from crowdjury.importers.reading import read_votes
from crowdjury.model.ballots import Ballots
from crowdjury.sheets.options import InputOptions
from kit.crowds import labels, labels_sets

FEWEST_TASKS, MOST_TASKS, MOST_VOTES = 30, 600, 7
# The chance of a right vote on an easy task and on a hard one, how far people differ, and the share of hard tasks.
SIMULATED = {"easy": (0.96, 0.75, 0.03, 0.1), "middling": (0.9, 0.6, 0.08, 0.3), "noisy": (0.75, 0.55, 0.15, 0.3)}


class Project(NamedTuple):
    ballots: Ballots
    truth: pd.DataFrame


def label_set(data: Path, name: str, seed: int, team: int | None = None) -> Project | None:
    """Tasks with a truth and three to seven votes, or those that a real `team` shares. None if they are too few."""
    (votes, truth), rng = labels_sets.load(data, name), np.random.default_rng(seed)
    votes = votes[votes["task"].isin(truth.index)].drop_duplicates(["task", "worker"])
    votes = votes[votes.groupby("task")["worker"].transform("size") >= max(3, team or 0)]
    if team and len(votes):
        votes = _of_a_team(votes, team, rng)
    if votes["task"].nunique() < FEWEST_TASKS:
        return None
    votes = votes[votes["task"].isin(rng.permutation(votes["task"].unique())[:MOST_TASKS])]
    votes = votes.sample(frac=1, random_state=seed).groupby("task").head(MOST_VOTES)
    return _read(votes, truth.loc[votes["task"].unique()].reset_index())


def simulated(crowd: str, team: int, tasks: int, seed: int) -> Project:
    """Two classes for an even seed, and five for an odd one."""
    easy, hard, spread, hard_share = SIMULATED[crowd]
    rates = labels.skills(seed, team, easy, hard, spread, n_classes=5 if seed % 2 else 2)
    drawn = labels.simulate(seed, rates, tasks, team, hard_share)
    return _read(drawn.votes, pd.DataFrame({"task": range(tasks), "label": drawn.truth}))


def other_kind(data: Path, name: str) -> Project:
    votes, truth = (
        pd.DataFrame(map(json.loads, (data / name / file).read_text("utf-8").splitlines()))
        for file in ("votes.jsonl", "truth.jsonl")
    )
    truth = truth.head(MOST_TASKS)
    tables = (table.assign(answer=table["answer"].map(json.dumps)) for table in (votes, truth))
    votes, truth = (table[table["task"].isin(truth["task"])] for table in tables)
    return _read(votes, truth, name.split("/")[0])


def _of_a_team(votes: pd.DataFrame, size: int, rng: np.random.Generator) -> pd.DataFrame:
    """Each annotator is drawn from those who share the most tasks with the ones before."""
    team: list[str] = []
    for _ in range(size):
        shared = votes.loc[~votes["worker"].isin(team), "worker"].value_counts().sort_index()
        team.append(rng.choice(shared.index[shared >= shared.max() / 2]))
        votes = votes[votes["task"].isin(votes.loc[votes["worker"] == team[-1], "task"])]
    return votes[votes["worker"].isin(team)]


def _read(votes: pd.DataFrame, truth: pd.DataFrame, kind: str | None = None) -> Project:
    """Through files, as `crowdjury replay` reads them."""
    with TemporaryDirectory() as folder:
        votes.to_csv(votes_file := Path(folder, "votes.csv"), index=False)
        truth.to_csv(truth_file := Path(folder, "truth.csv"), index=False)
        ballots, policy = read_votes([votes_file], options := InputOptions(kind=kind))
        return Project(ballots, read_truth(truth_file, ballots, policy, options)[0])
