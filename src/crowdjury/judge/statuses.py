"""Gather what triage needs to know about each task, and combine its answers over the questions."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import pandas as pd

from crowdjury.labelstudio.tasks import Id
from crowdjury.settings import Policy
from crowdjury.triage.status import COLLECTING, NEEDS_EXPERT, SETTLED, neediest, triage, within_budget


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
    spent: int,
    stalled: Collection[Id],
    left: pd.Series | None,
) -> tuple[pd.Series, pd.DataFrame]:
    """The status of each row of `tasks`, and the table of statuses by task."""
    seen = answers.loc[answers["worker"].isin(pool), ["task", "worker"]].drop_duplicates()["task"].value_counts()
    votes = answers[(answers["reason"] == "") & ~answers["gold"]].drop_duplicates(["task", "question", "value"])
    keys = pd.MultiIndex.from_frame(tasks[["task", "question"]])
    split = votes.loc[votes.duplicated(["task", "question"]), ["task", "question"]]
    backed = pd.MultiIndex.from_frame(tasks[["task", "question", "verdict"]]).isin(
        pd.MultiIndex.from_frame(votes[["task", "question", "value"]])
    )
    by_task = tasks.groupby("task", sort=False)
    # Until the first person turns up we cannot know that nobody will.
    team = len(pool) or policy.max_votes
    available = (team - tasks["task"].map(seen).fillna(0) if left is None else tasks["task"].map(left)).astype(int)
    # The one person left may be the one who walked away from the task. They may also come back, and disagree.
    given_up = (available == 1) & tasks["task"].isin(stalled) & (tasks["votes"] > 0)
    evidence = tasks[["confidence", "difficulty", "votes", "gold"]].assign(
        unanimous=backed & ~keys.isin(pd.MultiIndex.from_frame(split)) & ~given_up,
        asked=by_task["votes"].transform("max"),
        available=available.mask(given_up, 0),
        before=_before(tasks, earlier),
    )
    needs = triage(evidence, policy, team)

    # A follow-up question, or one that everybody passes over, must not hold its task open.
    answered = (evidence["asked"] >= policy.min_votes) | by_task["gold"].transform("any")
    passed_over = answered & (tasks["votes"] == 0) & ~tasks["gold"]
    follow_up = tasks["question"].isin(conditional) & (not set(tasks["question"].unique()) <= set(conditional))
    idle = passed_over | follow_up
    deciding = needs.assign(
        status=needs["status"].mask(idle, SETTLED),
        wanted=needs["wanted"].mask(idle, 0),
        priority=needs["priority"].mask(idle, 0.0),
    )
    statuses = neediest(deciding.set_axis(pd.Index(tasks["task"], dtype=object)))
    if policy.budget is not None:
        statuses["wanted"] = within_budget(statuses, policy.budget - spent)

    unasked = (evidence["available"] == 0) & (evidence["asked"] < policy.max_votes)
    summary = tasks.assign(hard=tasks["hard"].fillna(False).astype(bool), unasked=unasked).groupby("task", sort=False)
    statuses = statuses.join(
        summary.agg(confidence=("confidence", "min"), votes=("votes", "max"), hard=("hard", "any"))
    ).assign(exhausted=summary["unasked"].any() & (statuses["status"] == NEEDS_EXPERT))
    return needs["status"].mask(passed_over, COLLECTING), statuses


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
