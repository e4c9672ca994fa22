"""Read the result that `results.save` left in Redis: a few rows of it, or all of it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

import msgspec
import pandas as pd

from crowdjury.errors import UserError
from crowdjury.live.results import KEY, NUMBERS_PER_CHUNK, ROWS_PER_CHUNK, Head, bucket
from crowdjury.live.results_texts import TEXT_COLUMNS, follow
from crowdjury.live.store import Store
from crowdjury.model.judgement import Judgement
from crowdjury.model.policy import make_policy
from crowdjury.model.tasks import Id
from crowdjury.readmodel.digest import Extent, Row

ATTEMPTS = 5
# Decoding holds the interpreter's lock, and webhooks share the process, so large reads go in small steps.
BATCH = 1000
CHANGED = "(changed since it was judged)"

Value = TypeVar("Value")
Fetch = Callable[[Sequence[str]], list[Any]]


class ReplacedError(Exception):
    """The result changed in the middle of a read."""


class SavedResult:
    """One saved result: every read either comes from it or raises ReplacedError."""

    def __init__(self, store: Store, head: Head, fetch: Fetch) -> None:
        self.store, self.summary = store, head.summary
        self.extents: Mapping[str, Extent] = head.extents
        self._head, self._fetch = head, fetch

    def rows(self, table: str, numbers: Iterable[int]) -> list[Row]:
        numbers = list(numbers)
        chunks = self._chunks(table, numbers, ROWS_PER_CHUNK)
        rows: list[Row] = []
        for number in numbers:
            chunk, at = divmod(number, ROWS_PER_CHUNK)
            columns = zip(self._head.columns[table], chunks[chunk], strict=True)
            rows.append({name: column[at] for name, column in columns} | {"row": number})
        pointing = [(row, name) for name in TEXT_COLUMNS.get(table, ()) for row in rows if isinstance(row[name], dict)]
        data = self.data(row[name]["task"] for row, name in pointing)
        for row, name in pointing:
            row[name] = follow(row[name], data) or CHANGED
        return rows

    def listed(self, listing: str, positions: Sequence[int]) -> list[int]:
        chunks = self._chunks(listing, positions, NUMBERS_PER_CHUNK)
        return [chunks[at // NUMBERS_PER_CHUNK][at % NUMBERS_PER_CHUNK] for at in positions]

    def data(self, tasks: Iterable[Id]) -> dict[Id, Mapping[str, Any]]:
        ids = list(dict.fromkeys(tasks))
        batches = (self.store.tasks(ids[start : start + BATCH]) for start in range(0, len(ids), BATCH))
        found = {task.id: task.data for batch in batches for task in batch}
        return {task: found.get(task, {}) for task in ids}

    def find(self, table: str, key: str) -> int | None:
        """The first row with this id, in a table of `KEYED`."""
        [rows] = self._fetch([bucket(table, key, self.extents[table].size)])
        return msgspec.json.decode(rows).get(key)

    def excerpt(self, table: str, numbers: Iterable[int]) -> Judgement:
        """A judgement that has these rows of one table, what they refer to, and nothing else."""
        rows = {table: self.rows(table, numbers)}
        frames = {
            name: _frame(types, {column: [row[column] for row in rows.get(name, ())] for column in types})
            for name, types in self._head.types.items()
        }
        workers = (self.find("people", str(row["worker"])) for row in rows.get("workers", ()))
        people = self.rows("people", (number for number in workers if number is not None))
        names = {person["worker"]: person["name"] for person in people if person["named"]}
        return self._assemble(frames, self.data(row["task"] for row in rows.get("tasks", ())), names)

    def judgement(self) -> Judgement:
        """The whole judgement, as it was saved."""
        tables = {name: self._columns(name) for name in self._head.types}
        data = self.data(tables["statuses"]["task"])
        spell = cache(lambda task, check, *fields: follow({"task": task, "fields": fields, "check": check}, data))
        for name in TEXT_COLUMNS.keys() & tables.keys():
            for column in TEXT_COLUMNS[name]:
                tables[name][column] = [_spelt(cell, spell) for cell in tables[name][column]]
        frames = {name: _frame(types, tables[name]) for name, types in self._head.types.items()}
        frames["answers"] = frames["answers"].set_axis(tables["answers"]["position"]).sort_index()
        return self._assemble(frames, data, dict(msgspec.json.decode(self._fetch(["names"])[0])))

    def _chunks(self, name: str, numbers: Sequence[int], per_chunk: int) -> dict[int, list[Any]]:
        wanted = list({number // per_chunk for number in numbers})
        raw = self._fetch([f"{name}#{chunk}" for chunk in wanted]) if wanted else []
        return dict(zip(wanted, map(msgspec.json.decode, raw), strict=True))

    def _columns(self, table: str) -> dict[str, list[Any]]:
        columns: dict[str, list[Any]] = {name: [] for name in self._head.columns[table]}
        chunks = range(-(-self.extents[table].size // ROWS_PER_CHUNK))
        for raw in self._fetch([f"{table}#{chunk}" for chunk in chunks]):
            for column, cells in zip(columns.values(), msgspec.json.decode(raw), strict=True):
                column += cells
        return columns

    def _assemble(self, frames: Mapping[str, pd.DataFrame], data: Mapping[Id, Any], names: dict[Id, str]) -> Judgement:
        summary = self.summary
        questions = tuple(about.question for about in summary.questions)
        return Judgement(
            policy=make_policy(summary.policy),
            questions=questions,
            unjudged=summary.unjudged,
            **{name: frames[name] for name in ("tasks", "workers", "ranking", "pairs", "answers")},
            statuses=frames["statuses"].set_index("task"),
            probabilities={
                question.name: shares.set_index("task").rename(columns=lambda name: name.removeprefix("p:"))
                for number, question in enumerate(questions)
                if (shares := frames.get(f"probabilities/{number}")) is not None
            },
            set_aside=summary.set_aside,
            spent=summary.spent,
            audit=summary.audit,
            warnings=summary.warnings,
            data=data,
            names=names,
            anonymous=summary.anonymous,
        )


def read(store: Store, use: Callable[[SavedResult | None], Value]) -> Value:
    """Call `use` on the saved result, or on None if there is none. It starts again if a vote replaces the result."""
    for _ in range(ATTEMPTS - 1):
        try:
            return use(_open(store))
        except ReplacedError:
            continue
    return use(_copy(store))  # slow, but no vote can overtake it


def load(store: Store) -> Judgement | None:
    saved = _copy(store)
    return saved.judgement() if saved else None


def _open(store: Store) -> SavedResult | None:
    stamp, head = store.redis.hmget(store.key(KEY), ["stamp", "head"])

    def fetch(fields: Sequence[str]) -> list[Any]:
        now, *values = store.redis.hmget(store.key(KEY), ["stamp", *fields])
        if now != stamp:
            raise ReplacedError
        return values

    return _result(store, head, fetch)


def _copy(store: Store) -> SavedResult | None:
    fields = store.redis.hgetall(store.key(KEY))
    return _result(store, fields.get(b"head"), lambda names: [fields.get(name.encode()) for name in names])


def _result(store: Store, head: bytes | None, fetch: Fetch) -> SavedResult | None:
    try:
        return SavedResult(store, msgspec.json.decode(head or b"", type=Head), fetch)
    except msgspec.DecodeError:  # there is none, or another version saved it
        return None


def _spelt(cell: Any, spell: Callable[..., str | None]) -> Any:
    if not isinstance(cell, dict):
        return cell
    if (text := spell(cell["task"], cell["check"], *cell["fields"])) is None:
        raise UserError("Some tasks have changed since they were judged. Try again once the project is in step.")
    return text


def _frame(types: Mapping[str, str], columns: Mapping[str, list[Any]]) -> pd.DataFrame:
    return pd.DataFrame({name: pd.Series(columns[name], dtype=kind) for name, kind in types.items()})
