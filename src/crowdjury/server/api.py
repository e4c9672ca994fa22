"""The JSON API: each project's progress, and its four tables a page at a time.

Views import what brings pandas when they run, because the server starts without it.
"""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import msgspec
from flask import Blueprint, Response, request, url_for
from werkzeug.exceptions import BadRequest, ServiceUnavailable

from crowdjury.live.stored.state import State
from crowdjury.server.frame import title_of
from crowdjury.server.projects import find_project, number, served_projects

if TYPE_CHECKING:
    from crowdjury.readmodel.summary import Summary

TABLES = ("tasks", "workers", "ranking", "pairs")
PAGE_SIZE, LARGEST_PAGE = 100, 1000

blueprint = Blueprint("api", __name__, url_prefix="/api/v1/projects")


@blueprint.get("")
def projects() -> Response:
    from crowdjury.live.stored.results import summary

    _refuse_unknown(())
    return _json({"projects": [_status(store.project, state, summary(store)) for store, state in served_projects()]})


@blueprint.get("/<int:project>")
def status(project: int) -> Response:
    from crowdjury.live.stored.results import summary

    _refuse_unknown(())
    store, state = find_project(project)
    if (found := summary(store)) is None:
        raise _not_judged(project)
    return _json(_status(project, state, found))


@blueprint.get(f"/<int:project>/<any({', '.join(TABLES)}):table>")
def rows(project: int, table: str) -> Response:
    from crowdjury.exporters import tables
    from crowdjury.live.stored.results import read
    from crowdjury.server import task_filters

    _refuse_unknown(("page", "page_size", *(task_filters.PARAMETERS if table == "tasks" else ())))
    store, _ = find_project(project)
    page, size = number("page", 1), number("page_size", PAGE_SIZE, highest=LARGEST_PAGE)
    places = range((page - 1) * size, page * size)
    with read(store) as result:
        if result is None:
            raise _not_judged(project)
        if any(request.args.get(name) for name in task_filters.PARAMETERS):
            total, chosen = task_filters.verdict_rows(result, places)
        else:
            total, chosen = result.size(table), list(places)
        frame = tables.table(result.judgement(table, chosen), f"{table}.csv", result.head.fields)
    following: dict[str, Any] = {**request.args, "page": page + 1, "page_size": size}
    return _json(
        {
            "total": total,
            "page": page,
            "page_size": size,
            "next": url_for(".rows", project=project, table=table, **following) if page * size < total else None,
            "rows": frame.astype(object).where(frame.notna(), None).to_dict("records"),
        }
    )


def _status(project: int, state: State, summary: "Summary | None") -> dict[str, Any]:
    from crowdjury.readmodel.status import project_status

    health = {"synced_at": state.health.synced_at, "error": state.health.error or state.health.policy_error or None}
    return project_status(project, title_of(project, state), state.project.record, summary) | health


def _refuse_unknown(known: Collection[str]) -> None:
    """A filter that is ignored would give a script more rows than it asked for."""
    for name, values in request.args.lists():
        if name not in known:
            raise BadRequest(f"There is no parameter `{name[:40]}` here. It takes {', '.join(known) or 'none'}.")
        if len(values) > 1:
            raise BadRequest(f"`{name}` takes one value, and was given {len(values)}.")


def _not_judged(project: int) -> ServiceUnavailable:
    return ServiceUnavailable(f"Project {project} has not been judged yet. Try again shortly.", retry_after=5)


def _json(answer: Any) -> Response:
    return Response(msgspec.json.encode(answer), mimetype="application/json")
