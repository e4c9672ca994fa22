"""What makes a button on the dashboard safe to press."""

import secrets
from contextlib import suppress
from typing import Any

from flask import Flask, Request, current_app, request
from flask.sessions import SecureCookieSessionInterface
from flask_wtf.csrf import CSRFError, CSRFProtect
from redis import RedisError
from werkzeug.exceptions import BadRequest, Forbidden

from crowdjury.server.access import BACKEND_ROUTES
from crowdjury.settings import Settings

_SECRET = "crowdjury:session_secret"


class _Sessions(SecureCookieSessionInterface):
    """Signs the cookie with a secret kept in Redis, so that every process of every server has the same one."""

    def open_session(self, app: Flask, request: Request) -> Any:
        if request.path in BACKEND_ROUTES or request.path.startswith(("/api/", "/assets/", "/metrics")):
            return None
        with suppress(RedisError):  # the page itself will say that Redis is down
            steps = app.extensions["crowdjury"].redis.pipeline()
            app.secret_key = steps.set(_SECRET, secrets.token_hex(32), nx=True).get(_SECRET).execute()[1]
        return super().open_session(app, request)


def protect_forms(app: Flask) -> None:
    app.session_interface = _Sessions()
    app.config.update(
        SESSION_COOKIE_NAME="crowdjury",  # Label Studio may be on the same host, and ports share their cookies
        SESSION_COOKIE_SAMESITE="Lax",
        WTF_CSRF_CHECK_DEFAULT=False,  # Label Studio's own calls carry no token
        WTF_CSRF_TIME_LIMIT=None,  # a dashboard stays open for days
        WTF_CSRF_SSL_STRICT=False,  # it asks for a Referer, which our pages do not send
    )
    CSRFProtect(app)


def why_read_only(settings: Settings) -> str:
    """Why nobody may act, or ""."""
    return "This dashboard is read-only, because CROWDJURY_READ_ONLY is set." if settings.read_only else ""


def check_may_act(settings: Settings) -> None:
    if reason := why_read_only(settings):
        raise Forbidden(reason)
    if request.method == "POST":
        try:
            current_app.extensions["csrf"].protect()
        except CSRFError:
            raise BadRequest(
                "This form has expired, or is not from this dashboard, so nothing was done. "
                "Go back, reload the page and try again. The dashboard needs cookies."
            ) from None
