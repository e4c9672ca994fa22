"""Read a result from a day on. Verdicts, fitted accuracies and flags stay those of the whole project.

The tables that count votes are worked out again from the later votes, and stand in for the saved ones.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date

import numpy as np

from crowdjury.model.ballots import EXCLUDED
from crowdjury.model.columns import Table, objects, places, take
from crowdjury.model.flags import FLAG_SORTS
from crowdjury.readmodel import annotators, database, disputes
from crowdjury.readmodel.result import Result

_OF_THE_WHOLE = ("flags", "flagged", "excluded", "late", "late_from", *FLAG_SORTS)  # of `people`
_ANSWERS = {"row": int, "person": int, "day": int, "annotation": int, "seconds": float, "gold": bool, "mirrored": bool}
_ANSWERS |= dict.fromkeys(["task", "question", "value", "reason", "others"], object)
_TASKS = {"verdict": object, "unit": int, "gold": bool, "confidence": float}


@contextmanager
def starting(result: Result, day: date | None) -> Iterator[Result]:
    """The tables are kept for the next page, until the result is saved anew or another day is asked for."""
    if day and result.summary.questions:
        if result.period_kept != day:
            result.period_kept = None
            with result.database:
                for name, table in _tables(result, day.toordinal()).items():
                    result.database.execute(f"DROP TABLE IF EXISTS temp.{name}_since")
                    database.create(result.database, f"temp.{name}_since", table)
            result.period_kept = day
        result.since = day
    try:
        yield result
    finally:
        result.since = None


def _tables(result: Result, start: int) -> dict[str, Table]:
    summary, ids = result.summary, _read(result, "statuses", {"task": object})["task"]
    questions = [about.question for about in summary.questions]
    # A task's earlier answers are read too, as they tell whether a later one stands alone.
    answers = _read(result, "answers", _ANSWERS, f"task IN (SELECT task FROM answers WHERE day >= {start:d})")
    answers["task_row"] = places(ids, answers["task"])
    later = take(answers, answers["day"] >= start)
    tasks, saved = _read(result, "tasks", _TASKS), result.select("people", "ORDER BY row")
    pace = annotators.pace_and_skips(later, summary.people)
    usable, compared = (answers["reason"] == "") | (answers["reason"] == EXCLUDED), []
    for number, question in enumerate(questions):
        own = take(tasks, slice(number * len(ids), (number + 1) * len(ids)))
        given = take(answers, usable & (answers["question"] == question.name))
        votes = annotators.compare(question, given, own)
        compared.append(take(votes, votes["day"] >= start))
        rows = saved[number * summary.people : (number + 1) * summary.people]
        known = {name: objects([row[name] for row in rows]) for name in ("worker", "accuracy", "accuracy_high")}
        people = pace | {"worker": known["worker"], "listed": np.zeros(len(rows), bool)}
        counted, _ = annotators.describe(question, people, take(given, given["day"] >= start), compared[-1], own, known)
        for name in counted.keys() - {"listed", *known, *_OF_THE_WHOLE}:
            for row, cell in zip(rows, counted[name].tolist(), strict=True):
                row[name] = cell
    names = [name for name, *_ in result.sql("SELECT * FROM people LIMIT 0").description if name != "row"]
    shown = places(objects(summary.withheld), ids) < 0
    return (
        {"people": {name: objects([row[name] for row in saved]) for name in names}}
        | disputes.disputes(questions, compared, ids, shown)
        | disputes.notes(later, ids, shown)
    )


def _read(result: Result, table: str, types: dict[str, type], where: str = "1") -> Table:
    rows = result.sql(f"SELECT {', '.join(types)} FROM {table} WHERE {where} ORDER BY row").fetchall()
    return {name: objects([row[at] for row in rows]).astype(kind) for at, (name, kind) in enumerate(types.items())}
