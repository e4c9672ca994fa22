"""Put tables of arrays into SQLite, in memory. Each gets the key `row`, which counts from 0. NaN becomes NULL."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from functools import partial
from tempfile import NamedTemporaryFile
from typing import Any

import msgspec
import numpy as np

from crowdjury.model.columns import Table, length, objects

Changes = Mapping[str, Mapping[int, Mapping[str, Any] | None]]  # table -> row -> its new cells, or None to delete it

ROWS_AT_ONCE = 64  # in one INSERT
_TYPES = {bool: "FLAG", np.bool_: "FLAG", list: "LIST"}  # that SQLite lacks; other columns take any value as it is

sqlite3.register_converter("FLAG", lambda cell: cell == b"1")
sqlite3.register_converter("LIST", msgspec.json.decode)
for _scalar in (np.bool_, np.int32, np.int64):  # a column of objects may hold these
    sqlite3.register_adapter(_scalar, int)
_encode = msgspec.json.Encoder(enc_hook=lambda scalar: scalar.item()).encode


def connect() -> sqlite3.Connection:
    return sqlite3.connect(":memory:", detect_types=sqlite3.PARSE_DECLTYPES, check_same_thread=False)


def from_parts(image: Iterable[bytes]) -> sqlite3.Connection:
    """A copy of the database that gave these `parts`.

    It goes through a file: a database from `deserialize` cannot grow past 1 GiB, and some Pythons lack the call.
    """
    with NamedTemporaryFile() as file:
        file.writelines(image)
        file.flush()
        with closing(sqlite3.connect(file.name)) as stored:
            stored.backup(database := connect())
    return database


def parts(database: sqlite3.Connection, size: int) -> Iterator[bytes]:
    """The database's image. It goes through a file, as `serialize` would hold two more copies in memory."""
    with NamedTemporaryFile() as file:
        with closing(sqlite3.connect(file.name)) as copy:
            copy.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
            database.backup(copy)
        yield from iter(partial(file.read, size), b"")


def create(database: sqlite3.Connection, name: str, table: Table) -> None:
    """Passing cells to SQLite is most of a save, so a column with one value throughout is written into the SQL."""
    size, declared, marks, passed = length(table), ["row INTEGER PRIMARY KEY"], ["?"], [np.arange(length(table))]
    for column, cells in table.items():
        first = next((cell for cell in cells if cell is not None), None)
        kind = _TYPES.get(type(first), "")
        declared.append(f'"{column}" {kind}')
        if kind == "LIST":
            cells = objects([cell if cell is None else _encode(cell) for cell in cells])
        elif cells.dtype == bool:  # sqlite3 is slow to pass True and False
            cells = cells.astype(int)
        if first is None or (cells[0] == cells[-1] and "\0" not in str(first) and (cells == cells[:1]).all()):
            marks += database.execute("SELECT quote(?)", cells[:1].tolist() or [None]).fetchone()
        else:
            marks.append("?")
            passed.append(cells)
    database.execute(f"CREATE TABLE {name} ({', '.join(declared)})")
    grid, whole = np.stack(passed, axis=1, dtype=object), size - size % ROWS_AT_ONCE
    for rows, at_once in ((grid[:whole], ROWS_AT_ONCE), (grid[whole:], 1)):
        values = ", ".join([f"({', '.join(marks)})"] * at_once)
        batches = map(np.ndarray.tolist, rows.reshape(-1, at_once * len(passed)))
        database.executemany(f"INSERT INTO {name} VALUES {values}", batches)


def apply(database: sqlite3.Connection, changes: Changes) -> None:
    """A row that is not there is added. Cells that are not named keep their value."""
    with database:
        for table, rows in changes.items():
            for row, cells in rows.items():
                if cells is None:
                    database.execute(f"DELETE FROM {table} WHERE row = ?", [row])
                    continue
                values = [_encode(cell) if isinstance(cell, list) else cell for cell in cells.values()]
                settings = ", ".join(f'"{column}" = ?' for column in cells)
                database.execute(f"INSERT OR IGNORE INTO {table} (row) VALUES (?)", [row])
                database.execute(f"UPDATE {table} SET {settings} WHERE row = ?", [*values, row])
