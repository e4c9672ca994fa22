"""Keep a project's result in Redis: the database as it was saved, and the rows that have changed since.

Each server process holds a copy of the database, and fetches it again only after a save.
"""

import secrets
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

import msgspec
from redis.client import Pipeline

from crowdjury.live.store import Store
from crowdjury.model.judgement import Judgement
from crowdjury.model.tasks import Id
from crowdjury.readmodel import database
from crowdjury.readmodel.result import Head, Result, build
from crowdjury.readmodel.summary import Summary

KEY, ITEMS = "result", "result:items"
FORMAT = 6  # raise this with any change to what is saved: every project is then judged again
LONGEST_LOG = 100_000  # bytes of changes
BATCH = 1000  # decoding holds the interpreter's lock, and webhooks share the process, so tasks are read in steps


@dataclass
class _Copy:
    result: Result | None = None
    stamp: bytes | None = None  # of the save that it came from
    applied: int = 0  # bytes of the log
    lock: threading.Lock = field(default_factory=threading.Lock)


def save(store: Store, judgement: Judgement) -> None:
    """Replace the saved result, all at once."""
    result, items = build(judgement)
    fields: dict[Any, Any] = {"stamp": secrets.token_hex(8), "head": msgspec.json.encode(result.head), "log": ""}
    fields["database"], stored = result.database.serialize(), set(store.redis.hkeys(store.key(ITEMS)))

    def commands(pipeline: Pipeline) -> None:
        pipeline.unlink(store.key(KEY))
        pipeline.hset(store.key(KEY), mapping=fields)
        if new := items.keys() - stored:
            pipeline.hset(store.key(ITEMS), mapping={key: items[key] for key in new})
        if gone := stored - items.keys():
            pipeline.hdel(store.key(ITEMS), *gone)

    store.write(commands)


def update(store: Store, summary: Summary, changes: database.Changes) -> bool:
    """Change the summary and a few rows. False if it is time to `save` instead, and then nothing is changed."""
    head, log = store.redis.hmget(store.key(KEY), ["head", "log"])
    if not (old := _head(head)) or len(log := log + msgspec.json.encode(changes) + b"\n") > LONGEST_LOG:
        return False
    fields: dict[Any, Any] = {"head": msgspec.json.encode(msgspec.structs.replace(old, summary=summary)), "log": log}

    def commands(pipeline: Pipeline) -> None:
        pipeline.hset(store.key(KEY), mapping=fields)

    store.write(commands)
    return True


def summary(store: Store) -> Summary | None:
    head = _head(store.redis.hget(store.key(KEY), "head"))
    return head.summary if head else None


@contextmanager
def read(store: Store) -> Iterator[Result | None]:
    """The saved result, if there is one. It does not change while it is in use."""
    copy = _copy_of(store.project)
    with copy.lock:
        yield _catch_up(store, copy)


def load(store: Store) -> Judgement | None:
    result = _catch_up(store, _Copy())  # a copy of its own, so that no page has to wait
    return result.judgement() if result else None


@lru_cache(8)
def _copy_of(project: int) -> _Copy:
    return _Copy()


def _catch_up(store: Store, copy: _Copy) -> Result | None:
    stamp, head, log = store.redis.hmget(store.key(KEY), ["stamp", "head", "log"])
    if stamp != copy.stamp or not copy.result:
        copy.result = None
        stamp, head, log, image = store.redis.hmget(store.key(KEY), ["stamp", "head", "log", "database"])
    if not (head := _head(head)):
        return None
    if not copy.result:
        copy.result = Result(head, database.connect(image), partial(_data, store), partial(_items, store))
        copy.stamp, copy.applied = stamp, 0
    for changes in msgspec.json.Decoder(database.Changes).decode_lines(log[copy.applied :]):
        database.apply(copy.result.database, changes)
        copy.result.searched = {}
    copy.result.head, copy.applied = head, len(log)
    return copy.result


def _head(saved: bytes | None) -> Head | None:
    try:
        return msgspec.json.decode(saved or b"", type=Head)
    except msgspec.DecodeError:  # there is none, or another version saved it
        return None


def _data(store: Store, tasks: Iterable[Id]) -> dict[Id, Mapping[str, Any]]:
    ids = list(dict.fromkeys(tasks))
    batches = (store.tasks(ids[start : start + BATCH]) for start in range(0, len(ids), BATCH))
    return {task: {} for task in ids} | {task.id: task.data for batch in batches for task in batch}


def _items(store: Store, hashes: Iterable[bytes]) -> list[str | None]:
    return [item and item.decode() for item in store.redis.hmget(store.key(ITEMS), hashes)]
