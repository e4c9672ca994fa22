"""What the long-running commands share."""

import logging
import os
import re
import socket
import stat
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from crowdjury.errors import UserError
from crowdjury.settings import CONFIG_FILE, Settings, load_settings

log = logging.getLogger(__name__)

_SECRET_LINE = re.compile(rb"(?im)^[^#\n]*(api.key|auth.pass|webhook.secret|redis.url|notify.url)\W*=")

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
    for path in (Path(".env"), Path(os.environ.get("CROWDJURY_CONFIG") or CONFIG_FILE)):
        _hide_secrets(path)
    return settings


def _hide_secrets(path: Path) -> None:
    """An editor makes a file that every account can read, and whoever reads the token has its rights."""
    with suppress(OSError):  # there is no such file, or it is not ours to change
        if path.is_file() and path.stat().st_mode & stat.S_IROTH and _SECRET_LINE.search(path.read_bytes()):
            path.chmod(0o600)
            log.warning("Every account could read the secrets in %s. Now only its owner can.", path)


def print_dashboard(settings: Settings) -> None:
    """Any output but a terminal is somebody's log, and must not hold the secret."""
    if sys.stdout.isatty() or settings.basic_auth_user:
        print(f"Dashboard: {settings.login_link()}", flush=True)
    else:
        print(
            f"Dashboard: {settings.dashboard_url}/ (`{settings.link_command}` prints a link that logs you in)",
            flush=True,
        )


def check_port(settings: Settings) -> list[str]:
    """The hosts to listen on.

    A browser looks for localhost at ::1 first. If another account could listen there, it would be handed our login.
    """
    hosts = [settings.host]
    if settings.host in ("127.0.0.1", "localhost") and not _why_not("::1", 0):
        hosts.append("::1")
    for host in hosts:
        if reason := _why_not(host, settings.port):
            raise UserError(f"Cannot listen on {host}:{settings.port}: {reason}. Choose another --host or --port.")
    return hosts


def _why_not(host: str, port: int) -> str:
    """Why we cannot listen there, or ""."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        return os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
    return ""
