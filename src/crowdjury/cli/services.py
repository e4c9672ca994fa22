"""What the long-running commands share."""

import logging
import os
import socket
import sys
from typing import Annotated

import typer

from crowdjury.errors import UserError
from crowdjury.settings import Settings, load_settings

Host = Annotated[
    str | None, typer.Option(help="Address to listen on. Any but loopback needs credentials.", show_default="127.0.0.1")
]
Port = Annotated[int | None, typer.Option(help="Port to listen on.", show_default="9090")]


def service_settings(host: str | None = None, port: int | None = None) -> Settings:
    """Load the settings and start logging. The flags go into the environment, which child processes inherit."""
    for name, value in (("CROWDJURY_HOST", host), ("CROWDJURY_PORT", port)):
        if value is not None:
            os.environ[name] = str(value)
    settings = load_settings()
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("crowdjury").setLevel(settings.log_level.upper())
    logging.getLogger("urllib3").setLevel(logging.ERROR)
    return settings


def print_dashboard(settings: Settings) -> None:
    """Any output but a terminal is somebody's log, and must not hold the secret."""
    if sys.stdout.isatty() or settings.basic_auth_user:
        print(f"Dashboard: {settings.login_link()}", flush=True)
    else:
        print(
            f"Dashboard: {settings.dashboard_url}/ (`crowdjury dashboard` prints a link that logs you in)", flush=True
        )


def check_port(settings: Settings) -> None:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        socket.create_server((settings.host, settings.port), family=family).close()
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise UserError(
            f"Cannot listen on {settings.host}:{settings.port}: {reason}. Choose another --host or --port."
        ) from None
