"""The error of the verdicts: what the review has measured, and what more of the expert's answers would bring."""

import json
from collections.abc import Collection
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup

from crowdjury.model.review import Error, Outlook, Review
from crowdjury.readmodel.summary import Summary
from crowdjury.report.formats import counted, duration, percent
from crowdjury.report.svg import ACCENT, INK, MUTED, Words, draw

SITTING = 100  # answers: the most that we propose without a target
SIZE = (5.0, 2.4)


class Step(NamedTuple):
    """The answers that are worth giving next, and the error that is expected before and after them."""

    answers: int
    before: float
    after: float
    seconds: float | None  # at the expert's own pace, once that is known


class Files(NamedTuple):
    errors: dict[str, Error]  # by the name of a training file that has rows
    notes: list[str]


def training_files(encoded: bytes, known: Collection[str]) -> Files:
    """From a manifest. `known` are the warnings that the overview has anyway."""
    manifest = json.loads(encoded)
    errors = {name: Error(**figures) for name, figures in manifest["error"].items() if figures["rows"]}
    return Files(errors, [note for note in manifest["warnings"] if note not in known])


def next_step(review: Review) -> Step | None:
    """As many answers as the target takes. Without one, as many as halve the error."""
    if len(review.outlook) < 2 or review.target_met or not (now := review.outlook[0].error):
        return None
    answers, errors, _ = zip(*review.outlook, strict=True)
    size = review.reviews_needed or min(
        SITTING, next((n for n, left, _ in review.outlook if left <= now / 2), answers[-1])
    )
    return Step(size, now, float(np.interp(size, answers, errors)), review.seconds and size * review.seconds)


def curve(summary: Summary) -> Markup | None:
    review = summary.review
    step = next_step(review)
    return _curve(review.outlook, step.answers, review.seconds, summary.policy["target_error"]) if step else None


@lru_cache(64)
def _curve(outlook: tuple[Outlook, ...], proposed: int, pace: float | None, target: float | None) -> Markup:
    answers, error, high = np.array(outlook).T
    last = min(answers[-1], max(2 * proposed, SITTING))
    steps = np.append(answers[answers < last], last)
    there = float(np.interp(proposed, answers, error))
    error, high = np.interp(steps, answers, error), np.interp(steps, answers, high)

    def plot(axes: Any) -> dict[str, Words]:
        axes.fill_between(steps, error, high, color=ACCENT, alpha=0.15, linewidth=0)
        axes.plot(steps, error, color=ACCENT, linewidth=1.8)
        axes.plot(proposed, there, "o", color=ACCENT, gid="proposed", clip_on=False)
        if target:
            axes.axhline(target, color=INK, linestyle=(0, (3, 3)), linewidth=1)
            place = ((1, target), (0, 4), ("axes fraction", "data"), "offset points")
            axes.annotate(f"target {100 * target:g}%", *place, ha="right", color=MUTED)
        # Before the first answers the interval reaches 100%, which would flatten the curve.
        top = 1.15 * max(min(high[0], 2.5 * error[0]), target or 0)
        axes.set(xlim=(0, last), ylim=(0, min(top, 1)), xlabel="More answers by the expert", ylabel="Error")
        axes.locator_params(nbins=4)
        axes.locator_params(axis="x", integer=True)
        axes.xaxis.set_major_formatter(lambda n, _: f"{n:,.0f}" + (f" ({duration(n * pace)})" if pace and n else ""))
        axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
        axes.grid(axis="y", linewidth=0.6)
        return {"proposed": Words(tooltip=f"{counted(proposed, 'answer')}: {percent(there, 1)}")}

    return draw("outlook", "Line chart of the expected error against the expert's further answers", SIZE, plot)
