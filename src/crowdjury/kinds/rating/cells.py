"""Ratings as people type them: 5 - Excellent, 4 stars, Strongly agree, 1,200."""

import re
from collections.abc import Sequence

import pandas as pd

from crowdjury.model.fields import plain
from crowdjury.sheets.scales import SCALE_WORDS, SCALES, numbers_of

_STEP = r"[-+\u2212]?\d+"
_LABELLED = re.compile(rf"({_STEP})\s*[-\u2013\u2014=:.)(]\s*[^\W\d].*|[^\W\d]\D*\(({_STEP})\)")
_WITH_UNIT = re.compile(
    r"([$\u20ac\u00a3\u00a5]?) ?([-+\u2212]?\d[\d.,' \u00a0\u202f]*?)\s*(|/ ?\d+|out of \d+|[^\d.,]+)"
)
_MULTIPLES = re.compile(r"[kmb]|bn|mio|thousand|million|billion")


def without_words(cells: pd.Series) -> pd.Series:
    """Each cell's number, less its label. A unit goes too, if the column has just one: 2 kg is not less than 500 g."""
    parts = {cell: _split(cell) for cell in cells}
    units = {unit for _, unit in parts.values() if unit}
    one_unit = len(units) == 1 and not _MULTIPLES.fullmatch(min(units))
    return cells.map({cell: cell if unit and not one_unit else number for cell, (number, unit) in parts.items()})


def _split(cell: str) -> tuple[str, str]:
    if found := _LABELLED.fullmatch(cell):
        return found[1] or found[2], ""
    if stars := re.fullmatch(r"([\u2605\u2b50]+)\u2606*", cell.replace("\ufe0f", "")):
        return str(len(stars[1])), ""
    if not (found := _WITH_UNIT.fullmatch(cell)):
        return cell, ""
    unit = "" if plain(found[3]) in SCALE_WORDS else (found[1] + found[3]).casefold().removesuffix("s")
    return found[2], unit


def scale_for(words: pd.Series, numbers: pd.Series, offered: Sequence[str]) -> Sequence[str]:
    """The scale that has the most of these words, and of several the first. Empty if none has any.

    Where only some steps have words, the `numbers` must be the others.
    """
    counts, steps = words.map(plain).value_counts(), set(numbers)

    def fit(scale: Sequence[str]) -> int:
        known = numbers_of(scale)
        used = {known[word] for word in counts.index if word in known}
        clash = scale is not offered and not steps <= set(range(1, len(scale) + 1)) - used
        return 0 if clash else int(counts[counts.index.isin(known)].sum())

    best = max([offered, *SCALES], key=fit)
    return best if fit(best) else ()
