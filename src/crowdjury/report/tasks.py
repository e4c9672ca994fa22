"""The list of tasks."""

from crowdjury.readmodel.digest import BY_NEED, TRAITS, Result, task_listing
from crowdjury.report import content
from crowdjury.report.paging import Query, Window, page_of
from crowdjury.report.rendering import kind_part, render
from crowdjury.report.site import Page, Site


def task_list(result: Result, site: Site, query: Query, only: list[int] | None = None) -> Page:
    """`only` names the rows to show in place of a page."""
    listing, size = task_listing(query.status, query.trait, query.sort), result.extents["statuses"].size
    if only is None:
        window, numbers = page_of(result, listing, query.page, site.page_size, query.descending)
    else:
        window, numbers = Window(1, 1, size, range(len(only))), only
    tasks = result.rows("statuses", numbers)
    data = result.data(task["task"] for task in tasks)
    questions = [about.question for about in result.summary.questions]
    verdicts = [result.rows("tasks", (at * size + row for row in numbers)) for at in range(len(questions))]
    waiting = result.summary.audit.waiting
    for task, *own in zip(tasks, *verdicts, strict=True):
        shown = data[task["task"]]
        task["context"] = content.context(site, questions, shown, small=True)[:2]
        task["verdicts"] = list(zip(questions, own, strict=True))
        given = {"site": site, "data": shown, "context": task["context"], "withheld": task["task"] in waiting}
        drawn = (kind_part(question, "row", verdict=row, **given) for question, row in task["verdicts"])
        task["drawn"] = next(filter(None, drawn), "")
        task["traits"] = [trait for trait in TRAITS if task[trait]]
        task["need"] = BY_NEED.index(task["status"]) + (task["confidence"] or 1.5) / 2

    def total(status: str, trait: str) -> int:
        return result.extents[task_listing(status, trait)].size

    body = render(
        "tasks.html",
        site=site,
        summary=result.summary,
        query=query,
        window=window,
        tasks=tasks,
        has_content=any(task["context"] or task["drawn"] for task in tasks),
        totals={status: {trait: total(status, trait) for trait in ("", *TRAITS)} for status in ("", *BY_NEED)},
        statuses={status: total(status, query.trait) for status in ("", *BY_NEED)},
        traits={trait: total(query.status, trait) for trait in ("", *TRAITS) if total("", trait) or not trait},
    )
    return Page("tasks", "Tasks", body)
