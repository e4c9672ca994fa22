"""Measure the processes and Redis."""

import subprocess
from collections import Counter
from typing import Any, NamedTuple


class Process(NamedTuple):
    id: int
    parent: int
    group: int
    kilobytes: int  # resident


class Keys(NamedTuple):
    lasting: frozenset[str]
    expiring: int
    megabytes: float
    largest: list[str]


class Sample(NamedTuple):
    server: float  # MB, of all its processes
    worker: float  # MB, of the worker that is never killed
    keys: Keys
    judged_alone: bool  # the saved result has rows that are newer than its full fit


def processes() -> list[Process]:
    listed = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,pgid=,rss="], text=True)
    living = (Process(*map(int, line.split())) for line in listed.splitlines())
    return [process for process in living if process.kilobytes]


def children_of(*parents: int) -> list[Process]:
    return [process for process in processes() if process.parent in parents]


def keys_of(redis: Any) -> Keys:
    names = redis.keys()
    pipeline = redis.pipeline()
    for name in names:
        pipeline.ttl(name).memory_usage(name, samples=0)
    replies = pipeline.execute()
    lasting = frozenset(name.decode() for name, ttl in zip(names, replies[::2], strict=True) if ttl == -1)
    sizes = Counter({name.decode(): (size or 0) / 1e6 for name, size in zip(names, replies[1::2], strict=True)})
    largest = [f"{name} {size:.2f}" for name, size in sizes.most_common(4)]
    return Keys(lasting, len(names) - len(lasting), sizes.total(), largest)


def sample(redis: Any, project: int, server: int, worker: int) -> Sample:
    found = processes()
    return Sample(
        sum(each.kilobytes for each in found if server in (each.id, each.parent)) / 1000,
        sum(each.kilobytes for each in found if each.id == worker) / 1000,
        keys_of(redis),
        bool(redis.exists(f"crowdjury:project:{project}:result:log")),
    )
