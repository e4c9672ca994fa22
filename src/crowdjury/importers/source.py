"""One file's votes, before files are merged."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from crowdjury.importers.sheet import Sheet, decoded, listing
from crowdjury.importers.spelling import join_workers
from crowdjury.model.ballots import ANSWER_TYPES, Ballots

UNKNOWN_WORKER = "unknown"
TIME_COLUMNS = ("lead_time", "seconds", "WorkTimeInSeconds")


@dataclass(frozen=True)
class Source:
    where: str
    ballots: Ballots
    from_studio: bool  # an export, whose task ids mean something only in their own Label Studio
    project: int | None = None
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # by question: what the columns imply
    known_people: bool = False  # its annotators' ids are a platform's, and mean the same in every file


def answer_table(index: pd.Index, **columns: Any) -> pd.DataFrame:
    """`Ballots.answers` from a series or one value for each column. By default each row is its own annotation."""
    values = {"annotation": np.arange(1, len(index) + 1), "flagged": False, "seconds": np.nan, "stamp": ""}
    values |= {"editor": None, "mirrored": False} | columns
    return pd.DataFrame({name: pd.Series(values[name], index, dtype) for name, dtype in ANSWER_TYPES.items()})


def voters(sheet: Sheet, column: str | None, tasks: pd.Series, author: str | None) -> tuple[pd.Series, list[str]]:
    """Each row's annotator, and notes. Without a column, no two rows of a task are taken for one person's."""
    if column:
        workers = sheet.filled(column, "annotator")
        if len(workers) and isinstance(decoded(workers.iloc[0]), list):
            sheet.fail(f"{column!r} holds a list of annotators. Save the table with a row for each vote.")
        return join_workers(workers)
    name = author or UNKNOWN_WORKER
    turn = tasks.groupby(pd.factorize(tasks)[0]).cumcount()
    note = (
        f"{sheet.where} names no annotators, so nobody's accuracy is known. "
        "If a column does name them, pass --column worker=NAME."
    )
    return turn.map(lambda earlier: f"{name} {earlier + 1}" if earlier else name).astype(object), [] if author else [
        note
    ]


def lead_times(sheet: Sheet) -> tuple[pd.Series | float, list[str]]:
    """Each row's seconds, and notes. Times only describe annotators, so one that is no number stops nothing."""
    column = next(filter(None, map(sheet.column, TIME_COLUMNS)), None)
    if not column:
        return np.nan, []
    numbers = sheet.numbers(column)
    unread = [text for text in sheet.rows(numbers.isna()).text(column).unique() if text]
    note = f"{sheet.where}: times in {column!r} that are no plain number were left out: {listing(unread, 3)}."
    return numbers, [note] if unread else []
