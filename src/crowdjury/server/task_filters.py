"""The filters and the order of a list of tasks, which the Tasks page and the API take alike."""

from flask import request
from werkzeug.exceptions import BadRequest

from crowdjury.readmodel import queries
from crowdjury.readmodel.queries import Query
from crowdjury.readmodel.result import Result, Row
from crowdjury.readmodel.summary import TRAITS
from crowdjury.readmodel.tables import BY_NEED, TASK_SORTS
from crowdjury.server.projects import choice

PARAMETERS = ("status", "trait", "question", "verdict", "one", "other", "worker", "text", "task", "sort", "order")


def task_query(question: int, sort: str = "status") -> Query:
    """`sort` is the order of a request that names none."""
    return Query(
        sort=choice("sort", TASK_SORTS, sort),
        order=choice("order", ["asc", "desc"], "asc"),
        status=choice("status", BY_NEED),
        trait=choice("trait", TRAITS),
        question=question,
        text=request.args.get("text", "").strip(),
        **{name: request.args.get(name, "") for name in ("verdict", "worker", "one", "other")},
    )


def verdict_rows(result: Result, places: range) -> tuple[int, list[int]]:
    """How many rows of the table `tasks` the request selects, and the numbers of those at these places.

    Filters choose tasks. Each has a row for every question, unless the request names one.
    """
    questions = _questions(result)
    query = task_query(questions[0] if questions else 0, sort="task")
    if bool(query.one) != bool(query.other):
        raise BadRequest("`one` and `other` go together: they are two classes that a task's votes mix up.")
    size, width = result.size("statuses"), max(len(questions), 1)
    total, tasks = _tasks(result, query, range(places.start // width, places.stop // width + 1))
    rows = [question * size + task["row"] for task in tasks for question in questions]
    return total * len(questions), rows[places.start % width :][: len(places)]


def _tasks(result: Result, query: Query, places: range) -> tuple[int, list[Row]]:
    if wanted := request.args.get("task", "").strip():
        if query != Query(query.sort, query.order, question=query.question):
            raise BadRequest("`task` gives one task, so it takes no other filter but `question`.")
        found = [row] if (row := queries.find(result, "statuses", "task", wanted)) else []
        return len(found), found[places.start :]
    total = sum(
        count
        for status, *traits, count in queries.task_counts(result, query)
        if query.status in ("", status) and (not query.trait or traits[TRAITS.index(query.trait)])
    )
    return total, queries.tasks(result, query, places)


def _questions(result: Result) -> list[int]:
    """A question is given by its name, or by its number as in the Tasks page's addresses."""
    names = [about.question.name for about in result.summary.questions]
    if not (given := request.args.get("question", "")):
        return list(range(len(names)))
    known = {str(number): number for number in range(len(names))} | {name: at for at, name in enumerate(names)}
    if given not in known:
        raise BadRequest(f"`question` must be one of {', '.join(names)}.")
    return [known[given]]
