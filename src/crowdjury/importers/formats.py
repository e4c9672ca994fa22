"""Open a file, whatever it is called, as a table or as the tasks of a Label Studio JSON export."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd

from crowdjury.errors import UserError
from crowdjury.importers.grid import read_delimited, read_workbook
from crowdjury.importers.platforms import recognise
from crowdjury.importers.studio_forms import as_tasks, is_studio
from crowdjury.model.fields import plain
from crowdjury.sheets.limits import MAX_CELL_CHARACTERS, MAX_COLUMNS, MAX_FILE_BYTES, MAX_NESTING
from crowdjury.sheets.options import InputOptions
from crowdjury.sheets.sheet import KNOWN, Sheet, listing

_JSON = re.compile(rb'\s*(\[\s*[\[\]{]|\{\s*["}])')
_JSON_LINES = re.compile(rb"\s*\{[^\r\n]*\}\s*[\r\n]\{")
_PIECE = 2**20  # bytes, of a pipe
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an .xls workbook, or one with a password. Save it as .xlsx or CSV",
    b"\x1f\x8b": "compressed. Unpack it first",
    b"PAR1": "Parquet. Save it as CSV or JSON Lines",
    b"%PDF": "a PDF. Give a Label Studio export, or a CSV or .xlsx table",
}


class NotTextError(UserError):
    pass


@dataclass(frozen=True)
class Export:
    """Tasks still in JSON: decoding them one at a time takes a fraction of the memory."""

    where: str
    tasks: list[msgspec.Raw]


def load(path: Path, options: InputOptions, names: Iterable[str] = ()) -> Sheet | Export:
    """A file that must hold one table or export, as known answers do."""
    first, *others = load_all(path, options, names)
    if others:
        titles = listing(each.title for each in (first, *others) if isinstance(each, Sheet))
        raise UserError(f"{path} has a table on each of the sheets {titles}. Save the right one as a file of its own.")
    return first


def load_all(path: Path, options: InputOptions, names: Iterable[str] = ()) -> Sequence[Sheet | Export]:
    """`names` are columns to expect, besides the usual ones and those in `options`. Only a workbook gives several."""
    return parse(str(path), read_bytes(path, MAX_FILE_BYTES), options, names)


def parse(where: str, content: bytes, options: InputOptions, names: Iterable[str] = ()) -> Sequence[Sheet | Export]:
    """`load_all` for a file that has been read already. `where` is its name."""
    given = [*names, options.key, options.kind, *options.all_named()]
    known = KNOWN | {plain(name) for name in given if name}
    if content.startswith(b"PK\x03\x04"):
        return read_workbook(where, content, known, options.sheet)
    for start, what in _OTHER_FORMATS.items():
        if content.startswith(start):
            raise UserError(f"{where} is {what}.")
    # An export can be as large as memory allows, so one in plain UTF-8 is not copied.
    if options.encoding or json.detect_encoding(content) != "utf-8" or not _JSON.match(content):
        text = decode(where, content, options.encoding)
        if not _JSON.match(text[:10_000].encode()) and not where.lower().endswith((".json", ".jsonl")):
            return [read_delimited(where, text, known)]
        content = text.encode()
    try:
        return [_from_json(where, content)]
    except RecursionError:
        raise UserError(f"{where} is nested deeper than the limit of {MAX_NESTING} levels.") from None
    except UnicodeDecodeError:
        raise not_text(where) from None
    except msgspec.DecodeError as error:
        raise UserError(f"{where}{_explain(error, content)}") from None


def load_piece(path: Path, options: InputOptions) -> msgspec.Raw | None:
    """The content of a file that is one task or one annotation of Label Studio."""
    try:
        if not path.is_file() or path.stat().st_size > MAX_CELL_CHARACTERS:
            return None
        piece = msgspec.Raw(decode(str(path), path.read_bytes(), options.encoding).encode())
        return piece if bytes(piece).lstrip().startswith(b"{") and is_studio(msgspec.json.decode(piece)) else None
    except (OSError, UserError, ValueError, RecursionError):
        return None  # `load` will say what is wrong


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            size = path.stat().st_size  # 0 for a pipe
            # To ask for `limit` bytes at once would take that much memory, however few there are.
            pieces = iter(partial(file.read, size or _PIECE), b"")
            content = b"" if size > limit else b"".join(islice(pieces, 1 if size else limit // _PIECE + 1))
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    if max(size, len(content)) > limit:
        raise UserError(f"{path} is over the limit of {limit:,} bytes.")
    if not content or content.isspace():
        raise UserError(f"{path} is empty.")
    return content


def decode(where: str, content: bytes, encoding: str | None) -> str:
    try:
        return content.decode(encoding or json.detect_encoding(content)).removeprefix("\ufeff")
    except LookupError:
        raise UserError(f"--encoding {encoding!r} is unknown. Give one such as utf-8, cp1252 or cp1251.") from None
    except UnicodeError:
        raise not_text(where, encoding) from None


def not_text(where: str, encoding: str | None = None) -> UserError:
    return NotTextError(
        f"{where} is not {encoding or 'UTF-8'} text. Save it as UTF-8, or name its encoding, as in --encoding cp1252."
    )


def _from_json(where: str, content: bytes) -> Sheet | Export:
    if _JSON_LINES.match(content):
        entries = msgspec.json.Decoder(msgspec.Raw).decode_lines(content)
    elif content[:10_000].lstrip().startswith(b"{"):
        entries = _unwrap(content)
    else:
        entries = msgspec.json.decode(content, type=list[msgspec.Raw])
    first = msgspec.json.decode(entries[0]) if entries else {}
    if isinstance(first, dict) and "annotation_id" not in first:
        recognise(where, first)
    if not entries or is_studio(first):
        return Export(where, as_tasks(where, entries))

    columns: dict[str, list[Any]] = {}
    for at, entry in enumerate(entries):
        record = msgspec.json.decode(entry)
        if not isinstance(record, dict):
            raise UserError(f"{where}, record {at + 1}: it is not a JSON object, as a task or a vote is.")
        for name, value in record.items():
            if name not in columns:
                if len(columns) == MAX_COLUMNS:
                    raise UserError(f"{where} has more different keys than the limit of {MAX_COLUMNS:,}.")
                columns[name] = [None] * len(entries)
            columns[name][at] = value
    rows = pd.RangeIndex(1, len(entries) + 1)
    cells = pd.DataFrame({name: pd.Series(values, rows, object) for name, values in columns.items()}, index=rows)
    return Sheet(where, cells, unit="record")


def _unwrap(content: bytes) -> list[msgspec.Raw]:
    """One object is a page of the API's task list, a table as pandas saves it, or else a single task or vote."""
    parts = msgspec.json.decode(content, type=dict[str, msgspec.Raw])
    if "tasks" in parts and "data" not in parts:
        return msgspec.json.decode(parts["tasks"], type=list[msgspec.Raw])
    whole = msgspec.json.decode(content)
    if parts.keys() == {"schema", "data"} and isinstance(whole["data"], list):  # pandas' orient "table"
        return msgspec.json.decode(parts["data"], type=list[msgspec.Raw])
    if parts.keys() - {"index"} == {"columns", "data"}:  # its orient "split"
        names, cells = (msgspec.convert(whole["columns"], list[str]), msgspec.convert(whole["data"], list[list[Any]]))
        return [msgspec.Raw(msgspec.json.encode(dict(zip(names, row, strict=False)))) for row in cells]
    rows = _frame_rows(whole)
    return [msgspec.Raw(msgspec.json.encode(row)) for row in rows] or [msgspec.Raw(content)]


def _frame_rows(frame: dict[str, Any]) -> list[Any]:
    """The rows of `DataFrame.to_json` in its orients `columns` and `index`; none for any other object."""
    parts = list(frame.values())
    if len(parts) < 2 or not all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts):
        return []
    if all(map(str.isdigit, frame)) or len(KNOWN & {*map(plain, parts[0])}) > len(KNOWN & {*map(plain, frame)}):
        return parts
    return [{name: cells[row] for name, cells in frame.items()} for row in parts[0]]


def _explain(error: msgspec.DecodeError, content: bytes) -> str:
    if isinstance(error, msgspec.ValidationError):
        return f" is not a list of tasks or votes: {error}."
    if "truncated" in str(error):
        return " ends in the middle of its JSON. Export or download it again."
    cause, _, byte = str(error).partition(" (byte ")
    if not byte:
        return f": {cause}. Mend it, or export again."
    at = int(byte.rstrip(")"))
    line, near = content.count(b"\n", 0, at) + 1, content[max(at - 20, 0) : at + 20].decode(errors="ignore")
    return f", line {line}: {cause}, in {near!r}. Mend it there, or export again."
