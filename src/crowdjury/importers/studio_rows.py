"""Read Label Studio's JSON-MIN, CSV and TSV exports: a row for each annotation, with answers and data side by side."""

import re
import shlex
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from crowdjury import kinds
from crowdjury.importers.cells import FREE_TEXT, form_of, plain_question, read_cells, type_of
from crowdjury.importers.checks import is_free_text
from crowdjury.kinds.regions.codec import RegionsCodec
from crowdjury.model.ballots import EMPTY, UNJUDGED, Ballots
from crowdjury.model.fields import plain
from crowdjury.model.policy import Policy
from crowdjury.model.questions import Form
from crowdjury.model.tasks import Id
from crowdjury.sheets.options import InputOptions
from crowdjury.sheets.sheet import NAMES, Sheet, as_text, decoded, listing, unlike_first
from crowdjury.sheets.source import (
    NOTE_COLUMNS,
    UNKNOWN_WORKER,
    Source,
    answer_table,
    other_answers,
)
from crowdjury.sheets.spelling import join_ids
from crowdjury.sheets.times import lead_times, stamps
from crowdjury.sheets.unclear import UnclearError

_OWN = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time")
_RENAMED = "_data_"  # the CSV export's mark on a data field that has a control's name
_USUAL_CONTROLS = {*(name for tier in NAMES["label"][:2] for name in tier), "sentiment"}
_ID = re.compile(r"(0|[1-9][0-9]{0,17})(\.0+)?")
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d")
_HISTORY_CELL = re.compile(r"""\[\{.*["']action["']""", re.DOTALL)


def is_export(sheet: Sheet) -> bool:
    return all(map(sheet.column, ("id", "annotator", "annotation_id")))


def read_rows(sheet: Sheet, form: Form | None, policy: Policy, options: InputOptions) -> Source:
    own = {name: column for name in _OWN if (column := sheet.column(name))}
    sheet = replace(sheet, cells=sheet.cells.rename(columns=_free_names(sheet, options))).without_remarks()
    workers = sheet.text(own["annotator"])
    ids = _ids(sheet.filled(own["id"], "task id"))
    annotated = (workers != "") | sheet.numbers(own["annotation_id"]).notna()
    rest = [column for column in sheet.named() if column not in own.values() and not _is_history(sheet, column)]
    rows = sheet.rows(annotated)
    fields = _named_fields(sheet, form, options)
    configured = _configured(sheet, form, any(annotated)) if form else {}
    answering = {*configured.values(), *map(sheet.column, options.answer_columns())}
    telling = [column for column in rest if column not in answering and plain(column) not in _USUAL_CONTROLS]
    if options.key != "id" and rest[1:] and (field := _splits_ids(rows, telling, ids[annotated], workers[annotated])):
        ids = _ids_by_key(sheet, field, options)
    _check_constant(rows, fields, ids[annotated])
    if form:
        controls = configured
    else:
        unknown = [column for column in rest if column not in fields and not _is_agreement(sheet, column)]
        controls = {column: column for column in _controls(rows, unknown, ids[annotated], options)}
    choices = {question.name: question.choices for question in (form.questions if form else ())}
    cells = {name: _typed(rows, column, choices.get(name)) for name, column in controls.items()}
    if not form:
        form = _without_per_region(form_of(cells, bool(options.named("label")), sheet.where), cells)
        form = kinds.with_requested(_with_texts(form, cells, ids[annotated], policy, options), policy)
        # A note that few people left looks like edited data, and only its name tells.
        spare = [column for column in rest if column not in controls and plain(column) in NOTE_COLUMNS]
        notes = rows.varying(spare, ids[annotated])
        controls |= {column: column for column in notes}
        form = replace(form, unjudged=(*form.unjudged, *((column, FREE_TEXT) for column in notes)))

    # Any other column of times is the task's data.
    times = options.with_roles(seconds=[own.get("lead_time", "")], time=[own.get("updated_at", "")])
    who = {
        "task": ids[annotated],
        "worker": _ids(workers[annotated].replace(["", "None", "{}"], UNKNOWN_WORKER)),
        "annotation": _order(rows, own, ids[annotated]),
        "seconds": lead_times(rows, times, ids[annotated]),
        "stamp": stamps(rows, times, ids[annotated]),
        "others": other_answers(rows, {name: controls[name] for name, _ in form.unjudged if name in controls}),
    }
    data = sheet.task_data([column for column in rest if column not in controls.values()], ids)
    if any(column.startswith(_RENAMED) for column in rest):
        data = {task: {name.removeprefix(_RENAMED): row[name] for name in row} for task, row in data.items()}
    answers = _answers(rows.cells.index, who, cells, form)
    return Source(sheet.where, Ballots(form, data, answers, notes=tuple(sheet.notes)), from_studio=True)


