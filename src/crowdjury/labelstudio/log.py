"""The log of what a lead has done to a project. Every page loads it with the record, so it stays small."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

MOST_ENTRIES, LONGEST_TEXT, LARGEST_UNDO = 100, 300, 4000


class Call(msgspec.Struct, frozen=True):
    """An action's name, and what to give it."""

    action: str
    given: dict[str, Any] = {}


class Entry(msgspec.Struct, frozen=True):
    id: str  # of its run, if the dashboard asked for it
    at: float  # in seconds since the epoch
    who: str
    what: str
    undo: Call | None = None


def fits_log(undo: Call | None) -> bool:
    return len(msgspec.json.encode(undo)) <= LARGEST_UNDO


def with_entry(log: Sequence[Entry], entry: Entry, done: Call | None = None) -> list[Entry]:
    """The oldest entry comes first, and is the first to go. An entry whose undo is now `done` loses it."""
    log = [replace(each, undo=None) if each.undo == done else each for each in log]
    undo = entry.undo if fits_log(entry.undo) else None
    return [*log, replace(entry, what=entry.what[:LONGEST_TEXT], undo=undo)][-MOST_ENTRIES:]
