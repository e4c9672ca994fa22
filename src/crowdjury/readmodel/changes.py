"""Bring a saved result up to date with a judgement of a few of its tasks.

Their rows and the counts of tasks change. Annotators, rankings and charts wait for the next full save.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from crowdjury.model.columns import Table, length, objects, places, table_of, take
from crowdjury.model.judgement import Judgement
from crowdjury.model.statuses import NEEDS_EXPERT, STATUSES
from crowdjury.model.tasks import Id
from crowdjury.readmodel.database import Changes
from crowdjury.readmodel.days import days_of
from crowdjury.readmodel.result import Head, Result, shorten
from crowdjury.readmodel.summary import TRAITS, Summary
from crowdjury.readmodel.tables import shares_of, sort_keys

# Columns of `tasks` that only a judgement of the whole project can fill.
_OF_THE_WHOLE = ("unit", "mirrored", "arrived", "unstable")


class Listed(NamedTuple):
    """Where a task is in a saved result, and what the summary counts it as."""

    row: int
    first_answer: int
    answers: int
    status: str
    unsure: bool
    hard: bool
    overturned: bool
    noted: bool
    votes: int
    exhausted: bool


class Listing(NamedTuple):
    """What a change needs to know of the whole result."""

    tasks: int
    next_answer: int  # the first row of `answers` that was never used
    workers: list[Id]  # in the order of `people`


def listing_of(result: Result) -> Listing:
    people = result.sql("SELECT worker FROM people WHERE row < ? ORDER BY row", result.summary.people)
    return Listing(result.summary.tasks, result.size("answers"), [worker for (worker,) in people])


def listed(result: Result) -> Iterator[tuple[Any, ...]]:
    """Each task's `Listed`. A live task's answers are in consecutive rows, but for the review's."""
    return result.sql(
        f"SELECT statuses.row, ifnull(min(answers.row), 0), count(answers.row), status, {', '.join(TRAITS)}, votes,"
        " exhausted FROM statuses LEFT JOIN answers USING (task) GROUP BY statuses.row ORDER BY statuses.row"
    )


class Update(NamedTuple):
    summary: Summary
    changes: Changes
    listing: Listing
    listed: dict[Id, Listed]


def update_of(judgement: Judgement, head: Head, listing: Listing, before: Mapping[Id, Listed], spent: int) -> Update:
    """For the judgement's tasks that are in `before`. `spent` is the whole project's."""
    ids, questions = judgement.statuses.index.to_numpy(), len(judgement.questions)
    tasks, statuses, answers = map(table_of, (judgement.tasks, judgement.statuses, judgement.answers))
    statuses |= sort_keys(statuses, tasks, judgement)
    tasks = {name: cells for name, cells in tasks.items() if name in head.types["tasks"] and name not in _OF_THE_WHOLE}
    shorten(tasks, {})
    tasks["shares"] = np.concatenate(
        [shares_of(judgement, question.name, ids, head.classes.get(question.name)) for question in judgement.questions]
    )
    answers["annotation"] = answers["annotation"] + listing.next_answer
    answers = {name: cells for name, cells in answers.items() if name in head.types["answers"]}
    answers["day"] = days_of(answers["stamp"])
    answers["person"] = places(objects(listing.workers), answers["worker"])
    answers = take(answers, answers["person"] >= 0)  # a newcomer has no page yet

    changes: dict[str, dict[int, Any]] = {"statuses": {}, "tasks": {}, "answers": {}}
    after, next_answer = {}, listing.next_answer
    for at, (task, status) in enumerate(zip(ids, _rows(statuses), strict=True)):
        if not (old := before.get(task)):
            continue
        own = _rows(take(answers, answers["task"] == task))
        changes["statuses"][old.row] = status
        verdicts = _rows(take(tasks, at + len(ids) * np.arange(questions)))
        changes["tasks"] |= {number * listing.tasks + old.row: cells for number, cells in enumerate(verdicts)}
        changes["answers"] |= dict.fromkeys(range(old.first_answer, old.first_answer + old.answers))
        changes["answers"] |= dict(enumerate(own, next_answer))
        counted = {name: cell for name, cell in status.items() if name in Listed._fields}
        after[task] = old._replace(first_answer=next_answer, answers=len(own), **counted)
        next_answer += len(own)
    summary = replace(_recounted(head.summary, list(before.values()), list(after.values())), spent=spent)
    return Update(summary, changes, listing._replace(next_answer=next_answer), after)


def _recounted(summary: Summary, before: list[Listed], after: list[Listed]) -> Summary:
    counts: Counter[Any] = Counter({tuple(key): count for *key, count in summary.task_counts})
    by_votes, exhausted = Counter(dict(summary.by_votes)), summary.exhausted
    for sign, tasks in ((-1, before), (1, after)):
        for task in tasks:
            counts[task.status, *(getattr(task, trait) for trait in TRAITS)] += sign
            by_votes[task.votes] += sign
            exhausted += sign * (task.exhausted and task.status == NEEDS_EXPERT)
    return replace(
        summary,
        statuses={status: sum(n for key, n in counts.items() if key[0] == status) for status in STATUSES},
        task_counts=[(*key, count) for key, count in (+counts).items()],
        by_votes=sorted((+by_votes).items()),
        exhausted=exhausted,
    )


def _rows(table: Table) -> list[dict[str, Any]]:
    columns = {name: cells.tolist() for name, cells in table.items()}
    return [{name: cells[row] for name, cells in columns.items()} for row in range(length(table))]
