"""The texts, images and image sizes that downloads need from files in Label Studio.

The server never calls Label Studio. So it notes the files that a download lacks, and a worker reads them.
"""

import time
from functools import cached_property
from typing import Any

import msgspec

from crowdjury.kinds.media import Media, stored_file
from crowdjury.live.stored.store import Store

KNOWN, WANTED = "media", "media:wanted"
KEPT_SECONDS = 3600  # after the first was read: a local file may be changed, or put in place


class SharedMedia(Media):
    """Answers from Redis. What is not there yet is unknown, and noted in `missing`."""

    def __init__(self, store: Store) -> None:
        super().__init__()
        self.store = store
        self.missing: set[str] = set()

    def size(self, address: str) -> tuple[int, int] | None:
        if not stored_file(address):
            return super().size(address)
        return (found[0], found[1]) if (found := self._look_up(f"size {address}")) else None

    def text(self, address: str) -> str | None:
        return self._look_up(f"text {address}") if stored_file(address) else super().text(address)

    def picture(self, address: str) -> str | None:
        return self._look_up(f"picture {address}") if stored_file(address) else super().picture(address)

    def _look_up(self, wanted: str) -> Any:
        if (found := self._known.get(wanted.encode())) is None:
            self.missing.add(wanted)
        return found and msgspec.json.decode(found)

    @cached_property
    def _known(self) -> dict[bytes, bytes]:
        return self.store.redis.hgetall(self.store.key(KNOWN))


def want(store: Store, missing: set[str]) -> None:
    store.redis.pipeline().sadd(store.key(WANTED), *missing).expire(store.key(WANTED), KEPT_SECONDS).execute()


def still_wanted(store: Store) -> int:
    return store.redis.scard(store.key(WANTED))


def read_wanted(store: Store, media: Media, seconds: float) -> None:
    """For at most about `seconds`. A file that `media` does not have is known from then on to be out of reach."""
    deadline, known = time.monotonic() + seconds, store.key(KNOWN)
    while time.monotonic() < deadline and (wanted := store.redis.srandmember(store.key(WANTED))):
        what, _, address = wanted.decode().partition(" ")
        found = {"size": media.size, "text": media.text, "picture": media.picture}[what](address)
        pipeline = store.redis.pipeline().hset(known, wanted, msgspec.json.encode(found))
        if store.redis.ttl(known) < 0:
            pipeline.expire(known, KEPT_SECONDS)
        pipeline.srem(store.key(WANTED), wanted).execute()
