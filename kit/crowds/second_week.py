"""Two weeks of one simulated team, for projects that start from an earlier one."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from crowdjury.judge.pipeline import judge
from crowdjury.model.judgement import Judgement
from kit.crowds.labels import Crowd, simulate
from kit.few_tasks import Project

LAST_WEEK, THIS_WEEK = 600, 100
BEST = 0
ON_EASY = np.array([0.97, 0.9, 0.85, 0.8, 0.65])


def rates(classes: int = 3, on_easy: np.ndarray = ON_EASY) -> np.ndarray:
    """As `simulate` takes them. On a hard task, people keep half of their lead over a guess."""
    return np.repeat(np.column_stack([on_easy, (on_easy + 1 / classes) / 2])[:, :, None], classes, axis=2)


def last_week(seed: int, classes: int = 3, **how) -> Crowd:
    return simulate(2 * seed, rates(classes), LAST_WEEK, 2, **how)


def this_week(seed: int, classes: int = 3, on_easy: np.ndarray = ON_EASY, **how) -> Crowd:
    return simulate(2 * seed + 1, rates(classes, on_easy), **({"n_tasks": THIS_WEEK, "votes": 2} | how))


def _shares(classes: int, common: int) -> tuple[float, ...]:
    return tuple(np.where(np.arange(classes) == common, 0.8, 0.2 / (classes - 1)))


# From a seed and the number of classes: last week, and this week.
CHANGES: dict[str, Callable[[int, int], tuple[Crowd, Crowd]]] = {
    "nothing": lambda seed, k: (last_week(seed, k), this_week(seed, k)),
    "the best now guesses": lambda seed, k: (last_week(seed, k), this_week(seed, k, np.r_[1 / k, ON_EASY[1:]])),
    "the best is now the worst": lambda seed, k: (last_week(seed, k), this_week(seed, k, ON_EASY[[4, 1, 2, 3, 0]])),
    "everybody is 10 points worse": lambda seed, k: (last_week(seed, k), this_week(seed, k, ON_EASY - 0.1)),
    "80% of tasks are hard": lambda seed, k: (last_week(seed, k), this_week(seed, k, hard_share=0.8)),
    "another class is 80% of tasks": lambda seed, k: (
        last_week(seed, k, class_shares=_shares(k, 0)),
        this_week(seed, k, class_shares=_shares(k, 1)),
    ),
}


def guessing(votes: pd.DataFrame, worker: object, column: str, seed: int) -> pd.DataFrame:
    """The worker's answers are drawn from everybody's, whatever the task."""
    drawn = np.random.default_rng([seed, 8]).permutation(len(votes))
    return votes.assign(**{column: votes[column].mask(votes["worker"] == worker, votes[column].to_numpy()[drawn])})


def after(earlier: Project, project: Project) -> Project:
    return replace(project, ballots=replace(project.ballots, earlier=judged(earlier).to_hand_on))


def judged(project: Project) -> Judgement:
    return judge(project.ballots, project.policy)
