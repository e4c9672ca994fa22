"""Gather what triage needs to know about each task, and combine its answers over the questions."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from crowdjury import kinds
from crowdjury.judge.context import Context, Earlier
from crowdjury.judge.people import non_voters
from crowdjury.model.ballots import ASKED_AGAIN, BESIDE_REMOVED, DEFAULT, REMOVED, SAME_PREFILL, Ballots
from crowdjury.model.policy import Policy
from crowdjury.model.questions import Question
from crowdjury.model.statuses import DOUBTFUL, NEEDS_EXPERT, SETTLED
from crowdjury.model.tasks import Id
from crowdjury.triage.budget import affordable, covers, within_budget
from crowdjury.triage.status import DISPUTED, REOPEN_FACTOR, TYPICAL_ERROR, neediest, triage


def assign_statuses(
    tasks: pd.DataFrame,
    answers: pd.DataFrame,
    ballots: Ballots,
    questions: Sequence[Question],
    policy: Policy,
    context: Context,
    spent: int,
    target_met: bool = False,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`status`, `in_doubt`, `stake` and `unanimous` for each row of `tasks`, and the table of statuses by task.

    Once the measured error has met `target_error`, every verdict is good enough.
    """
    # A short budget reserves only one vote a task: a second is worth more where it may be followed by a third.
    # Where models back a task, its few votes are all reserved: they keep the models measured.
    backed, size = tasks["least"] < policy.min_votes, len(ballots.data) + context.other_tasks
    reserved = tasks["least"].where(backed | covers(policy, size), 1).groupby(tasks["task"], sort=False)
    policy = affordable(policy, size)
    everyone = answers.loc[~answers["gold"], "worker"].unique() if context.pool is None else context.pool
    pool = set(everyone) - non_voters(ballots, policy)
    # Until the first person turns up we cannot know that nobody will.
    team = len(pool) or policy.max_votes
    # Label Studio serves nobody a task twice, unless as a copy. The people of a file can be asked again.
    asked_already = answers["worker"].isin(pool) & (answers["reason"] != ASKED_AGAIN)
    if context.pool is None:
        asked_already &= ~answers["reason"].isin([REMOVED, BESIDE_REMOVED, SAME_PREFILL])
    seen = answers.loc[asked_already, ["task", "worker"]].drop_duplicates()["task"].value_counts()
    available = team - tasks["task"].map(seen).fillna(0) if context.left is None else tasks["task"].map(context.left)
    # The one person left may be the one who walked away from the task. They may also come back, and disagree.
    given_up = (available == 1) & tasks["task"].isin(context.stalled) & (tasks["votes"] > 0)
    by_task = tasks.groupby("task", sort=False)
    voters, unanimous = _support(tasks, answers, questions)
    # That everybody agrees is no comfort where the review has found such verdicts wrong: far more often than the
    # engine expects or, once the engine too has learnt it, more often than one annotator alone would be.
    doubt, expected = 1 - tasks["confidence"], 1 - tasks["untempered"]
    contradicted = (doubt > REOPEN_FACTOR * expected) | (doubt > expected.clip(lower=TYPICAL_ERROR) + 0.01)
    # Models against every vote are an open dispute, however sure the engine is.
    disputed = tasks["model_labelled"] & (not policy.settle_on_models)
    asked = by_task["votes"].transform("max")
    # Where most answers are past the kind's limits, the next one will be too. Only an expert can help.
    refused = _set_aside(tasks, answers, kinds.limits(questions))
    futile = (refused >= min(policy.min_votes, 2)) & (refused > tasks["votes"])
    evidence = tasks[["confidence", "difficulty", "least", "gold"]].assign(
        stake=_stakes(tasks, questions, disputed),
        votes=voters,
        disputed=disputed,
        futile=futile,
        target_met=target_met,
        open_ended=tasks["question"].isin([question.name for question in questions if question.open_ended]),
        unanimous=unanimous,
        mistrusted=given_up | contradicted,
        asked=asked.mask(futile, policy.max_votes),
        available=available.astype(int).mask(given_up, 0),
        before=_before(tasks, questions, context.earlier),
    )
    needs = triage(evidence, policy, team)

    # A follow-up question, or one that everybody passes over, must not hold its task open.
    answered = (asked >= policy.min_votes) | by_task["gold"].transform("any") | target_met
    unheard = futile | tasks["outdated"] | (_set_aside(tasks, answers, [DEFAULT]) > 0)
    passed_over = answered & (tasks["votes"] == 0) & ~tasks["gold"] & ~unheard
    follow_ups = [question.name for question in questions if question.conditional]
    idle = passed_over | (tasks["question"].isin(follow_ups) & (len(follow_ups) < len(questions)))
    deciding = needs.assign(
        status=needs["status"].mask(idle, SETTLED),
        wanted=needs["wanted"].mask(idle, 0),
        priority=needs["priority"].mask(idle, 0.0),
        exhausted=needs["exhausted"] & ~idle,
    )
    statuses = neediest(deciding.set_axis(pd.Index(tasks["task"], dtype=object)))

    statuses = statuses.assign(
        confidence=by_task["confidence"].min(),
        votes=by_task["votes"].max(),
        hard=tasks["hard"].fillna(False).astype(bool).groupby(tasks["task"], sort=False).any(),
        exhausted=statuses["exhausted"] & statuses["status"].isin([NEEDS_EXPERT, DOUBTFUL]),
    )
    if policy.budget is not None:
        statuses["wanted"] = within_budget(statuses, policy.budget - spent, reserved.max().to_numpy(int))
    follows_task = idle & (needs["status"] != SETTLED)
    status = needs["status"].mask(follows_task, tasks["task"].map(statuses["status"]))
    own = evidence[["stake", "unanimous"]].assign(status=status, in_doubt=follows_task & (tasks["votes"] > 0))
    return own, statuses


