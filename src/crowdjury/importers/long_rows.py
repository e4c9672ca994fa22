"""Rows of a long table that are not one vote each: a task that was skipped, or one tick among several."""

import json
import re
from collections.abc import Iterable

import pandas as pd

from crowdjury.kinds.option_sets.codec import as_answer
from crowdjury.model.fields import plain
from crowdjury.sheets.sheet import Sheet, listing
from crowdjury.sheets.spelling import fold
from crowdjury.sheets.unclear import UnclearError

_SKIP_COLUMN = re.compile(r"(is|was)?(skip(ped)?|cancell?ed)")
_TRUE = ("true", "yes", "y", "1", "x")
_SKIP = re.compile(r"skip(ped)?|[-\u2013\u2014]+|\?+")
_FEW_ROWS, _FEW_SHARE = 2, 0.02  # that many second answers are corrections


def skip_column(columns: Iterable[str]) -> str | None:
    return next((name for name in columns if _SKIP_COLUMN.fullmatch(plain(name))), None)


def skipped_rows(rows: Sheet, column: str | None) -> pd.Series:
    """A tool may save its preselected answer beside the mark of a skip."""
    return rows.text(column).str.lower().isin(_TRUE) if column else pd.Series(False, rows.cells.index)


def skip_marks(rows: Sheet, name: str, cells: pd.Series, classes: Iterable[str]) -> pd.Series:
    """The cells where somebody typed a dash, a question mark or "skip" in place of a class. `classes` are stated ones.

    These are classes too in "keep or skip", or beside other signs, such as a plus.
    """
    typed, stated = {cell: fold(cell) for cell in cells.unique()}, set(map(fold, classes))
    marks = [cell for cell, own in typed.items() if _SKIP.fullmatch(own) and own not in stated]
    others = ({own for cell, own in typed.items() if cell not in marks} | stated) - {""} if marks else set()
    if len(others) < 2 or not all(any(map(str.isalnum, each)) for each in others):
        marks = []
    if marks:
        rows.notes.append(
            f"{rows.where}: {listing(marks)} on {name!r} was read as a skip. If it is a class, list all the classes "
            "with --choices 'A;B;C'."
        )
    return cells.isin(marks)


def with_ticks_joined(rows: Sheet, votes: pd.DataFrame, kind: str, may_ask: bool) -> pd.DataFrame:
    """One question's `votes`, with one row for a person's ticks on a task, where the table has a row for each tick.

    Rows that hold several ticks, repeat an answer or were saved at different times are corrections instead.
    """
    if kind not in ("multilabel", "label" if may_ask else ""):
        return votes
    given, who = votes[votes["reason"] == ""], ["task", "worker"]
    if not (again := given.duplicated(who)).any():
        return votes
    further = given.duplicated([*who, "stamp"]) & ~given.duplicated([*who, "answer"])
    if further.sum() < 0.9 * again.sum():
        return votes
    if kind == "label":
        if further.sum() > max(_FEW_ROWS, _FEW_SHARE * len(given)):
            raise UnclearError(
                f"{rows.place(further.idxmax())}: an annotator gives a task another answer, as in {further.sum():,} "
                "rows in all. Each may be one more tick, or replace the earlier answer.",
                *(["--kind", each] for each in ("multilabel", "label")),
            )
        return votes
    ticks = {answer: json.loads(answer) for answer in given["answer"].unique()}
    if any(own[1:] or re.search("[;|]", answer) for answer, own in ticks.items()):
        return votes
    joined: dict[tuple[str, str], set[str]] = {}
    keys = list(zip(given["task"], given["worker"], strict=True))
    for key, answer in zip(keys, given["answer"], strict=True):
        joined.setdefault(key, set()).update(ticks[answer])
    rows.notes.append(f"{rows.where} has a row for each tick, so an annotator's rows on a task are one answer.")
    whole = pd.Series([as_answer(((tick,) for tick in joined[key]), False) for key in keys], given.index, object)
    return votes.assign(answer=whole.reindex(votes.index, fill_value="")).drop(index=given.index[again])
