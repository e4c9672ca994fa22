"""Let only one action at a time change a project's connection."""

import threading
from collections.abc import Iterator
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
    done = threading.Event()

    def renew() -> None:
        while not done.wait(LEASE_SECONDS / 4):
            with suppress(RedisError):
                lock.reacquire()

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield True
    finally:
        done.set()
        with suppress(RedisError):
            lock.release()
