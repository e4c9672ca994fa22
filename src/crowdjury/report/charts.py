"""The charts. Each is kept, since an open page asks for the same ones every few seconds."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup

from crowdjury.report.formats import abridge, percent
from crowdjury.report.svg import ACCENT, CARD, INK, MUTED, WARN, Words, draw

LOW, TALL = (5.0, 2.0), (5.0, 3.0)
LONGEST_NAME = 16


class Point(NamedTuple):
    name: str
    easy: float
    hard: float
    flagged: bool
    link: str | None


@lru_cache(64)
def confidence(counts: tuple[int, ...], target: float) -> Markup:
    """`counts` are of equal bins from 0 to 1."""
    step = 1 / len(counts)
    starts = np.arange(len(counts)) * step
    lowest = min(0.5, *starts[np.array(counts) > 0], target - step)

    def plot(axes: Any) -> dict[str, Words]:
        words: dict[str, Words] = {}
        for start, count in zip(starts, counts, strict=True):
            if count:
                paint = {"color": ACCENT, "alpha": 1 if start + step / 2 > target else 0.4}
                axes.bar(start + step / 2, count, 0.86 * step, gid=(gid := f"bar-{len(words)}"), **paint)
                words[gid] = Words(tooltip=f"{start:.0%} to {start + step:.0%}: {count:,}")
        axes.axvline(target, color=INK, linestyle=(0, (3, 3)), linewidth=1)
        label = f"target {100 * target:g}%"
        axes.annotate(label, (target, 1), (0, 4), ("data", "axes fraction"), "offset points", ha="center")
        axes.set(xlim=(lowest, 1), xlabel="Confidence")
        axes.xaxis.set_major_formatter("{x:.0%}")
        _count_upwards(axes, "Verdicts")
        return words

    return draw("confidence", "Histogram of the verdicts' confidence", LOW, plot)


@lru_cache(64)
def votes_per_task(counts: tuple[tuple[int, int], ...]) -> Markup:
    def plot(axes: Any) -> dict[str, Words]:
        votes, tasks = np.array(counts).T
        width = int(votes.max()) // 30 + 1  # a few tasks may have thousands of votes
        totals, words = np.bincount(votes // width, tasks), {}
        for at in np.flatnonzero(totals):
            axes.bar(at * width + (width - 1) / 2, totals[at], 0.8 * width, color=ACCENT, gid=f"bar-{at}")
            words[f"bar-{at}"] = Words(tooltip=f"{totals[at]:,.0f}")
        axes.set(xlabel="Votes on the task", xlim=(-0.6 * width, max(votes.max() + 0.6 * width, 5.6)))
        axes.locator_params(axis="x", integer=True)
        _count_upwards(axes, "Tasks")
        return words

    return draw("votes", "Bar chart of tasks by their number of votes", LOW, plot)


@lru_cache(64)
def easy_against_hard(points: tuple[Point, ...], question: int) -> Markup:
    lowest = min(0.4, np.floor(10 * min(min(point.easy, point.hard) for point in points) - 0.2) / 10)
    span = 1.03 - max(lowest, -0.03)

    def plot(axes: Any) -> dict[str, Words]:
        axes.plot([0, 1], [0, 1], color=MUTED, linestyle=(0, (3, 3)), linewidth=0.8)
        words: dict[str, Words] = {}
        taken = [(point.easy, point.hard) for point in points]
        for at, point in enumerate(points):
            marker, colour, size = ("^", WARN, 9) if point.flagged else ("o", ACCENT, 7.5)
            paint = {"color": colour, "mec": CARD, "mew": 0.7, "ms": size, "zorder": 3 + point.flagged}
            axes.plot(point.easy, point.hard, marker, gid=f"point-{at}", **paint)
            tooltip = f"{abridge(point.name, 80)}: {percent(point.easy)} on easy tasks, {percent(point.hard)} on hard"
            words[f"point-{at}"] = Words(tooltip=tooltip, link=point.link)
            if point.flagged and (side := _free_side(point, taken, span)):
                place = {"textcoords": "offset points", "ha": "left" if side > 0 else "right", "va": "center"}
                axes.annotate("name", (point.easy, point.hard), (8 * side, 0), gid=f"name-{at}", **place)
                words[f"name-{at}"] = Words(text=abridge(point.name, LONGEST_NAME))
                taken += [(point.easy + side * span * step, point.hard) for step in (0.1, 0.2, 0.3)]
        limits = (1.03 - span, 1.03)
        axes.set(xlim=limits, ylim=limits, xlabel="Accuracy on easy tasks", ylabel="Accuracy on hard tasks")
        axes.locator_params(nbins=6, steps=[1, 2, 10])
        axes.grid(linewidth=0.6)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter("{x:.0%}")
        return words

    return draw(f"skill-{question}", "Scatter plot of accuracy on easy tasks against hard tasks", TALL, plot)


def _free_side(point: Point, taken: list[tuple[float, float]], span: float) -> int:
    """Where a name fits beside its point: 1 for the right, -1 for the left, 0 for nowhere."""
    beside = [(easy - point.easy) / span for easy, hard in taken if abs(hard - point.hard) < 0.05 * span]
    beside += [(edge - point.easy) / span for edge in (1.03 - span, 1.03)]
    return next((side for side in (1, -1) if not any(0 < side * gap < 0.32 for gap in beside)), 0)


def _count_upwards(axes: Any, label: str) -> None:
    axes.set_ylabel(label)
    axes.locator_params(axis="y", nbins=4, integer=True)
    axes.yaxis.set_major_formatter(lambda count, _: f"{count / 1000:g}k" if count >= 1000 else f"{count:g}")
    axes.grid(axis="y", linewidth=0.6)
