"""The lists that pages show: tasks, annotators and groups, filtered and sorted."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from crowdjury.model.tasks import Id
from crowdjury.readmodel.disputes import fold
from crowdjury.readmodel.result import AMONG, Result, Row
from crowdjury.readmodel.summary import TaskCounts
from crowdjury.readmodel.tables import FILTERED_BY, TASK_SORTS

PEOPLE_SORTS = {"accuracy": "accuracy", "name": "place", "votes": "votes", "skips": "skips", "seconds": "seconds"}


@dataclass(frozen=True)
class Query:
    """A list's order and filters. `sort` and `trait` go into SQL as they are, so they never hold a user's text."""

    sort: str = "status"
    order: str = "asc"
    status: str = ""
    trait: str = ""  # a column that must be true
    question: int = 0
    verdict: str = ""  # of that question
    one: str = ""  # with `other`: two classes of that question that the task's votes mix up
    other: str = ""
    text: str = ""  # its id, or in any of its fields or notes, in any letter case
    worker: Id = ""  # who answered or skipped it

    def arguments(self, **changes: object) -> dict[str, object]:
        """For a link to the first page of this list, as changed."""
        return asdict(self) | {"question": self.question or ""} | changes


def tasks(result: Result, query: Query, places: range) -> list[Row]:
    """Rows of `statuses`: those at these places in the list."""
    filters = dict(_searches(result, query)) | {f"{query.trait or 1} = ?": 1}
    filters |= {"status = ?": query.status} if query.status else {}
    return _page(result, "statuses", filters, [TASK_SORTS[query.sort], *FILTERED_BY], query.order, places)


def task_counts(result: Result, query: Query) -> TaskCounts:
    """Of the tasks that pass the query's filters, its status and trait aside."""
    if not (filters := dict(_searches(result, query))):
        return result.summary.task_counts
    columns, where = ", ".join(FILTERED_BY), " AND ".join(filters)
    return result.sql(
        f"SELECT {columns}, count(*) FROM statuses WHERE {where} GROUP BY {columns}", *filters.values()
    ).fetchall()


def people(result: Result, query: Query, places: range) -> list[Row]:
    filters = {"number = ?": query.question, f"{query.trait or 'listed'} = ?": 1}
    return _page(result, "people", filters, [PEOPLE_SORTS[query.sort]], query.order, places)


def busiest(result: Result, most: int) -> list[Row]:
    """Enough to name and mark the annotators with the most votes."""
    if not result.summary.questions:  # `people` then has no columns
        return []
    names = ("worker", "label", "excluded", "fell_on", "late_from")
    joined = "busiest JOIN people ON people.row = person"
    found = result.sql(f"SELECT person, {', '.join(names)} FROM {joined} ORDER BY busiest.row LIMIT ?", most)
    return [dict(zip(("row", *names), cells, strict=True)) for cells in found]


def mixup(result: Result, query: Query) -> int:
    """The number of the query's pair of classes among those that are most often mixed up, or -1."""
    pairs = [pair[:2] for row in result.select("disputes", "WHERE row = ?", query.question) for pair in row["pairs"]]
    return next((at for at, pair in enumerate(pairs) if {*pair} == {query.one, query.other}), -1)


def groups(result: Result, question: int, places: range) -> list[Row]:
    """The largest first."""
    name = result.summary.questions[question].question.name
    return _page(result, "groups", {"question = ?": name}, ["-size"], "asc", places)


def find(result: Result, table: str, column: str, text: str) -> Row | None:
    """The first row with an id, as an address spells it."""
    ids = [text, int(text)] if text.isascii() and text.removeprefix("-").isdigit() and len(text) < 20 else [text]
    return next(iter(result.select(table, f"WHERE {column} {AMONG} ORDER BY row LIMIT 1", ids)), None)


def _page(result: Result, table: str, filters: dict[str, Any], keys: list[str], order: str, places: range) -> list[Row]:
    way = "DESC" if order == "desc" else "ASC"
    by = ", ".join([f"{keys[0]} {way} NULLS LAST", *(f"{key} {way}" for key in (*keys[1:], "row"))])
    chosen = f"SELECT row FROM {result.table(table)} WHERE {' AND '.join(filters)} ORDER BY {by} LIMIT ? OFFSET ?"
    return result.rows(table, [row for (row,) in result.sql(chosen, *filters.values(), len(places), places.start)])


def _searches(result: Result, query: Query) -> Iterator[tuple[str, Any]]:
    """The filters that read every task, as conditions with one argument each."""
    if query.verdict:
        yield f"task IN (SELECT task FROM tasks WHERE number = {query.question:d} AND verdict = ?)", query.verdict
        yield f"task NOT {AMONG}", list(result.summary.withheld)  # their verdicts are withheld
    if query.one:
        mixed = f"SELECT task_row FROM {result.table('mixups')} WHERE number = {query.question:d} AND pair = ?"
        yield f"row IN ({mixed})", mixup(result, query)
    start = result.since.toordinal() if result.since else 0
    if query.worker != "":
        person = find(result, "people", "worker", str(query.worker))
        theirs = f"SELECT task FROM answers WHERE person = ? AND day >= {start:d}"
        yield f"task IN ({theirs})", person["row"] if person else -1
    elif start:
        yield "task IN (SELECT task FROM answers WHERE day >= ?)", start
    if text := query.text.casefold():
        if text not in result.searched:
            data = result.data(task for (task,) in result.sql("SELECT task FROM statuses"))
            found = [task for task, fields in data.items() if _is(task, text) or _has([*fields.values()], text)]
            noted = "SELECT task FROM statuses WHERE row IN (SELECT task_row FROM notes WHERE instr(folded, ?))"
            result.searched = {text: [*found, *(task for (task,) in result.sql(noted, fold(text)))]}
        yield f"task {AMONG}", result.searched[text]


def _is(task: Id, text: str) -> bool:
    return str(task).casefold() in (text, text.removeprefix("#"))


def _has(value: Any, text: str) -> bool:
    if isinstance(value, list | dict):
        return any(_has(part, text) for part in (value.values() if isinstance(value, dict) else value))
    return value is not None and not str(value).startswith("data:") and text in str(value).casefold()
