"""The list of tasks."""

from crowdjury.readmodel import queries
from crowdjury.readmodel.queries import Query
from crowdjury.readmodel.result import Result, Row
from crowdjury.readmodel.summary import TRAITS
from crowdjury.readmodel.tables import BY_NEED
from crowdjury.report import content
from crowdjury.report.paging import window
from crowdjury.report.rendering import kind_part, render
from crowdjury.report.site import Page, Site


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
        task["context"] = content.context(site, questions, shown, small=True)[:2]
        task["verdicts"] = list(zip(questions, own, strict=True))
        given = {"site": site, "data": shown, "context": task["context"], "withheld": task["task"] in waiting}
        drawn = (kind_part(question, "row", verdict=row, **given) for question, row in task["verdicts"])
        task["drawn"] = next(filter(None, drawn), "")
        task["traits"] = [trait for trait in TRAITS if task[trait]]
    body = render(
        "tasks.html",
        site=site,
        summary=result.summary,
        query=query,
        window=listed,
        tasks=tasks,
        has_content=any(task["context"] or task["drawn"] for task in tasks),
        totals={status: {trait: total(status, trait) for trait in ("", *TRAITS)} for status in ("", *BY_NEED)},
        statuses={status: total(status, query.trait) for status in ("", *BY_NEED)},
        traits={trait: total(query.status, trait) for trait in ("", *TRAITS) if total("", trait) or not trait},
    )
    return Page("tasks", "Tasks", body)
