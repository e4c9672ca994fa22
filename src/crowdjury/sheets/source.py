"""One file's votes, before files are merged."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from crowdjury.model.ballots import ANSWER_TYPES, Ballots
from crowdjury.model.others import write_others
from crowdjury.model.policy import Policy
from crowdjury.sheets.sheet import Sheet, decoded
from crowdjury.sheets.spelling import join_spellings
from crowdjury.sheets.unclear import NoColumnError

UNKNOWN_WORKER = "unknown"
NOTE_COLUMNS = ("note", "notes", "comment", "comments", "remark", "remarks", "feedback")

Settings = Mapping[str, Mapping[str, Any]]  # keys of the policy, by question


@dataclass(frozen=True)
class Source:
    where: str
    ballots: Ballots
    from_studio: bool  # an export, whose task ids mean something only in their own Label Studio
    project: int | None = None
    settings: Settings = field(default_factory=dict)  # what the columns imply
    known_people: bool = False  # its annotators' ids are a platform's, and mean the same in every file
    columns: tuple[str, ...] = ()  # those of a table that were read as answers
    gold: Sheet | None = None  # the known answers that its platform saved beside the votes: task, question and label


def answer_table(index: pd.Index, **columns: Any) -> pd.DataFrame:
    """`Ballots.answers` from a series or one value for each column. By default each row is its own annotation."""
    values = {"annotation": np.arange(1, len(index) + 1), "flagged": False, "seconds": np.nan, "stamp": ""}
    values |= {"reason": "", "editor": None, "mirrored": False, "prefilled": False, "others": ""}
    values |= {"created": columns.get("stamp", ""), "untouched": "", "imported": False, "expert": False} | columns
    return pd.DataFrame({name: pd.Series(values[name], index, dtype) for name, dtype in ANSWER_TYPES.items()})


def voters(sheet: Sheet, column: str | None, tasks: pd.Series, author: str | None) -> pd.Series:
    """Each row's annotator. Without a column, each row of a task counts as another person's."""
    if column:
        workers = sheet.filled(column, "annotator")
        if len(workers) and isinstance(decoded(workers.iloc[0]), list):
            raise NoColumnError(
                f"{sheet.where}: {column!r} holds a list of annotators.", advice="Save a row for each vote."
            )
        return join_spellings(workers, "annotator", sheet.notes)
    name = author or UNKNOWN_WORKER
    turn = tasks.groupby(pd.factorize(tasks)[0]).cumcount()
    if not author:
        sheet.notes.append(
            f"{sheet.where} names no annotators, so nobody's accuracy is known. "
            "If a column does name them, pass --column worker=NAME."
        )
    return turn.map(lambda earlier: f"{name} {earlier + 1}" if earlier else name).astype(object)


def other_answers(sheet: Sheet, columns: Mapping[str, str]) -> pd.Series | str:
    """Each row's `others`, from the column of each control that is not judged."""
    if not columns:
        return ""

    def values(cell: str) -> list[Any]:
        value = decoded(cell)
        return value if isinstance(value, list) else [value if isinstance(value, dict) else cell]

    rows = zip(*map(sheet.text, columns.values()), strict=True)
    cells = [write_others(dict(zip(columns, map(values, row), strict=True))) for row in rows]
    return pd.Series(cells, sheet.cells.index, object)


def with_settings(policy: Policy, settings: Settings, *, override: bool = True) -> Policy:
    questions = dict(policy.questions)
    for name, values in settings.items():
        own = policy.question(name)
        changes = {key: value for key, value in values.items() if override or getattr(own, key) is None}
        questions[name] = own.model_copy(update=changes)
    return policy.model_copy(update={"questions": questions})