def _free_names(sheet: Sheet, options: InputOptions) -> dict[str, str]:
    return {old: new for old, new in options.renamed().items() if new not in sheet.cells}


def _ids(text: pd.Series) -> pd.Series:
    """Label Studio's ids are numbers, here as in its JSON."""
    codes, names = pd.factorize(text)
    ids: list[Id] = [int(found[1]) if (found := _ID.fullmatch(name)) else name for name in names]
    return pd.Series(np.array(ids, dtype=object)[codes], text.index, object)


def _is_history(sheet: Sheet, column: str) -> bool:
    """Enterprise adds the columns `history` and `agreement`, but a task may have fields of those names too."""
    return column == "history" and any(map(_HISTORY_CELL.match, sheet.text(column)))


def _is_agreement(sheet: Sheet, column: str) -> bool:
    return column == "agreement" and sheet.numbers(column).count() == sheet.text(column).ne("").sum()


def _splits_ids(rows: Sheet, columns: list[str], tasks: pd.Series, workers: pd.Series) -> str | None:
    """A column which shows that one id is several tasks: the CSV export puts a task's own `id` in place of its id."""
    for column in rows.varying(columns, tasks) if rows.unit == "row" else ():
        seen = pd.DataFrame({"task": tasks, "worker": workers, "value": rows.text(column)})
        pairs = seen[["task", "value"]].drop_duplicates()
        if len(pairs) < 3 or not pairs["value"].all() or pairs["value"].nunique() < 0.9 * len(pairs):
            continue
        split = seen[seen["task"].isin(pairs.loc[pairs["task"].duplicated(), "task"])]
        # A free-text answer differs from row to row too. It is the task's data if one annotator comes twice under
        # an id, or if several rows share each value.
        again = split.drop_duplicates().duplicated(["task", "worker"]).any() and workers.nunique() > 1
        if again or split["value"].duplicated(keep=False).all() or len(columns) == 1 == workers.nunique():
            return column
    return None


def _ids_by_key(sheet: Sheet, field: str, options: InputOptions) -> pd.Series:
    if not options.key:
        sheet.fail(
            f"rows with one 'id' differ in {field!r}, so the tasks' own field 'id' has replaced Label Studio's. "
            f"Export as JSON, or pass --key {shlex.quote(field)}. If the ids are right, pass --key id."
        )
    return sheet.filled(sheet.column(_RENAMED + options.key) or sheet.given(options.key), "key")


def _without_per_region(form: Form, cells: dict[str, pd.Series]) -> Form:
    """A control that is asked of each region has a value for each, and the export does not say which is whose."""

    def lengths(name: str) -> pd.Series:
        values = {cell: decoded(cell) for cell in cells[name].unique()}
        return cells[name].map(
            {cell: len(each) if isinstance(each, list) else int(each != "") for cell, each in values.items()}
        )

    marking = [each.name for each in form.questions if isinstance(kinds.of(each).codec, RegionsCodec)]
    if not marking:
        return form
    regions, each_region = sum(map(lengths, marking)), []
    for name in (each.name for each in form.questions if each.name not in marking):
        given = lengths(name)
        if (given > 1).any() and (given <= regions).all() and (given == regions)[given > 1].mean() > 0.5:
            each_region.append((name, "it is asked of each region, which takes a JSON export and --label-config"))
    questions = tuple(each for each in form.questions if each.name not in dict(each_region))
    return replace(form, questions=questions, unjudged=(*form.unjudged, *each_region))


def _with_texts(
    form: Form, cells: dict[str, pd.Series], tasks: pd.Series, policy: Policy, options: InputOptions
) -> Form:
    """The export writes a TextArea's answer as it does a choice, so only the cells or the user can tell."""
    texts = {name: plain_question(name, "text") for name, why in form.unjudged if why == FREE_TEXT}
    for name in (each.name for each in form.questions if each.kind == "label"):
        stated = options.kind or policy.question(name).kind
        if stated == "text" or (not stated and not options.choices and is_free_text(cells[name], tasks)):
            texts[name] = plain_question(name, "text")
    questions = {each.name: each for each in (*form.questions, *form.optional)} | texts
    unjudged = tuple(each for each in form.unjudged if each[0] not in questions)
    tags = dict.fromkeys(cells, "") | {name: each.type for name, each in questions.items()}
    return kinds.with_optional_aside(Form((*questions.values(),), unjudged), tags) if texts else form


def _typed(rows: Sheet, column: str, choices: tuple[str, ...] | None) -> pd.Series:
    """A labeling config's choice may begin or end with a space."""
    text = rows.text(column)
    return rows.cells[column].where(rows.cells[column].isin(choices), text) if choices else text


