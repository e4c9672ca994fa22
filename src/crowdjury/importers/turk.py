"""Give each field of a Mechanical Turk form one column. Its Crowd HTML elements save them in two other ways."""

from dataclasses import replace
from typing import Any

import pandas as pd

from crowdjury.sheets.sheet import Sheet, as_text, decoded

_PACKED = "Answer.taskAnswers"  # the whole form, as JSON


def by_field(sheet: Sheet) -> Sheet:
    return _without_ticks(_unpacked(sheet))


def _unpacked(sheet: Sheet) -> Sheet:
    if _PACKED not in sheet.cells:
        return sheet
    forms = [decoded(cell) for cell in sheet.text(_PACKED)]
    rows = [_flat("Answer", form[0]) if isinstance(form, list) and len(form) == 1 else {} for form in forms]
    fields = pd.DataFrame(rows, sheet.cells.index, dtype=object).fillna("")
    return replace(sheet, cells=sheet.cells.drop(columns=_PACKED).assign(**fields)) if any(rows) else sheet


def _flat(name: str, value: Any) -> dict[str, str]:
    if not isinstance(value, dict):
        return {name: as_text(value)}
    return {column: cell for key, child in value.items() for column, cell in _flat(f"{name}.{key}", child).items()}


def _without_ticks(sheet: Sheet) -> Sheet:
    """A group of radio buttons or checkboxes has a column of true and false for each: Answer.FIELD.CHOICE."""
    groups: dict[str, dict[str, pd.Series]] = {}
    for column in sheet.cells:
        field, _, choice = column.removeprefix("Answer.").partition(".")
        if column.startswith("Answer.") and choice:
            groups.setdefault(f"Answer.{field}", {})[choice] = sheet.text(column).str.lower()
    cells = sheet.cells
    for field, ticks in groups.items():
        marks = pd.DataFrame(ticks)
        if len(ticks) > 1 and marks.isin(["true", "false", ""]).all(axis=None):
            chosen = ["|".join(marks.columns[row]) for row in marks.eq("true").to_numpy(bool)]
            cells = cells.assign(**{field: pd.Series(chosen, cells.index, object)})
            cells = cells.drop(columns=[f"{field}.{choice}" for choice in ticks])
    return replace(sheet, cells=cells)
