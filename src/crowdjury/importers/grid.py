"""Find the table in delimited text or in a workbook: its separator or sheet, its header, and its rows."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import pandas as pd

from crowdjury.errors import UserError
from crowdjury.model.fields import plain
from crowdjury.sheets.limits import MAX_CELL_CHARACTERS, MAX_COLUMNS, MAX_TITLE_ROWS, MAX_WORKBOOK_BYTES
from crowdjury.sheets.sheet import NUMBERED_PERSON, UNNAMED, Sheet, as_text, listing

SEPARATORS = ",;\t|"

Rows = Iterable[Sequence[str]]


def read_delimited(where: str, text: str, names: Collection[str]) -> Sheet:
    """`names` are what a header may call its columns, in `plain` form."""
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    top = re.split(r"\r\n?|\n", text[:1_000_000], maxsplit=MAX_TITLE_ROWS + 1)[: MAX_TITLE_ROWS + 1]
    separator = max(SEPARATORS, key=lambda each: max(_header_score(line.split(each), names) for line in top))
    return _sheet(where, _records(where, text, separator), names)


def read_workbook(where: str, content: bytes, names: Collection[str], wanted: str | None) -> Sheet:
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise UserError(f"{where} unpacks to more than the limit of {MAX_WORKBOOK_BYTES:,} bytes. Use CSV.")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which we do not read
            page = _choose(where, load_workbook(io.BytesIO(content), read_only=True, data_only=True), names, wanted)
            return _sheet(f"{where}, sheet {page.title!r}", _page_rows(page), names)
    # A damaged workbook surfaces as whatever the zip or XML reader met.
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError, IndexError, OSError, SyntaxError, EOFError) as error:
        raise UserError(
            f"{where} is not a readable .xlsx workbook ({error}). If it is an archive, unpack it."
        ) from None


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


def _choose(where: str, book: Any, names: Collection[str], wanted: str | None) -> Any:
    pages = book.worksheets
    if wanted and len(pages) > 1:
        if not (named := [page for page in pages if plain(page.title) == plain(wanted)]):
            raise UserError(f"{where} has no sheet {wanted!r}. It has {listing(page.title for page in pages)}.")
        return next((page for page in named if page.title == wanted), named[0])
    pages = [page for page in pages if page.sheet_state == "visible"] or pages
    scores = [
        max((_header_score(row, names) for row in islice(_page_rows(page), MAX_TITLE_ROWS + 1)), default=(0, 0))
        for page in pages
    ]
    tables = [page for page, (known, _) in zip(pages, scores, strict=True) if known >= max(2, min(3, max(scores)[0]))]
    if len(tables) > 1:
        titles = listing(page.title for page in tables)
        raise UserError(f"{where} has a table on each of the sheets {titles}. Choose with --sheet NAME.")
    return pages[scores.index(max(scores))]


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


def _header_score(row: Sequence[str], names: Collection[str]) -> tuple[int, int]:
    """How many of a row's cells we know as names of columns, and how many are filled. One name may be chance."""
    filled = [cell for cell in row[: MAX_COLUMNS + 1] if cell.strip(SEPARATORS + " ")]
    known = len({plain(cell) for cell in filled if len(cell) < 200} & set(names))
    return known if known > 1 else 0, len(filled)


def _sheet(where: str, rows: Rows, names: Collection[str]) -> Sheet:
    numbered = ((number, row) for number, row in enumerate(rows, 1) if any(map(str.strip, row)))
    top = list(islice(numbered, MAX_TITLE_ROWS + 1))
    if not top:
        raise UserError(f"{where} is empty.")
    start, header = _stacked_header([row for _, row in top]) or _header([row for _, row in top], names)
    width = max(at for at, name in enumerate(header, 1) if name.strip())
    if width > MAX_COLUMNS:
        raise UserError(f"{where} has {width:,} columns, over the limit of {MAX_COLUMNS:,}.")

    numbers, body = [], []
    shared: dict[str, str] = {}
    for number, row in chain(top[start + 1 :], numbered):
        if len(row) != width:
            if any(map(str.strip, row[len(header) :])):
                raise UserError(
                    f"{where}, row {number}: it has {len(row)} cells under a header of {len(header)}. "
                    "Put quotation marks around a cell that holds the separator."
                )
            row = [*row[:width], *[""] * (width - len(row))]
        # Files that were pasted together repeat their header, and its byte-order mark.
        if row[-1] != header[width - 1] or [*map(plain, row)] != [*map(plain, header[:width])]:
            numbers.append(number)
            body.append(tuple(map(shared.setdefault, row, row)))  # one copy of each text, for memory's sake

    titles, twice = _titles(header[:width])
    cells = pd.DataFrame(body, index=numbers, columns=range(width), dtype=object)
    titles = {at: f"{UNNAMED}{at}" for at in range(min(titles)) if body and cells[at].all()} | titles
    return Sheet(where, cells[list(titles)].set_axis(list(titles.values()), axis=1), twice=twice)


def _header(top: list[Sequence[str]], names: Collection[str]) -> tuple[int, Sequence[str]]:
    """Which of the first rows names the columns, and its names."""
    scores = [_header_score(row, names) for row in top]
    # Rows of data may hold names too, so the header is the first row that is about as good as any.
    enough = min(3, max(scores)[0])
    start = next(at for at, score in enumerate(scores) if (score[0] >= enough if enough else score == max(scores)))
    for at, row in enumerate(top[:start]):
        filled = [bool(cell.strip()) for cell in row]
        # Above an index that pandas saved, the header has a gap.
        indexed = not enough and len(row) == len(top[start]) and sum(filled) > 1 and filled == sorted(filled)
        if indexed or sum(bool(NUMBERED_PERSON.fullmatch(cell)) for cell in row if len(cell) < 200) > 1:
            return at, row
    return start, top[start]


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
