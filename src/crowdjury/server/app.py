"""Wire the Flask app."""

from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import quote, urlsplit

from flask import Flask, Response, current_app, jsonify, request
from redis import RedisError
from werkzeug.exceptions import HTTPException, NotFound, ServiceUnavailable, Unauthorized
from werkzeug.middleware.proxy_fix import ProxyFix

from crowdjury.live.stored.redis_faults import explain
from crowdjury.live.stored.store import connect_redis
from crowdjury.report.rendering import render
from crowdjury.report.site import Page
from crowdjury.server import access, api, dashboard, guards, metrics, routes
from crowdjury.server.backend import Backend
from crowdjury.server.frame import error_page, framed
from crowdjury.settings import Settings

# Label Studio takes imports of up to 250 MB, and sends the new tasks on in a webhook.
MAX_BODY_BYTES = 256 * 2**20
REDIS_TIMEOUT = 5.0

Wsgi = Callable[..., Iterable[bytes]]


def create_app(settings: Settings) -> Flask:
    access.check_exposure(settings)
    app = Flask(__name__, static_folder=None)
    app.extensions["crowdjury"] = Backend(settings, connect_redis(settings, REDIS_TIMEOUT))
    guard(app, settings)
    app.register_error_handler(Unauthorized, _how_to_log_in)
    guards.protect_forms(app)
    app.before_request(_unknown_address)
    for blueprint in (routes.blueprint, metrics.blueprint, dashboard.blueprint, api.blueprint):
        app.register_blueprint(blueprint)
    proxied = ProxyFix(app.wsgi_app, x_for=0, x_proto=1, x_prefix=1)
    app.wsgi_app = _under(urlsplit(settings.public_url).path, proxied)  # type: ignore[method-assign]
    return app


def guard(app: Flask, settings: Settings) -> None:
    """Limit bodies, check credentials before anything else is done, and answer errors with their cause."""
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    app.before_request_funcs[None].insert(0, lambda: access.check_request(settings))
    app.register_error_handler(HTTPException, _as_json)
    app.register_error_handler(RedisError, lambda error: _as_json(ServiceUnavailable(explain(error, settings))))


def _as_json(error: HTTPException) -> Response:
    response = jsonify(error=error.description)
    response.status_code = error.code or 500
    response.headers.extend((name, value) for name, value in error.get_headers() if name != "Content-Type")
    return response


def _how_to_log_in(error: Unauthorized) -> Response:
    if "text/html" not in request.accept_mimetypes.values():
        return _as_json(error)
    settings = routes.backend().settings
    if settings.basic_auth_user:
        return error_page(error)
    page = Page("", "Log in", render("login.html", command=settings.link_command, days=access.LOGIN_LASTS.days))
    return Response(framed(page, refreshes=False), 401, error.get_headers())


def _unknown_address() -> Response | None:
    """Forgive a trailing slash. Otherwise a program gets JSON, and a person a page with a way back."""
    if not isinstance(request.routing_exception, NotFound):
        return None
    path = request.path.rstrip("/")
    if path != request.path and current_app.url_map.bind("").test(path, request.method):
        query = f"?{request.query_string.decode('latin-1')}" if request.query_string else ""
        return Response(status=308, headers={"Location": quote(request.script_root + path) + query})
    return None if request.path.startswith("/api/") else error_page(NotFound("There is no page at this address."))


def _under(prefix: str, app: Wsgi) -> Wsgi:
    """Serve under the public address's path, whether or not the proxy strips it."""

    def prefixed(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        path = environ.get("PATH_INFO", "")
        if prefix:
            environ["SCRIPT_NAME"] = prefix
            environ["PATH_INFO"] = path.removeprefix(prefix) or "/" if f"{path}/".startswith(f"{prefix}/") else path
        return app(environ, start_response)

    return prefixed
