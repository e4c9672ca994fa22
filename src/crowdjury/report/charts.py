"""The charts of the overview and of the annotators."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from crowdjury.report.formats import abridge, percent
from crowdjury.report.svg import Axis, Plot

LOW, TALL = 144, 216
LONGEST_NAME = 16


class Point(NamedTuple):
    name: str
    easy: float
    hard: float
    flagged: bool
    link: str | None


def confidence(counts: Sequence[int], target: float) -> Markup:
    """`counts` are of equal bins from 0 to 1."""
    step = 1 / len(counts)
    bins = [(at * step, count) for at, count in enumerate(counts) if count]
    across = Axis("Confidence", max(min(0.5, bins[0][0], target - step), 0), 1, percent)
    plot = Plot("Histogram of the verdicts' confidence", LOW, across, up := _counting("Verdicts", max(counts)))
    for start, count in bins:
        middle, tooltip = start + step / 2, f"{start:.0%} to {start + step:.0%}: {count:,}"
        plot.bar(middle, 0.86 * step, count, tooltip, "" if middle > target else "faint")
    plot.line([(target, 0), (target, up.high)], "target")
    plot.text(target, up.high, f"target {100 * target:g}%", style="named", dy=-4)
    return plot.svg()


def votes_per_task(counts: Sequence[tuple[int, int]]) -> Markup:
    votes, tasks = np.array(counts).T
    width = int(votes.max()) // 30 + 1  # a few tasks may have thousands of votes
    totals = np.bincount(votes // width, tasks)
    last = max(len(totals) * width - 1 + 0.6 * width, 5.6)
    across = Axis("Votes on the task", -0.6 * width, last, "{:g}".format, 9, whole=True)
    plot = Plot("Bar chart of tasks by their number of votes", LOW, across, _counting("Tasks", totals.max()))
    for at in np.flatnonzero(totals):
        plot.bar(at * width + (width - 1) / 2, 0.8 * width, totals[at], f"{totals[at]:,.0f}")
    return plot.svg()


def easy_against_hard(points: Sequence[Point]) -> Markup:
    lowest = min(0.4, np.floor(10 * min(min(point.easy, point.hard) for point in points) - 0.2) / 10)
    span = 1.03 - max(lowest, -0.03)
    axes = (Axis(f"Accuracy on {sort} tasks", 1.03 - span, 1.03, percent, 7, grid=True) for sort in ("easy", "hard"))
    plot = Plot("Scatter plot of accuracy on easy tasks against hard tasks", TALL, *axes)
    plot.line([(0, 0), (1, 1)], "diagonal")
    taken = [(point.easy, point.hard) for point in points]
    for point in sorted(points, key=lambda point: point.flagged):  # the flagged go on top
        tooltip = f"{abridge(point.name, 80)}: {percent(point.easy)} on easy tasks, {percent(point.hard)} on hard"
        plot.dot(point.easy, point.hard, tooltip, point.link, point.flagged)
        if point.flagged and (side := _free_side(point, taken, span)):
            name = abridge(point.name, LONGEST_NAME)
            plot.text(point.easy, point.hard, name, "start" if side > 0 else "end", "named", dx=8 * side, dy=3)
            taken += [(point.easy + side * span * step, point.hard) for step in (0.1, 0.2, 0.3)]
    return plot.svg()


def _free_side(point: Point, taken: list[tuple[float, float]], span: float) -> int:
    """Where a name fits beside its point: 1 for the right, -1 for the left, 0 for nowhere."""
    beside = [(easy - point.easy) / span for easy, hard in taken if abs(hard - point.hard) < 0.05 * span]
    beside += [(edge - point.easy) / span for edge in (1.03 - span, 1.03)]
    return next((side for side in (1, -1) if not any(0 < side * gap < 0.32 for gap in beside)), 0)


def _counting(title: str, most: float) -> Axis:
    def write(count: float) -> str:
        return f"{count / 1000:g}k" if count >= 1000 else f"{count:g}"

    return Axis(title, 0, 1.05 * most, write, whole=True, grid=True)
