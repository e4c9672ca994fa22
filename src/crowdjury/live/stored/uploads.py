"""Hand a file from the server to a worker. It waits in Redis for as long as its preview can be confirmed."""

import secrets
from typing import Any, NamedTuple

from crowdjury.errors import UserError
from crowdjury.live.stored.store import connect_redis
from crowdjury.settings import Settings


class Upload(NamedTuple):
    name: str
    content: bytes


def keep_upload(redis: Any, upload: Upload, seconds: int) -> str:
    """Returns the ticket that gives it back."""
    key = _key(ticket := secrets.token_hex(16))
    redis.pipeline().hset(key, mapping=upload._asdict()).expire(key, seconds).execute()
    return ticket


def uploaded(settings: Settings, ticket: str) -> Upload | None:
    """None for an empty ticket."""
    if not ticket:
        return None
    redis: Any = connect_redis(settings)
    name, content = redis.hmget(_key(ticket), Upload._fields)
    if name is None:
        raise UserError("The uploaded file has expired. Choose it again.")
    return Upload(name.decode(), content)


def _key(ticket: str) -> str:
    return f"crowdjury:upload:{ticket}"
