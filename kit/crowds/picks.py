"""Crowds that pick one of each task's own choices: simulated ones, and real votes with each task's classes shuffled."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from crowdjury.judge.pipeline import judge
from crowdjury.labelstudio.config import parse_config
from crowdjury.model.ballots import Ballots
from crowdjury.model.policy import make_policy
from crowdjury.sheets.source import answer_table
from kit.crowds import labels_sets
from kit.task_choices import ONE

FORM = parse_config(ONE.replace('<Choice value="None of these"/>', ""))


class Crowd(NamedTuple):
    choices: dict[Any, list[str]]  # by task
    votes: pd.DataFrame  # task, worker, answer
    truth: dict[Any, str]


@dataclass(frozen=True)
class Habits:
    fewest: int = 4  # choices on a task
    most: int = 4
    lazy: float = 0.0  # the share of workers who always take the first choice
    first_is_best: float = 0.0  # the share of lists that a model has put in order
    votes: int = 3
    tasks: int = 600
    workers: int = 8


SCENARIOS = {
    "four choices": Habits(),
    "two votes": Habits(votes=2),
    "2 to 10 choices": Habits(fewest=2, most=10),
    "a quarter always take the first": Habits(lazy=0.25),
    "the first is mostly the best": Habits(first_is_best=0.6),
    "50 tasks": Habits(tasks=50),
}


def simulate(habits: Habits, seed: int) -> Crowd:
    """Each choice has a worth, which each worker sees through noise of their own. So mistakes favour the runner-up."""
    rng = np.random.default_rng(seed)
    noise, choices, rows, truth = rng.uniform(0.2, 1.2, habits.workers), {}, [], {}
    for task in range(habits.tasks):
        worth = rng.normal(size=rng.integers(habits.fewest, habits.most + 1))
        worth[worth.argmax()] += 0.5
        worth = -np.sort(-worth) if rng.random() < habits.first_is_best else worth
        choices[task] = own = [f"answer {at} to {task}" for at in range(len(worth))]
        truth[task] = own[worth.argmax()]
        for worker in rng.choice(habits.workers, habits.votes, replace=False).tolist():
            seen = worth + rng.normal(0, noise[worker], len(worth))
            rows.append((task, worker, own[0 if worker < habits.lazy * habits.workers else seen.argmax()]))
    return Crowd(choices, pd.DataFrame(rows, columns=["task", "worker", "answer"]), truth)


def shuffled(data: Path, name: str, votes: int) -> Crowd:
    given, truth = labels_sets.load(data, name)
    given, rng = labels_sets.cut(given[given["task"].isin(truth.index)], votes), np.random.default_rng(0)
    classes = sorted({*given["label"], *truth})
    choices = {task: [f"{each} on {task}" for each in rng.permutation(classes)] for task in given["task"].tolist()}
    answers = [f"{label} on {task}" for task, label in zip(given["task"], given["label"], strict=True)]
    return Crowd(choices, given.assign(answer=answers), {task: f"{truth[task]} on {task}" for task in choices})


def score(crowd: Crowd) -> dict[str, float]:
    """The peer is the majority, which is given its share of the credit for a tie."""
    data = {task: {"answers": [{"value": each} for each in own]} for task, own in crowd.choices.items()}
    votes = crowd.votes.reset_index(drop=True)[["task", "worker", "answer"]].astype(object)
    answers = answer_table(votes.index, **votes, question="best", reason="")
    tasks = judge(Ballots(FORM, data, answers), make_policy({})).tasks
    right, claimed = tasks["verdict"] == tasks["task"].map(crowd.truth), tasks["confidence"]
    majority = []
    for task, given in votes.groupby("task")["answer"]:
        counts = Counter(given)
        top = [each for each, count in counts.items() if count == max(counts.values())]
        majority.append((crowd.truth[task] in top) / len(top))
    sure = claimed >= 0.9
    return {
        "right": right.mean(),
        "majority": np.mean(majority),
        "claimed": claimed.mean(),
        "sure": sure.mean(),
        "sure_right": right[sure].mean(),
    }
