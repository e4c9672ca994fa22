"""Say what is wrong with Redis, and how to fix it."""

from redis import Redis, RedisError, exceptions

from crowdjury.errors import UserError
from crowdjury.settings import Settings


def check_redis(settings: Settings, redis: Redis) -> str:
    """A Redis that answers a ping may still refuse our work, so try one of each kind of thing that we do."""
    try:
        for prefix in ("crowdjury", "rq"):
            redis.set(f"{prefix}:check", 1, px=1, get=True)  # GET is new in Redis 6.2
        redis.transaction(lambda pipeline: None, "crowdjury:watched")
        redis.register_script("return 1")()
    except RedisError as error:
        raise UserError(explain(error, settings)) from None
    return "answers"


def explain(error: RedisError, settings: Settings) -> str:
    """Redis's own words are left out: they may quote a command, and with it task data."""
    words = str(error).lower()
    if isinstance(error, exceptions.AuthenticationError | exceptions.AuthenticationWrongNumberOfArgsError):
        return "Redis refused the login. Correct the user and password in REDIS_URL: redis://user:password@host:6379/0."
    if isinstance(error, exceptions.NoPermissionError) or "without multi" in words:
        return (
            "Redis's access rules (ACL) refuse something that crowdjury needs. "
            "Give the user in REDIS_URL these: ~crowdjury:* ~rq:* &rq:* +@all -@dangerous +info"
        )
    if isinstance(error, exceptions.ReadOnlyError):
        return "Redis is a read-only replica. Point REDIS_URL at the primary."
    if isinstance(error, exceptions.OutOfMemoryError):
        return "Redis is full. Raise its maxmemory."
    if isinstance(error, exceptions.BusyLoadingError):
        return "Redis is still loading its data. Try again shortly."
    if isinstance(error, exceptions.ResponseError):
        if "syntax error" in words or "unknown command" in words:
            return "Redis is too old, or has one of our commands switched off. Use Redis 6.2 or later, or Valkey."
        if "db index" in words:
            return "Redis has no database of that number. Correct the end of REDIS_URL, as in redis://localhost:6379/0."
        return "Redis answers, but refused a command. See its log, and `redis-cli info errorstats`."
    if not settings.redis_url:
        return "Cannot reach Redis: REDIS_URL is not set, and no private Redis runs. Start `crowdjury up`, or set it."
    return "Cannot reach Redis. Start it, or correct REDIS_URL."
