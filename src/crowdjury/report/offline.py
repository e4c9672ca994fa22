"""The dashboard's views in one file that opens offline and is small enough to mail."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Any
from urllib.parse import quote, urlencode

from markupsafe import Markup

from crowdjury.exporters.exports import MANIFEST, export_bytes
from crowdjury.model.judgement import Judgement
from crowdjury.model.tasks import Id
from crowdjury.readmodel import queries
from crowdjury.readmodel.queries import Query
from crowdjury.readmodel.result import Result, Row, build
from crowdjury.readmodel.tables import BY_NEED
from crowdjury.report.annotators import annotator, annotator_list
from crowdjury.report.details import details
from crowdjury.report.guideline import examples, guideline
from crowdjury.report.models import models
from crowdjury.report.overview import overview, tabs
from crowdjury.report.progress import progress, starts
from crowdjury.report.ranking import LEADERS, ranked_questions, ranking
from crowdjury.report.rendering import asset, render, source_hash
from crowdjury.report.review import review_page, training_files
from crowdjury.report.site import LONGEST_TEXT, Page, Site
from crowdjury.report.suspects import has_suspects, suspects, worst_tasks
from crowdjury.report.tasks import task_list
from crowdjury.report.why import why

# The first three are shared among a project's questions.
MOST_TASKS = 500
MOST_ANNOTATORS = 150
MOST_ITEMS = 1000
MOST_SUSPECTS = 200
MOST_GROUPS = 50  # of one question
MOST_ANSWERS = 30  # of one task
MOST_IMAGE_BYTES = 4_000_000
TEXT_ROOM = 500_000  # characters of each field, shared among the tasks


def render_report(
    judgement: Judgement,
    title: str,
    task_link: Callable[[Id], str] | None = None,
    manifest: bytes | None = None,
    result: Result | None = None,
) -> str:
    """`task_link` gives a task's address in Label Studio. `manifest` is that of the files which go with the report.

    `result` spares building the judgement's again.
    """
    result = result or build(judgement)[0]
    contents, images = _Contents(result), _Images()
    site = Site(contents.link, task_link or (lambda _: None), images.attributes, page_size=MOST_ANSWERS)
    site = replace(site, longest_text=min(TEXT_ROOM // max(len(contents.tasks), 1), LONGEST_TEXT))
    files = training_files(manifest or export_bytes(judgement, MANIFEST), judgement.warnings)
    pages = {"overview": overview(result, site, from_files=not task_link), **dict(_pages(result, site, contents))}
    pages |= {"review": review_page(result, site, files)} if result.summary.questions else {}
    style, script = asset("style.css"), asset("report.js")
    return str(
        render(
            "report.html",
            title=title,
            site=site,
            tabs=tabs(result),
            pages=pages,
            images=list(images.numbers),
            left_out=[*contents.left_out(), *images.left_out()],
            style=Markup(style),
            script=Markup(script),
            icon=f"data:image/svg+xml,{quote(asset('icon.svg'))}",
            policy=f"default-src 'none'; img-src data: http: https:; style-src {source_hash(style)}; "
            f"script-src {source_hash(script)}; base-uri 'none'; form-action 'none'",
        )
    )


class _Contents:
    """What fits into the report, and the anchor of each page. Anchors hold row numbers, as an id may be any text."""

    def __init__(self, result: Result) -> None:
        self.result, questions = result, range(len(result.summary.questions))
        share = len(questions) or 1
        lists = [*(Query(status=status) for status in BY_NEED), Query(trait="overturned")]
        lists += [Query(trait="noted")]
        found = [queries.tasks(result, query, range(MOST_TASKS)) for query in lists]
        tasks = _in_turn([*found, examples(result), worst_tasks(result, MOST_SUSPECTS)], "task")
        self.tasks = {row["task"]: row["row"] for row in tasks[: MOST_TASKS // share or 1]}

        lists = [Query("accuracy", trait="flagged", question=number) for number in questions]
        lists += [Query("votes", "desc", question=number) for number in questions]
        people = _in_turn((queries.people(result, query, range(MOST_ANNOTATORS)) for query in lists), "worker")
        self.people = {
            row["worker"]: row["row"] % result.summary.people for row in people[: MOST_ANNOTATORS // share or 1]
        }

        self.groups = {
            number: {group["row"]: group["size"] for group in queries.groups(result, number, range(MOST_GROUPS))}
            for number in ranked_questions(result)
        }
        self.items_per_group = max(MOST_ITEMS // max(sum(map(len, self.groups.values())), 1), LEADERS)

    def link(self, view: str, question: Any = None, group: int | None = None, **arguments: Any) -> str | None:
        if view in ("task", "annotator"):
            row = self.tasks.get(arguments["task"]) if view == "task" else self.people.get(arguments["worker"])
            return None if row is None else f"#{view}-{row}"
        if view == "ranking":
            question = next(iter(self.groups)) if question is None else question
            own_page = group in self.groups[question] and len(self.groups[question]) > 1
            return f"#group-{group}" if own_page else f"#ranking-{question}"
        if view == "progress" and arguments:
            return f"#since-{arguments['since']}"
        anchor = f"{view}-{question or 0}" if view in ("annotators", "guideline") else view
        arguments |= {"question": question} if view == "tasks" else {}
        return f"#{anchor}?{urlencode({name: value for name, value in arguments.items() if value})}".rstrip("?")

    def left_out(self) -> Iterator[str]:
        summary, ranked = self.result.summary, self.result.size("ranking")
        if tasks := self.result.size("statuses") - len(self.tasks):
            yield f"{tasks:,} of {summary.tasks:,} tasks (the least confident of each status are here)"
        if summary.questions and (people := summary.annotators - len(self.people)):
            yield f"{people:,} of {summary.annotators:,} annotators (the flagged and the busiest are here)"
        sizes = (size for groups in self.groups.values() for size in groups.values())
        if items := ranked - sum(min(size, self.items_per_group) for size in sizes):
            yield f"{items:,} of {ranked:,} ranked items (the top of the largest groups is here)"


class _Images:
    """Holds each embedded image once, however many pages show it."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self._room, self._refused = MOST_IMAGE_BYTES, set[str]()

    def attributes(self, value: str) -> dict[str, Any] | None:
        if not value.lower().startswith("data:"):
            return None if value.startswith("/") else {"src": value}  # a bare path needs a Label Studio
        if value not in self.numbers:
            if len(value) > self._room:
                self._refused.add(value)
                return None
            self._room -= len(value)
        return {"data-image": self.numbers.setdefault(value, len(self.numbers))}

    def left_out(self) -> list[str]:
        return [f"{len(self._refused):,} embedded images"] if self._refused else []


