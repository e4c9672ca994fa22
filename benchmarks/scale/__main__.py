"""What a vote and a full fit cost, by the project's size, and beside the last release."""

import argparse
import multiprocessing
import os
import shutil
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.command import parse
from benchmarks.scale import release, steps
from crowdjury.settings import Settings
from kit.output import Output
from kit.parts import PROGRESS, run_parts, saved
from kit.redis_server import RedisServer

SIZES, COMPARED_AT = (1000, 10_000, 100_000, 1_000_000), 100_000
NOISE = 1.05
"""The ratio that two runs of the same code can show."""
SMALL = Settings.model_fields["small_project"].default


def sizing(sizes: list[int], out: Output) -> None:
    rows = {}
    for size, small in [(each, limit) for each in sizes for limit in ([SMALL, 0] if each <= SMALL else [SMALL])]:
        name = f"{size:,}{'' if small else ', judged as a large project'}"
        folder = (out / PROGRESS / f"scale-{size}-{small}").absolute()
        os.environ["CROWDJURY_STATE_DIR"] = str(folder / "state")
        saved(out.folder, f"scale, {name}, filled", fill, folder, size)
        rows[name] = saved(out.folder, f"scale, {name}", measure, folder, small)
        shutil.rmtree(folder, ignore_errors=True)
    table = pd.DataFrame(rows).T
    columns = {
        "Tasks": "{index}",
        "A vote, ms": "{vote_ms:.0f}",
        "Against the first row": "{ratio:.2f}",
        "A full fit and save, CPU seconds": "{seconds:.1f}",
        "Its peak memory, GB": "{gb:.2f}",
        "Redis, MB": "{redis_mb:,.0f}",
    }
    table = table.assign(ratio=table["vote_ms"] / table["vote_ms"].iloc[0], gb=table["mb"] / 1024)
    out.publish("scale", table, columns)


def fill(folder: Path, size: int) -> None:
    """Redis leaves its data in the folder, and loads it at its next start there."""
    with RedisServer(folder) as redis:
        redis.client.flushall()
        _apart(steps.fill, redis.url, size)
        redis.client.save()


def measure(folder: Path, small: int) -> dict[str, float]:
    with RedisServer(folder) as redis:
        fit, memory = _apart(steps.full_fit, redis.url, small), redis.client.info("memory")
        stored = (memory["used_memory"] - memory["used_memory_startup"]) / 2**20
        return fit | {"redis_mb": stored, "vote_ms": 1000 * _apart(steps.vote, redis.url, small)}


def beside_release(tasks: int, out: Output) -> None:
    """The label engine gets ten votes for each of the live project's tasks."""
    live = saved(out.folder, f"scale, release, {tasks} tasks", release.live, tasks)
    labels = saved(out.folder, f"scale, release, {10 * tasks} votes", release.labels, 10 * tasks)
    columns = {
        "Work": "{work}",
        "CPU seconds": "{seconds:.3f}",
        f"At {release.RELEASE}": "{seconds_then:.3f}",
        "Time ratio": "{seconds_ratio:.2f}",
        "Peak MB": "{mb:.0f}",
        f"MB at {release.RELEASE}": "{mb_then:.0f}",
        "Memory ratio": "{mb_ratio:.2f}",
    }
    out.publish("scale-release", table := pd.concat([live, labels]), columns)
    if dearer := list(table.index[table[["seconds_ratio", "mb_ratio"]].max(axis=1) > NOISE]):
        sys.exit(f"Missed: these cost more than at {release.RELEASE}: {'; '.join(dearer)}.")


def _apart(step: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return fresh.submit(step, *arguments).result()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=SIZES)
    parser.add_argument("--compared-at", type=int, default=COMPARED_AT, help="tasks, beside the release")
    parser.add_argument("--only", choices=("sizing", "release"), nargs="+", default=("sizing", "release"))
    flags = parse(parser)
    parts = {
        "sizing": partial(sizing, flags.sizes, flags.out),
        "release": partial(beside_release, flags.compared_at, flags.out),
    }
    run_parts({name: parts[name] for name in flags.only})
