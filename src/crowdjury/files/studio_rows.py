"""Read Label Studio's JSON-MIN, CSV and TSV exports: a row for each annotation, with answers and data side by side."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from crowdjury.files.controls import guess_form
from crowdjury.files.options import InputOptions
from crowdjury.files.sheet import NAMES, Sheet, as_text, from_json, listing
from crowdjury.files.source import UNKNOWN_WORKER, Source, answer_table, lead_times
from crowdjury.files.spelling import join_ids
from crowdjury.judge.ballots import EMPTY, MISFIT, Ballots
from crowdjury.labelstudio.fields import plain
from crowdjury.labelstudio.questions import Form
from crowdjury.labelstudio.tasks import Id

_OWN = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement", "history")
_RENAMED = "_data_"  # the CSV export's mark on a data field that has a control's name
_USUAL_CONTROLS = {*(name for tier in NAMES["label"][:2] for name in tier), "sentiment"}
_ID = re.compile(r"(0|[1-9][0-9]{0,17})(\.0+)?")
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d")
_SIDE_CELL = re.compile(r'\[\{"selected"')

_Cell = tuple[str, str | None]  # the kind of control, and the answer: "" if none, None if it is not one choice or side


def is_export(sheet: Sheet) -> bool:
    return all(map(sheet.column, ("id", "annotator", "annotation_id")))


def read_rows(sheet: Sheet, form: Form | None, options: InputOptions) -> Source:
    own = {name: column for name in _OWN if (column := sheet.column(name))}
    sheet, notes = sheet.without_remarks()
    workers = sheet.text(own["annotator"])
    ids = _ids(sheet.filled(own["id"], "task id"))
    annotated = (workers != "") | sheet.numbers(own["annotation_id"]).notna()
    rest = [column for column in sheet.cells if column not in own.values()]
    rows = sheet.rows(annotated)
    fields = _named_fields(sheet, form, options)
    _check_constant(rows, fields, ids[annotated])
    if form:
        controls = _configured(sheet, form, any(annotated))
    else:
        unknown = [column for column in rest if column not in fields]
        controls = {column: column for column in _controls(rows, unknown, ids[annotated], options)}
    cells = {name: _read_cells(rows.text(column)) for name, column in controls.items()}
    form = form or _guess(cells, options)

    seconds, untimed = lead_times(rows)
    who = {
        "task": ids[annotated],
        "worker": _ids(workers[annotated].replace(["", "None", "{}"], UNKNOWN_WORKER)),
        "annotation": _order(rows, own, ids[annotated]),
        "seconds": seconds,
    }
    data = sheet.task_data([column for column in rest if column not in controls.values()], ids)
    if any(column.startswith(_RENAMED) for column in rest):
        data = {task: {name.removeprefix(_RENAMED): row[name] for name in row} for task, row in data.items()}
    answers = _answers(rows.cells.index, who, cells, form)
    return Source(sheet.where, Ballots(form, data, answers, notes=(*notes, *untimed)), from_studio=True)


def _ids(text: pd.Series) -> pd.Series:
    """Label Studio's ids are numbers, here as in its JSON."""
    codes, names = pd.factorize(text)
    ids: list[Id] = [int(found[1]) if (found := _ID.fullmatch(name)) else name for name in names]
    return pd.Series(np.array(ids, dtype=object)[codes], text.index, object)


def _named_fields(sheet: Sheet, form: Form | None, options: InputOptions) -> list[str]:
    """The columns that say what a task is or compares."""
    sides = [
        side.field for question in (form.questions if form else ()) for side in (question.left, question.right) if side
    ]
    names = filter(None, (*options.named("left"), *options.named("right"), options.key, *sides))
    return [column for name in names if (column := sheet.column(_RENAMED + name) or sheet.column(name))]


def _check_constant(rows: Sheet, fields: list[str], tasks: pd.Series) -> None:
    for field in fields:
        values = join_ids(rows.text(field))
        if (other := values != values.groupby(pd.factorize(tasks)[0]).transform("first")).any():
            row = other.idxmax()
            rows.fail(f"task {tasks[row]!r} has another {field!r} in an earlier row. Make them the same.", row)


def _configured(sheet: Sheet, form: Form, annotated: bool) -> dict[str, str]:
    names = [*(question.name for question in form.questions), *(name for name, _ in form.unjudged)]
    controls = {name: column for name in names if (column := sheet.column(name))}
    if annotated and not controls:
        sheet.fail(
            f"none of its columns ({listing(sheet.cells)}) is a control of the labeling config ({listing(names)}). "
            "Give --label-config the config of the project that it was exported from."
        )
    return controls


