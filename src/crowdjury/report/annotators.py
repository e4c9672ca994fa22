"""The list of annotators, and one annotator's work."""

from collections import Counter
from datetime import date
from typing import Any

from crowdjury import kinds
from crowdjury.model.columns import objects
from crowdjury.readmodel import queries
from crowdjury.readmodel.queries import Query
from crowdjury.readmodel.result import AMONG, Result, Row
from crowdjury.report import charts
from crowdjury.report.paging import window
from crowdjury.report.progress import person_charts
from crowdjury.report.rendering import render
from crowdjury.report.site import Page, Site

MOST_CLASSES, LONGEST_CLASS = 10, 24  # a wider confusion matrix cannot be read
MOST_FLAGGED = 4


def annotator_list(result: Result, site: Site, query: Query, page: int = 1, only: list[Row] | None = None) -> Page:
    """`only` has the rows to show in place of a page."""
    question, about = query.question, result.summary.questions[query.question]
    shown = window(
        about.flagged if query.trait else result.summary.annotators, page, len(only) if only else site.page_size
    )
    people = only or queries.people(result, query, shown.positions)
    points = tuple(
        charts.Point(
            person["label"],
            round(person["accuracy_easy"], 3),
            round(person["accuracy_hard"], 3),
            person["flagged"],
            site.link("annotator", worker=person["worker"]),
        )
        for person in sorted(people, key=lambda person: person["row"])
        if None not in (person["accuracy_easy"], person["accuracy_hard"])
    )
    body = render(
        "annotators.html",
        site=site,
        summary=result.summary,
        number=question,
        about=about,
        query=query,
        since=result.since,
        window=shown,
        people=people,
        flagged=queries.people(result, Query("accuracy", trait="flagged", question=question), range(MOST_FLAGGED)),
        chart=points and charts.easy_against_hard(points),
    )
    return Page("annotators", "Annotators", body)


def annotator(result: Result, site: Site, row: int) -> Page:
    summary = result.summary
    rows = result.rows("people", (number * summary.people + row for number in range(len(summary.questions))))
    questions = [_question(result, number, person) for number, person in enumerate(rows)]
    body = render(
        "annotator.html",
        site=site,
        summary=summary,
        person=rows[0],
        fell_on=rows[0]["fell_on"] and date.fromordinal(rows[0]["fell_on"]),
        questions=questions,
        by_day=person_charts(result, row),
    )
    return Page("annotators", rows[0]["label"], body)


def _question(result: Result, number: int, person: Row) -> dict[str, Any]:
    about = result.summary.questions[number]
    cells = Counter({(verdict, vote): count for verdict, vote, count in person["confusion"]})
    used = {name for cell in cells for name in cell}
    kind = kinds.of(about.question)
    classes = [name for name in kind.view.classes(about.question) if name in used]
    votes = result.rows("answers", person["disputes"])
    task_rows = dict(result.sql(f"SELECT task, row FROM statuses WHERE task {AMONG}", [vote["task"] for vote in votes]))
    tasks = result.rows("tasks", (number * result.size("statuses") + task_rows[vote["task"]] for vote in votes))
    for vote, task in zip(votes, tasks, strict=True):
        seen = kind.codec.mirror(objects([vote["value"], task["verdict"]]), bool(vote.get("mirrored")))
        vote["value"], task["verdict"] = seen
    withheld = result.summary.withheld
    return {
        "about": about,
        "person": person,
        "classes": classes
        if len(classes) <= MOST_CLASSES and all(len(name) <= LONGEST_CLASS for name in classes)
        else [],
        "matrix": [[cells[verdict, vote] for vote in classes] for verdict in classes[:MOST_CLASSES]],
        "mistakes": [(cell, count) for cell, count in cells.most_common() if cell[0] != cell[1]][:MOST_CLASSES],
        "disputes": [(vote, task) for vote, task in zip(votes, tasks, strict=True) if task["task"] not in withheld],
    }
