"""Answer each route of the dashboard from the saved result."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from flask import Response, redirect, request, url_for
from markupsafe import Markup
from werkzeug.exceptions import BadRequest, NotFound
from werkzeug.wsgi import wrap_file

from crowdjury.errors import UserError
from crowdjury.exporters import exports
from crowdjury.live.jobs.action_runs import NEW_PROJECT
from crowdjury.live.jobs.survey import ask_for_survey, last_survey
from crowdjury.live.stored.results import read, summary
from crowdjury.live.stored.store import DISCOVERY_ERROR
from crowdjury.model.tasks import Id
from crowdjury.readmodel import queries
from crowdjury.readmodel.completion import completion
from crowdjury.readmodel.period import starting
from crowdjury.readmodel.queries import Query
from crowdjury.readmodel.result import Result
from crowdjury.report import annotators as annotator_views
from crowdjury.report import details as detail_views
from crowdjury.report import guideline as guideline_views
from crowdjury.report import models as model_views
from crowdjury.report import overview as overview_views
from crowdjury.report import progress as progress_views
from crowdjury.report import ranking as ranking_views
from crowdjury.report import review as review_views
from crowdjury.report import suspects as suspect_views
from crowdjury.report.downloads import downloads_page
from crowdjury.report.overview import tabs
from crowdjury.report.rendering import render
from crowdjury.report.site import Page, Site
from crowdjury.report.tasks import task_list
from crowdjury.report.why import why
from crowdjury.server.across import earlier_projects
from crowdjury.server.api import TABLES
from crowdjury.server.downloads import DOWNLOADS, Download, described, feedback_file, gathered, send
from crowdjury.server.frame import (
    framed,
    link,
    no_worker,
    period_of,
    silence,
    site_of,
    studio_address,
    studio_link,
    title_of,
)
from crowdjury.server.guards import why_read_only
from crowdjury.server.projects import choice, find_project, number, picked_day, served_projects
from crowdjury.server.routes import backend
from crowdjury.server.task_filters import task_query

MEDIA_TYPES = {
    "csv": "text/csv",
    "xml": "application/xml",
    "json": "application/json",
    "jsonl": "application/jsonl",
    "html": "text/html",
}
_OF_VOTES = "Only answers from that day on count, against today's verdicts."
_OF_PEOPLE = "Votes, matches, skips and times count from that day. Accuracy, flags and charts are of all time."


def projects() -> str:
    redis, listed = backend().redis, []
    for store, state in served_projects():
        listed.append((store.project, link(store.project, "overview"), state, summary(store)))
    error: Any = redis.get(DISCOVERY_ERROR)
    body = render(
        "projects.html",
        projects=listed,
        people=url_for(".people"),
        silence=silence,
        completion=completion,
        evaluate=not (no_worker() or why_read_only(backend().settings)) and link(NEW_PROJECT, "act", action="evaluate"),
        no_worker=no_worker(),
        discovery_error=error and error.decode(),
    )
    return framed(Page("", "Projects", body + _first_run([project for project, *_ in listed])))


def _first_run(known: Collection[int]) -> Markup:
    """What to do next, and the projects that could be connected."""
    settings, redis, idle = backend().settings, backend().redis, no_worker()
    if not idle:
        ask_for_survey(redis)
    survey = None if idle else last_survey(redis)
    return render(
        "manage/first_run.html",
        # A server may well have no token, as long as its workers do.
        no_token=idle and not settings.label_studio_api_key and not known,
        no_worker=idle,
        survey=survey,
        others=[each for each in survey.projects if each.id not in known] if survey else [],
        earlier=earlier_projects(),
        first=not known,
        studio=studio_address(),
        studio_url=settings.label_studio_url,
        read_only=why_read_only(settings),
        connect=partial(link, view="act", action="connect"),
    )


def overview(project: int) -> str:
    return _show(
        project, overview_views.overview, "Mix-ups and notes count from that day. The rest is of the whole project."
    )


def review(project: int) -> str:
    return _show(project, review_views.review_page)


def details(project: int) -> str:
    return _show(project, detail_views.details)


def tasks(project: int) -> Any:
    if wanted := request.args.get("task", "").strip().removeprefix("#"):
        return redirect(link(project, "task", task=wanted))
    query, covers = _task_query(), "These are the tasks with an answer from that day on."
    return _show(project, lambda result, site: task_list(result, site, query, number("page", 1)), covers)


def filtered_tasks(project: int, most: int) -> list[Id]:
    """The first tasks of the list that the request's filters select."""
    with read(find_project(project)[0]) as result:
        if not result:
            return []
        with starting(result, picked_day()):
            return [row["task"] for row in queries.tasks(result, _task_query(), range(most))]


def _task_query() -> Query:
    return task_query(number("question", 0, 0))


def task(project: int, task: str) -> str:
    page = number("page", 1)
    return _show(project, lambda result, site: why(result, site, _row(result, "statuses", task, "task"), page))