def _stakes(tasks: pd.DataFrame, questions: Sequence[Question], disputed: pd.Series) -> np.ndarray:
    """Where a review lowers confidence, it has found the crowd wrong together, which more votes would not mend."""
    doubt, stakes = 1 - np.fmax(tasks["confidence"], tasks["untempered"]).to_numpy(float), np.full(len(tasks), np.nan)
    loss, size = (tasks[name].to_numpy(float) for name in ("loss", "size"))
    for question in questions:
        rows = (tasks["question"] == question.name).to_numpy(bool)
        stakes[rows] = kinds.of(question).distance.stake(question, loss[rows], size[rows], doubt[rows])
    stakes[disputed.to_numpy(bool)] = 1 - DISPUTED
    # Where models have checked the labels, what is wrong is mostly a slip. A second vote mends nearly all of that
    # doubt, and not the usual half.
    checked = tasks["doubt"].to_numpy(float)
    return np.where(np.isnan(checked), stakes, 2 * checked)


def _set_aside(tasks: pd.DataFrame, answers: pd.DataFrame, reasons: Sequence[str]) -> np.ndarray:
    """For each row, how many answers are no vote for one of these reasons."""
    if not (refused := answers["reason"].isin(reasons)).any():
        return np.zeros(len(tasks), int)
    counts = Counter(zip(answers["task"][refused], answers["question"][refused], strict=True))
    return np.array([counts[row] for row in zip(tasks["task"], tasks["question"], strict=True)], int)


def _support(
    tasks: pd.DataFrame, answers: pd.DataFrame, questions: Sequence[Question]
) -> tuple[np.ndarray, np.ndarray]:
    """How many people stand behind each verdict, and whether they all agree with it, over the tasks that share it."""
    voters, unanimous = tasks["votes"].to_numpy(int, copy=True), np.zeros(len(tasks), bool)
    cast = answers.loc[(answers["reason"] == "") & ~answers["gold"], ["question", "task", "worker", "value"]]
    for question in questions:
        rows, votes = np.flatnonzero(tasks["question"] == question.name), cast[cast["question"] == question.name]
        own = tasks.iloc[rows]
        unit, at = own["unit"].to_numpy(int), pd.Index(own["task"], dtype=object).get_indexer(votes["task"])
        agrees = kinds.of(question).agree(question, votes["value"], own["verdict"].to_numpy(object)[at])
        unanimous[rows] = (np.bincount(unit[at[~agrees]], minlength=len(rows))[unit] == 0) & (voters[rows] > 0)
        if not question.per_task:
            turns = pd.DataFrame({"unit": unit[at], "worker": votes["worker"].to_numpy(object)}).drop_duplicates()
            people = np.bincount(turns["unit"], minlength=len(rows))[unit]
            voters[rows] = np.maximum(voters[rows], people * (voters[rows] > 0))
    return voters, unanimous


def _before(
    tasks: pd.DataFrame, questions: Sequence[Question], earlier: Mapping[tuple[Id, str], Earlier]
) -> list[str] | str:
    """Each row's last status, or "" if it has since lost a vote or changed the verdict that it was settled on."""
    if not earlier:
        return ""
    by_name = {question.name: (kinds.of(question), question) for question in questions}

    def kept(name: str, old: str | None, new: object) -> bool:
        kind, question = by_name[name]
        return not isinstance(old, str) or (isinstance(new, str) and kind.distance.barely_moved(question, old, new))

    rows = zip(*(tasks[column].tolist() for column in ("task", "question", "votes", "label")), strict=True)
    return [
        last.status
        if (last := earlier.get((task, name)))
        and last.votes <= votes
        and (last.status == DOUBTFUL or kept(name, last.label, label))
        else ""
        for task, name, votes, label in rows
    ]
