"""What an expert's blind review has shown."""

from dataclasses import dataclass
from typing import NamedTuple

from crowdjury.model.tasks import Id


@dataclass(frozen=True)
class Error:
    """The share of a set of verdicts that is wrong. Those that an expert has checked count as right."""

    estimate: float = 0.0
    low: float = 0.0  # of a 90% interval
    high: float = 1.0
    claimed: float = 0.0  # what the engine's confidences promised, before the review corrected them
    measured: bool = False  # until then `estimate` is only a claim, and the interval says nothing
    rows: int = 0
    sampled: int = 0  # the random draws in the set that the expert has answered
    all_checked: bool = False  # an expert gave every verdict, so there is nothing to measure


class Draw(NamedTuple):
    task: Id
    draw: str  # a code for how it was drawn
    done: bool  # the expert has answered or skipped it


class Outlook(NamedTuple):
    """The error of all the verdicts that is expected after some more reviews."""

    reviews: int
    error: float
    high: float  # the upper end of its interval


@dataclass(frozen=True)
class Review:
    """Every judgement has one. Before anything is drawn it holds the engine's claim, and what reviewing would bring."""

    draws: tuple[Draw, ...] = ()
    answered: int = 0  # tasks
    skipped: int = 0  # tasks of which the expert cannot tell
    corrected: int = 0  # answered tasks where the verdict would have been wrong
    waiting: tuple[Id, ...] = ()  # drawn, and yet to be answered
    error: Error = Error()  # of all the verdicts
    by_class: tuple[tuple[str, str, Error], ...] = ()  # question, class and error, where that is measured
    outlook: tuple[Outlook, ...] = ()  # from no more reviews until no task is left
    target_met: bool = False  # every task has a verdict, and the interval ends at `target_error` or under it
    reviews_needed: int | None = None  # to meet `target_error`; None without one, or if no number would do
    seconds: float | None = None  # the expert's usual time for a task
