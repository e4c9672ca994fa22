"""Crowds beside a model that has seen their votes, or an honest one that is easily taken for such a model."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from kit.crowds.labels import Crowd, simulate, skills
from kit.crowds.labels_models import model


def team(seed: int, votes: int | tuple[int, int], tasks: int = 600, classes: int = 2, hard_share: float = 0) -> Crowd:
    """Five people who are 80% right, and 60% on hard tasks."""
    return simulate(seed, skills(seed, 5, easy=0.8, n_classes=classes), tasks, votes, hard_share)


def tie_break(seed: int) -> Crowd:
    """Two votes, and a third where they differ."""
    crowd = team(seed, 3)
    by_task = crowd.votes.groupby("task")
    differ = by_task["label"].transform(lambda labels: labels.iloc[0] != labels.iloc[1])
    return replace(crowd, votes=crowd.votes[(by_task.cumcount() < 2) | differ])


def unequal_pair(seed: int) -> Crowd:
    """The same two people vote on every task. One is 95% right, and the other 65%."""
    return simulate(seed, np.array([0.95, 0.65])[:, None, None] * np.ones((2, 2, 2)), 600, 2, hard_share=0)


def majority(seed: int, crowd: Crowd) -> pd.DataFrame:
    tally = pd.crosstab(crowd.votes["task"], crowd.votes["label"])
    label = (tally + np.random.default_rng([seed, 5]).random(tally.shape)).idxmax(axis=1)
    return pd.DataFrame({"task": label.index, "model": "model", "label": label.to_numpy()})


def first_vote(seed: int, crowd: Crowd) -> pd.DataFrame:
    return crowd.votes.drop_duplicates("task", ignore_index=True)[["task", "label"]].assign(model="model")


def mixed(seed: int, answers: pd.DataFrame, others: pd.DataFrame, share: float) -> pd.DataFrame:
    """`answers`, but for a random share of the tasks, which get those of `others`."""
    swapped = np.random.default_rng([seed, 6]).random(len(answers)) < share
    return answers.assign(label=answers["label"].mask(swapped, others["label"]))


def trained(seed: int, crowd: Crowd) -> pd.DataFrame:
    """A kernel regression from noisy features to the votes' shares, which answers the tasks that it was fitted on."""
    classes = np.eye(crowd.shares.shape[1])
    rng = np.random.default_rng([seed, 7])
    features = rng.normal(size=(len(crowd.truth), 30)) + rng.normal(0, 0.4, (len(classes), 30))[crowd.truth]
    length = (features**2).sum(axis=1)
    kernel = np.exp((2 * features @ features.T - length - length[:, None]) / 30)
    shares = pd.DataFrame(classes[crowd.votes["label"]]).groupby(crowd.votes["task"].to_numpy()).mean()
    fitted = kernel @ np.linalg.solve(kernel + np.eye(len(kernel)), shares)
    return pd.DataFrame({"task": shares.index, "model": "model", "label": fitted.argmax(axis=1)})


CROWDS: dict[str, Callable[[int], Crowd]] = {
    "1 vote": lambda seed: team(seed, 1),
    "2 votes": lambda seed: team(seed, 2),
    "3 votes": lambda seed: team(seed, 3),
    "5 votes": lambda seed: team(seed, 5),
    "1 or 2 votes": lambda seed: team(seed, (1, 2)),
    "1 to 3 votes": lambda seed: team(seed, (1, 3)),
    "1 to 3, 100 tasks": lambda seed: team(seed, (1, 3), tasks=100),
    "1 to 3, 30% hard": lambda seed: team(seed, (1, 3), hard_share=0.3),
    "1 to 3, 30 classes": lambda seed: team(seed, (1, 3), classes=30),
    "a third on a tie": tie_break,
    "an unequal pair": unequal_pair,
}
Model = Callable[[int, Crowd], pd.DataFrame]
HONEST: dict[str, Model] = {
    "85% right": lambda seed, crowd: model(seed, crowd, 0.85),
    "97% right": lambda seed, crowd: model(seed, crowd, 0.97),
    "always right": lambda seed, crowd: model(seed, crowd, 1),
}
LEAKY: dict[str, Model] = {
    "majority": majority,
    "first vote": first_vote,
    "half copied": lambda seed, crowd: mixed(seed, majority(seed, crowd), model(seed, crowd, 0.85), 0.5),
    "majority, noisy": lambda seed, crowd: mixed(seed, majority(seed, crowd), model(seed, crowd, 0.5), 0.2),
    "first vote, noisy": lambda seed, crowd: mixed(seed, first_vote(seed, crowd), model(seed, crowd, 0.5), 0.2),
    "trained": trained,
}
