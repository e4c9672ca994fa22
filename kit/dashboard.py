"""The server, as its owner reaches it."""

from flask import Flask
from flask.testing import FlaskClient

from crowdjury.server.app import create_app
from crowdjury.settings import WEBHOOK_HEADER, Settings


def logged_in(settings: Settings, app: Flask | None = None) -> FlaskClient:
    """A client of `app`, or of a new one, that every route lets in."""
    client = (app or create_app(settings)).test_client()
    for name, value in (settings.login_headers | {WEBHOOK_HEADER: settings.hook_secret}).items():
        client.environ_base[f"HTTP_{name.upper().replace('-', '_')}"] = value
    return client
