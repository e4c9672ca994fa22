"""Simulated crowds, experts and projects that are built to break the interval."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from kit.crowds.labels import simulate, skills, spoil
from kit.crowds.review_loop import ANSWERS, Project, Result, draw, infer, real_error


def crowd(seed: int, tasks: int = 600, votes: int = 3, fooled: float = 0, inverted: float = 0, **how: float) -> Project:
    """Six annotators. On a share of the tasks they are `fooled` together, and nothing in the votes shows it."""
    made = simulate(seed, spoil(skills(seed, 6, **how), "inverted", inverted), tasks, votes)
    truth = made.truth ^ (np.random.default_rng([seed, 2]).random(tasks) < fooled)
    return Project(made.votes, pd.Series(truth))


def one_sheet(seed: int, size: int = ANSWERS, fill: Callable | None = None, **how: float) -> tuple[Project, Result]:
    project = crowd(seed, **how)
    before = infer(project)
    sheet = draw(project, before, size, seed)
    if fill:
        wrong = real_error(project, before)[sheet["task"]].to_numpy()
        done = fill(wrong, np.random.default_rng([seed, 3]))
        sheet = sheet.assign(label=sheet["label"].astype(object).where(done))
    return project, infer(project, sheet)


def grows(seed: int, new: int, later: int) -> tuple[Project, Result]:
    """The crowd is fooled on 40% of the `new` tasks, which arrive before the last `later` answers."""
    project = crowd(seed)
    is_new = project.truth.index >= len(project.truth) - new
    fooled = is_new & (np.random.default_rng([seed, 3]).random(len(is_new)) < 0.4)
    return _changes(seed, replace(project, truth=project.truth ^ fooled), ~is_new[project.votes["task"]], later)


def gains_votes(seed: int, later: int) -> tuple[Project, Result]:
    """Each task has one vote at first. Those that are not reviewed then get two more."""
    project = crowd(seed)
    return _changes(seed, project, ~project.votes["task"].duplicated().to_numpy(), later)


def _changes(seed: int, project: Project, is_early: np.ndarray, later: int) -> tuple[Project, Result]:
    early = replace(project, votes=project.votes[is_early])
    sheet = draw(early, infer(early), ANSWERS - later, seed)
    project = replace(project, votes=project.votes[is_early | ~project.votes["task"].isin(sheet["task"])])
    if later:
        sheet = pd.concat([sheet, draw(project, infer(project, sheet), later, seed)])
    return project, infer(project, sheet)


CASES = {
    "fooled together on 25%": partial(one_sheet, fooled=0.25),
    "nearly perfect, but fooled on 4%": partial(one_sheet, fooled=0.04, easy=0.95, hard=0.95),
    "four of six answer backwards": partial(one_sheet, inverted=0.67),
    "one vote a task": partial(one_sheet, votes=1),
    "130 tasks": partial(one_sheet, tasks=130),
    "20 answers": partial(one_sheet, size=20),
    "the sheet is half filled": partial(one_sheet, fill=lambda wrong, rng: np.arange(len(wrong)) < 50),
    "half the wrong verdicts are passed over": partial(
        one_sheet, fill=lambda wrong, rng: ~wrong | (rng.random(len(wrong)) < 0.5)
    ),
    "60 worse tasks arrive at the end": partial(grows, new=60, later=0),
    "120 worse tasks arrive at answer 70": partial(grows, new=120, later=30),
    "300 worse tasks arrive at answer 50": partial(grows, new=300, later=50),
    "votes arrive at answer 50": partial(gains_votes, later=50),
    "votes arrive at the end": partial(gains_votes, later=0),
}
