"""Numbers as people write them, with a point or a comma for decimals and the other for thousands."""

import numpy as np
import pandas as pd

from crowdjury.sheets.options import DECIMALS

_MARKS = dict(zip(DECIMALS, ((".", ","), (",", ".")), strict=True))
_GAPS = " '\u2019\u00a0\u202f"  # these only ever mark thousands


def read_numbers(cells: pd.Series, decimal: str | None) -> tuple[pd.Series, pd.Series]:
    """Each cell's number or NaN, and whether it is left unread because it may be two numbers, as 1.150 may.

    Unless `decimal` is stated, a cell such as 2.5 or 1,200,000 settles it for the others.
    """
    cells = cells.astype(object).str.replace("\N{MINUS SIGN}", "-")
    point, comma = (_read(cells, *_MARKS[name]) for name in DECIMALS)
    either = point.notna() & comma.notna() & (point != comma)
    only_point, only_comma = (point.notna() & comma.isna()).any(), (comma.notna() & point.isna()).any()
    if not decimal and only_point == only_comma:
        return point.fillna(comma).mask(either), either
    by_point = decimal == DECIMALS[0] if decimal else only_point
    return point.fillna(comma) if by_point else comma.fillna(point), either & False


def _read(cells: pd.Series, decimal: str, thousands: str) -> pd.Series:
    between = f"[{thousands}{_GAPS}]"
    written = cells.str.fullmatch(rf"[+-]?([1-9]\d{{0,2}}({between}\d{{3}})+|\d*)([{decimal}]\d*)?([eE][+-]?\d+)?")
    bare = cells.where(written.astype(bool), "").str.replace(between, "", regex=True).str.replace(decimal, ".")
    numbers = pd.to_numeric(bare, errors="coerce").astype(float)
    return numbers.where(np.isfinite(numbers))
