"""The crowds of `benchmarks.pairs.models`."""

import numpy as np
import pandas as pd

from crowdjury.engines.pairs import infer_ranking
from kit.crowds import pairs as crowds

KINDS = {
    "recurring": lambda rng, people, votes: crowds.recurring(rng, people, 100, 400, votes),
    "one-off": lambda rng, people, votes: crowds.one_off(rng, people, 400, votes),
    "leaderboard": lambda rng, people, votes: crowds.leaderboard(rng, people, 20, 400, votes),
}


def answers_of(
    rng: np.random.Generator, project: crowds.Project, noise: float = 1, scored: bool = False, name: str = "model"
) -> pd.DataFrame:
    """A model that misjudges each item in one way throughout, and each task a little more."""
    tasks = project.votes.drop_duplicates("task")[["task", "left", "right"]]
    view = rng.normal(0, noise, len(project.score))
    margin = project.margin + view[tasks["left"]] - view[tasks["right"]] + rng.normal(0, noise / 2, len(tasks))
    answers = tasks.assign(model=name, side=np.where(margin > 0, "left", "right"))
    return answers.assign(score=np.abs(margin)) if scored else answers


def trained_on(rng: np.random.Generator, project: crowds.Project, noise: float = 0, share: float = 1) -> pd.DataFrame:
    """A model that has learnt the items' scores from the first `share` of the votes, to within `noise` of their sd."""
    tasks = project.votes.drop_duplicates("task")[["task", "left", "right"]]
    learnt = infer_ranking(project.votes[project.votes["task"] < share * len(tasks)]).items["score"]
    score = learnt.reindex(range(len(project.score)), fill_value=0) / learnt.std()
    score = score.to_numpy() + rng.normal(0, noise, len(score))
    return tasks.assign(model="model", side=np.where(score[tasks["left"]] > score[tasks["right"]], "left", "right"))
