"""A judged project in a few figures, whose size does not grow with the project."""

from collections import Counter
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from msgspec import Struct

from crowdjury import kinds
from crowdjury.judge.agreement import Agreement, agreement
from crowdjury.judge.forecast import votes_to_come
from crowdjury.judge.tie_break import tie_break_votes
from crowdjury.model.ballots import GOLD_WORKER, SKIPPED
from crowdjury.model.columns import Table, length
from crowdjury.model.evaluation import Progress
from crowdjury.model.judgement import Finding, Judgement, ModelScore
from crowdjury.model.leaderboard import Leaderboard
from crowdjury.model.practice import Practice
from crowdjury.model.questions import Question
from crowdjury.model.review import Review
from crowdjury.model.statuses import CLOSED, NEEDS_EXPERT, SETTLED, STATUSES
from crowdjury.model.tasks import Id
from crowdjury.readmodel.flags import Usual
from crowdjury.readmodel.growth import Grown

CONFIDENCE_BINS = 20
COMMONEST = 8  # verdicts that are counted by name
TRAITS = ("unsure", "hard", "overturned", "noted")  # of a task
_CUT_OFF = ("worker", "label", "late_from")

TaskCounts = list[tuple[str, bool, bool, bool, bool, int]]  # a status, TRAITS, and how many tasks have just those


class QuestionSummary(Struct, frozen=True):
    question: Question
    team: Usual
    judged: int  # tasks with a verdict
    verdicts: list[tuple[str, int]]  # the commonest, if the question has classes
    voters: int
    flagged: int
    overturned: int  # pairs
    groups: int  # of its ranking
    agreement: Agreement
    parts: tuple[tuple[str, int], ...] = ()  # the commonest options or labels, and how many verdicts hold each


class Summary(Struct, frozen=True):
    """To add a figure: give it a field, fill it in `summarise` or name it in COPIED, and raise `results.FORMAT`."""

    # The judgement's own fields, which are saved as they are.
    COPIED: ClassVar = (
        "unjudged",
        "warnings",
        "set_aside",
        "review",
        "anonymous",
        "spent",
        "models",
        "findings",
        "leaderboards",
        "evaluation",
        "practice",
    )

    policy: dict[str, Any]
    questions: list[QuestionSummary]
    unjudged: tuple[tuple[str, str], ...]
    warnings: tuple[str, ...]
    set_aside: dict[str, int]
    review: Review
    settles_at: float  # the confidence that the policy asks for
    models: tuple[ModelScore, ...]
    findings: tuple[Finding, ...]
    leaderboards: tuple[Leaderboard, ...]
    tasks: int
    statuses: dict[str, int]
    task_counts: TaskCounts
    exhausted: int  # tasks that need an expert because nobody is left to ask
    expert_asked: int  # tasks that need an expert, and wait in the review
    expert_skipped: int  # tasks that need an expert, and that the review has failed to answer
    people: int  # rows of `people` for each question; a gold file has one too
    annotators: int  # none if the votes name nobody
    anonymous: bool
    gold: int  # answers from a gold file
    spent: int
    to_come: int  # roughly how many more votes finishing takes, whatever the budget
    finished: list[tuple[int, int]]  # how many of the team could have voted, and the finished tasks with that number
    finished_spent: int  # the team's annotations on those tasks
    finished_by_rule: int  # what two votes a task, and a third on a tie, would have taken there
    expected_right: float | None  # the mean confidence of all verdicts
    expected_right_settled: float | None
    by_confidence: list[int]  # verdicts, in equal bins from 0 to 1
    by_votes: list[tuple[int, int]]  # a number of votes, and the tasks that have it
    evaluation: Progress | None = None
    practice: Practice = Practice()
    outdated: int = 0  # tasks that have lost a verdict to a class that is gone
    again: int = 0  # tasks that are asked again, and still want votes
    last_day: int = 0  # of any answer, as its ordinal; 0 if none has a date
    grown: tuple[Grown, ...] = ()  # mix-ups, at most one for each question
    cut_off: tuple[tuple[Id, str, int], ...] = ()  # whose later votes are set aside, their name, and the first's day

    @property
    def withheld(self) -> tuple[Id, ...]:
        """The tasks whose verdicts no page shows, because an expert is yet to answer them blind."""
        return self.review.waiting


