"""The page of answers that may be wrong."""

from crowdjury.readmodel.result import AMONG, Result, Row
from crowdjury.report import content
from crowdjury.report.paging import window
from crowdjury.report.rendering import render
from crowdjury.report.site import Page, Site


def has_suspects(result: Result) -> bool:
    return "suggested" in result.head.types["answers"] and bool(
        result.sql("SELECT 1 FROM answers WHERE suggested IS NOT NULL LIMIT 1").fetchone()
    )


def suspects(result: Result, site: Site, page: int = 1) -> Page:
    summary, total, likely, expected = result.summary, 0, 0, 0.0
    if has_suspects(result):
        counts = f"SELECT count(*), total(p_wrong > 0.5), total(p_wrong) FROM answers {_listed(result)}"
        total, likely, expected = result.sql(counts, list(summary.review.waiting)).fetchone()
    shown = window(total, page, site.page_size)
    rows, questions = (
        _worst(result, shown.positions),
        {about.question.name: about.question for about in summary.questions},
    )
    data = result.data(row["task"] for row in rows)
    people = result.select("people", f"WHERE worker {AMONG}", [row["worker"] for row in rows])
    by_worker = {person["worker"]: person for person in people if person["listed"]}
    for row in rows:
        row["context"] = content.context(site, questions.values(), data[row["task"]], small=True)[:1]
        row |= {"person": by_worker.get(row["worker"]), "question": questions[row["question"]]}
    body = render(
        "suspects.html",
        site=site,
        summary=summary,
        rows=rows,
        window=shown,
        likely=int(likely),
        expected=round(expected),
    )
    return Page("suspects", "Suspects", body)


def worst_tasks(result: Result, most: int) -> list[Row]:
    """The rows of `statuses` that the top of the page links to."""
    ids = [row["task"] for row in _worst(result, range(most))]
    found = {row["task"]: row for row in result.select("statuses", f"WHERE task {AMONG}", ids)}
    return [found[task] for task in ids]


def _listed(result: Result) -> str:
    """The expert must not see the votes on a task that waits in the review."""
    since = f" AND day >= {result.since.toordinal()}" if result.since else ""
    return f"WHERE suggested IS NOT NULL AND task NOT {AMONG}{since}"


def _worst(result: Result, positions: range) -> list[Row]:
    if not has_suspects(result):
        return []
    clauses = f"{_listed(result)} ORDER BY p_wrong DESC LIMIT ? OFFSET ?"
    return result.select("answers", clauses, list(result.summary.review.waiting), len(positions), positions.start)
