"""Start a server on loopback, wait for it, and stop it."""

import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import requests

ROOT = Path(__file__).parent.parent

Value = TypeVar("Value")


def free_port(preferred: int = 0) -> int:
    try:
        probe = socket.create_server(("127.0.0.1", preferred))
    except OSError:
        probe = socket.create_server(("127.0.0.1", 0))
    with probe:
        return probe.getsockname()[1]


def wait_for(condition: Callable[[], Value], what: str, seconds: float = 90, every: float = 0.1) -> Value:
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up after {seconds:g} s of waiting for {what}.")
        time.sleep(every)
    return value


def wait_until_healthy(url: str, process: subprocess.Popen, log: Path, seconds: float = 600) -> None:
    def healthy() -> bool:
        if process.poll() is not None:
            raise RuntimeError(f"The server for {url} ended. From {log}:\n{log.read_text(errors='replace')[-2000:]}")
        try:
            return requests.get(f"{url}/health", timeout=5).ok
        except requests.RequestException:
            return False

    wait_for(healthy, url, seconds)


def plain_environment() -> dict[str, str]:
    """Ours, less the settings that would point a demo or a test at somebody's real services."""
    theirs = ("LABEL_STUDIO_", "CROWDJURY_", "REDIS_", "BASIC_AUTH_", "DJANGO_", "POSTGRE_")
    return {name: value for name, value in os.environ.items() if not name.upper().startswith(theirs)}


@contextmanager
def running(
    command: Sequence[str | Path], log: Path, environment: Mapping[str, str] | None = None
) -> Iterator[subprocess.Popen]:
    """Run a command in the log's folder, and end it and its children afterwards."""
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("ab") as output:
        process = subprocess.Popen(
            command,
            cwd=log.parent,
            env=plain_environment() | dict(environment or {}),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        yield process
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(40)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