def _pages(result: Result, site: Site, contents: _Contents) -> Iterator[tuple[str, Page]]:
    yield "details", details(result, site)
    if has_suspects(result):
        yield "suspects", suspects(result, replace(site, page_size=MOST_SUSPECTS))
    if result.summary.models:
        yield "models", models(result, site)
    for question, groups in contents.groups.items():
        whole = replace(site, page_size=contents.items_per_group, groups_per_page=MOST_GROUPS)
        yield f"ranking-{question}", ranking(result, whole, question)
        for group in groups if len(groups) > 1 else ():
            yield f"group-{group}", ranking(result, whole, question, group)
    for question in range(len(result.summary.questions)) if "annotators" in tabs(result) else ():
        rows = result.rows("people", (question * result.summary.people + row for row in contents.people.values()))
        rows.sort(key=lambda row: -(row["accuracy"] or 0))
        yield (
            f"annotators-{question}",
            annotator_list(result, site, Query("accuracy", "desc", question=question), only=rows),
        )
    if result.summary.questions:
        tasks = sorted(result.rows("statuses", contents.tasks.values()), key=lambda task: task["need"])
        yield "tasks", task_list(result, site, Query(), only=tasks)
        yield "progress", progress(result, site)
        yield from ((f"since-{day}", progress(result, site, day)) for day in starts(result, site).values())
        for question in range(len(result.summary.questions)):
            yield f"guideline-{question}", guideline(result, site, question)
    yield from ((f"annotator-{row}", annotator(result, site, row)) for row in contents.people.values())
    yield from ((f"task-{row}", why(result, site, row)) for row in contents.tasks.values())


def _in_turn(lists: Iterable[list[Row]], key: str) -> list[Row]:
    """One from each list in turn, so that a long one does not crowd out the others. No key comes twice."""
    return list({row[key]: row for row in chain(*zip_longest(*lists)) if row}.values())
