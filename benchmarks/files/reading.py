"""Time reading a million-vote export against `json.load`."""

import csv
import json
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.files.export import VOTES_PER_TASK, write_exports
from crowdjury.importers.reading import read_votes
from crowdjury.sheets.options import InputOptions
from kit.output import Output

MOST_TIME, MOST_GB = 3.0, 2.0  # for the JSON export: times `json.load`, and peak memory


def _json_load(path: Path) -> int:
    with path.open() as file:
        entries = json.load(file)
    return sum(len(entry.get("annotations", [entry])) for entry in entries)


def _csv_reader(path: Path) -> int:
    with path.open(newline="") as file:
        return len(list(csv.DictReader(file)))


def _crowdjury(path: Path) -> int:
    ballots, _ = read_votes([path], InputOptions())
    return int((ballots.answers["reason"] == "").sum())


def _timed(read: Callable[[Path], int], path: Path) -> tuple[int, float, float]:
    began = time.process_time()
    votes = read(path)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return votes, time.process_time() - began, peak / 1e9


def _measure(read: Callable[[Path], int], path: Path, votes: int) -> tuple[float, float]:
    """CPU seconds and peak GB, in a process of its own so that the peak is this reader's."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        found, seconds, peak = pool.submit(_timed, read, path).result()
    if found != votes:
        sys.exit(f"{read.__name__} found {found:,} of {votes:,} votes in {path.name}")
    return seconds, peak


def reading(out: Output, votes: int) -> None:
    votes = max(votes // VOTES_PER_TASK, 1) * VOTES_PER_TASK
    rows = []
    with TemporaryDirectory() as scratch:
        for name, path in write_exports(Path(scratch), votes).items():
            peer, read = ("csv.DictReader", _csv_reader) if name == "CSV" else ("json.load", _json_load)
            (peer_seconds, peer_gb), (seconds, gb) = _measure(read, path, votes), _measure(_crowdjury, path, votes)
            figures = {"file_gb": path.stat().st_size / 1e9, "seconds": seconds, "peak_gb": gb}
            figures |= {"peer_seconds": peer_seconds, "peer_gb": peer_gb, "ratio": seconds / peer_seconds}
            rows.append({"format": name, "peer": peer} | figures)
    columns = {
        "Format": "{format}",
        "File": "{file_gb:.2f} GB",
        "crowdjury": "{seconds:.1f} s, {peak_gb:.2f} GB",
        "Peer": "`{peer}`: {peer_seconds:.1f} s, {peer_gb:.2f} GB",
        "Time, against the peer": "{ratio:.2f}",
    }
    out.publish("reading", pd.DataFrame(rows), columns)
    if rows[0]["ratio"] > MOST_TIME or rows[0]["peak_gb"] > MOST_GB:
        sys.exit(f"Missed: the JSON export must take at most {MOST_TIME:g} times json.load's time and {MOST_GB:g} GB.")
