"""What every ranking benchmark shares: its arguments, and where its tables and plots go."""

import argparse
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

Benchmark = Callable[[Path | None, Path], None]


def main(*benchmarks: Benchmark) -> None:
    parser = argparse.ArgumentParser(description="Benchmarks of the ranking engines (docs/benchmarks-rankings.md).")
    parser.add_argument("--data", type=Path, help="the folder of public vote sets, which holds pairs/NAME/votes.csv")
    parser.add_argument("--out", type=Path, required=True, help="the folder for tables and plots")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    for benchmark in benchmarks:
        benchmark(arguments.data, arguments.out)


def show(table: pd.DataFrame, out: Path, name: str) -> None:
    table.to_csv(out / f"pairs-{name}.csv")
    print(f"\n{name}\n{table.round(3).to_string()}", flush=True)


def save(figure: Figure, out: Path, name: str) -> None:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(out / f"pairs-{name}.png", dpi=110)
