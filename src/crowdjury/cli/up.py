"""crowdjury up"""

import ctypes
import logging
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress

from crowdjury.cli.services import Host, Port, check_port, print_dashboard, service_settings
from crowdjury.errors import UserError
from crowdjury.private import private_folder
from crowdjury.settings import Settings, load_settings

log = logging.getLogger(__name__)

STOP_PATIENCE = 30


def up(host: Host = None, port: Port = None) -> None:
    """Run the server, a worker and the timer, and a private Redis unless REDIS_URL is set."""
    from crowdjury.server.access import check_exposure

    settings = service_settings(host, port)
    check_exposure(settings)
    check_port(settings)
    if settings.label_studio_api_key:
        _check_label_studio(settings)
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stop.set())

    with ExitStack() as stack:  # stops them in reverse, so Redis outlives its users
        parts = [] if settings.redis_url else [stack.enter_context(_Part("Redis", _redis_command(settings)))]
        _wait_for_redis(settings, patience=10)
        services = stack.enter_context(ExitStack())
        ours = _start_services(services, settings)
        print("crowdjury is starting.")
        print_dashboard(settings)
        print("Open it to connect a project. Ctrl-C stops crowdjury.", flush=True)
        while not stop.wait(2):
            if changed := _new_login(settings):
                log.info("Label Studio's address or token has changed; starting again with it")
                services.close()
                settings, ours = changed, _start_services(services, changed)
            for part in (*parts, *ours):
                part.revive()


def _start_services(stack: ExitStack, settings: Settings) -> list["_Part"]:
    """Without a token a worker could do nothing, and the dashboard says how to get one."""
    from crowdjury.labelstudio.client import LabelStudio

    names = ["serve"]
    try:
        LabelStudio(settings)
        names.append("worker")
    except UserError as error:
        log.warning("%s Save it in .env in this folder, and crowdjury picks it up.", error)
    return [stack.enter_context(_Part(name, [sys.executable, "-m", "crowdjury", name])) for name in names]


def _new_login(old: Settings) -> Settings | None:
    """The settings as they are now, if they name another Label Studio or another token."""
    with suppress(UserError):  # a file may be half edited
        new = load_settings()
        if (new.label_studio_url, new.label_studio_api_key) != (old.label_studio_url, old.label_studio_api_key):
            return new
    return None


class _Part:
    def __init__(self, name: str, command: list[str]) -> None:
        self.name, self.command = name, command

    def __enter__(self) -> "_Part":
        # Its own group keeps the terminal's Ctrl-C away from it, so that it is stopped once, and in order.
        self.process = subprocess.Popen(
            self.command, stdin=subprocess.DEVNULL, process_group=0, preexec_fn=_end_with_us
        )
        return self

    def revive(self) -> None:
        if (code := self.process.poll()) is not None:
            log.error("%s ended with status %d; starting it again", self.name, code)
            self.__enter__()

    def __exit__(self, *_: object) -> None:
        # A second signal makes a worker abandon its job, which the next start finishes.
        for end in (self.process.terminate, self.process.terminate, self.process.kill):
            end()
            try:
                self.process.wait(STOP_PATIENCE)
                return
            except subprocess.TimeoutExpired:
                continue


def _end_with_us() -> None:
    """Where the system allows it, a part ends even if we are killed outright."""
    if sys.platform == "linux":
        set_parent_death_signal = 1
        ctypes.CDLL(None).prctl(set_parent_death_signal, signal.SIGTERM)


def _check_label_studio(settings: Settings) -> None:
    """A refused token will not mend itself; a Label Studio that is still starting will."""
    from crowdjury.labelstudio.client import LabelStudio
    from crowdjury.labelstudio.http import LabelStudioError

    try:
        LabelStudio(settings).own_id()
    except LabelStudioError as error:
        if error.status == 401:
            raise
        log.warning("%s We keep trying.", error)


def _redis_command(settings: Settings) -> list[str]:
    program = shutil.which("redis-server") or shutil.which("valkey-server")
    if not program:
        raise UserError("Found no redis-server or valkey-server on PATH. Install one, or set REDIS_URL.")
    if len(bytes(settings.redis_socket)) > 100:
        raise UserError(f"{settings.redis_socket} is too long for a Unix socket. Set a shorter CROWDJURY_STATE_DIR.")
    if _answers(settings):
        raise UserError("Another `crowdjury up` is running. Stop it, or give this one its own CROWDJURY_STATE_DIR.")
    private_folder(settings.state_dir)
    options = {
        "port": "0",
        "unixsocket": settings.redis_socket,
        "unixsocketperm": "600",
        "dir": settings.state_dir,
        "logfile": "redis.log",
        "save": "",  # all of it is rebuilt from Label Studio, and task data stays off this disk
    }
    return [program, *(word for name, value in options.items() for word in (f"--{name}", str(value)))]


def _wait_for_redis(settings: Settings, patience: float) -> None:
    from crowdjury.live.redis_faults import check_redis
    from crowdjury.live.store import connect_redis

    deadline = time.monotonic() + patience
    while not settings.redis_url and not _answers(settings):
        if time.monotonic() > deadline:
            raise UserError(f"Cannot reach Redis. See {settings.state_dir / 'redis.log'}.")
        time.sleep(0.05)
    check_redis(settings, connect_redis(settings, timeout=2))


def _answers(settings: Settings) -> bool:
    from redis import RedisError

    from crowdjury.live.store import connect_redis

    try:
        return bool(connect_redis(settings, timeout=2).ping())
    except RedisError:
        return False
