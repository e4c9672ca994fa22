"""The pages of actions: a form, and then one page for the preview, the progress and the result."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from flask import redirect, request, session, url_for
from flask_wtf.csrf import generate_csrf
from werkzeug.datastructures import FileStorage
from werkzeug.exceptions import NotFound, RequestEntityTooLarge, ServiceUnavailable

from crowdjury.actions.action import Action, Field
from crowdjury.actions.offers import Offer
from crowdjury.actions.open_points import OpenPoint
from crowdjury.actions.table import ACTIONS, EVERY, NEW_EVALUATION, can_undo
from crowdjury.actions.tasks import MOST_TASKS
from crowdjury.labelstudio.log import Call, fits_log
from crowdjury.live.jobs.action_runs import KEPT_SECONDS, NEW_PROJECT, ActionRun, ActionRuns
from crowdjury.live.jobs.survey import last_survey
from crowdjury.live.stored.results import read
from crowdjury.live.stored.shared_config import workers_tables
from crowdjury.live.stored.state import State
from crowdjury.live.stored.store import Store
from crowdjury.live.stored.uploads import Upload, keep_upload
from crowdjury.report.overview import tabs
from crowdjury.report.rendering import render
from crowdjury.report.site import Page
from crowdjury.server import pages
from crowdjury.server.across import earlier_projects
from crowdjury.server.frame import framed, link, no_worker, studio_address
from crowdjury.server.guards import check_may_act, why_read_only
from crowdjury.server.offers import can_suggest
from crowdjury.server.projects import find_project
from crowdjury.server.routes import backend
from crowdjury.sheets.limits import MAX_ANSWER_BYTES

LONGEST_NAME = 60
FORM_BYTES = 10_000  # what a form sends besides its file


def manage(project: int) -> str:
    record = find_project(project)[1].project.record
    fits = {"suggest": can_suggest(project) and not record.evaluation, "evaluate": bool(record.evaluation)}
    offered = [name for name in ACTIONS if fits.get(name, True)]
    body = render(
        "manage/manage.html",
        actions={name: ACTIONS[name] for name in (offered if record.connected else ("connect", "check", "disconnect"))},
        record=record,
        log=[
            (each, datetime.fromtimestamp(each.at, UTC), can_undo(each.undo, record)) for each in reversed(record.log)
        ],
        read_only=why_read_only(backend().settings),
        link=lambda view, **arguments: link(project, view, **arguments),
    )
    return _framed(project, "Manage", body)


def act(project: int, action: str) -> Any:
    """GET shows the action's form, and POST asks for its preview."""
    if (request.content_length or 0) > MAX_ANSWER_BYTES + FORM_BYTES:  # before anything reads the form
        raise RequestEntityTooLarge(f"The file is over the limit of {MAX_ANSWER_BYTES:,} bytes. Nothing was changed.")
    check_may_act(backend().settings)
    known = action in ACTIONS and (project != NEW_PROJECT or action == "evaluate")
    if not known or not backend().settings.allows(project):
        raise NotFound("There is no such action, or the project is not in CROWDJURY_ALLOWED_PROJECTS.")
    if request.method == "GET":
        return _form(project, action, request.args)
    names = {name for field in _fields(project, action) for name in (field.name, f"was.{field.name}")}
    given = {name: text for name, text in request.values.items() if name in names}
    for field in _fields(project, action):
        if field.kind == "file":
            given[field.name] = _keep(request.files.get(field.name))
    return _submit(project, Call(action, given))


def _keep(file: FileStorage | None) -> str:
    """A worker gets an uploaded file by its ticket. Empty if no file was chosen."""
    if not (file and file.filename):
        return ""
    _check_worker()
    return keep_upload(backend().redis, Upload(file.filename[-LONGEST_NAME:], file.read()), KEPT_SECONDS)


def send_list(project: int) -> Any:
    """Preview sending the list of tasks that the address's filters select."""
    check_may_act(backend().settings)
    if not 1 <= len(tasks := pages.filtered_tasks(project, MOST_TASKS + 1)) <= MOST_TASKS:
        problem = f"A list must have from 1 to {MOST_TASKS} tasks. Go back and change its filters, or name them here."
        return _form(project, "send", {}, problem)
    given = {"tasks": ", ".join(map(str, tasks))}
    return _form(project, "send", given) if request.method == "GET" else _submit(project, Call("send", given))


