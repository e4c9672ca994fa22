"""Keep a project's last judgement in Redis, for the dashboard, the API and the downloads.

It is one hash of JSON values: a `head`, and each table and listing of the digest cut into chunks, so that a page
fetches only the chunks that it shows. `results_reader` reads it.
"""

import secrets
import zlib
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np
from redis.client import Pipeline

from crowdjury.live.results_texts import TEXT_COLUMNS, point_at_mirror
from crowdjury.live.store import Store
from crowdjury.model.columns import Table, length, lists_by
from crowdjury.model.judgement import Judgement
from crowdjury.readmodel.digest import Extent, digest, frames_of
from crowdjury.readmodel.summary import Summary

KEY = "result"
FORMAT = 2  # raise this with any change to what is saved: every project is then judged again
ROWS_PER_CHUNK = 32
NUMBERS_PER_CHUNK = 512
IDS_PER_BUCKET = 128
KEYED = {"statuses": "task", "people": "worker"}  # the tables whose rows can be found by id


class Head(msgspec.Struct, frozen=True):
    summary: Summary
    extents: dict[str, Extent]
    columns: dict[str, list[str]]  # of each stored table
    types: dict[str, dict[str, str]]  # of the columns that came from the judgement


# A column of objects may hold NumPy's scalars.
_encode = msgspec.json.Encoder(enc_hook=lambda scalar: scalar.item()).encode


def save(store: Store, judgement: Judgement) -> None:
    """Replace the saved result, all at once."""
    frames = frames_of(judgement)
    laid_out = digest(judgement, frames)
    tables = laid_out.tables | point_at_mirror(judgement, {name: laid_out.tables[name] for name in TEXT_COLUMNS})
    head = Head(
        summary=laid_out.summary,
        extents=laid_out.extents,
        columns={name: list(table) for name, table in tables.items()},
        types={name: {column: str(kind) for column, kind in frame.dtypes.items()} for name, frame in frames.items()},
    )
    fields = {"stamp": _encode(secrets.token_hex(8)), "head": _encode(head)}
    fields["names"] = _encode(list(judgement.names.items()))
    for name, table in tables.items():
        fields.update(_row_chunks(name, table))
    for name, rows in laid_out.listings.items():
        fields.update(_number_chunks(name, rows))
    for name, column in KEYED.items():
        fields.update(_buckets(name, tables[name].get(column, np.zeros(0))))
    _replace(store, fields)


def bucket(table: str, key: str, size: int) -> str:
    """The field that says which row of a table of `size` rows has the id `key`."""
    return f"{table}@{_spread([key], size)[0]}"


def _spread(keys: list[str], size: int) -> np.ndarray:
    return np.array([zlib.crc32(key.encode(errors="replace")) for key in keys], int) % (size // IDS_PER_BUCKET + 1)


def _row_chunks(name: str, table: Table) -> Iterator[tuple[str, bytes]]:
    """A chunk is a list of columns, which is quicker to write than a list of rows."""
    columns = [column.tolist() for column in table.values()]
    for number, start in enumerate(range(0, length(table), ROWS_PER_CHUNK)):
        rows = slice(start, start + ROWS_PER_CHUNK)
        yield f"{name}#{number}", _encode([column[rows] for column in columns])


def _number_chunks(name: str, rows: np.ndarray) -> Iterator[tuple[str, bytes]]:
    for number, start in enumerate(range(0, len(rows), NUMBERS_PER_CHUNK)):
        yield f"{name}#{number}", _encode(rows[start : start + NUMBERS_PER_CHUNK].tolist())


def _buckets(name: str, ids: np.ndarray) -> Iterator[tuple[str, bytes]]:
    keys = list(map(str, ids.tolist()))
    buckets = lists_by(_spread(keys, len(keys)), np.arange(len(keys)), len(keys) // IDS_PER_BUCKET + 1)
    for number, rows in enumerate(buckets):
        yield f"{name}@{number}", _encode({keys[row]: row for row in reversed(rows)})  # the first row of an id wins


def _replace(store: Store, fields: dict[Any, bytes]) -> None:
    def commands(pipeline: Pipeline) -> None:
        pipeline.unlink(store.key(KEY))
        pipeline.hset(store.key(KEY), mapping=fields)

    store.write(commands)
