"""python -m benchmarks.scale [SIZE...]: what a vote and a full fit cost, by the project's size."""

import argparse
import io
import json
import multiprocessing
import os
import subprocess
import sys
import tarfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.command import parse
from benchmarks.scale import steps
from crowdjury.settings import Settings
from kit.parts import saved
from kit.processes import ROOT
from kit.redis_server import RedisServer

SIZES, COMPARED_AT, RELEASE = (1000, 10_000, 100_000, 1_000_000), 100_000, "3ce410b"
SMALL = Settings.model_fields["small_project"].default


def main(sizes: list[int], out: Path) -> None:
    print("| Tasks | A vote, ms | Against the first | A full fit, s | Its memory, MB | Redis, MB |")
    print("|---|---|---|---|---|---|")
    first, comparison = None, ""
    for size, small in [(each, limit) for each in sizes for limit in ([SMALL, 0] if each <= SMALL else [SMALL])]:
        name = f"{size:,}{'' if small else ', judged as a large one'}"
        vote, fit, stored, release = saved(out, f"scale, {name}", measure, size, small)
        first = first or vote
        figures = f"{1000 * vote:.0f} | {vote / first:.2f} | {fit['seconds']:.1f} | {fit['mb']:.0f} | {stored:.0f}"
        print(f"| {name} | {figures} |", flush=True)
        if release:
            seconds, mb = release
            comparison = (
                f"\nCommit {RELEASE} at {COMPARED_AT:,} tasks: {seconds:.1f} s and {mb:.0f} MB. Against it, a full fit "
                f"takes {fit['seconds'] / seconds:.2f} of the time and {fit['mb'] / mb:.2f} of the memory."
            )
    print(comparison)


def measure(size: int, small: int) -> tuple[float, dict[str, float], float, tuple[float, float] | None]:
    """A vote's seconds, a full fit's costs, Redis's MB and, at one size, the release's costs in the same run."""
    with TemporaryDirectory() as scratch, RedisServer(Path(scratch)) as redis:
        os.environ["CROWDJURY_STATE_DIR"] = str(Path(scratch, "state"))
        empty = redis.client.info("memory")["used_memory"]
        _apart(steps.fill, redis.url, size)
        fit = _apart(steps.full_fit, redis.url, small)
        stored = (redis.client.info("memory")["used_memory"] - empty) / 2**20
        vote = _apart(steps.vote, redis.url, small)
        redis.client.flushall()
        return vote, fit, stored, _release(Path(scratch, "release"), redis.url) if size == COMPARED_AT else None


def _apart(step: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return fresh.submit(step, *arguments).result()


def _release(folder: Path, redis_url: str) -> tuple[float, float]:
    """The release's own benchmark of one job, on the same simulated tasks."""
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    environment = os.environ | {"PYTHONPATH": f"{folder / 'src'}{os.pathsep}{folder}"}
    for step, argument in (("_fill", COMPARED_AT), ("_job", False), ("_job", True)):
        code = f"import json, benchmarks.live.sizing as s; print(json.dumps(s.{step}({redis_url!r}, {argument})))"
        measured = subprocess.check_output([sys.executable, "-c", code], cwd=folder, env=environment)
    return json.loads(measured)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=SIZES)
    flags = parse(parser)
    main(flags.sizes, flags.out)
