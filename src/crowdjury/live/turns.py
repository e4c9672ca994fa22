"""Let only one action at a time change a project, and keep a lock alive for as long as it is held."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from redis import Redis, RedisError

# The holder keeps renewing its turn, so this is how long a killed one holds up the next.
LEASE_SECONDS = 20


@contextmanager
def turn(redis: Redis, project: int, patience: float) -> Iterator[bool]:
    """Yields False if another holds the turn for longer than `patience` seconds.

    Commands must work where Redis is out of reach, so there everybody is let through.
    """
    lock = redis.lock(f"crowdjury:action:{project}", timeout=LEASE_SECONDS, thread_local=False)
    held = None
    with suppress(RedisError):
        held = lock.acquire(blocking_timeout=patience)
    if not held:
        yield held is None
        return
    try:
        with repeating(lock.reacquire, LEASE_SECONDS / 4):
            yield True
    finally:
        with suppress(RedisError):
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
