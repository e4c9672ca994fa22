"""Counters that the jobs keep in Redis, for /metrics."""

from collections.abc import Mapping
from typing import Any

COUNTERS = "crowdjury:counters"


def count(redis: Any, amounts: Mapping[str, float]) -> None:
    pipeline = redis.pipeline()
    for name, amount in amounts.items():
        pipeline.hincrbyfloat(COUNTERS, name, amount)
    pipeline.execute()


def counters(redis: Any) -> dict[str, float]:
    return {name.decode(): float(amount) for name, amount in redis.hgetall(COUNTERS).items()}