def summarise_question(
    question: Question, team: Usual, tasks: Table, votes: Table, people: Table, groups: int
) -> QuestionSummary:
    """Each table holds this question's rows alone."""
    verdicts = Counter(tasks["verdict"].tolist())
    del verdicts[None]
    parts = Counter[str]()
    for verdict, number in () if question.task_choices else verdicts.items():
        for part in sorted(kinds.of(question).view.parts(verdict)):
            parts[part] += number
    return QuestionSummary(
        parts=tuple(parts.most_common(COMMONEST)),
        question=question,
        team=team,
        groups=groups,
        judged=verdicts.total(),
        verdicts=verdicts.most_common(COMMONEST if kinds.of(question).view.classes(question) else 0),
        agreement=_agreement(question, tasks, votes),
        voters=int(((people["votes"] > 0) & ~people["excluded"]).sum()),
        flagged=int(people["flagged"].sum()),
        overturned=len(pd.unique(tasks["pair"][tasks["overturned"]])),
    )


def summarise(
    judgement: Judgement, questions: list[QuestionSummary], tasks: Table, statuses: Table, answers: Table, people: Table
) -> Summary:
    counts: Counter[Any] = Counter(zip(*(statuses[name].tolist() for name in ("status", *TRAITS)), strict=True))
    task_counts: list[Any] = [(*key, count) for key, count in counts.items()]
    finished, finished_spent, finished_by_rule = _finished(judgement, tasks, statuses, answers, people)
    judged = ~np.isnan(tasks["confidence"])
    confidence = tasks["confidence"][judged]
    for_expert, waiting = set(statuses["task"][statuses["status"] == NEEDS_EXPERT]), set(judgement.review.waiting)
    return Summary(
        policy=judgement.policy.model_dump(mode="json"),
        questions=questions,
        **{name: getattr(judgement, name) for name in Summary.COPIED},
        settles_at=judgement.policy.settles_at,
        tasks=len(judgement.data),
        statuses={status: sum(n for key, n in counts.items() if key[0] == status) for status in STATUSES},
        task_counts=task_counts,
        exhausted=int((statuses["exhausted"] & (statuses["status"] == NEEDS_EXPERT)).sum()),
        expert_asked=len(for_expert & waiting),
        expert_skipped=len(for_expert.intersection(draw.task for draw in judgement.review.draws) - waiting),
        outdated=len(pd.unique(tasks["task"][tasks["outdated"].astype(bool)])),
        again=int((statuses.get("again", False) & ~np.isin(statuses["status"], CLOSED)).sum()),
        people=length(people),
        annotators=int(people["listed"].sum()),
        gold=int((answers["worker"] == GOLD_WORKER).sum()),
        to_come=votes_to_come(judgement),
        finished=finished,
        finished_spent=finished_spent,
        finished_by_rule=finished_by_rule,
        expected_right=_mean(confidence),
        expected_right_settled=_mean(confidence[tasks["status"][judged] == SETTLED]),
        by_confidence=np.histogram(confidence.clip(0, 1), CONFIDENCE_BINS, (0, 1))[0].tolist(),
        by_votes=_tally(statuses["votes"]),
        cut_off=tuple(zip(*(people[name][people["late"] > 0].tolist() for name in _CUT_OFF), strict=True)),
    )


def _finished(
    judgement: Judgement, tasks: Table, statuses: Table, answers: Table, people: Table
) -> tuple[list[tuple[int, int]], int, int]:
    """What a plain rule is compared with. Experts and excluded people are on neither side of the comparison."""
    size, person, task = length(statuses), answers["person"], answers["task_row"]
    usable, gold, skipped = answers["reason"] == "", answers["gold"].astype(bool), answers["reason"] == SKIPPED
    votes, decisions = (np.bincount(person[usable & kind], minlength=length(people)) for kind in (~gold, gold))
    team = votes > decisions
    by_expert = tasks["gold"].astype(bool).reshape(len(judgement.questions), size).any(axis=0)
    finished = np.isin(statuses["status"], CLOSED)
    finished &= ~by_expert | (statuses["votes"] >= min(judgement.policy.min_votes, team.sum()))
    counted = np.append(finished, False)[task] & team[person]
    turn = task * length(people) + person
    skips = pd.Index(turn[counted & skipped]).unique()
    declined = skips[~skips.isin(turn[counted & ~skipped])].to_numpy() // max(length(people), 1)
    could_vote = team.sum() - np.bincount(declined, minlength=size)
    by_rule = round(np.minimum(tie_break_votes(judgement), could_vote)[finished].sum())
    return _tally(could_vote[finished]), len(pd.unique(answers["annotation"][counted & ~skipped])), by_rule


def _agreement(question: Question, tasks: Table, votes: Table) -> Agreement:
    """Tasks that share a verdict are one unit, with the sides of the first of them."""
    task = votes["task_row"]
    turned = tasks["mirrored"].astype(bool)[task]
    values = kinds.of(question).codec.mirror(votes["value"], turned)
    return agreement(question, tasks["unit"].astype(int)[task], values, votes["mirrored"] ^ turned)


def _tally(numbers: np.ndarray) -> list[tuple[int, int]]:
    return sorted(Counter(numbers.astype(int).tolist()).items())


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None
