"""When each vote was cast, and how long it took. No vote is lost over either: a cell that is unclear gets a note."""

import re
import warnings

import numpy as np
import pandas as pd

from crowdjury.model.fields import plain
from crowdjury.sheets.numbers import read_numbers
from crowdjury.sheets.options import DATES, InputOptions
from crowdjury.sheets.sheet import Sheet, as_text, listing

# Names in `plain` form. The second of each pair may as well be about the task, as a recording's duration is.
_SPENT = r"(lead|work|response|reaction|completion|annotation|elapsed)time|time(spent|taken|elapsed|ontask)|elapsed|rt"
_UNITS = {"s|secs?|seconds": 1, "ms|msecs?|millis|milliseconds": 0.001, "mins?|minutes": 60}
_UNIT = rf"(in)?({'|'.join(_UNITS)})"
_SECONDS = (rf"({_SPENT})({_UNIT})?|seconds(spent|taken)?", rf"(duration|time|minutes(spent|taken)?)({_UNIT})?")
_STAMP = (
    r"(updated|voted|annotated|labell?ed|rated|submitted|answered|completed)(at|on)|submit(ted)?(time|date)",
    r"timestamp|createdat|date|datetime|time|completiontime",
)
_DAY_AND_MONTH = r"^(\d{1,2})([./-])(\d{1,2})[./-]\d{2,4}"
_EXCEL_DAYS, _UNIX_SECONDS = (30_000, 80_000), (1e9, 1e10)  # the ranges that mean our times


def is_time(column: str) -> bool:
    return any(re.fullmatch(names, plain(column)) for names in (*_SECONDS, *_STAMP))


def lead_times(sheet: Sheet, options: InputOptions, tasks: pd.Series) -> pd.Series | float:
    """Each row's seconds, from a number in the unit that the column's name gives, or from 0:01:30 or 90s."""
    if not (column := _column(sheet, options.named("seconds"), _SECONDS, tasks, dated=False)):
        return np.nan
    name = plain(column)
    unit = next((size for names, size in _UNITS.items() if re.search(f"({names})$", name) and size != 1), 1)
    unit = 60 if name.startswith("minutes") else unit
    if options.decimal != "comma":
        try:
            return sheet.cells[column].replace("", None).astype(float).replace([np.inf, -np.inf], np.nan) * unit
        except (ValueError, TypeError, OverflowError):
            pass
    text = sheet.text(column)
    numbers, either = read_numbers(text, options.decimal)
    spelt = text.where(text.str.fullmatch(r"\d+:\d\d:\d\d(\.\d+)?|(\d+(\.\d+)? ?[a-z]+:? ?)+").astype(bool))
    with warnings.catch_warnings(action="ignore"):  # about a unit's spelling
        lengths = pd.to_timedelta(spelt.str.replace(r"(?<=[a-z]):", "", regex=True), errors="coerce")
    seconds = (numbers * unit).fillna(lengths.dt.total_seconds())
    if (unread := seconds.isna() & (text != "")).any():
        fix = "Pass --decimal point, or --decimal comma." if either.any() else "Write them as in 90 or 0:01:30."
        _left_out(sheet, column, text[unread], f"cannot be read as a time spent, and such cells were left out. {fix}")
    return seconds


def stamps(sheet: Sheet, options: InputOptions, tasks: pd.Series) -> pd.Series | str:
    """When each row's vote was cast, in ISO form."""
    if not (column := _column(sheet, options.named("time"), _STAMP, tasks, dated=True)):
        return ""
    text = sheet.text(column)
    typed = text[[bool(cell) and not (cell[4:5] == "-" and cell[-1] not in "Mm") for cell in text]].drop_duplicates()
    if typed.empty:
        return text
    parts = typed.str.extract(_DAY_AND_MONTH)
    first, second = parts[0].astype(float), parts[2].astype(float)
    day_first, month_first = ((first > 12) | (parts[1] == ".")).any(), (second > 12).any()
    if options.dates:
        day_first = options.dates == DATES[0]
    elif day_first == month_first and len(either := typed[first.notna() & (first != second)]):
        fix = f"Pass --dates {DATES[0]}, or --dates {DATES[1]}."
        _left_out(sheet, column, either, f"may have the day or the month first, so the dates were left out. {fix}")
        return ""
    moments = _moments(typed, bool(day_first))
    if moments.isna().any():
        _left_out(sheet, column, typed[moments.isna()], "is no date, and such cells were left out.")
    written = dict(zip(typed, moments.dt.strftime("%Y-%m-%dT%H:%M:%SZ").fillna(""), strict=True))
    return text.map(lambda cell: written.get(cell, cell)).astype(object)


def _moments(typed: pd.Series, day_first: bool) -> pd.Series:
    numbers = pd.to_numeric(typed.str.replace(",", "."), errors="coerce")
    for scaled, (low, high), unit, origin in (
        (numbers, _EXCEL_DAYS, "D", "1899-12-30"),
        (numbers, _UNIX_SECONDS, "s", "unix"),
        (numbers / 1000, _UNIX_SECONDS, "s", "unix"),
    ):
        if (fitting := scaled.between(low, high)).any():
            return pd.to_datetime(scaled.where(fitting), unit=unit, origin=origin, utc=True).dt.round("s")
    # Google Forms writes GMT+1, which the parser would take for an hour behind. It knows no zone such as PST.
    bare = typed.str.replace(r" (GMT|UTC)(?=[+-])| [A-Z]{1,3}T\b", " ", regex=True)
    # A time of day alone would be put on today.
    dated = numbers.isna() & typed.str.contains(r"\d{4}|\d[./-]\w+[./-]\d")
    return pd.to_datetime(bare.where(dated), format="mixed", dayfirst=day_first, utc=True, errors="coerce")


def _column(sheet: Sheet, named: list[str], names: tuple[str, str], tasks: pd.Series, dated: bool) -> str | None:
    if named:
        return sheet.given(named[0]) if named[0] else None
    sure, loose = ([column for column in sheet.cells if re.fullmatch(each, plain(column))] for each in names)
    # A column called `time` may be either, and its first cell tells which.
    fitting = [
        name
        for name in (*sure, *sheet.varying(loose, tasks))
        if (dated and name in sure) or holds_dates(sheet, name) == dated
    ]
    return next(iter(fitting), None)


def holds_dates(sheet: Sheet, column: str) -> bool:
    first = next((cell for cell in map(as_text, sheet.cells[column]) if cell), "")
    spent = re.fullmatch("|".join(_SECONDS), plain(column))
    return bool(re.search(r"\d[./-]\w+[./-]\d|[A-Za-z]{3}.*\d{4}|^\d{10}", first) or (first and not spent))


def _left_out(sheet: Sheet, column: str, cells: pd.Series, why: str) -> None:
    sheet.notes.append(f"{sheet.place(cells.index[0])}: {listing(cells.iloc[:1])} in {column!r} {why}")
