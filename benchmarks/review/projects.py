"""The projects that are reviewed: public votes cut down to a small team's, and simulated comparisons."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from crowdjury import infer_ranking
from kit.crowds import pairs as crowds
from kit.crowds.labels_sets import load
from kit.crowds.review_loop import Project

TEN = ("rte", "trec", "product", "sp_amt", "zencrowd_all", "dog_2group_hard", "dog", "web", "ms", "cf")
PAIRS = ("reading", "rank_presidents", "rank_nfl")
TASKS = 600
VOTES = 3

Maker = Callable[[int], Project]
"""From a seed."""


def label_sets(data: Path | None, votes: int = VOTES) -> dict[str, Maker]:
    if not _are_present(data, "labels", (*TEN, "barzan")):
        return {}
    return {name: partial(_cut, *load(data, name), most=votes) for name in (*TEN, "barzan")}


def comparison_sets(data: Path | None) -> dict[str, Maker]:
    if not _are_present(data, "pairs", PAIRS):
        return {}
    makers = {name: partial(_cut, *_pairs(data / "pairs" / name), engine=infer_ranking) for name in PAIRS}
    return makers | {
        "simulated, 100 items": partial(_simulated, partial(crowds.recurring, items=100)),
        "simulated, 25 items: pairs repeat": partial(_simulated, partial(crowds.recurring, items=25)),
        "simulated, each pair once": partial(_simulated, crowds.one_off),
        "simulated leaderboard": partial(_simulated, partial(crowds.leaderboard, items=8)),
    }


def _are_present(data: Path | None, kind: str, names: tuple[str, ...]) -> bool:
    present = data is not None and all((data / kind / name).is_dir() for name in names)
    if not present:
        print(f"Skipping the public sets: --data needs {kind}/NAME for {', '.join(names)}.")
    return present


def _cut(votes: pd.DataFrame, truth: pd.Series, seed: int, most: int = VOTES, **how: Callable) -> Project:
    truth = truth[truth.index.isin(votes["task"])]
    truth = truth.sample(min(TASKS, len(truth)), random_state=seed)
    kept = votes[votes["task"].isin(truth.index)].sample(frac=1, random_state=seed).groupby("task").head(most)
    return Project(kept.assign(task=truth.index.get_indexer(kept["task"])), truth.reset_index(drop=True), **how)


def _pairs(folder: Path) -> tuple[pd.DataFrame, pd.Series]:
    """A task for each pair that the truth orders, with its sides as in its first vote."""
    votes, score = pd.read_csv(folder / "votes.csv"), pd.read_csv(folder / "truth.csv", index_col="item")["score"]
    votes["task"] = votes.groupby(list(np.sort(votes[["left", "right"]].to_numpy(), axis=1).T)).ngroup()
    votes[["left", "right"]] = votes.groupby("task")[["left", "right"]].transform("first")
    margin = (votes["left"].map(score) - votes["right"].map(score)).groupby(votes["task"]).first()
    return votes, np.sign(margin).map({1: "left", -1: "right"}).dropna()


def _simulated(kind: Callable, seed: int) -> Project:
    rng = np.random.default_rng(seed)
    made = kind(rng, crowds.crowd(rng), tasks=TASKS, votes=VOTES)
    return Project(made.votes, pd.Series(made.side), partial(infer_ranking, per_task=made.per_task))
