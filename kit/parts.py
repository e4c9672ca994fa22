"""Run a long measurement in parts, save each as it ends, and resume where an earlier run stopped."""

import hashlib
import os
import pickle
import shutil
import sys
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from kit.processes import ROOT

T = TypeVar("T")
PROGRESS = "progress"  # a folder in `out`


def begin(out: Path, data: Path | None, afresh: bool = False) -> bool:
    """Drop what was saved for other code or other data. Returns whether this run resumes an earlier one."""
    sources = sorted(path for folder in ("src", "kit", "benchmarks") for path in (ROOT / folder).rglob("*.py"))
    version = f"{_digest(b''.join(map(Path.read_bytes, sources)))} {data and data.resolve()}"
    marker = out / PROGRESS / "version.txt"
    if not afresh and marker.exists() and marker.read_text() == version:
        return True
    shutil.rmtree(marker.parent, ignore_errors=True)
    marker.parent.mkdir(parents=True)
    marker.write_text(version)
    return False


def saved(out: Path, name: str, work: Callable[..., T], *arguments: Any) -> T:
    """Do one step, or return its result from an earlier run. `name` must say all that the result depends on."""
    if (path := _path(out, name)).exists():
        return pickle.loads(path.read_bytes())
    began = _cpu_seconds()
    result = work(*arguments)
    (draft := path.with_suffix(".draft")).write_bytes(pickle.dumps(result))
    draft.replace(path)
    print(f"saved after {_cpu_seconds() - began:.0f} s of CPU: {name}", file=sys.stderr, flush=True)
    return result


def run_parts(parts: Mapping[str, Callable[[], None]], out: Path | None = None) -> None:
    """A part that fails, or exits because it missed a target, stops no other. The exit status is then 1.

    With `out`, a part that an earlier run finished is skipped.
    """
    lines = []
    for name, part in parts.items():
        began, ending = _cpu_seconds(), "skipped" if out and _path(out, name).exists() else "done"
        try:
            saved(out, name, part) if out else part()
        except (Exception, SystemExit) as error:
            print(traceback.format_exc() if isinstance(error, Exception) else error, file=sys.stderr, flush=True)
            ending = "FAILED"
        lines.append(f"{ending:7}{_cpu_seconds() - began:7.0f} s of CPU  {name}")
    if any(line.startswith("skipped") for line in lines):
        print(f"\nAn earlier run of this code left the skipped parts' tables in {out}. --afresh runs them again.")
    print("", *lines, sep="\n", flush=True)
    if any(line.startswith("FAILED") for line in lines):
        sys.exit(1)


def _path(out: Path, name: str) -> Path:
    return out / PROGRESS / f"{_digest(name.encode())}.pickle"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _cpu_seconds() -> float:
    """With those of the processes that this one has started."""
    return sum(os.times()[:4])
