"""A judgement as a database, which the pages, the API, the downloads and the report all read."""

import hashlib
import sqlite3
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from operator import itemgetter
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from crowdjury.errors import UserError
from crowdjury.model.columns import Table, objects
from crowdjury.model.fields import fields_of
from crowdjury.model.judgement import Judgement
from crowdjury.model.policy import make_policy
from crowdjury.model.tasks import Id
from crowdjury.readmodel import database
from crowdjury.readmodel.flags import flag_columns
from crowdjury.readmodel.summary import Summary
from crowdjury.readmodel.tables import INDEXES, lay_out

Row = dict[str, Any]

FRAMES = ("tasks", "workers", "ranking", "pairs", "answers", "statuses", "model_answers")  # of a judgement
SUMMED_UP = ["created", "imported", "expert"]  # of the answers, in their `standing`
# An item may be a whole essay or an image's bytes. A long one stays outside the database, which holds its hash.
ITEM_COLUMNS, LONG = {"item", "group", "left", "right", "winner", "loser", "higher", "lower"}, 80
CHANGED = "(changed since it was judged)"
AMONG = "IN (SELECT value FROM json_each(?))"  # takes a list
BY_PERIOD = ("people", "disputes", "mixups", "notes", "common_notes")  # the tables that period.py works out again


class Head(msgspec.Struct, frozen=True):
    summary: Summary
    types: dict[str, dict[str, str]]  # of the columns of FRAMES, as pandas names them
    classes: dict[str, list[str]]  # by question: what its tasks' `shares` are of
    fields: list[str]  # of the tasks' data


@dataclass
class Result:
    head: Head
    database: sqlite3.Connection
    data: Callable[[Iterable[Id]], Mapping[Id, Mapping[str, Any]]]  # the fields of some tasks
    items: Callable[[Sequence[bytes]], Sequence[str | None]]  # long items, by their hashes
    searched: dict[str, list[Id]] = field(default_factory=dict)  # the last text looked for, and the tasks that have it
    since: date | None = None  # it is being read from this day on
    period_kept: date | None = None  # the day from which the last such tables count

    @property
    def summary(self) -> Summary:
        return self.head.summary

    def table(self, name: str) -> str:
        """For SQL of one's own, on one of BY_PERIOD."""
        return f"{name}_since" if self.since and name in BY_PERIOD else name

    def sql(self, query: str, *arguments: Any) -> sqlite3.Cursor:
        return self.database.execute(query, [_as_json(each) if isinstance(each, list) else each for each in arguments])

    def select(self, table: str, clauses: str, *arguments: Any, without: str = "") -> list[Row]:
        columns = self._columns(self.table(table), clauses, arguments, CHANGED, without)
        return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]

    def rows(self, table: str, numbers: Iterable[int], without: str = "") -> list[Row]:
        """Without those that a change has deleted. `without` is a column that is dear to read, and not needed."""
        numbers = list(numbers)
        found = {row["row"]: row for row in self.select(table, f"WHERE row {AMONG}", numbers, without=without)}
        return [found[number] for number in numbers if number in found]

    def size(self, table: str) -> int:
        return self.sql(f"SELECT ifnull(max(row) + 1, 0) FROM {self.table(table)}").fetchone()[0]

    def judgement(self, only: str = "", rows: Sequence[int] = ()) -> Judgement:
        """The whole judgement, or one that has `only` these rows of one table and what they refer to."""
        tables = {}
        for name in FRAMES:
            given = "JOIN (SELECT key AS at, value AS row FROM json_each(?)) USING (row) ORDER BY at"
            clauses, arguments = (given, [list(rows if name == only else ())]) if only else ("ORDER BY row", [])
            tables[name] = self._columns(name, clauses, arguments, None)
        frames = {name: self._frame(name, tables[name]) for name in self.head.types}
        tasks, probabilities, summary = tables["tasks"], {}, self.summary
        for name, classes in self.head.classes.items():
            own = zip(tasks["task"], tasks["question"], tasks["shares"], strict=True)
            shares = {task: np.frombuffer(cells) for task, question, cells in own if question == name and cells}
            index = pd.Index(list(shares), object, name="task")
            probabilities[name] = pd.DataFrame(
                np.reshape([*shares.values()], (len(index), len(classes))), index, classes
            )
        named = (f"WHERE worker {AMONG}", list(tables["workers"]["worker"])) if only else ("",)
        return Judgement(
            policy=make_policy(summary.policy),
            questions=tuple(about.question for about in summary.questions),
            **frames | {"statuses": frames["statuses"].set_index("task")},
            probabilities=probabilities,
            data=self.data(tasks["task"] if only else tables["statuses"]["task"]),
            names={row["worker"]: row["name"] for row in self.select("names", *named)},
            **{name: getattr(summary, name) for name in summary.COPIED},
        )

    def workers(self) -> pd.DataFrame:
        """The judgement's, with their flags."""
        return self._frame("workers", self._columns("workers", "ORDER BY row", [], None))

    def frames(self, table: str, columns: Container[str], where: str, size: int) -> Iterator[pd.DataFrame]:
        """Some columns of one of FRAMES, `size` rows at a time."""
        names = ", ".join(f'"{name}"' for name in self.head.types[table] if name in columns)
        found = self.sql(f"SELECT {names} FROM {table} WHERE {where} ORDER BY row")
        while rows := found.fetchmany(size):
            yield self._frame(table, self._by_column(found, rows, None))

    def _frame(self, table: str, columns: Mapping[str, Any]) -> pd.DataFrame:
        types = self.head.types[table].items()
        return pd.DataFrame({name: pd.Series(columns[name], dtype=kind) for name, kind in types if name in columns})

    def _columns(
        self, table: str, clauses: str, arguments: Sequence[Any], lost: str | None, without: str = ""
    ) -> dict[str, Any]:
        every = self.sql(f"SELECT * FROM {table} LIMIT 0").description if without else ()
        names = ", ".join(f'"{name}"' for name, *_ in every if name != without) or "*"
        found = self.sql(f"SELECT {names} FROM {table} {clauses}", *arguments)
        return self._by_column(found, found.fetchall(), lost)

    def _by_column(self, found: sqlite3.Cursor, rows: list[Any], lost: str | None) -> dict[str, Any]:
        """`lost` stands for a long item that a newer result no longer has. If it is None, that is an error."""
        names = [name for name, *_ in found.description]
        columns: dict[str, Any] = {name: list(map(itemgetter(at), rows)) for at, name in enumerate(names)}
        for name in ITEM_COLUMNS.intersection(names):
            if hashes := [cell for cell in set(columns[name]) if isinstance(cell, bytes)]:
                items = {key: item or lost for key, item in zip(hashes, self.items(hashes), strict=True)}
                if None in items.values():
                    raise UserError("Some tasks have changed since they were judged. Try again.")
                columns[name] = [items.get(cell, cell) for cell in columns[name]]
        return columns


