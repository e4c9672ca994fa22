"""`make bench`: every benchmark that needs no Label Studio, one after another so that none disturbs the next.

Each saves its parts as they end, so a second run of the same code resumes the first.
"""

import argparse
import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks.command import parse
from kit.parts import run_parts

BENCHMARKS = sorted({path.parent.name for path in Path(__file__).parent.glob("*/__main__.py")} - {"live"})


def benchmark(name: str, data: Path | None, out: Path) -> None:
    """In a process of its own. What it prints is also kept, as NAME.txt."""
    command = [sys.executable, "-u", "-m", f"benchmarks.{name}", "--out", out, *(["--data", data] if data else [])]
    print(f"\n======== {name}", flush=True)
    with (
        (out / f"{name}.txt").open("a", buffering=1) as kept,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process,
    ):
        for line in process.stdout:
            print(line, end="", flush=True)
            kept.write(line)
    if process.returncode:
        sys.exit(f"It ended with status {process.returncode}: see {kept.name}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=BENCHMARKS, nargs="+", default=BENCHMARKS)
    flags = parse(parser)
    for name in () if flags.resumed else BENCHMARKS:
        (flags.out / f"{name}.txt").unlink(missing_ok=True)
    run_parts({name: partial(benchmark, name, flags.data, flags.out.folder) for name in flags.only})
