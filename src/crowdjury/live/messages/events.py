"""The states of a project that its lead is told of. A message has figures, names and a link, but no task data."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime
from typing import NamedTuple

from crowdjury.live.stored.state import State
from crowdjury.model.judgement import DECLINED
from crowdjury.readmodel.completion import completion
from crowdjury.readmodel.summary import Summary

FAILING_MINUTES = 15
IDLE_DAYS = 3  # longer than a weekend
LONGEST_NAME = 80
FAILING, FELL = "failing", "fell"

# What a chat reads as a mention, a link or emphasis, and a mail program as an encoded header.
_MARKUP = re.compile(r"[<>@*~`\[\]|\\]|:(?=//)|=(?=\?)|(?<![^\W_])_|_(?![^\W_])")
_TO_FULL_WIDTH = 0xFEE0


class Event(NamedTuple):
    key: str  # the same for as long as the state lasts
    title: str  # follows the project's name
    text: str
    page: str = ""  # of the project's dashboard
    began: float = 0  # where that is known
    patience: float = 0  # seconds for which it must last before it is told
    may_begin: bool = True  # if false, it keeps a known state alive but starts no new message


def failing(state: State) -> Iterator[Event]:
    """The error itself stays on the dashboard, as it may quote a task."""
    if state.health.error:
        text = f"crowdjury has failed to update it for over {FAILING_MINUTES} minutes. `crowdjury doctor` says why."
        yield Event(FAILING, "is stuck", text, began=state.health.behind_since or 0, patience=60 * FAILING_MINUTES)


def judged(project: int, state: State, summary: Summary, names: dict[str, str]) -> Iterator[Event]:
    """`names` are the annotators', by id."""
    done = completion(summary, state.project.record, project)
    step, review, current = done.next_step, summary.review, not state.mirror.stale
    progress = "" if summary.evaluation else f"{done.text} "  # an evaluation's text names models: task data
    reviews = step.name in ("review", "send")
    if done.finished:
        quality = "" if summary.evaluation else "".join(f"Quality: {each.text}. " for each in done.quality)
        yield Event("finished", "is finished", f"{progress}{quality}The results are ready.", may_begin=current)
    elif "budget" in step.changes:
        yield Event(f"budget {summary.policy['budget']}", "has spent its budget", step.why, may_begin=current)
    elif not reviews and step.name not in ("connect", "config", "import"):
        yield Event(
            f"idle {summary.tasks} {summary.spent} {review.answered}",
            "is stuck",
            f"Nobody has answered a task for {IDLE_DAYS} days. {progress}Next: {step.title}.",
            began=_start_of(date.fromordinal(summary.last_day or 1)) + 86400,
            patience=86400 * IDLE_DAYS,
            may_begin=current,
        )
    # An expert's answer can reopen a task for a while, and that does not end the review.
    if reviews or (review.draws and not done.finished):
        yield Event("review", "is waiting for the review", progress + step.why, may_begin=current and reviews)
    for finding in summary.findings:
        if finding.sort == DECLINED:
            worker = str(finding.workers[0])
            name = as_text(names.get(worker) or f"annotator {worker}")
            text, began = f"The accuracy of {name} is lower than in the project that this one started from.", 0.0
            if finding.since:
                text = f"The accuracy of {name} fell on {finding.since}. Set aside only their votes from that day on."
                began = _start_of(date.fromisoformat(finding.since))
            yield Event(f"{FELL} {worker}", "has an annotator whose accuracy fell", text, f"annotators/{worker}", began)


def as_text(name: str) -> str:
    """A title or a name on one line, with look-alikes for the signs that a receiver would act on."""
    line = " ".join("".join(sign if sign.isprintable() else " " for sign in name).split())[:LONGEST_NAME]
    return _MARKUP.sub(lambda found: chr(ord(found[0]) + _TO_FULL_WIDTH), line)


def _start_of(day: date) -> float:
    return datetime(day.year, day.month, day.day, tzinfo=UTC).timestamp()
