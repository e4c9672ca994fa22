"""What was done on each day, by the team and by each annotator. A day is its ordinal, in UTC."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import pandas as pd

from crowdjury import kinds
from crowdjury.judge.people import seconds
from crowdjury.model.ballots import SKIPPED
from crowdjury.model.columns import Table, length, take
from crowdjury.model.questions import Question
from crowdjury.model.statuses import SETTLED

UNDATED = 0  # the day of an answer that has no time
LONGEST = 10  # times the median: a longer time is a tab left open, and counts as this

_EPOCH = date(1970, 1, 1).toordinal()


def by_day(
    questions: Sequence[Question], answers: Table, compared: Sequence[Table], statuses: Table, people: np.ndarray
) -> dict[str, Table]:
    """The tables `days` and `person_days`, whose columns can all be summed. Questions are counted together.

    `compared` has each question's votes beside their verdicts. `people` marks those whose answers are work.
    """
    days, day = np.unique(answers["day"], return_inverse=True)
    size, person, counts = len(days), answers["person"], answers["reason"] == ""
    once = np.flatnonzero(~pd.Index(answers["annotation"]).duplicated())
    spent = once[(answers["reason"][once] != SKIPPED) & people[person[once]]]
    useful = pd.Index(answers["annotation"][spent]).isin(answers["annotation"][counts & ~answers["gold"].astype(bool)])
    seconds = answers["seconds"].astype(float)
    timed = spent[seconds[spent] > 0]
    capped = np.minimum(seconds[timed], LONGEST * np.median(seconds[timed])) if len(timed) else seconds[timed]

    # A vote that stands alone on its task is the verdict, and says nothing of who cast it.
    tested = np.concatenate([spent[:0], *(votes["row"][votes["tested"]] for votes in compared)])
    matched = np.concatenate([spent[:0], *(votes["row"][votes["tested"] & votes["agrees"]] for votes in compared)])
    cell, cells = pd.factorize(person * size + day, sort=True)
    own = {
        name: np.bincount(cell[rows], minlength=len(cells))
        for name, rows in {"votes": spent, "timed": timed, "tested": tested, "matched": matched}.items()
    }
    own["seconds"] = np.bincount(cell[timed], capped, len(cells)).astype(float)
    cell_person, cell_day = np.divmod(cells, max(size, 1))

    team = {name: np.bincount(cell_day, column, size).astype(column.dtype) for name, column in own.items()}
    team |= {"useful": np.bincount(day[spent[useful]], minlength=size)}
    team |= {"pairs": np.zeros(size, int), "agreed": np.zeros(size, int)}
    for question, votes in zip(questions, compared, strict=True):
        first, second = _first_two(take({name: votes[name] for name in ("row", "task_row")}, counts[votes["row"]]))
        agreed = kinds.of(question).agree(question, answers["value"][first], answers["value"][second])
        later = np.maximum(day[first], day[second])
        team["pairs"] += np.bincount(later, minlength=size)
        team["agreed"] += np.bincount(later[agreed], minlength=size)

    last = np.full(length(statuses), -1)
    np.maximum.at(last, answers["task_row"][counts], day[counts])
    team["settled"] = np.bincount(last[(statuses["status"] == SETTLED) & (last >= 0)], minlength=size)
    busiest = np.argsort(-np.bincount(person[spent], minlength=len(people)), kind="stable")
    return {
        "days": {"day": days} | team,
        "person_days": take({"person": cell_person, "day": days[cell_day]} | own, own["votes"] > 0),
        "busiest": {"person": busiest},
    }


def days_of(stamps: np.ndarray) -> np.ndarray:
    codes, distinct = pd.factorize(stamps, use_na_sentinel=False)
    days = pd.to_datetime(seconds(pd.Series(distinct, dtype=object)), unit="s").to_numpy("datetime64[D]")
    return np.where(np.isnat(days), UNDATED, days.astype(int) + _EPOCH)[codes]


def _first_two(votes: Table) -> tuple[np.ndarray, np.ndarray]:
    """The rows of each task's first two votes. Later ones go to doubtful tasks, so they would look like a decline."""
    order = np.argsort(votes["task_row"], kind="stable")
    task, row = votes["task_row"][order], votes["row"][order]
    starts = np.flatnonzero((np.diff(task, prepend=-1) != 0) & (np.diff(task, append=-1) == 0))
    return row[starts], row[starts + 1]
