"""Give each question one column, where a platform saves its answers in some other way."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from crowdjury.sheets.sheet import Sheet, as_text, decoded

_PACKED = "Answer.taskAnswers"  # the whole form, as JSON
_SPANS = "span_annotation"
_SPAN_KEYS = (("start", "start_offset"), ("end", "end_offset"), ("label", "annotation"))


def from_turk(sheet: Sheet) -> Sheet:
    """Crowd HTML elements save a form as JSON, or a column of true and false for each choice: Answer.FIELD.CHOICE."""
    if _PACKED in sheet.cells:
        forms = [decoded(cell) for cell in sheet.text(_PACKED)]
        rows = [_flat("Answer", form[0], ".") if isinstance(form, list) and len(form) == 1 else {} for form in forms]
        sheet = _in_place_of(sheet, [_PACKED], _columns(sheet, rows)) if any(rows) else sheet
    answers = {name: name.removeprefix("Answer.") for name in sheet.cells if name.startswith("Answer.")}
    for field, columns in _grouped(answers, ".").items():
        marks = pd.DataFrame({choice: sheet.text(column).str.lower() for choice, column in columns.items()})
        if len(columns) > 1 and marks.isin(["true", "false", ""]).all(axis=None):
            sheet = _in_place_of(sheet, list(columns.values()), {f"Answer.{field}": _ticked(marks.eq("true"))})
    return sheet


def from_potato(sheet: Sheet) -> Sheet:
    """A column QUESTION:::OPTION holds one mark wherever the option was chosen. A slider's or a text box's varies."""
    if "label_annotations" in sheet.cells:
        given = (each if isinstance(each, dict) else {} for each in sheet.cells["label_annotations"])
        rows = [{key: cell for name in each for key, cell in _flat(name, each[name], ":::").items()} for each in given]
        sheet = _in_place_of(sheet, ["label_annotations"], _columns(sheet, rows))
        if (spans := f"{_SPANS}s") in sheet.cells:
            sheet = _in_place_of(sheet, [spans], {f"{_SPANS}:::all": sheet.text(spans)})
    for question, columns in _grouped({name: name for name in sheet.cells}, ":::").items():
        cells = pd.DataFrame({option: sheet.text(column) for option, column in columns.items()})
        if question == _SPANS:
            marked = [[span for cell in row for span in _listed(cell)] for row in cells.to_numpy()]
            made = {"spans": pd.Series(map(json.dumps, marked), cells.index, object)} if any(marked) else {}
        else:
            cells = cells.mask(cells.isin(["false", "False"]), "").replace(r"^(\d+)\.0$", r"\1", regex=True)
            typed = [name for name in cells if name in ("text_box", "slider", "free_response") or _varies(cells[name])]
            made = {question if len(columns) == 1 else f"{question} {name}": cells[name] for name in typed}
            if len(ticks := cells.drop(columns=typed).columns):
                made[question] = _ticked(cells[ticks].ne("").rename(columns=lambda name: name.removeprefix("scale_")))
        sheet = _in_place_of(sheet, list(columns.values()), made)
    return sheet


def from_qualtrics(sheet: Sheet) -> Sheet:
    """Under the names of its columns, it writes a row of the questions' texts and a row of their ids."""
    first = sheet.text(sheet.given("StartDate")).iloc[:2]
    titles = first.index[[not any(map(str.isdigit, cell)) or "ImportId" in cell for cell in first]]
    return replace(sheet, cells=sheet.cells.drop(index=titles))


def as_spans(cell: str) -> str:
    """A cell of doccano's, spaCy's or Potato's spans, as Label Studio's. Any other cell comes back as it is."""
    if not cell.startswith(("[[", "[(", "[{")) or not isinstance(given := decoded(cell), list):
        return cell
    spans = []
    for each in given:
        if isinstance(each, dict):
            each = [next((each[key] for key in keys if key in each), None) for keys in _SPAN_KEYS]
        if not isinstance(each, list) or list(map(type, each)) != [int, int, str]:
            return cell
        spans.append({"start": each[0], "end": each[1], "labels": [each[2]]})
    return json.dumps(spans)


def _flat(name: str, value: Any, mark: str) -> dict[str, str]:
    if not isinstance(value, dict):
        return {name: as_text(value)}
    return {column: cell for key in value for column, cell in _flat(f"{name}{mark}{key}", value[key], mark).items()}


def _columns(sheet: Sheet, rows: list[dict[str, str]]) -> dict[str, pd.Series]:
    return dict(pd.DataFrame(rows, sheet.cells.index, dtype=object).fillna("").items())


def _grouped(names: Mapping[str, str], mark: str) -> dict[str, dict[str, str]]:
    """Each question's columns by their option, from the part of each column's name that says both."""
    groups: dict[str, dict[str, str]] = {}
    for column, name in names.items():
        question, _, option = name.partition(mark)
        if option:
            groups.setdefault(question, {})[option] = column
    return groups


def _ticked(marks: pd.DataFrame) -> pd.Series:
    chosen = (list(marks.columns[row]) for row in marks.to_numpy(bool))
    cells = [json.dumps(each, ensure_ascii=False) if each[1:] else "".join(each) for each in chosen]
    return pd.Series(cells, marks.index, object)


def _varies(cells: pd.Series) -> bool:
    return len(set(cells) - {""}) > 1


def _listed(cell: str) -> list[Any]:
    return value if isinstance(value := decoded(cell), list) else []


def _in_place_of(sheet: Sheet, old: list[str], new: Mapping[str, pd.Series]) -> Sheet:
    kept = sheet.cells.drop(columns=[*old, *(name for name in new if name in sheet.cells)])
    return replace(sheet, cells=pd.concat([kept, pd.DataFrame(dict(new), kept.index, dtype=object)], axis=1))
