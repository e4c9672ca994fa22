"""A judged project in a few figures, whose size does not grow with the project."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from msgspec import Struct

from crowdjury.judge.agreement import alpha
from crowdjury.judge.audit import Audit
from crowdjury.judge.ballots import SKIPPED
from crowdjury.judge.columns import Table, length
from crowdjury.judge.flags import Team
from crowdjury.judge.judgement import Judgement, Reading
from crowdjury.triage.status import NEEDS_EXPERT, SETTLED, STATUSES, expected_votes

CONFIDENCE_BINS = 20
COMMONEST = 8  # verdicts that are counted by name


class QuestionSummary(Struct, frozen=True):
    reading: Reading
    team: Team
    judged: int  # tasks with a verdict
    verdicts: list[tuple[str, int]]
    alpha: float | None
    voters: int
    flagged: int
    overturned: int  # pairs


class Summary(Struct, frozen=True):
    policy: dict[str, Any]
    questions: list[QuestionSummary]
    unjudged: tuple[tuple[str, str], ...]
    warnings: tuple[str, ...]
    set_aside: dict[str, int]
    audit: Audit
    tasks: int
    statuses: dict[str, int]
    exhausted: int  # tasks that need an expert because nobody is left to ask
    people: int
    spent: int
    to_come: int  # roughly how many more votes finishing takes
    finished: int  # tasks that want no more votes from the crowd
    finished_spent: int
    expected_right: float | None  # the mean confidence of all verdicts
    expected_right_settled: float | None
    by_confidence: list[int]  # verdicts, in equal bins from 0 to 1
    by_votes: list[tuple[int, int]]  # a number of votes, and the tasks that have it


def summarise_question(reading: Reading, team: Team, tasks: Table, votes: Table, people: Table) -> QuestionSummary:
    """Each table holds this question's rows alone."""
    verdicts = Counter(tasks["verdict"].tolist())
    del verdicts[None]
    return QuestionSummary(
        reading=reading,
        team=team,
        judged=verdicts.total(),
        verdicts=verdicts.most_common(COMMONEST),
        alpha=_alpha(reading, tasks, votes),
        voters=int((people["votes"] > 0).sum()),
        flagged=sum(map(bool, people["flags"])),
        overturned=len(pd.unique(tasks["pair"][tasks["overturned"]])),
    )


def summarise(
    judgement: Judgement, questions: list[QuestionSummary], tasks: Table, statuses: Table, answers: Table, people: int
) -> Summary:
    counts = Counter(statuses["status"].tolist())
    finished = (statuses["status"] == SETTLED) | (statuses["status"] == NEEDS_EXPERT)
    paid = np.append(finished, False)[answers["task_row"]] & (answers["reason"] != SKIPPED)
    judged = ~np.isnan(tasks["confidence"])
    confidence = tasks["confidence"][judged]
    votes, having = np.unique(statuses["votes"].astype(int), return_counts=True)
    return Summary(
        policy=judgement.policy.model_dump(mode="json"),
        questions=questions,
        unjudged=judgement.unjudged,
        warnings=judgement.warnings,
        set_aside={reason: int(count) for reason, count in judgement.set_aside.items()},
        audit=judgement.audit,
        tasks=len(judgement.data),
        statuses={status: counts[status] for status in STATUSES},
        exhausted=int((statuses["exhausted"] & (statuses["status"] == NEEDS_EXPERT)).sum()),
        people=people,
        spent=int(judgement.spent),
        to_come=_to_come(judgement) if length(statuses) else 0,
        finished=int(finished.sum()),
        finished_spent=len(pd.unique(answers["annotation"][paid])),
        expected_right=_mean(confidence),
        expected_right_settled=_mean(confidence[tasks["status"][judged] == SETTLED]),
        by_confidence=np.histogram(confidence.clip(0, 1), CONFIDENCE_BINS, (0, 1))[0].tolist(),
        by_votes=list(zip(votes.tolist(), having.tolist(), strict=True)),
    )


def _alpha(reading: Reading, tasks: Table, votes: Table) -> float | None:
    task, value = votes["task_row"], votes["value"]
    if reading.per_task or not reading.ranked:
        return alpha(task, pd.factorize(value)[0])
    # Tasks that show one pair are one unit, with the sides of the first of them.
    pair = np.where(tasks["pair"] >= 0, tasks["pair"], -1 - np.arange(length(tasks)))
    _, first, unit = np.unique(pair, return_index=True, return_inverse=True)
    facing = np.where(tasks["left_row"] == tasks["left_row"][first][unit], 1, -1)
    side = (value == "left").astype(int) - (value == "right")
    return alpha(unit[task], side * facing[task] + 1)


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None


def _to_come(judgement: Judgement) -> int:
    needed, budget = int(expected_votes(judgement.statuses, judgement.policy)), judgement.policy.budget
    return needed if budget is None else min(needed, max(budget - judgement.spent, 0))
