"""Give each question one column, where a platform saves its answers in some other way."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from crowdjury.model.fields import plain
from crowdjury.sheets.sheet import Sheet, as_text, decoded, listing
from crowdjury.sheets.source import NOTE_COLUMNS

_PACKED = "Answer.taskAnswers"  # the whole form, as JSON
_OF_AN_ITEM = re.compile(r"((?:Input|Answer)\..*?[^\W\d_])[\W_]?(\d+)")
_A_QUESTION = re.compile(r"Answer\.q(uestion)?", re.IGNORECASE)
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
    answers = {name: sheet.text(name).replace("{}", "") for name in sheet.cells if name.startswith("Answer.")}
    sheet = sheet.with_columns(answers)  # {} is a text box that was left empty
    remarks = {name: own for name in answers if plain(own := name.removeprefix("Answer.")) in NOTE_COLUMNS}
    return _an_item_a_row(replace(sheet, cells=sheet.cells.rename(columns=remarks if answers.keys() - remarks else {})))


def _an_item_a_row(sheet: Sheet) -> Sheet:
    """A HIT may show several items, Input.text1 to Input.text5, and ask the same of each: Answer.label1 and so on."""
    series: dict[str, dict[str, str]] = {}
    for match in filter(None, map(_OF_AN_ITEM.fullmatch, sheet.cells)):
        series.setdefault(match[1], {})[match[2]] = match[0]
    asked = [name for name in series if name.startswith("Answer.")]
    numbers = series[asked[0]].keys() if asked else {}.keys()
    shown = [name for name in series if name not in asked and series[name].keys() == numbers]
    if len(numbers) < 2 or not shown or "HITId" not in sheet.cells or any(name in sheet.cells for name in series):
        return sheet
    # Answer.q1 and Answer.q2 may well be two questions about one pair of texts.
    if any(series[name].keys() != numbers or (len(numbers) == 2 and _A_QUESTION.fullmatch(name)) for name in asked):
        return sheet
    rest, items = sheet.cells.drop(columns=[each for name in (*shown, *asked) for each in series[name].values()]), []
    if "WorkTimeInSeconds" in rest:
        rest = rest.assign(WorkTimeInSeconds=(sheet.numbers("WorkTimeInSeconds") / len(numbers)).map(str))
    for number in numbers:
        own = {name: sheet.text(series[name][number]) for name in (*shown, *asked)}
        item = rest.assign(HITId=sheet.text("HITId") + f"/{number}", **own)
        items.append(item[item[shown].ne("").any(axis=1)])  # the last HIT may not be full
    sheet.notes.append(
        f"{sheet.where}: each HIT shows {len(numbers)} items, and each item is a task. If "
        f"{listing(series[asked[0]].values(), 3)} are different questions, pass --column label=NAME for each."
    )
    cells = pd.concat(items).sort_index(kind="stable")
    return replace(sheet, cells=cells.reset_index(drop=True).astype(object), origin=cells.index)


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
    wording = sheet.cells.loc[titles[0]].map(as_text).to_dict() if len(titles) else {}
    return replace(sheet, cells=sheet.cells.drop(index=titles), wording=wording)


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
