"""Read the answers in a table's cells, which may be plain words, lists of choices or Label Studio's values."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from crowdjury.importers.controls import guess_form
from crowdjury.importers.sheet import as_text, decoded
from crowdjury.model.questions import Form


def read_cells(cells: pd.Series, choices: Collection[str] = ()) -> pd.DataFrame:
    """Each cell's `kind` of control, and its `value`: "" if none, None if it is not one choice or side.

    A cell that is one of `choices`, but for the spaces around it, is that choice.
    """
    exact = {choice.strip(): choice for choice in choices} | {choice: choice for choice in choices}
    codes, spellings = pd.factorize(cells)
    known = [exact.get(cell) or exact.get(cell.strip()) for cell in spellings]
    read = [("choices", choice) if choice else _read(cell) for cell, choice in zip(spellings, known, strict=True)]
    return pd.DataFrame(read, columns=["kind", "value"], dtype=object).take(codes).set_axis(cells.index)


def form_of(cells: Mapping[str, pd.DataFrame], chosen: bool) -> Form:
    """The questions that these columns answer. Unless the user has `chosen` them, some may be free text."""
    seen = Counter[tuple[str, str, bool]]()
    typed = []
    for name, read in cells.items():
        filled = read[read["value"] != ""]
        # A TextArea's cell looks like a choice, but hardly two people type the same.
        if len(cells) > 1 and not chosen and filled["value"].nunique() > max(2, len(filled) / 2):
            typed.append((name, "it looks like free text"))
            continue
        counts = filled.groupby(["kind", filled["value"].notna()]).size()
        seen.update({(name, kind, bool(single)): count for (kind, single), count in counts.items()})
    form = guess_form(seen, {})
    return replace(form, unjudged=(*form.unjudged, *typed))


def _read(cell: str) -> tuple[str, str | None]:
    value: Any = decoded(cell.strip())
    if isinstance(value, str):
        return "choices", cell if value else ""
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict):
        value = value[0]
    if isinstance(value, dict) and "selected" in value:
        side = value["selected"]
        return "pairwise", side if side in ("left", "right") else "" if side in (None, "", "none") else None
    if isinstance(value, dict):
        value = value.get("choices")
    if isinstance(value, list) and not any(isinstance(each, list | dict) for each in value):
        return "choices", None if value[1:] else as_text(value[0]) if value else ""
    return "other", None