def _controls(rows: Sheet, columns: list[str], tasks: pd.Series, options: InputOptions) -> list[str]:
    """The columns of answers. Nothing in the file marks them, but a task's data is the same in all its rows."""
    if rows.cells.empty:
        return []
    if named := [rows.given(name) for role in ("label", "winner") for name in options.named(role) if name]:
        return named
    order = list(rows.cells)
    if rows.unit == "record" and "id" in order and 0 < order.index("id") < order.index(rows.given("annotator")) - 1:
        # JSON-MIN has the data, then the id, then the answers, unless the data has an id of its own.
        between = order[order.index("id") + 1 : order.index(rows.given("annotator"))]
        sure = [column for column in between if rows.text(column).nunique() <= min(10, tasks.nunique() / 2)]
    else:
        sure = []
    sure += [column for column in columns if f"{_RENAMED}{column}" in columns or _holds_sides(rows, column)]
    varying = rows.varying(columns, tasks)
    if found := [column for column in columns if column in varying or column in sure]:
        return [column for column in found if column in sure or not _edited_data(rows.text(column), tasks)] or found
    usual = [column for column in columns if plain(column) in _USUAL_CONTROLS]
    repeating = [column for column in columns if rows.text(column).nunique() <= tasks.nunique() / 2]
    if len(usual) == 1 and set(repeating) <= set(usual):
        return usual
    if not usual and len(repeating) == 1:
        return repeating
    return rows.fail(
        f"nothing shows which of {listing(columns)} holds the answers. "
        "Name it with --column label=NAME, or give --label-config FILE."
    )


def _edited_data(values: pd.Series, tasks: pd.Series) -> bool:
    """A text that was edited in a row or two: still each task has its own, and most have just one."""
    pairs = pd.DataFrame({"task": tasks, "value": values}).drop_duplicates()
    return pairs["value"].is_unique and len(pairs) < 1.5 * tasks.nunique() and tasks.nunique() > 3


def _holds_sides(rows: Sheet, column: str) -> bool:
    first = next((cell for cell in rows.cells[column] if cell), "")
    return bool(_SIDE_CELL.match(as_text(first).replace(" ", "")))


def _read_cells(text: pd.Series) -> pd.DataFrame:
    codes, spellings = pd.factorize(text)
    read = pd.DataFrame([_read_cell(cell) for cell in spellings], columns=["kind", "value"], dtype=object)
    return read.take(codes).set_axis(text.index)


def _read_cell(text: str) -> _Cell:
    value: Any = from_json(text)
    if text == "[]" or isinstance(value, str):
        return "choices", "" if text == "[]" else value
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict):
        value = value[0]
    if isinstance(value, dict) and "selected" in value:
        side = value["selected"]
        return "pairwise", side if side in ("left", "right") else "" if side in (None, "", "none") else None
    if isinstance(value, dict) and "choices" in value:
        return "choices", "" if value["choices"] == [] else None
    return "other", None


def _guess(cells: dict[str, pd.DataFrame], options: InputOptions) -> Form:
    seen = Counter[tuple[str, str, bool]]()
    typed = []
    for name, read in cells.items():
        filled = read[read["value"] != ""]
        # A TextArea's cell looks like a choice, but hardly two people type the same.
        if len(cells) > 1 and not options.named("label") and filled["value"].nunique() > max(2, len(filled) / 2):
            typed.append((name, "it looks like free text"))
            continue
        counts = filled.groupby(["kind", filled["value"].notna()]).size()
        seen.update({(name, kind, bool(single)): count for (kind, single), count in counts.items()})
    form = guess_form(seen, {})
    return replace(form, unjudged=(*form.unjudged, *typed))


def _order(rows: Sheet, own: dict[str, str], tasks: pd.Series) -> np.ndarray:
    """Number the annotations by last edit, as a live project does; by id if a spreadsheet rewrote the times."""
    keys = [rows.numbers(own["annotation_id"]).to_numpy()]
    if "updated_at" in own:
        stamps = rows.text(own["updated_at"]).to_numpy()
        keys += [stamps] if all(map(_ISO_TIME.match, stamps)) else []
    return np.lexsort([*keys, pd.factorize(tasks)[0]]).argsort() + 1


def _answers(index: pd.Index, who: dict[str, Any], cells: dict[str, pd.DataFrame], form: Form) -> pd.DataFrame:
    blank = answer_table(index, **who, question="", answer="", reason=EMPTY)
    tables, answered = [], pd.Series(False, index)
    for question in form.questions:
        if (read := cells.get(question.name)) is not None:
            filled = read["value"] != ""
            fits = read["value"].notna() & (read["kind"] == question.kind)
            reason = np.where(fits, "", MISFIT).astype(object)
            answers = answer_table(index, **who, question=question.name, answer=read["value"].fillna(""), reason=reason)
            tables.append(answers[filled])
            answered |= filled
    return pd.concat([*tables, blank[~answered]], ignore_index=True)
