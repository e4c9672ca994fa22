"""The error of the verdicts: what the review has measured, and what more of the expert's answers would bring."""

import json
from collections.abc import Collection
from typing import NamedTuple

import msgspec
import numpy as np
from markupsafe import Markup

from crowdjury.model.review import Outlook, Quality, Review
from crowdjury.readmodel.result import Result
from crowdjury.readmodel.summary import Summary
from crowdjury.report.formats import counted, duration, percent
from crowdjury.report.rendering import render
from crowdjury.report.site import Page, Site
from crowdjury.report.svg import Axis, Plot

SITTING = 100  # answers: the most that we propose without a target
HEIGHT = 172  # of the chart


class Step(NamedTuple):
    """The answers that are worth giving next, and the error that is expected before and after them."""

    answers: int
    before: float
    after: float
    seconds: float | None  # at the expert's own pace, once that is known


class Files(NamedTuple):
    quality: dict[str, tuple[Quality, ...]]  # by the name of a training file that has rows
    notes: list[str]


def review_page(result: Result, site: Site, files: Files | None = None) -> Page:
    summary = result.summary
    step, several = next_step(summary.review), len(summary.questions) > 1
    body = render(
        "review.html", site=site, summary=summary, files=files, step=step, several=several, error_chart=curve(summary)
    )
    return Page("review", "Review", body)


def training_files(encoded: bytes, known: Collection[str]) -> Files:
    """From a manifest. `known` are the warnings that the overview has anyway."""
    manifest = json.loads(encoded)
    quality = {name: msgspec.convert(own, tuple[Quality, ...]) for name, own in manifest["quality"].items() if own}
    return Files(quality, [note for note in manifest["warnings"] if note not in known])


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


def _curve(outlook: tuple[Outlook, ...], proposed: int, pace: float | None, target: float | None) -> Markup:
    answers, error, high = np.array(outlook).T
    last = min(answers[-1], max(2 * proposed, SITTING))
    steps = np.append(answers[answers < last], last)
    there = float(np.interp(proposed, answers, error))
    error, high = np.interp(steps, answers, error), np.interp(steps, answers, high)

    def write(count: float) -> str:
        return f"{count:,.0f}" + (f" ({duration(count * pace)})" if pace and count else "")

    # Before the first answers the interval reaches 100%, which would flatten the curve.
    top = min(1.15 * max(min(high[0], 2.5 * error[0]), target or 0, 1e-4), 1)
    plot = Plot(
        "Line chart of the expected error against the expert's further answers",
        HEIGHT,
        Axis("More answers by the expert", 0, max(last, 1), write, whole=True),
        Axis("Error", 0, top, lambda share: f"{100 * share:.3g}%", grid=True),
    )
    curve = [*zip(steps, error, strict=True)]
    plot.line([*zip(steps, high, strict=True), *reversed(curve)], "band")
    plot.line(curve, "curve")
    if target:
        plot.line([(0, target), (last, target)], "target")
        plot.text(last, target, f"target {100 * target:g}%", "end", dy=-4)
    plot.dot(proposed, there, f"{counted(proposed, 'answer')}: {percent(there, 1)}")
    return plot.svg()
