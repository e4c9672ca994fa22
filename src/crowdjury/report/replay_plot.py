"""The replay's plot of cost against quality."""

import io
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from crowdjury.model.policy import PRICES

_LINES = {
    "yours": ("your policy", "#a4262c", "*", ""),
    "tie-break": ("two, and a third on a tie", "#000000", "X", ""),
    "spending": ("crowdjury: thrifty, usual, careful", "#6b3fa0", "P", "-"),
    "crowdjury": ("crowdjury, by confidence", "#0b5fa5", "o", "-"),
    "lead": ("stop at a lead of 2, 3, 4", "#b35c00", "^", "-."),
    "majority": ("majority, fixed overlap", "#666666", "s", "--"),
    "fixed": ("crowdjury, fixed overlap", "#666666", "s", "--"),
    "dawid-skene": ("Dawid-Skene, fixed overlap", "#3a7d44", "D", ":"),
}


def replay_plot(table: pd.DataFrame, measure: str) -> bytes:
    """A PNG. `measure` says what error is measured against."""
    figure = Figure(figsize=(7.5, 4.6), dpi=130, layout="constrained")
    axes = figure.subplots()
    for policy, rows in table.groupby(table["policy"].mask(table["policy"].isin(PRICES), "spending"), sort=False):
        label, colour, marker, style = _LINES[policy]
        line: dict[str, Any] = {"ls": style, "color": colour, "marker": marker, "ms": 5 if style else 11}
        axes.plot(rows["votes_per_task"], rows["error_pct"], label=label, **line)
    room, last = (table["votes_per_task"].max() - table["votes_per_task"].min()) / 20, -1.0
    for row in table[table["policy"] == "crowdjury"].itertuples():
        if row.votes_per_task - last > room:  # closer labels would overlap
            where, last = (row.votes_per_task, row.error_pct), row.votes_per_task
            look: dict[str, Any] = {
                "textcoords": "offset points",
                "ha": "center",
                "color": _LINES["crowdjury"][1],
                "size": 8,
            }
            axes.annotate(f"{row.setting:g}", where, (-4, -13), **look)
    axes.set(xlabel="votes per task", ylabel=measure, title="Cost against quality: lower and further left is better")
    axes.margins(y=0.1)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()
