"""What a request costs: the CPU time of the server and of Redis together."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from flask import Flask
from flask.testing import FlaskClient
from redis import Redis

from kit.dashboard import logged_in


def request_ms(app: Flask, redis: Redis, address: str, whole: bool = True) -> float:
    """Unless `whole`, only as far as the first piece of the answer."""
    return cpu_ms(redis, partial(fetch, app, address, whole))


def owner_of(app: Flask) -> FlaskClient:
    return logged_in(app.extensions["crowdjury"].settings, app)


def fetch(app: Flask, address: str, whole: bool = True) -> bytes:
    with owner_of(app).get(address) as response:
        if response.status_code != 200:
            raise RuntimeError(f"{address} answered {response.status_code}.")
        return response.data if whole else next(response.iter_encoded())


def cpu_ms(redis: Redis, work: Callable[[], Any]) -> float:
    before = _redis_seconds(redis) + time.process_time()
    work()
    return 1000 * (time.process_time() + _redis_seconds(redis) - before)


def _redis_seconds(redis: Redis) -> float:
    used: Any = redis.info("cpu")
    return used["used_cpu_sys"] + used["used_cpu_user"]