def _named_fields(sheet: Sheet, form: Form | None, options: InputOptions) -> list[str]:
    """The columns that say what a task is or compares."""
    sides = [
        side.field for question in (form.questions if form else ()) for side in (question.left, question.right) if side
    ]
    names = filter(None, (*options.named("left"), *options.named("right"), options.key, *sides))
    return [column for name in names if (column := sheet.column(_RENAMED + name) or sheet.column(name))]


def _check_constant(rows: Sheet, fields: list[str], tasks: pd.Series) -> None:
    for field in fields:
        if (other := unlike_first(join_ids(rows.text(field)), tasks)).any():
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
    if named := [rows.given(name) for name in options.answer_columns()]:
        return named
    columns = [column for column in columns if not _is_rare_note(rows, column)] or columns
    varying = rows.varying(columns, tasks)
    sure = [column for column in columns if f"{_RENAMED}{column}" in columns or _holds_values(rows, column)]
    order = list(rows.cells)
    if rows.unit == "record" and "id" in order and order.index("id"):
        # JSON-MIN has the data, then `id`, then the answers. If the data has an `id` too, more data may follow it.
        between = [
            name for name in order[order.index("id") + 1 : order.index(rows.given("annotator"))] if name in columns
        ]
        first = next(
            (at for at, name in enumerate(between) if name in (*varying, *sure) or plain(name) in _USUAL_CONTROLS), 0
        )
        sure += [column for column in between[first:] if rows.text(column).nunique() <= min(10, tasks.nunique() / 2)]
    if found := [column for column in columns if column in varying or column in sure]:
        return [column for column in found if column in sure or not _edited_data(rows.text(column), tasks)] or found
    usual = [column for column in columns if plain(column) in _USUAL_CONTROLS]
    repeating = [column for column in columns if rows.text(column).nunique() <= tasks.nunique() / 2]
    if len(usual) == 1 and set(repeating) <= set(usual):
        return usual
    if not usual and len(repeating) == 1:
        return repeating
    raise UnclearError(
        f"{rows.where}: nothing shows which of {listing(columns)} holds the answers.",
        *(["--column", f"label={column}"] for column in dict.fromkeys([*repeating, *usual])),
        advice="Name it with --column label=NAME, or give --label-config FILE.",
    )


def _is_rare_note(rows: Sheet, column: str) -> bool:
    return plain(column) in NOTE_COLUMNS and rows.text(column).ne("").mean() < 0.5


def _edited_data(values: pd.Series, tasks: pd.Series) -> bool:
    """Whether a column is data that was edited in a few rows: no two tasks share a value, and most have just one."""
    pairs = pd.DataFrame({"task": tasks, "value": values}).drop_duplicates()
    return pairs["value"].is_unique and len(pairs) < 1.5 * tasks.nunique() and tasks.nunique() > 3


def _holds_values(rows: Sheet, column: str) -> bool:
    """Whether its first cell is a list of result values, which a task's data hardly ever looks like."""
    first = as_text(next((cell for cell in rows.cells[column] if cell), ""))
    return type_of(first) not in ("", plain_question("").type)


def _order(rows: Sheet, own: dict[str, str], tasks: pd.Series) -> np.ndarray:
    """Number the annotations by last edit, as a live project does; by id if a spreadsheet rewrote the times."""
    keys = [rows.numbers(own["annotation_id"]).to_numpy()]
    if "updated_at" in own:
        times = rows.text(own["updated_at"]).to_numpy()
        keys += [times] if all(map(_ISO_TIME.match, times)) else []
    return np.lexsort([*keys, pd.factorize(tasks)[0]]).argsort() + 1


def _answers(index: pd.Index, who: dict[str, Any], cells: dict[str, pd.Series], form: Form) -> pd.DataFrame:
    """A row for each question that an annotation answers, or one row that says why it answers none."""
    # The export has no column for a control in which nobody marked anything.
    cells = {question.name: pd.Series("", index, object) for question in form.questions} | cells
    read = {name: read_cells(column, name, form, submitted=True) for name, column in cells.items()}
    tables, unanswered = [], answer_table(index, **who, question="", answer="", reason=EMPTY)
    for own in read.values():
        unanswered.loc[own["reason"] != EMPTY, "reason"] = UNJUDGED
    for name in (question.name for question in form.questions):
        tables.append(answer_table(index, **who, question=name, **read[name])[read[name]["reason"] != EMPTY])
        unanswered = unanswered.drop(tables[-1].index, errors="ignore")
    return pd.concat([*tables, unanswered], ignore_index=True)