def annotators(project: int) -> str:
    def view(result: Result, site: Site) -> Page:
        question = _question(list(range(len(result.summary.questions))), "question to judge")
        query = _query(queries.PEOPLE_SORTS, "desc", question=question, trait=choice("trait", ["flagged"]))
        return annotator_views.annotator_list(result, site, query, number("page", 1))

    return _show(project, view, _OF_PEOPLE)


def annotator(project: int, worker: str) -> str:
    def view(result: Result, site: Site) -> Page:
        return annotator_views.annotator(result, site, _row(result, "people", worker, "annotator"))

    return _show(project, view, _OF_PEOPLE)


def feedback(project: int, worker: str) -> Response:
    store, state = find_project(project)
    name, page = feedback_file(store, title_of(project, state), worker)
    return Response(page, mimetype="text/html", headers={"Content-Disposition": f"attachment; filename={name}"})


def ranking(project: int) -> str:
    def view(result: Result, site: Site) -> Page:
        question = _question(ranking_views.ranked_questions(result), "ranking")
        group = number("group", 0, lowest=0) if "group" in request.args else None
        name = result.summary.questions[question].question.name
        if group is not None and not result.select("groups", "WHERE row = ? AND question = ?", group, name):
            raise NotFound("There is no such group. New comparisons may have joined it to another.")
        return ranking_views.ranking(result, site, question, group, number("page", 1))

    return _show(project, view)


def models(project: int) -> str:
    return _show(project, model_views.models)


def suspects(project: int) -> str:
    return _show(project, lambda result, site: suspect_views.suspects(result, site, number("page", 1)), _OF_VOTES)


def progress(project: int) -> str:
    covers = "The figures count from that day. The charts show every day."
    return _show(project, lambda result, site: progress_views.progress(result, site, picked_day()), covers)


def guideline(project: int) -> str:
    def view(result: Result, site: Site) -> Page:
        question = _question(list(range(len(result.summary.questions))), "question to judge")
        return guideline_views.guideline(result, site, question)

    return _show(project, view, _OF_VOTES)


def downloads(project: int) -> str:
    options = _export_options()
    manifest, unread = described(find_project(project)[0], options)
    api = {name: url_for("api.rows", project=project, table=name) for name in TABLES}
    return _show(project, lambda result, site: downloads_page(result, site, options, manifest, unread, api))


def download(project: int, name: str) -> Response:
    store, state = find_project(project)
    if name not in DOWNLOADS:
        raise NotFound(f"There is no such download. They are {', '.join(DOWNLOADS)}.")
    wanted = Download(name, _export_options(), title_of(project, state), studio_link(project, ""))
    body = send(store, backend().settings.redis_address, wanted)
    media_type = MEDIA_TYPES[name.rpartition(".")[2]]
    headers = {"Content-Disposition": f"attachment; filename=project-{project}-{name}"}
    if request.environ["SERVER_PROTOCOL"] != "HTTP/1.0":
        return Response(body, mimetype=media_type, headers=headers)
    file, length = gathered(body)
    headers["Content-Length"] = str(length)
    return Response(wrap_file(request.environ, file), mimetype=media_type, headers=headers)


def _show(project: int, view: Callable[[Result, Site], Page], covers: str = "") -> str:
    """A view starts from the picked day if it says what that `covers`."""
    (store, state), since = find_project(project), picked_day()
    with read(store) as result:
        if result is None:
            return framed(Page("", "Overview", render("waiting.html", project=project, state=state)), project, state)
        with starting(result, since if covers else None):
            page = view(result, site_of(project, state))
        period = period_of(since, covers) if since or (covers and result.summary.last_day) else None
        return framed(page, project, state, tabs(result) | {"downloads": "Downloads"}, period=period)


def _query(sorts: Collection[str], order: str, **filters: Any) -> Query:
    return Query(choice("sort", sorts, next(iter(sorts))), choice("order", ["asc", "desc"], order), **filters)


def _question(allowed: list[int], what: str) -> int:
    if not allowed:
        raise NotFound(f"This project has no {what}. Its overview says what is judged.")
    return int(choice("question", [*map(str, allowed)], str(allowed[0])))


def _row(result: Result, table: str, key: str, noun: str) -> int:
    column = "task" if table == "statuses" else "worker"
    if not (row := queries.find(result, table, column, key) or queries.find(result, table, column, key.rstrip("/"))):
        raise NotFound(f"This project has no {noun} {key[:40]}. If it is new, it appears once it has been judged.")
    return row["row"]


def _export_options() -> exports.ExportOptions:
    unsettled = choice("include_unsettled", ["true", "false"], "true") == "true"
    try:
        return exports.ExportOptions(float(request.args.get("min_confidence") or 0), unsettled)
    except (ValueError, UserError):
        raise BadRequest("`min_confidence` must be a number from 0 to 1, such as 0.9.") from None