def build(judgement: Judgement) -> tuple[Result, dict[bytes, str]]:
    """The result, and its long items by hash."""
    frames = {name: getattr(judgement, name) for name in FRAMES}
    frames["answers"] = judgement.answers.drop(columns=SUMMED_UP, errors="ignore")
    frames["statuses"] = judgement.statuses.rename_axis("task").reset_index()
    summary, tables = lay_out(judgement, frames)
    flags = flag_columns(tables["workers"], tables["people"], judgement.questions)
    tables["workers"], frames["workers"] = tables["workers"] | flags, judgement.workers.assign(**flags)
    connection, hashes = database.connect(), dict[str, bytes]()
    for name, table in tables.items():
        shorten(table, hashes)
        database.create(connection, name, table)
    for number, index in enumerate(INDEXES):
        connection.execute(f"CREATE INDEX index_{number} ON {index}")
    connection.commit()
    types = {name: {column: str(kind) for column, kind in frame.dtypes.items()} for name, frame in frames.items()}
    classes = {name: list(shares.columns) for name, shares in judgement.probabilities.items()}
    head = Head(summary, types, classes, fields_of(judgement.data, judgement.tasks["task"].tolist()))
    items = {key: item for item, key in hashes.items()}
    return Result(
        head, connection, lambda ids: {task: judgement.data[task] for task in ids}, lambda keys: [*map(items.get, keys)]
    ), items


def shorten(table: Table, hashes: dict[str, bytes]) -> None:
    """Put hashes in place of a table's long items, and add them to `hashes`."""
    for column in ITEM_COLUMNS.intersection(table):
        cells = table[column].tolist()
        if long := {cell for cell in set(cells) if isinstance(cell, str) and len(cell) > LONG}:
            hashes |= {item: hashlib.sha256(item.encode()).digest()[:16] for item in long - hashes.keys()}
            table[column] = objects([hashes.get(cell, cell) for cell in cells])


def _as_json(values: list[Any]) -> str:
    return msgspec.json.encode(values).decode()
