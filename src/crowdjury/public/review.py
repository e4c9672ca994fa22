"""`draw_review`, and what the other functions need to take its sheets back."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar

import pandas as pd

from crowdjury.model.ballots import CANNOT_TELL
from crowdjury.model.review import Error
from crowdjury.sheets.spelling import fold


@dataclass(frozen=True, kw_only=True)
class Reviewable(ABC):
    """A result that an expert can review."""

    tasks: pd.DataFrame
    error: Error | None = None  # the share of its verdicts that are wrong, if it was given a review
    _shown: pd.DataFrame | None = field(default=None, repr=False)  # by task: more columns for a sheet
    _answer: ClassVar[str]  # the column of a sheet that the expert fills in

    @abstractmethod
    def _plan(self, size: int, seed: int) -> pd.DataFrame:
        """The next tasks to ask: `task` and `draw`."""


def draw_review(result: Reviewable, size: int, *, seed: int = 0) -> pd.DataFrame:
    """A blind sheet for an expert: the tasks whose answers remove the most error, mixed with random ones.

    Fill in its empty column from the top, stop anywhere, keep the column `draw` as it is, and pass the sheet back as
    `review`. To go on, draw from that new result.

    Args:
        result: From `infer_labels`, `infer_ranking` or `infer_answers`.
        size: How many tasks, at most.
        seed: The same result and seed give the same sheet.
    """
    if result.tasks.empty:
        raise ValueError("this result has no tasks to review: comparisons need a 'task' column in the votes")
    plan = result._plan(size, seed)
    shown = plan[["task"]] if result._shown is None else plan[["task"]].join(result._shown, on="task")
    return shown.assign(**{result._answer: pd.Series(None, plan.index, object)}, draw=plan["draw"])


def read_sheet(sheet: pd.DataFrame, tasks: pd.Index, column: str, values: pd.Index) -> pd.DataFrame:
    """Task, draw, done and answer. A trip through a spreadsheet turns 7 into "7" or 7.0, so those are one."""
    if missing := [name for name in ("task", "draw", column) if name not in sheet]:
        raise ValueError(f"the review has no {missing[0]!r} column: keep the columns that draw_review gave it")
    task = _respelt(sheet["task"], tasks)
    known = set(tasks)  # an index of dates would also take their text
    if unknown := [each for each in task if each not in known]:
        raise ValueError(
            f"the review has task {unknown[0]!r}, which the votes lack: pass the votes it was drawn from, "
            "and give both the same type of id"
        )
    answer = _respelt(_respelt(sheet[column], values), values, fold)
    done = answer.notna() & (answer.astype(str).str.strip() != "")
    unsure = answer.astype(str).str.strip().str.lower().isin(CANNOT_TELL) & ~answer.astype(str).isin(values.astype(str))
    columns = {"task": task, "draw": sheet["draw"].to_numpy(), "done": done, "answer": answer.where(done & ~unsure)}
    return pd.DataFrame(columns)


def _respelt(cells: pd.Series, known: pd.Index, spell: Callable[[str], str] = str.strip) -> pd.Series:
    """Each cell as the known value that is spelt like it, if there is just one."""
    alike: dict[str, list[Any]] = {}
    for value in known:
        alike.setdefault(spell(str(value)), []).append(value)
    spellings = {f"{text}.0": values[0] for text, values in alike.items() if len(values) == 1}
    spellings |= {text: values[0] for text, values in alike.items() if len(values) == 1}
    found = pd.Series([spellings.get(spell(str(cell)), cell) for cell in cells], dtype=object)
    return found.where(cells.notna().to_numpy())  # an empty cell is not the label "None" or "nan"
