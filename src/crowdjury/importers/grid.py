"""Find the table in delimited text or in a workbook: its separator or sheet, its header, and its rows."""

import csv
import io
import warnings
import zipfile
from array import array
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from statistics import median_high
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from crowdjury.errors import UserError
from crowdjury.importers.columns import NO_PERSON
from crowdjury.importers.probabilities import number_columns
from crowdjury.model.fields import plain
from crowdjury.sheets.limits import MAX_CELL_CHARACTERS, MAX_COLUMNS, MAX_TITLE_ROWS, MAX_WORKBOOK_BYTES
from crowdjury.sheets.sheet import UNNAMED, Sheet, as_text, listing

SEPARATORS = ",;\t|"
_NUMBERS = msgspec.json.Decoder(list[float])

Rows = Iterable[Sequence[str]]


def read_delimited(where: str, text: str, names: Collection[str]) -> Sheet:
    """`names` are what a header may call its columns, in `plain` form."""
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    separator = max(SEPARATORS, key=lambda each: _separator_score(text[:1_000_000], each, names))
    return _sheet(where, _records(where, text, separator), names)


def read_workbook(where: str, content: bytes, names: Collection[str], wanted: str | None) -> list[Sheet]:
    """The sheet that is `wanted`; or else the likeliest table of votes, and every sheet with much the same columns."""
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise UserError(f"{where} unpacks to more than the limit of {MAX_WORKBOOK_BYTES:,} bytes. Use CSV.")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which we do not read
            pages = load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets
            chosen, left_out = ([_named(where, pages, wanted)], []) if wanted else _tables(where, pages, names)
            sheets = [
                replace(_sheet(f"{where}, sheet {page.title!r}", _page_rows(page), names), title=page.title)
                for page in chosen
            ]
    # A damaged workbook surfaces as whatever the zip or XML reader met.
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError, IndexError, OSError, SyntaxError, EOFError) as error:
        raise UserError(
            f"{where} is not a readable .xlsx workbook ({error}). If it is an archive, unpack it."
        ) from None
    if left_out:
        read = listing(page.title for page in chosen)
        sheets[0].notes.append(f"{where}: read the sheet {read}, and left out {listing(left_out)}.")
    return sheets


def _separator_score(start: str, separator: str, names: Collection[str]) -> tuple[int, int, int]:
    """The right one shows the most known names; failing that, it gives the most rows of one width."""
    rows = list(islice(csv.reader(io.StringIO(start, newline=""), delimiter=separator), MAX_TITLE_ROWS + 1))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    evenly = max(((count, width) for width, count in widths.items()), default=(0, 0))
    return max(_known_names(rows, names), default=0), *evenly


def _records(where: str, text: str, separator: str) -> Iterator[list[str]]:
    # StringIO would take four bytes a character.
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 0
    try:
        for record in reader:
            line = reader.line_num
            yield record
    except csv.Error as error:
        if "field limit" in str(error):
            message = f"a cell is over the limit of {MAX_CELL_CHARACTERS:,} characters."
        else:
            message = "a quotation mark is left open, or has text after it. Quote whole cells, and double any inside."
        raise UserError(f"{where}, line {line + 1}: {message}") from None


def _named(where: str, pages: Sequence[Any], wanted: str) -> Any:
    if not (named := [page for page in pages if plain(page.title) == plain(wanted) or len(pages) == 1]):
        raise UserError(f"{where} has no sheet {wanted!r}. It has {listing(page.title for page in pages)}.")
    return next((page for page in named if page.title == wanted), named[0])


