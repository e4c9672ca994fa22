"""The dashboard's routes."""

from functools import partial
from importlib import import_module
from typing import Any

from flask import Blueprint, Response, request
from redis import RedisError
from werkzeug.exceptions import Conflict, HTTPException, ServiceUnavailable

from crowdjury.errors import UserError
from crowdjury.live.jobs.action_runs import NEW_PROJECT
from crowdjury.live.stored.redis_faults import explain
from crowdjury.report.rendering import ASSETS, asset, command_links
from crowdjury.server.commands import command_link
from crowdjury.server.frame import error_page
from crowdjury.server.routes import backend

# Scripts and styles come from us alone. An item's image is wherever its task says.
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' data: http: https:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
# Each is served by the function of its name in `pages`.
ROUTES = {
    "projects": "/",
    "overview": "/projects/<int:project>/",
    "tasks": "/projects/<int:project>/tasks",
    "task": "/projects/<int:project>/tasks/<path:task>",
    "annotators": "/projects/<int:project>/annotators",
    "annotator": "/projects/<int:project>/annotators/<path:worker>",
    "feedback": "/projects/<int:project>/feedback/<path:worker>",
    "ranking": "/projects/<int:project>/ranking",
    "models": "/projects/<int:project>/models",
    "suspects": "/projects/<int:project>/suspects",
    "review": "/projects/<int:project>/review",
    "details": "/projects/<int:project>/details",
    "progress": "/projects/<int:project>/progress",
    "guideline": "/projects/<int:project>/guideline",
    "downloads": "/projects/<int:project>/downloads",
    "download": "/projects/<int:project>/downloads/<name>",
}
# And each of these by the function of its name in `manage`. Only a POST does anything.
MANAGE_ROUTES = {
    "manage": "/projects/<int:project>/manage",
    "act": "/projects/<int:project>/do/<action>",
    "send_list": "/projects/<int:project>/send-list",
    "run": "/projects/<int:project>/runs/<run>",
    "undo": "/projects/<int:project>/runs/<run>/undo",
}

blueprint = Blueprint("dashboard", __name__)


def _serve(module: str, view: str, **arguments: Any) -> Any:
    # The pages need pandas, which the server starts without.
    serve = getattr(import_module(f"crowdjury.server.{module}"), view)
    with command_links(None if view in ("download", "feedback") else command_link):  # a report is read without us
        return serve(**arguments)


for _view, _rule in ROUTES.items():
    blueprint.add_url_rule(_rule, _view, partial(_serve, "pages", _view))
for _view, _rule in MANAGE_ROUTES.items():
    blueprint.add_url_rule(
        _rule, _view, partial(_serve, "manage", _view), methods=["GET"] if _view == "manage" else ["GET", "POST"]
    )
blueprint.add_url_rule("/people", "people", partial(_serve, "across", "people"))
# An evaluation has no project until its run has made one.
blueprint.add_url_rule(
    "/evaluate", "act", defaults={"project": NEW_PROJECT, "action": "evaluate"}, methods=["GET", "POST"]
)
blueprint.add_url_rule("/evaluate/<run>", "run", defaults={"project": NEW_PROJECT}, methods=["GET", "POST"])


@blueprint.get(f"/assets/<any({', '.join(map(repr, ASSETS))}):name>")
def assets(name: str) -> Any:
    response = Response(asset(name), mimetype=ASSETS[name], headers={"Cache-Control": "no-cache"})
    response.add_etag()
    return response.make_conditional(request)


@blueprint.after_app_request
def protect(response: Response) -> Response:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
    return response


@blueprint.errorhandler(HTTPException)
def refused(error: HTTPException) -> Response:
    return error_page(error)


@blueprint.errorhandler(UserError)
def impossible(error: UserError) -> Response:
    return error_page(Conflict(str(error)))


@blueprint.errorhandler(RedisError)
def redis_is_down(error: RedisError) -> Response:
    return error_page(ServiceUnavailable(explain(error, backend().settings)))
