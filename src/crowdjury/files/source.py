"""One file's votes, before files are merged."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from crowdjury.files.sheet import Sheet, listing
from crowdjury.judge.ballots import ANSWER_COLUMNS, Ballots

UNKNOWN_WORKER = "unknown"
TIME_COLUMNS = ("lead_time", "seconds", "WorkTimeInSeconds")


@dataclass(frozen=True)
class Source:
    where: str
    ballots: Ballots
    from_studio: bool  # an export, whose task ids mean something only in their own Label Studio
    project: int | None = None
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # by question: what the columns imply


def answer_table(index: pd.Index, **columns: Any) -> pd.DataFrame:
    """`Ballots.answers` from a series or one value for each column. By default each row is its own annotation."""
    values = {"annotation": np.arange(1, len(index) + 1), "flagged": False, "seconds": np.nan} | columns
    types = {"annotation": int, "flagged": bool, "seconds": float, "mirrored": bool}
    names = [*ANSWER_COLUMNS, *(values.keys() - ANSWER_COLUMNS)]
    return pd.DataFrame({name: pd.Series(values[name], index, types.get(name, object)) for name in names})


def lead_times(sheet: Sheet) -> tuple[pd.Series | float, list[str]]:
    """Each row's seconds, and notes. Times only describe annotators, so one that is no number stops nothing."""
    column = next(filter(None, map(sheet.column, TIME_COLUMNS)), None)
    if not column:
        return np.nan, []
    numbers = sheet.numbers(column)
    unread = [text for text in sheet.rows(numbers.isna()).text(column).unique() if text]
    note = f"{sheet.where}: times in {column!r} that are no plain number were left out: {listing(unread, 3)}."
    return numbers, [note] if unread else []