def _tables(where: str, pages: Sequence[Any], names: Collection[str]) -> tuple[list[Any], list[str]]:
    """The sheets to read, and the titles of the others that hold a table."""
    tops = {page: list(islice(filter(any, _page_rows(page)), MAX_TITLE_ROWS + 1)) for page in pages}
    headers = {page: {*map(plain, filter(None, _header(top, names)[1]))} for page, top in tops.items() if top}
    if not headers:
        raise UserError(f"{where} is empty.")
    shown = [page for page in headers if page.sheet_state == "visible"] or list(headers)
    shown = [page for page in shown if not NO_PERSON.search(page.title)] or shown
    alike = {
        page: [
            other
            for other in shown
            if 2 * len(headers[page] & headers[other]) >= max(len(headers[page]), len(headers[other]))
        ]
        for page in shown
    }
    known = {page: max(_known_names(tops[page], names)) for page in shown}
    best = max(shown, key=lambda page: (known[page] > 2, len(alike[page]), known[page], len(headers[page])))
    return alike[best], [page.title for page in headers if page not in alike[best] and len(headers[page]) > 1]


def _page_rows(page: Any) -> Iterator[list[str]]:
    page.reset_dimensions()  # some programs write a wrong size, which would cut the table short
    return ([_shown(cell) for cell in row] for row in page.iter_rows())


def _shown(cell: Any) -> str:
    """A cell as the spreadsheet shows it, so that the id 7 in the format 000 is 007."""
    value = cell.value
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        padded = set(cell.number_format or "") == {"0"}
        return as_text(value).zfill(len(cell.number_format) if padded else 0)
    return str(value).removesuffix(" 00:00:00")


def _known_names(rows: Sequence[Sequence[str]], names: Collection[str]) -> list[int]:
    """How many of each row's cells we know as names of columns.

    One name may be chance. So may one that stands in the same column of a different row, as `left` does among answers.
    """
    spelt = [tuple(plain(cell[:200]) for cell in row[: MAX_COLUMNS + 1]) for row in rows]
    places = Counter(place for row in set(spelt) for place in enumerate(row))
    counts = [len({cell for at, cell in enumerate(row) if cell in names and places[at, cell] == 1}) for row in spelt]
    return [count if count > 1 else 0 for count in counts]


def _sheet(where: str, rows: Rows, names: Collection[str]) -> Sheet:
    numbered = ((number, row) for number, row in enumerate(rows, 1) if any(map(str.strip, row)))
    top = list(islice(numbered, MAX_TITLE_ROWS + 1))
    if not top:
        raise UserError(f"{where} is empty.")
    start, header = _stacked_header([row for _, row in top]) or _header([row for _, row in top], names)
    header = _with_row_above(header, top[start - 1][1] if start else ())
    width = max(at for at, name in enumerate(header, 1) if name.strip())
    if width > MAX_COLUMNS:
        raise UserError(f"{where} has {width:,} columns, over the limit of {MAX_COLUMNS:,}.")

    numbers, body = [], []
    shared: dict[str, str] = {}  # for memory's sake, one copy of each text
    span = number_columns(header, top[min(start + 1, len(top) - 1)][1])
    apart = _NumberColumns(span) if span else None
    nameless: set[int] = set()
    for number, row in chain(top[start + 1 :], numbered):
        if len(row) != width:
            if any(map(str.strip, row[len(header) :])):
                raise UserError(
                    f"{where}, row {number}: it has {len(row)} cells under a header of {len(header)}. "
                    "Put quotation marks around a cell that holds the separator."
                )
            nameless.update(at for at, cell in enumerate(row[width:], width + 1) if cell.strip())
            row = [*row[:width], *[""] * (width - len(row))]
        # Files that were pasted together repeat their header, and its byte-order mark.
        if row[-1] != header[width - 1] or [*map(plain, row)] != [*map(plain, header[:width])]:
            numbers.append(number)
            row = apart.take_from(row) if apart else row
            body.append(tuple(map(shared.setdefault, row, row)))

    titles, twice = _titles(header[:width])
    texts = [at for at in range(width) if not (span and span.start <= at < span.stop)]
    cells = pd.DataFrame(body, index=numbers, columns=texts, dtype=object)
    cells = pd.concat([cells, apart.table(cells.index)], axis=1) if apart else cells
    titles = {at: f"{UNNAMED}{at}" for at in range(min(titles)) if body and cells[at].all()} | titles
    sheet = Sheet(where, cells[list(titles)].set_axis(list(titles.values()), axis=1), twice=twice)
    nameless |= {at + 1 for at in range(width) if at not in titles and any(map(str.strip, cells[at]))}
    if nameless:
        sheet.notes.append(f"{where}: column {listing(sorted(nameless), 5)} has no name, and was left out.")
    return sheet


