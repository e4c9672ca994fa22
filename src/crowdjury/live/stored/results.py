"""Keep a project's result in Redis: the database as it was saved, and the rows that have changed since.

Each server process holds a copy of the database, and fetches it again only after a save.
"""

import secrets
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

import msgspec

from crowdjury.errors import UserError
from crowdjury.live.stored.store import Commands, Store
from crowdjury.model.judgement import Judgement
from crowdjury.model.tasks import Id
from crowdjury.readmodel import database
from crowdjury.readmodel.result import Head, Result, build
from crowdjury.readmodel.summary import Summary

KEY, ITEMS, LOG = "result", "result:items", "result:log"
FORMAT = 19  # raise this with any change to what is saved: every project is then judged again
PART = 2**22  # bytes of the database in one field. Sent in parts, it needs no large buffer at either end.
DRAFT_SECONDS = 60  # the parts of a save that broke off are kept no longer
BATCH = 1000  # decoding holds the interpreter's lock, and webhooks share the process, so tasks are read in steps


@dataclass
class _Copy:
    result: Result | None = None
    stamp: bytes | None = None  # of the save that it came from
    applied: int = 0  # entries of the log
    lock: threading.Lock = field(default_factory=threading.Lock)


def save(store: Store, judgement: Judgement) -> None:
    publish(store, *build(judgement))


def publish(store: Store, result: Result, items: Mapping[bytes, str], *also: Commands) -> None:
    """Replace the saved result, all at once and together with what comes `also`."""
    stamp, stored = secrets.token_hex(8), set(store.redis.hkeys(store.key(ITEMS)))
    draft = store.key(f"{KEY}:{stamp}")
    for number, part in enumerate(database.parts(result.database, PART)):
        store.redis.pipeline().hset(draft, f"part {number:06}", part).expire(draft, DRAFT_SECONDS).execute()

    def commands(pipeline: Any) -> None:
        pipeline.unlink(store.key(KEY), store.key(LOG))
        pipeline.hset(draft, mapping={"stamp": stamp, "head": msgspec.json.encode(result.head)})
        pipeline.persist(draft).rename(draft, store.key(KEY))
        if new := items.keys() - stored:
            pipeline.hset(store.key(ITEMS), mapping={key: items[key] for key in new})
        if gone := stored - items.keys():
            pipeline.hdel(store.key(ITEMS), *gone)

    store.write(commands, *also)


def updating(store: Store, head: Head, changes: database.Changes) -> Commands:
    """Change the head and a few rows."""

    def commands(pipeline: Any) -> None:
        pipeline.hset(store.key(KEY), "head", msgspec.json.encode(head))
        pipeline.rpush(store.key(LOG), msgspec.msgpack.encode(changes, enc_hook=lambda scalar: scalar.item()))

    return commands


def head(store: Store) -> Head | None:
    return _head(store.redis.hget(store.key(KEY), "head"))


def summary(store: Store) -> Summary | None:
    return found.summary if (found := head(store)) else None


@contextmanager
def read(store: Store) -> Iterator[Result | None]:
    """The saved result, if there is one. It does not change while it is in use."""
    copy = _copy_of(store.project)
    with copy.lock:
        yield _catch_up(store, copy)


def snapshot(store: Store) -> Result:
    """A copy of the saved result for a long read: no page waits for it, and no job changes it."""
    copy = _copy_of(store.project)
    with copy.lock:
        if not (result := _catch_up(store, copy)):
            raise UserError("The saved result is gone. Try again shortly.")
        result.database.backup(own := database.connect())
        stamp, head = copy.stamp, result.head

    def data(tasks: Iterable[Id]) -> Mapping[Id, Mapping[str, Any]]:
        """The fields are the mirror's, so they are gone if a task was deleted or Redis was emptied."""
        found = store.data(ids := set(tasks))
        if (gone := ids - found.keys()) and store.redis.hget(store.key(KEY), "stamp") != stamp:
            raise UserError("Some tasks have gone since they were judged. Try again.")
        return found | {task: {} for task in gone}

    return Result(head, own, data, result.items)


def load(store: Store) -> Judgement | None:
    result = _catch_up(store, _Copy())  # a copy of its own, so that no page has to wait
    if not result:
        return None
    with closing(result.database):
        return result.judgement()


@lru_cache(8)
def _copy_of(project: int) -> _Copy:
    return _Copy()


def _catch_up(store: Store, copy: _Copy) -> Result | None:
    key, log_key = store.key(KEY), store.key(LOG)
    (stamp, saved), log = store.redis.pipeline().hmget(key, "stamp", "head").lrange(log_key, copy.applied, -1).execute()
    if stamp != copy.stamp or not copy.result:
        if copy.result:  # a connection is in a reference cycle, and would keep its memory until the next collection
            copy.result.database.close()
        copy.result = None
        fields, log = store.redis.pipeline().hgetall(key).lrange(log_key, 0, -1).execute()
        stamp, saved = fields.get(b"stamp"), fields.get(b"head")
    if not (found := _head(saved)):
        return None
    if not copy.result:
        image = (fields.pop(name) for name in sorted(fields) if name.startswith(b"part"))
        copy.result = Result(found, database.from_parts(image), partial(_data, store), partial(_items, store))
        copy.stamp, copy.applied = stamp, 0
    for changes in log:
        database.apply(copy.result.database, msgspec.msgpack.decode(changes))
        copy.result.searched = {}
    copy.result.head, copy.applied = found, copy.applied + len(log)
    return copy.result


def _head(saved: bytes | None) -> Head | None:
    try:
        return msgspec.json.decode(saved or b"", type=Head)
    except msgspec.DecodeError:  # there is none, or another version saved it
        return None


def _data(store: Store, tasks: Iterable[Id]) -> dict[Id, Mapping[str, Any]]:
    ids = list(dict.fromkeys(tasks))
    batches = (store.data(ids[start : start + BATCH]) for start in range(0, len(ids), BATCH))
    return {task: {} for task in ids} | {task: data for batch in batches for task, data in batch.items()}


def _items(store: Store, hashes: Iterable[bytes]) -> list[str | None]:
    return [item and item.decode() for item in store.redis.hmget(store.key(ITEMS), hashes)]
