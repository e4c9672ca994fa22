"""Gather what triage needs to know about each task, and combine its answers over the questions."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from crowdjury.labelstudio.tasks import Id
from crowdjury.settings import Policy
from crowdjury.triage.status import NEEDS_EXPERT, SETTLED, neediest, triage, within_budget


class Earlier(NamedTuple):
    """What a task's prediction last said about one question."""

    status: str
    votes: int
    label: str | None  # None where the verdict was withheld


def assign_statuses(
    tasks: pd.DataFrame,
    answers: pd.DataFrame,
    policy: Policy,
    *,
    pool: Collection[Id],
    earlier: Mapping[tuple[Id, str], Earlier],
    conditional: Collection[str],
    passive: Collection[str],
    shared: Mapping[str, pd.Series],
    spent: int,
    stalled: Collection[Id],
    left: pd.Series | None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`status` and `in_doubt` for each row of `tasks`, and the table of statuses by task.

    `shared` has, for each question where tasks share verdicts, a number that such tasks have in common.
    """
    seen = answers.loc[answers["worker"].isin(pool), ["task", "worker"]].drop_duplicates()["task"].value_counts()
    cast = answers[(answers["reason"] == "") & ~answers["gold"]]
    votes = cast.drop_duplicates(["task", "question", "value"])
    keys = pd.MultiIndex.from_frame(tasks[["task", "question"]])
    split = votes.loc[votes.duplicated(["task", "question"]), ["task", "question"]]
    backed = pd.MultiIndex.from_frame(tasks[["task", "question", "verdict"]]).isin(
        pd.MultiIndex.from_frame(votes[["task", "question", "value"]])
    )
    by_task, is_passive = tasks.groupby("task", sort=False), tasks["question"].isin(passive)
    # Until the first person turns up we cannot know that nobody will.
    team = len(pool) or policy.max_votes
    available = (team - tasks["task"].map(seen).fillna(0) if left is None else tasks["task"].map(left)).astype(int)
    # The one person left may be the one who walked away from the task. They may also come back, and disagree.
    given_up = (available == 1) & tasks["task"].isin(stalled) & (tasks["votes"] > 0)
    voters, unanimous = _pooled(tasks, cast, backed & ~keys.isin(pd.MultiIndex.from_frame(split)), shared)
    evidence = tasks[["confidence", "difficulty", "gold"]].assign(
        votes=voters,
        unanimous=unanimous & ~given_up,
        asked=tasks["votes"].mask(is_passive, 0).groupby(tasks["task"], sort=False).transform("max"),
        available=available.mask(given_up, 0),
        before=_before(tasks, earlier),
    )
    needs = triage(evidence, policy, team)

    # A follow-up question, or one that everybody passes over, must not hold its task open.
    answered = (by_task["votes"].transform("max") >= policy.min_votes) | by_task["gold"].transform("any")
    passed_over = answered & (tasks["votes"] == 0) & ~tasks["gold"]
    follow_up = tasks["question"].isin(conditional) & (not set(tasks["question"].unique()) <= set(conditional))
    idle = passed_over | follow_up | is_passive
    deciding = needs.assign(
        status=needs["status"].mask(idle, SETTLED),
        wanted=needs["wanted"].mask(idle, 0),
        priority=needs["priority"].mask(idle, 0.0),
    )
    statuses = neediest(deciding.set_axis(pd.Index(tasks["task"], dtype=object)))
    if policy.budget is not None:
        statuses["wanted"] = within_budget(statuses, policy.budget - spent)

    unasked = (evidence["available"] == 0) & (evidence["asked"] < policy.max_votes)
    hard = tasks["hard"].fillna(False).astype(bool)
    summary = tasks.assign(hard=hard, unasked=unasked).groupby("task", sort=False)
    statuses = statuses.join(
        summary.agg(confidence=("confidence", "min"), votes=("votes", "max"), hard=("hard", "any"))
    ).assign(exhausted=summary["unasked"].any() & (statuses["status"] == NEEDS_EXPERT))
    follows_task = idle & (needs["status"] != SETTLED)
    status = needs["status"].mask(follows_task, tasks["task"].map(statuses["status"]))
    return pd.DataFrame({"status": status, "in_doubt": follows_task & (tasks["votes"] > 0)}), statuses


def _pooled(
    tasks: pd.DataFrame, votes: pd.DataFrame, unanimous: np.ndarray, shared: Mapping[str, pd.Series]
) -> tuple[pd.Series, pd.Series]:
    """How many people stand behind each verdict, and whether they all agree, over all the tasks that share it."""
    voters, agree = tasks["votes"].copy(), pd.Series(unanimous, tasks.index)
    for question, numbers in shared.items():
        own = tasks.loc[(tasks["question"] == question) & (tasks["votes"] > 0), "task"].map(numbers)
        cast = votes[votes["question"] == question]
        people = cast["worker"].groupby(cast["task"].map(numbers)).nunique()
        voters[own.index] = np.maximum(voters[own.index], own.map(people).astype(int))
        agree[own.index] = agree[own.index].groupby(own).transform("all").astype(bool)
    return voters, agree


def _before(tasks: pd.DataFrame, earlier: Mapping[tuple[Id, str], Earlier]) -> list[str] | str:
    """A task keeps the benefit of its last status only while it keeps its verdict and all its votes."""
    if not earlier:
        return ""
    rows = zip(*(tasks[column].tolist() for column in ("task", "question", "votes", "label")), strict=True)
    return [
        last.status
        if (last := earlier.get((task, question))) and last.votes <= votes and last.label in (None, label)
        else ""
        for task, question, votes, label in rows
    ]
