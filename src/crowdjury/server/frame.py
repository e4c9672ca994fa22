"""What surrounds every page of the dashboard, and where its links lead."""

import time
from collections.abc import Mapping
from datetime import date
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import urlencode, urljoin, urlsplit

from flask import Response, request, url_for
from flask_wtf.csrf import generate_csrf
from werkzeug.exceptions import HTTPException

from crowdjury.live.jobs.queue import live_workers
from crowdjury.live.stored.state import State
from crowdjury.model.tasks import Id
from crowdjury.report.rendering import command_links, render
from crowdjury.report.site import Page, Site
from crowdjury.server.commands import command_link
from crowdjury.server.guards import why_read_only
from crowdjury.server.offers import button, offers
from crowdjury.server.routes import backend

# A project that no job has touched for this many of the timer's intervals, and seconds, is being passed over.
SILENT_INTERVALS, SILENT_SECONDS = 5, 300
_DOWNLOADS = ("dashboard.download", "dashboard.feedback")
_ACTIONS = ("dashboard.act", "dashboard.run", "dashboard.undo")  # whose `since` is their own


class Period(NamedTuple):
    """For the form that picks the day from which pages start."""

    since: date | None
    covers: str  # what the page counts from that day; "" if it is of the whole project
    kept: dict[str, str]  # the page's other arguments
    all_time: str  # its address with no day


def period_of(since: date | None, covers: str) -> Period:
    kept = {name: value for name, value in request.args.items() if name not in ("since", "page")}
    return Period(since, covers, kept, f"?{urlencode(kept)}")


def site_of(project: int, state: State) -> Site:
    def act(action: str) -> str | None:
        may_act = state.project.record.connected and not why_read_only(backend().settings)
        return link(project, "act", action=action) if may_act else None

    take_step = partial(button, project, state, studio_address())
    links = partial(link, project), partial(studio_link, project)
    return Site(*links, _image, state, act, project, take_step, studio_address())


def link(project: int, view: str, **arguments: Any) -> str:
    """The day that the reader picked goes with them from page to page."""
    if _keeps_day(request.endpoint) and _keeps_day(f"dashboard.{view}"):
        arguments.setdefault("since", request.args.get("since", ""))
    given = {name: value for name, value in arguments.items() if value != ""}
    return url_for(f"dashboard.{view}", project=project, **given)


def studio_link(project: int, task: Id) -> str:
    return f"{studio_address()}/projects/{project}/data?task={task}"


def title_of(project: int, state: State) -> str:
    return state.project.title or f"Project {project}"


def no_worker() -> bool:
    return not live_workers(backend().redis)


def silence(state: State) -> float:
    """For how long no job has run, if that is too long; else 0. A job that fails says so itself."""
    last = max(state.health.synced_at or 0, state.project.backend_read_at)
    limit = max(SILENT_INTERVALS * backend().settings.interval, SILENT_SECONDS)
    return quiet if last and not state.health.error and (quiet := time.time() - last) > limit else 0


@command_links(None)  # a banner names the command, as the dashboard may be what is broken
def framed(
    page: Page,
    project: int = 0,
    state: State | None = None,
    tabs: Mapping[str, str] | None = None,
    *,
    refreshes: bool = True,
    reloads: bool = False,
    period: "Period | None" = None,
) -> str:
    """A page `refreshes` in place, by script. One that `reloads` does so as a whole, and needs no script."""
    acts = bool(state) and not why_read_only(backend().settings)
    return render(
        "dashboard.html",
        page=page,
        title=state and title_of(project, state),
        state=state,
        no_worker=bool(state) and no_worker(),
        silence=state and silence(state),
        tabs={**(tabs or {}), "manage": "Manage"} if state else {},
        offers=offers(project, state, studio_address()) if state and acts else [],
        token=acts and generate_csrf(),
        reloads=reloads,
        period=period,
        # A download's error page would build the file again and again.
        refreshes=refreshes and request.method == "GET" and request.endpoint not in _DOWNLOADS,
        link=partial(link, project),
        home=url_for("dashboard.projects"),
        asset=lambda name: url_for("dashboard.assets", name=name),
    )


def error_page(error: HTTPException) -> Response:
    title = "Not found" if error.code == 404 else "That did not work"
    with command_links(command_link):
        body = render("error.html", title=title, description=error.description, home=url_for("dashboard.projects"))
    headers = [(name, value) for name, value in error.get_headers() if name != "Content-Type"]
    return Response(framed(Page("", title, body)), error.code, headers)


def studio_address() -> str:
    return backend().settings.label_studio_link_from(urlsplit(request.host_url).hostname)


def _keeps_day(endpoint: str | None) -> bool:
    return endpoint not in (*_DOWNLOADS, *_ACTIONS)


def _image(value: str) -> dict[str, Any]:
    if not value.startswith("/"):
        return {"src": value}
    # A path on Label Studio, which may already hold its prefix.
    base = studio_address()
    address = urljoin(base, value) if value.startswith(f"{urlsplit(base).path}/") else base + value
    return {"src": address, "data-studio": ""}
