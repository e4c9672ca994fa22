"""Who may call what."""

import hashlib
import hmac

from flask import request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Unauthorized

from crowdjury.errors import UserError
from crowdjury.settings import WEBHOOK_HEADER, Settings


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


def _same(given: object, expected: str) -> bool:
    # Digests have one length, so the time taken does not tell the secret's.
    first, second = (hashlib.sha256(str(text or "").encode(errors="replace")).digest() for text in (given, expected))
    return hmac.compare_digest(first, second)
