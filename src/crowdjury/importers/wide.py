"""Turn a sheet with a column for each annotator into a row for each vote."""

import re
import shlex
from collections import Counter
from dataclasses import replace
from fnmatch import fnmatchcase
from statistics import fmean

import numpy as np
import pandas as pd

from crowdjury.model.fields import plain
from crowdjury.sheets.options import InputOptions
from crowdjury.sheets.sheet import NUMBERED_PERSON, Sheet, listing
from crowdjury.sheets.spelling import fold

_TASK, _WORKER, _LABEL = "(task)", "(annotator)", "label"
_NO_PERSON = re.compile("gold|truth|final|majority|consensus|adjudic|resolved|agree|predict|expected|correct")
_QUESTION = re.compile(r"\?|.{40}")
_MISSING = ["NA", "NaN", "nan", "<NA>", "#N/A"]  # as R, pandas and Excel write an empty cell
_NO_ONE = re.compile("label|rating")  # in one person's file, label_1 and label_2 are two questions
_MARKS = re.compile(r"[-+\d.,]+|yes|no|y|n|true|false|x")


def as_long(sheet: Sheet, options: InputOptions, alone: bool) -> tuple[Sheet, InputOptions]:
    """Any other sheet comes back as it is. A file that is not `alone` may be one person's answers to many questions."""
    named = options.named("worker")
    if not (len(named) > 1 or (named and "*" in named[0] and named[0] not in sheet.cells)) and (
        named or sheet.cells.empty or sheet.find("worker", options)
    ):
        return sheet, options
    task = sheet.find("task", options)
    taken = {task, *(sheet.column(name) for name in options.all_named() if name and name not in named)}
    free = [column for column in sheet.named() if column not in taken and column not in sheet.twice]
    people = _given(sheet, named, free) if named else _found(sheet, free, options, alone)
    if not people:
        return sheet, options

    places = pd.Series(np.arange(1, len(sheet.cells) + 1).astype(str), sheet.cells.index, object)
    sheet = sheet.without_remarks()
    if not task and not options.named("task"):
        task = next((name for name in sheet.cells if name not in sheet.named() and sheet.text(name).is_unique), None)
    ids = (sheet.filled(task, "task") if task else places[sheet.cells.index]).to_numpy()
    answers = pd.DataFrame({person: _answers(sheet, person) for person in people}).to_numpy()
    voted = answers != ""
    if missing := [mark for mark in _MISSING if any(sheet.text(person).eq(mark).any() for person in people)]:
        sheet.notes.append(f"{sheet.where}: {listing(missing)} was read as no vote. If it is a label, rename it.")
    kept = voted.copy()
    kept[:, 0] |= ~voted.any(axis=1)  # a task without votes keeps one row
    rows, columns = np.nonzero(kept)
    data = sheet.cells.drop(columns=people).rename(columns={_LABEL: f"{_LABEL} (in the file)"})
    cells = data.take(rows).assign(
        **{
            task or _TASK: ids[rows],
            _WORKER: np.where(voted[rows, columns], np.array(people, object)[columns], ""),
            _LABEL: answers[rows, columns],
        }
    )
    long = replace(sheet, cells=cells.reset_index(drop=True).astype(object), origin=cells.index)
    roles = [entry for entry in options.columns if entry.partition("=")[0].strip().lower() not in ("worker", "task")]
    if not named:
        sheet.notes.append(
            f"{sheet.where}: the columns {listing(people, 8)} were read as one annotator each. "
            "To choose others, pass --column worker=NAME for each."
        )
    return long, replace(options, columns=(*roles, f"task={task or _TASK}", f"worker={_WORKER}"))


def _answers(sheet: Sheet, column: str) -> pd.Series:
    """pandas writes 1 as 1.0 in a column that has gaps."""
    text = sheet.text(column)
    return text.mask(text.isin(_MISSING), "").replace(r"^(-?[0-9]+)\.0$", r"\1", regex=True).astype(object)


def _given(sheet: Sheet, named: list[str], free: list[str]) -> list[str]:
    people = []
    for name in named:
        matches = [column for column in free if fnmatchcase(column, name)] if "*" in name else []
        people += matches or [sheet.given(name)]
    return list(dict.fromkeys(people))


def _found(sheet: Sheet, free: list[str], options: InputOptions, alone: bool) -> list[str]:
    """Columns that are numbered as people are, or that bear names and hold the same few words."""
    if options.named("label") or options.named("winner") or sheet.column("winner"):
        return []
    families: dict[str, list[str]] = {}
    for column in free:
        if found := NUMBERED_PERSON.fullmatch(column):
            families.setdefault(plain(f"{found['before']}-{found['after']}"), []).append(column)
    # People who give labels use the same few words. Answers of another kind, such as numbers, may all differ.
    numbered = [own for own in families.values() if len(own if options.kind else _sharing(sheet, own)) > 1]
    answered = bool(sheet.find("label", options))
    if not alone:
        numbered = [] if answered else [columns for columns in numbered if not _NO_ONE.match(plain(columns[0]))]
    if len(numbered) > 1:
        sheet.fail(
            f"it has several sets of numbered columns, such as {listing(each[0] for each in numbered)}. "
            "Keep one column for each annotator, or save a row for each vote."
        )
    if numbered or answered or not alone or sheet.find("left", options):
        return numbered[0] if numbered else []
    alike = _sharing(sheet, [column for column in free if not _NO_PERSON.search(plain(column))])
    cells = pd.Series([fold(cell) for column in alike for cell in _answers(sheet, column)], dtype=object)
    words = set(cells) - {""}
    if len(alike) < 2 or len(words) > cells.ne("").sum() / 2:
        return []
    # Numbers, and yes or no, are as likely to be one person's answers to several questions, unless many are missing.
    sparse = cells.eq("").mean() > 0.3 and len(words) > 1
    unsure = all(map(_MARKS.fullmatch, words)) or any(map(str.isdigit, "".join(alike)))
    if any(map(_QUESTION.search, alike)) or (unsure and not sparse):
        sheet.fail(
            f"no worker column among {listing(sheet.cells)}. If each annotator has a column, {_hint(alike)}. "
            "If one column names the annotators, pass --column worker=NAME."
        )
    return alike


def _sharing(sheet: Sheet, columns: list[str]) -> list[str]:
    """The columns whose cells mostly stand in another of them too."""
    cells = {column: [fold(cell) for cell in _answers(sheet, column) if cell] for column in columns}
    users = Counter(value for own in cells.values() for value in set(own))
    return [column for column, own in cells.items() if own and fmean(users[value] > 1 for value in own) >= 0.5]


def _hint(people: list[str]) -> str:
    flags = " ".join(f"--column {shlex.quote(f'worker={name}')}" for name in people[:6])
    return f"pass {flags}" + (", and so on, or --column 'worker=*' for all" if people[6:] else "")
