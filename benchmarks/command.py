"""The command line that the engine benchmarks share, and how each one reports a table."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from kit.parts import run_parts

Benchmark = Callable[[Path | None, Path], None]


def run(*benchmarks: Benchmark) -> None:
    # It comes with the bench extra, and the tests import this module without that.
    from threadpoolctl import threadpool_limits

    parser = argparse.ArgumentParser(description="See docs/benchmarks.md.")
    parser.add_argument("--data", type=Path, help="the folder of public vote sets")
    parser.add_argument("--out", type=Path, required=True, help="the folder for tables and plots")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    with threadpool_limits(1):
        run_parts(
            {f"{each.__module__}.{each.__name__}": partial(each, arguments.data, arguments.out) for each in benchmarks}
        )


def report(table: pd.DataFrame, title: str, path: Path) -> None:
    table.to_csv(path)
    print(f"\n{title}\n{table.round(3).to_string()}", flush=True)
