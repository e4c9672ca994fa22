"""The list of tasks."""

from typing import Any

from crowdjury import kinds
from crowdjury.readmodel import queries
from crowdjury.readmodel.queries import Query
from crowdjury.readmodel.result import AMONG, Result, Row
from crowdjury.readmodel.summary import COMMONEST, TRAITS
from crowdjury.readmodel.tables import BY_NEED
from crowdjury.report import content
from crowdjury.report.paging import window
from crowdjury.report.rendering import kind_part, render
from crowdjury.report.site import Page, Site

MOST_CHIPS = 200  # of one filter
MOST_PEOPLE = 60


def task_list(result: Result, site: Site, query: Query, page: int = 1, only: list[Row] | None = None) -> Page:
    """`only` has the rows to show in place of a page."""
    counts, size = queries.task_counts(result, query), result.size("statuses")

    def total(status: str, trait: str) -> int:
        return sum(n for own, *has, n in counts if status in ("", own) and (not trait or has[TRAITS.index(trait)]))

    listed = window(total(query.status, query.trait), page, len(only) if only else site.page_size)
    tasks = only or queries.tasks(result, query, listed.positions)
    data = result.data(task["task"] for task in tasks)
    questions = [about.question for about in result.summary.questions]
    verdicts = [result.rows("tasks", (at * size + task["row"] for task in tasks)) for at in range(len(questions))]
    waiting = result.summary.withheld
    for task, *own in zip(tasks, *verdicts, strict=True):
        shown = data[task["task"]]
        task["context"] = content.context(site, questions, shown, small=True, blind=task["task"] in waiting)[:2]
        task["verdicts"] = list(zip(questions, own, strict=True))
        given = {"site": site, "data": shown, "context": task["context"], "withheld": task["task"] in waiting}
        drawn = (kind_part(question, "row", verdict=row, **given) for question, row in task["verdicts"])
        task["drawn"] = next(filter(None, drawn), "")
        task["traits"] = [trait for trait in TRAITS if task[trait]]
    if only:
        _add_filter_values(result, only)
    body = render(
        "tasks.html",
        site=site,
        summary=result.summary,
        query=query,
        since=result.since,
        window=listed,
        tasks=tasks,
        classes=[_classes(result, number, query) for number in range(len(questions))],
        people=_people(result, query),
        has_content=any(task["context"] or task["drawn"] for task in tasks),
        totals={status: {trait: total(status, trait) for trait in ("", *TRAITS)} for status in ("", *BY_NEED)},
        statuses={status: total(status, query.trait) for status in ("", *BY_NEED)},
        traits={trait: total(query.status, trait) for trait in ("", *TRAITS) if total("", trait) or not trait},
    )
    return Page("tasks", "Tasks", body)


def _classes(result: Result, number: int, query: Query) -> list[str]:
    """The verdicts to filter by, the commonest first. The chosen one is always among them."""
    about = result.summary.questions[number]
    common = [verdict for verdict, _ in about.verdicts]
    rest = kinds.of(about.question).view.classes(about.question) if len(common) == COMMONEST else ()
    chosen = [query.verdict] if query.verdict and number == query.question else []
    return list(dict.fromkeys([*common, *chosen, *rest]))[:MOST_CHIPS]


def _people(result: Result, query: Query) -> list[Row]:
    people = queries.busiest(result, MOST_PEOPLE)
    chosen = queries.find(result, "people", "worker", str(query.worker)) if query.worker != "" else None
    if chosen and chosen["row"] not in [person["row"] for person in people[:COMMONEST]]:
        return [chosen, *(person for person in people if person["row"] != chosen["row"])]
    return people


def _add_filter_values(result: Result, tasks: list[Row]) -> None:
    """What the offline report's script needs to filter as `queries` does."""
    values: dict[Any, dict[str, list[Any]]] = {task["task"]: {"workers": [], "mixups": []} for task in tasks}
    ids, pairs = {task["row"]: task["task"] for task in tasks}, [row["pairs"] for row in result.select("disputes", "")]
    for task, worker in result.sql(f"SELECT DISTINCT task, worker FROM answers WHERE task {AMONG}", [*values]):
        values[task]["workers"].append(str(worker))
    for number, pair, row in result.sql(f"SELECT number, pair, task_row FROM mixups WHERE task_row {AMONG}", [*ids]):
        values[ids[row]]["mixups"].append([number, *pairs[number][pair][:2]])
    for task in tasks:
        shown = () if task["task"] in result.summary.withheld else task["verdicts"]
        verdicts = [row["verdict"] if kinds.of(each).view.classes(each) else None for each, row in shown]
        task["filters"] = values[task["task"]] | {"verdicts": verdicts}
