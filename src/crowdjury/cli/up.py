"""crowdjury up"""

import ctypes
import fcntl
import logging
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress

from crowdjury.cli.services import Host, Port, check_port, print_dashboard, service_settings
from crowdjury.errors import UserError
from crowdjury.private import private_folder
from crowdjury.settings import Settings, load_settings

log = logging.getLogger(__name__)

STOP_PATIENCE = 30
SNAPSHOT = "dump.rdb"


def up(host: Host = None, port: Port = None) -> None:
    """Run the server, a worker and the timer, and a private Redis unless REDIS_URL is set."""
    from crowdjury.live.stored.redis_faults import check_redis
    from crowdjury.live.stored.store import connect_redis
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
        parts = [] if settings.redis_url else [_start_redis(stack, settings, stop)]
        if stop.is_set():
            return
        check_redis(settings, connect_redis(settings, timeout=2))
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
    def __init__(self, name: str, command: list[str], inherited: tuple[int, ...] = ()) -> None:
        self.name, self.command, self.inherited = name, command, inherited

    def __enter__(self) -> "_Part":
        # Its own group keeps the terminal's Ctrl-C away from it, so that it is stopped once, and in order.
        self.process = subprocess.Popen(
            self.command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,  # they log to standard error, and we print the link ourselves
            pass_fds=self.inherited,
            umask=0o077,
            process_group=0,
            preexec_fn=_end_with_us,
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


def _start_redis(stack: ExitStack, settings: Settings, stop: threading.Event) -> _Part:
    """Returns once Redis has loaded what it last saved, which takes as long as that is large."""
    command, folder = _redis_command(settings), private_folder(settings.state_dir)
    lock = stack.enter_context((folder / "up.lock").open("w"))
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise UserError(
            "Another `crowdjury up` is running, or its Redis is still saving. "
            "Stop it, or give this one its own CROWDJURY_STATE_DIR."
        ) from None
    # Redis holds the lock too, so that if we are killed the next start cannot overtake its last save.
    redis = stack.enter_context(_Part("Redis", command, inherited=(lock.fileno(),)))
    while not _answers(settings) and not stop.wait(0.05):
        if redis.process.poll() is None:
            continue
        if not (folder / SNAPSHOT).exists():
            raise UserError(f"Redis did not start. See {folder / 'redis.log'}.")
        log.warning("Redis cannot load %s, so projects are read from Label Studio again.", folder / SNAPSHOT)
        (folder / SNAPSHOT).unlink()
        redis.revive()
    return redis


def _redis_command(settings: Settings) -> list[str]:
    program = shutil.which("redis-server") or shutil.which("valkey-server")
    if not program:
        raise UserError("Found no redis-server or valkey-server on PATH. Install one, or set REDIS_URL.")
    if len(bytes(settings.redis_socket)) > 100:
        raise UserError(f"{settings.redis_socket} is too long for a Unix socket. Set a shorter CROWDJURY_STATE_DIR.")
    options = {
        "port": "0",
        "unixsocket": settings.redis_socket,
        "unixsocketperm": "600",
        "dir": settings.state_dir,
        "logfile": "redis.log",
        "dbfilename": SNAPSHOT,
        "save": "300 1",  # every five minutes, and when it stops
        "stop-writes-on-bgsave-error": "no",  # a full disk costs only the snapshot
    }
    return [program, *(word for name, value in options.items() for word in (f"--{name}", str(value)))]


def _answers(settings: Settings) -> bool:
    from redis import RedisError

    from crowdjury.live.stored.store import connect_redis

    try:
        return bool(connect_redis(settings, timeout=2).ping())
    except RedisError:
        return False
