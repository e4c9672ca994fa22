"""The record of how each task was drawn: one code, which a spreadsheet leaves alone and the expert cannot read."""

import base64
import hashlib
import struct
from typing import NamedTuple

import pandas as pd

# Users keep these codes in sheets and in Label Studio. Another layout needs another prefix, and this one must stay.
PREFIX = "r1"
_LAYOUT = struct.Struct("<HIIdf")
_CHECK_BYTES = 3


class Draw(NamedTuple):
    batch: int
    """The same for tasks that were planned together."""
    step: int
    """The place in the whole review, from 0."""
    pool: int
    """How many tasks could have been drawn."""
    newest: float
    """The latest `arrived` of any task at the time."""
    chance: float
    """The probability that this task had at this step, or 0 if it was picked on purpose."""


def encode(draw: Draw) -> str:
    """The fields are scrambled so that random draws do not stand out. This is no secret from a determined reader."""
    fields = _LAYOUT.pack(*draw)
    check = _checksum(fields)
    return PREFIX + base64.b32encode(check + _scramble(fields, check)).decode().lower()


def decode(code: object) -> Draw:
    text = str(code).strip().lower()
    try:
        raw = base64.b32decode(text.removeprefix(PREFIX), casefold=True)
    except ValueError:
        raw = b""
    check, scrambled = raw[:_CHECK_BYTES], raw[_CHECK_BYTES:]
    if len(scrambled) == _LAYOUT.size and _checksum(fields := _scramble(scrambled, check)) == check:
        return Draw(*_LAYOUT.unpack(fields))
    raise ValueError(f"{text[:50]!r} is not a review's `draw` code: restore that column as it was drawn")


def read_draws(draws: pd.DataFrame | None) -> pd.DataFrame:
    """A row for each draw, in order: `task`, the fields of `Draw`, and whether the expert has `reached` it.

    A draw is reached if it, or a later one of its batch, is done. So a row that was passed over counts as a skip.
    """
    if draws is None:
        draws = pd.DataFrame(columns=["task", "draw", "done"])
    if missing := [name for name in ("task", "draw", "done") if name not in draws]:
        raise ValueError(f"the review has no `{missing[0]}` column: keep every column that it was drawn with")
    table = pd.DataFrame([decode(code) for code in draws["draw"]], columns=list(Draw._fields), dtype=float)
    table["task"] = draws["task"].to_numpy()
    last_done = table["step"].where(draws["done"].to_numpy(bool)).groupby(table["batch"]).transform("max")
    table["reached"] = table["step"] <= last_done
    return table.drop_duplicates(list(Draw._fields)).sort_values(["step", "batch"], ignore_index=True)


def _checksum(fields: bytes) -> bytes:
    return hashlib.shake_128(fields).digest(_CHECK_BYTES)


def _scramble(fields: bytes, key: bytes) -> bytes:
    """Its own inverse."""
    return bytes(a ^ b for a, b in zip(fields, hashlib.shake_128(key).digest(len(fields)), strict=True))
