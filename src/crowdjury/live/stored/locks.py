"""Let only one action at a time change a project, and keep a lock alive for as long as it is held."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from redis import Redis, RedisError
from redis.exceptions import LockError
from redis.lock import Lock

# The holder keeps renewing the lock, so this is how long a killed one holds up the next.
LEASE_SECONDS = 20


@contextmanager
def action_lock(redis: Redis, project: int, patience: float) -> Iterator[bool]:
    """Yields False if another holds it for longer than `patience` seconds.

    Commands must work where Redis is out of reach, so then it yields True without a lock.
    """
    lock = redis.lock(f"crowdjury:action:{project}", timeout=LEASE_SECONDS, thread_local=False)
    held = None
    with suppress(RedisError):
        held = lock.acquire(blocking_timeout=patience)
    if not held:
        yield held is None
        return
    with holding(lock, LEASE_SECONDS, ignored=RedisError):
        yield True


@contextmanager
def holding(lock: Lock, seconds: float, ignored: type[Exception] = LockError) -> Iterator[None]:
    """Renew a lock that lapses after `seconds`, and then release it. By default, one that has lapsed is no error."""
    try:
        with repeating(lock.reacquire, seconds / 4):
            yield
    finally:
        with suppress(ignored):
            lock.release()


@contextmanager
def repeating(renew: Callable[[], object], seconds: float) -> Iterator[None]:
    """Keep a lock or a heartbeat alive in the background."""
    done = threading.Event()

    def repeat() -> None:
        while not done.wait(seconds):
            with suppress(RedisError):
                renew()

    threading.Thread(target=repeat, daemon=True).start()
    try:
        yield
    finally:
        done.set()