class _NumberColumns:
    """Columns side by side that should hold only numbers. Millions of those are quicker in one array than as cells."""

    def __init__(self, span: slice) -> None:
        self.span, self.width = span, span.stop - span.start
        self.numbers = array("d")
        self.texts: dict[int, Sequence[str]] = {}  # by position, the rows that hold something else

    def take_from(self, row: Sequence[str]) -> list[str]:
        """Keep the row's numbers, and give its other cells."""
        try:  # five times as quick as `float` on each
            found = _NUMBERS.decode(f"[{','.join(row[self.span])}]")
        except msgspec.MsgspecError:
            found = []
        if len(found) != self.width:  # a decimal comma would make two of one
            self.texts[len(self.numbers) // self.width], found = row[self.span], [0.0] * self.width
        self.numbers.fromlist(found)
        return [*row[: self.span.start], *row[self.span.stop :]]

    def table(self, index: pd.Index) -> pd.DataFrame:
        cells: np.ndarray = np.asarray(self.numbers).reshape(-1, self.width)
        if self.texts:
            cells = cells.astype(object)
            cells[list(self.texts)] = list(self.texts.values())
        return pd.DataFrame(cells, index, range(self.span.start, self.span.stop), cells.dtype, copy=False)


def _header(top: Sequence[Sequence[str]], names: Collection[str]) -> tuple[int, Sequence[str]]:
    """Which of the first rows names the columns, and its names. A title above it fills fewer cells than a row does."""
    known = _known_names(top, names)
    if enough := min(3, max(known)):
        return next((at, top[at]) for at, count in enumerate(known) if count >= enough)
    filled = [[bool(cell.strip(SEPARATORS + " ")) for cell in row] for row in top]
    counts = list(map(sum, filled))
    usual = max(median_high(counts), max(counts) // 2 + 1)
    start = next((at for at, count in enumerate(counts) if count >= usual), 0)
    # Above an index that pandas saved, the header has a gap.
    above = start - 1
    if start and len(top[above]) == len(top[start]) and counts[above] > 1 and filled[above] == sorted(filled[above]):
        start = above
    return start, top[start]


def _with_row_above(header: Sequence[str], above: Sequence[str]) -> Sequence[str]:
    """Where the same names come again under merged cells, as `tone` does under each person, join the two rows."""
    names = list(filter(None, header))
    if len(set(names)) == len(names) or len(list(filter(None, above))) < 2:
        return header
    over = pd.Series(above, dtype=object).replace("", None).reindex(range(len(header))).ffill().fillna("")
    joined = [
        f"{first} {name}" if first and names.count(name) > 1 else name
        for first, name in zip(over, header, strict=False)
    ]
    return joined if len(set(filter(None, joined))) == len(names) else header


def _stacked_header(top: list[Sequence[str]]) -> tuple[int, Sequence[str]] | None:
    """pandas gives each level of its columns a row, and then a row that names only the index."""
    for at in range(2, min(5, len(top))):
        levels, index = top[:at], [name for name in top[at] if name]
        split, width = len(index), len(top[at])
        if split == width or list(top[at][:split]) != index or any(len(row) != width for row in levels):
            continue
        if any(any(row[1:split]) or not all(row[split:]) for row in levels):
            continue
        if len(set(top[0][split:])) < width - split or not any(row[0] for row in levels):
            telling = [row[split:] for row in levels if len(set(row[split:])) > 1] or [top[0][split:]]
            return at, [*index, *map(" ".join, zip(*telling, strict=True))]
    return None


def _titles(header: Sequence[str]) -> tuple[dict[int, str], set[str]]:
    """The name of each column that has one, made unique, and the names that were not."""
    titles: dict[int, str] = {}
    twice = set()
    for at, name in enumerate(map(str.strip, header)):
        if name in titles.values():
            twice.add(name)
            name = f"{name} (column {at + 1})"
        if name:
            titles[at] = name
    return titles, twice