def run(project: int, run: str) -> Any:
    """GET shows how far the run has come, and POST confirms it."""
    check_may_act(backend().settings)
    runs = _runs()
    if not (found := runs.get(run)) or found.project != project:
        raise NotFound("This preview has expired. If it was confirmed, the project's log under Manage shows it.")
    if request.method == "POST":
        if found.stage == "ready":
            _check_worker()
            session["name"] = " ".join(request.form.get("name", "").split())[:LONGEST_NAME]
            for number, point in enumerate(_open_points(found)):
                point["answer"] = {"yes": True, "no": False}.get(request.form.get(f"point-{number}", ""))
            if (spending := request.form.get("spending")) in [o["spending"] for o in _offers(found) if not o["chosen"]]:
                found.plan["spending"] = spending
            runs.confirm(found, _who())
        return redirect(link(project, "run", run=run), 303)

    state, action = _state(found.made or project), found.call.action
    if found.stage == "refused" and action in ACTIONS and _fields(project, action):
        return _form(project, action, found.call.given, found.error)
    # Wait a little for the job that follows, so that the other pages already show the change.
    shown = state is None if action == "disconnect" else bool(state and _judged_since(state, run))
    waiting = found.pending or (found.stage == "done" and not shown and runs.is_recent(found))
    title = found.title or _action(project, action).title
    body = render(
        "manage/run.html",
        run=found,
        title=title,
        waiting=waiting,
        points=_open_points(found),
        offers=_offers(found),
        again=action in ACTIONS and link(project, "act", action=action),
        back=_back(found.made or project),
        onward=found.link and studio_address() + found.link,
        undo=_undo_of(project, run) and link(project, "undo", run=run),
        name=session.get("name", ""),
        token=generate_csrf(),
    )
    return _framed(project, title, body, refreshes=False, reloads=waiting)


def undo(project: int, run: str) -> Any:
    check_may_act(backend().settings)
    if not (call := _undo_of(project, run)):
        raise NotFound("There is nothing to undo under this address. The project's log is under Manage.")
    return redirect(link(project, "manage")) if request.method == "GET" else _submit(project, call)


def _undo_of(project: int, run: str) -> Call | None:
    """The log knows whether it has been undone. The run serves where the log lacks it, as after Disconnect."""
    state, found = _state(project), _runs().get(run)
    call = found.undo if found and found.project == project else None
    if not (state and (entry := next((each for each in state.project.record.log if each.id == run), None))):
        return call
    call = call if call and not fits_log(call) else entry.undo
    return call if can_undo(call, state.project.record) else None


def _open_points(run: ActionRun) -> list[OpenPoint]:
    """What the preview asks. The answers go back to the worker in the plan."""
    return run.plan.get("points", []) if isinstance(run.plan, dict) else []


def _offers(run: ActionRun) -> list[Offer]:
    return run.plan.get("offers", []) if isinstance(run.plan, dict) else []


def _judged_since(state: State, run: str) -> bool:
    return any(entry.id == run and entry.at <= (state.health.synced_at or 0) for entry in state.project.record.log)


def _submit(project: int, call: Call) -> Any:
    _check_worker()
    _runs().submit(new := ActionRun(project, call))
    return redirect(link(project, "run", run=new.id), 303)


def _form(project: int, name: str, given: Mapping[str, Any], problem: str = "") -> str:
    fields, survey, state = _fields(project, name), last_survey(backend().redis), _state(project)
    # A refused form comes back with what was typed, over what is stored now.
    edited = {key: text for key, text in given.items() if text != given.get(f"was.{key}")}
    listed = [each.title for each in survey.projects if each.id == project] if survey and not state else []
    title = " ".join([_action(project, name).title, *listed])
    body = render(
        "manage/form.html",
        title=title,
        action=_action(project, name),
        address=link(project, "act", action=name),
        fields=[(field, edited.get(field.name, field.value or "")) for field in fields],
        emails=[person.email for person in state.project.people] if state else survey.emails if survey else [],
        earlier=earlier_projects().get(project) if name == "connect" and not given.get("like") else None,
        problem=problem,
        back=_back(project),
        token=generate_csrf(),
    )
    return _framed(project, title, body, refreshes=False)


def _action(project: int, name: str) -> Action:
    return NEW_EVALUATION if project == NEW_PROJECT else EVERY[name]


def _fields(project: int, action: str) -> list[Field]:
    fields = _action(project, action).fields
    if callable(fields):
        fields = fields(workers_tables(backend().redis) or {}, project, find_project(project)[1].project.record.policy)
    return list(fields)


def _framed(project: int, title: str, body: Any, **options: Any) -> str:
    store = Store(backend().redis, project)
    if (state := store.state()) is None:
        return framed(Page("", title, body), **options)
    return framed(Page("manage", title, body), project, state, _tabs(store), **options)


def _tabs(store: Store) -> dict[str, str]:
    with read(store) as result:
        return tabs(result) | {"downloads": "Downloads"} if result else {"overview": "Overview"}


def _check_worker() -> None:
    if no_worker():
        raise ServiceUnavailable(
            "No worker is running, so nothing was done, and nothing will be done later. "
            "Start `crowdjury up`, or `crowdjury worker` beside this server, and try again."
        )


def _who() -> str:
    """There is one login for everybody, so the name is as the person typed it."""
    login = backend().settings.basic_auth_user
    return session["name"] or (f"The login {login}" if login else "Somebody on the server's machine")


def _back(project: int) -> tuple[str, str]:
    return ("Overview", link(project, "overview")) if _state(project) else ("All projects", url_for(".projects"))


def _state(project: int) -> State | None:
    return Store(backend().redis, project).state()


def _runs() -> ActionRuns:
    return ActionRuns(backend().redis, backend().settings)
