"""Who may call what."""

import hashlib
import hmac
import ipaddress
from urllib.parse import urlsplit

from flask import request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import BadRequest, Unauthorized

from crowdjury.errors import UserError
from crowdjury.settings import WEBHOOK_HEADER, Settings

BACKEND_ROUTES = ("/health", "/setup", "/predict", "/webhook")
_THIS_MACHINE = ("localhost", "host.docker.internal")


def check_exposure(settings: Settings) -> None:
    """Refuse to start in a way that would leave the votes open to the network."""
    if not settings.on_loopback and not settings.basic_auth_user:
        raise UserError(
            f"Listening on {settings.host} would show your tasks to the network. "
            "Set BASIC_AUTH_USER and BASIC_AUTH_PASS, or listen on 127.0.0.1."
        )
    if settings.basic_auth_user and not settings.hook_secret:
        raise UserError(
            "The webhook needs a secret. Set CROWDJURY_WEBHOOK_SECRET, or LABEL_STUDIO_API_KEY to derive one."
        )
    if settings.webhook_secret and settings.webhook_secret in (settings.basic_auth_pass, settings.label_studio_api_key):
        raise UserError("Annotators can read CROWDJURY_WEBHOOK_SECRET. Give it a value that opens nothing else.")


def check_request(settings: Settings) -> None:
    if request.path == "/health":
        return
    if not settings.basic_auth_user:
        _check_host(settings)
    if request.path == "/webhook":
        if settings.hook_secret and not _same(request.headers.get(WEBHOOK_HEADER), settings.hook_secret):
            raise Unauthorized(f"The {WEBHOOK_HEADER} header is missing or wrong. `crowdjury connect` sets it.")
    elif settings.basic_auth_user:
        given = request.authorization
        user_matches = _same(given and given.username, settings.basic_auth_user)
        password_matches = _same(given and given.password, settings.basic_auth_pass.get_secret_value())
        if not (user_matches and password_matches):
            challenge = WWWAuthenticate("basic", {"realm": "crowdjury"})
            raise Unauthorized("Log in with BASIC_AUTH_USER and BASIC_AUTH_PASS.", www_authenticate=challenge)


def _check_host(settings: Settings) -> None:
    """Any web page can point its own name at 127.0.0.1 and then read a server that asks for no login.

    Flask's TRUSTED_HOSTS would cover every route, and Label Studio may know us by a name that we were never told.
    Its calls differ from a browser's, whose every POST has an Origin.
    """
    if request.path in BACKEND_ROUTES and not request.origin:
        return
    ours = (*_THIS_MACHINE, settings.public_url, settings.backend_url, *settings.trusted_hosts)
    name = _host_name(request.host)
    if not name or not (_is_ip_address(name) or name in map(_host_name, ours)):
        raise BadRequest(
            "crowdjury does not know itself by this host name. Add it to CROWDJURY_TRUSTED_HOSTS, "
            "or set BASIC_AUTH_USER and BASIC_AUTH_PASS, with which any name will do."
        )


def _host_name(address: str) -> str:
    try:
        return (urlsplit(address if "//" in address else f"//{address}").hostname or "").rstrip(".")
    except ValueError:
        return ""


def _is_ip_address(name: str) -> bool:
    """Unlike a name, it cannot be pointed elsewhere."""
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


def _same(given: object, expected: str) -> bool:
    # Digests have one length, so the time taken does not tell the secret's.
    first, second = (hashlib.sha256(str(text or "").encode(errors="replace")).digest() for text in (given, expected))
    return hmac.compare_digest(first, second)
