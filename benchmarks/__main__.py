"""`make bench`: every benchmark that needs no Label Studio, one after another so that none disturbs the next."""

import argparse
import subprocess
import sys
from functools import partial
from pathlib import Path

from kit.parts import run_parts

WITH_DATA = ("labels", "pairs", "ratings", "sets", "regions", "few_tasks", "review", "replay", "models")
BENCHMARKS = sorted({path.parent.name for path in Path(__file__).parent.glob("*/__main__.py")} - {"live"})


def benchmark(name: str, data: Path, out: Path) -> None:
    """In a process of its own. What it prints is also kept, as NAME.txt."""
    flags = [*(["--data", data] if name in WITH_DATA else []), *([] if name == "scale" else ["--out", out])]
    command = [sys.executable, "-u", "-m", f"benchmarks.{name}", *flags]
    print(f"\n======== {name}", flush=True)
    with (
        (out / f"{name}.txt").open("w", buffering=1) as kept,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process,
    ):
        for line in process.stdout:
            print(line, end="", flush=True)
            kept.write(line)
    if process.returncode:
        sys.exit(f"It ended with status {process.returncode}: see {kept.name}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public vote sets (docs/benchmarks.md)")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--only", choices=BENCHMARKS, nargs="+", default=BENCHMARKS)
    flags = parser.parse_args()
    flags.out.mkdir(parents=True, exist_ok=True)
    run_parts({name: partial(benchmark, name, flags.data, flags.out) for name in flags.only})
