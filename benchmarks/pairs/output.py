"""Where the ranking benchmarks' tables and plots go."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from benchmarks.command import report


def show(table: pd.DataFrame, out: Path, name: str) -> None:
    report(table, name, out / f"pairs-{name}.csv")


def save(figure: Figure, out: Path, name: str) -> None:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(out / f"pairs-{name}.png", dpi=110)
