"""Who may call what.

The owner's login opens every route but the webhook. It is BASIC_AUTH_USER and BASIC_AUTH_PASS where they are set, and
otherwise the secret: in a header, or in a link that leaves a cookie. Label Studio has a password and a webhook secret
of its own. Any of its members can get at those, so they open no page.
"""

import hashlib
import hmac
from datetime import timedelta
from urllib.parse import quote, urlencode, urlsplit

from flask import Response, request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Unauthorized

from crowdjury.errors import UserError
from crowdjury.settings import BACKEND_USER, WEBHOOK_HEADER, Settings, derive

BACKEND_ROUTES = ("/health", "/setup", "/predict", "/webhook")
LOGIN_LASTS = timedelta(days=30)
_LOOPBACK_NAMES = {"localhost", "127.0.0.1"}


def check_exposure(settings: Settings) -> None:
    """Refuse to start with a login that is missing or unsafe."""
    if not settings.on_loopback and not settings.basic_auth_user:
        raise UserError(
            f"Other machines can reach {settings.host}, so the server needs a login of your choice. "
            "Set BASIC_AUTH_USER and BASIC_AUTH_PASS, or listen on 127.0.0.1."
        )
    if not settings.hook_secret:
        raise UserError(
            "The webhook needs a secret. Set CROWDJURY_WEBHOOK_SECRET, or LABEL_STUDIO_API_KEY to derive one."
        )
    if settings.webhook_secret and settings.webhook_secret in (settings.basic_auth_pass, settings.label_studio_api_key):
        raise UserError("Annotators can read CROWDJURY_WEBHOOK_SECRET. Give it a value that opens nothing else.")
    if settings.basic_auth_user == BACKEND_USER:
        raise UserError(f"Label Studio logs in as {BACKEND_USER!r}. Choose another BASIC_AUTH_USER.")


def check_request(settings: Settings) -> Response | None:
    """Raises Unauthorized, or answers a login link, or lets the request through."""
    if request.path == "/health" or request.endpoint == "dashboard.assets":
        return None
    if request.path == "/webhook":
        if not _same(request.headers.get(WEBHOOK_HEADER), settings.hook_secret):
            raise Unauthorized(f"The {WEBHOOK_HEADER} header is missing or wrong. `crowdjury connect` sets it.")
        return None
    if request.path in BACKEND_ROUTES and _is_label_studio(settings):
        return None
    if settings.basic_auth_user:
        if not _has_password(settings.basic_auth_user, settings.basic_auth_pass.get_secret_value()):
            challenge = WWWAuthenticate("basic", {"realm": "crowdjury"})
            raise Unauthorized("Log in with BASIC_AUTH_USER and BASIC_AUTH_PASS.", www_authenticate=challenge)
    elif request.method == "GET" and "secret" in request.args:
        return _log_in(settings)
    elif not _has_secret(settings):
        raise Unauthorized(
            "Send the header `Authorization: Bearer SECRET`. The secret is in the file `secret` in "
            "CROWDJURY_STATE_DIR, which is ~/.local/state/crowdjury unless you set it.",
            www_authenticate=WWWAuthenticate("bearer", {"realm": "crowdjury"}),
        )
    return _change_host(settings)


def _is_label_studio(settings: Settings) -> bool:
    # A backend that is added by hand has no password until a worker gives it one. /setup tells only our name.
    if request.path == "/setup" and not request.authorization and not settings.basic_auth_user:
        return True
    return _has_password(BACKEND_USER, settings.backend_login["basic_auth_pass"])


def _has_password(user: str, password: str) -> bool:
    given = request.authorization
    return _same(given and given.username, user) & _same(given and given.password, password)


def _has_secret(settings: Settings) -> bool:
    name, value = _cookie(settings)
    given = request.authorization
    return _same(given and given.token, settings.secret) or _same(request.cookies.get(name), value)


def _cookie(settings: Settings) -> tuple[str, str]:
    """A host's ports share their cookies. So each server has a name of its own, and the value is not the secret."""
    return f"crowdjury-login-{settings.port}", derive(settings.secret, "browser")


def _log_in(settings: Settings) -> Response:
    """Go on to the same page without the secret, right or wrong, so that it never stays in the address bar."""
    response = Response(status=303, headers={"Location": _address_without("secret")})
    name, value = _cookie(settings)
    if _same(request.args["secret"], settings.secret) or _same(request.args["secret"], value):
        path, secure = request.script_root or "/", request.is_secure
        response.set_cookie(name, value, LOGIN_LASTS, path=path, secure=secure, httponly=True, samesite="Lax")
    return response


def _change_host(settings: Settings) -> Response | None:
    """To show uploads, dashboard.js moves between localhost and 127.0.0.1 with `?host=`. The login must come along."""
    here, host = urlsplit(request.host_url), request.args.get("host")
    if {here.hostname, host} != _LOOPBACK_NAMES:
        return None
    login = {} if settings.basic_auth_user else {"secret": _cookie(settings)[1]}
    origin = f"{here.scheme}://{host}" + (f":{here.port}" if here.port else "")
    return Response(status=303, headers={"Location": origin + _address_without("host", **login)})


def _address_without(key: str, **added: str) -> str:
    query = urlencode([*((name, text) for name, text in request.args.items(multi=True) if name != key), *added.items()])
    path = "/" + quote(request.script_root + request.path).lstrip("/")  # two slashes would name another host
    return f"{path}?{query}" if query else path


def _same(given: object, expected: str) -> bool:
    # Digests have one length, so the time taken does not tell the secret's.
    first, second = (hashlib.sha256(str(text or "").encode(errors="replace")).digest() for text in (given, expected))
    return hmac.compare_digest(first, second)
