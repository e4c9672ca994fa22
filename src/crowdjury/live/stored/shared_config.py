"""Let commands use the policy and the port that the workers use, from whatever folder they are run."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec
from redis import Redis, RedisError

from crowdjury.errors import UserError
from crowdjury.live.stored.store import connect_redis
from crowdjury.model.policy import Policy
from crowdjury.settings import Settings, policy_from, read_config

_KEY, _PORT = "crowdjury:config", "crowdjury:port"
_POLICY_TABLES = ("defaults", "projects")  # the rest of the file may hold secrets


def publish(redis: Redis) -> None:
    with suppress(UserError):  # each project's job shows what is wrong with the file
        redis.set(_KEY, msgspec.json.encode(local_tables()), ex=86400)


def publish_port(redis: Redis, settings: Settings) -> None:
    redis.set(_PORT, settings.port, ex=86400)


def with_workers_port(settings: Settings) -> Settings:
    """`up --port` is no setting that another terminal can see. A port that is set here stands."""
    if "port" not in settings.model_fields_set:
        with suppress(RedisError):
            port: Any = connect_redis(settings, timeout=2).get(_PORT)
            return settings.model_copy(update={"port": int(port or settings.port)})
    return settings


def local_tables() -> dict[str, Any]:
    return {name: table for name, table in read_config().items() if name in _POLICY_TABLES}


def project_tables(tables: Mapping[str, Any], project: int) -> dict[str, Any]:
    """What bears on one project, as JSON gives it back."""
    own = tables.get("projects", {}).get(str(project))
    found = {"defaults": tables.get("defaults"), "projects": own and {str(project): own}}
    return msgspec.json.decode(msgspec.json.encode({name: table for name, table in found.items() if table}))


def workers_tables(redis: Any) -> dict[str, Any] | None:
    """None where Redis is out of reach, or no worker has run."""
    with suppress(RedisError):
        return msgspec.json.decode(redis.get(_KEY) or b"null")
    return None


def command_policy(
    redis: Redis, project: int, overrides: Mapping[str, Any], recorded: Mapping[str, Any] | None = None
) -> tuple[Policy, str]:
    """The policy of this folder's config file or, without one, the workers'; and a warning if the two differ.

    Where Redis does not have the workers' tables, the `recorded` ones stand in.
    """
    own, theirs = local_tables(), workers_tables(redis)
    policy = policy_from(own or (recorded if theirs is None else theirs) or {}, project, overrides)
    with suppress(UserError):
        if theirs is not None and policy_from(theirs, project, overrides) != policy:
            return (
                policy,
                "The workers' policy differs from that of the config file here. Give both one CROWDJURY_CONFIG.",
            )
    return policy, ""
