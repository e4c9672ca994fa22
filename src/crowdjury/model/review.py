"""What an expert's blind review has shown."""

from dataclasses import dataclass
from typing import NamedTuple

from crowdjury.model.tasks import Id

# A best guess under this share of its interval's far end says only that few answers have found no fault. In a plain
# sample, one wrong answer puts it at about a fifth.
NEXT_TO_PERFECT = 0.1
SENT = "chosen-"  # begins the code of a task that a lead sent to the review
# The measures that are written as percentages.
SHARES = {
    "error": "wrong",
    "share out of order": "of pairs out of order",
    "word error": "word error",
    "difference in wording": "of words unlike another person's",
}


@dataclass(frozen=True)
class Error:
    """The share of a set of verdicts that is wrong. Those that an expert has checked count as right."""

    estimate: float = 0.0
    low: float = 0.0  # of a 90% interval
    high: float = 1.0
    claimed: float | None = 0.0  # what the confidences promised before the review; None if they are only assumed
    measured: bool = False  # until then `estimate` is only a claim, and the interval says nothing
    rows: int = 0
    sampled: int = 0  # the random draws in the set that the expert has answered
    all_checked: bool = False  # an expert gave every verdict, so there is nothing to measure


@dataclass(frozen=True)
class Quality:
    """How good a set of verdicts is, in its kind's own measure. Those that an expert has checked count as right."""

    measure: str = "error"  # as named in kinds/measure.py
    questions: tuple[str, ...] = ()  # all that are measured by their error share one figure; each other has its own
    claimed: float | None = 0.0  # what the engine expects, before any review; None if confidences are only assumed
    estimate: float | None = None  # this and its 90% interval are None until enough random draws are answered
    low: float | None = None
    high: float | None = None
    rows: int = 0
    sampled: int = 0  # the random draws in the set that the expert has answered
    all_checked: bool = False  # an expert gave every verdict, so there is nothing to measure
    found_by_models: float | None = None  # the share of the labels that is wrong, if the models have not seen them

    @property
    def measured(self) -> bool:
        return self.estimate is not None

    @property
    def figure(self) -> str:
        """As "3.1% wrong" or "F1 0.82". A best guess that is next to perfect gives way to the interval's far end."""
        if self.all_checked:
            return "all checked"
        if self.estimate is None or self.low is None or self.high is None:
            if self.claimed is None:
                return "not known until a review"
            bound, value = "about ", self.claimed
        elif self.measure == "F1":
            flawless = self.high >= 1 and 1 - self.estimate <= NEXT_TO_PERFECT * (1 - self.low)
            bound, value = ("at least ", self.low) if flawless else ("", self.estimate)
        else:
            flawless = self.low <= 0 and self.estimate <= NEXT_TO_PERFECT * self.high
            bound, value = ("at most ", self.high) if flawless else ("", self.estimate)
        if self.measure in SHARES:
            return f"{bound}{self.write(value)} {SHARES[self.measure]}"
        return f"{self.measure} {bound}{self.write(value)}"

    @property
    def basis(self) -> str:
        """What the figure rests on."""
        if self.all_checked:
            return "an expert gave every verdict, so there is nothing to measure"
        answers = f"{self.sampled or 'no'} random answer{'s' * (self.sampled != 1)}"
        if self.low is not None and self.high is not None:
            return f"90% interval {self.write(self.low, True)} to {self.write(self.high, True)}, from {answers}"
        if self.claimed is not None:
            return f"a claim, not measured: {answers} so far"
        if self.found_by_models is None:
            return "most tasks have one vote, and nothing to check it against"
        found = self.write(self.found_by_models)
        return f"models find about {found} of the labels wrong; more are, if the models were trained on them"

    def write(self, value: float, is_end: bool = False) -> str:
        """Only an end of the interval is ever rounded to perfection."""
        if self.measure in SHARES:
            return f"{value if is_end else max(value, 0.001):.1%}"
        if self.measure == "F1":
            return f"{value if is_end else min(value, 0.99):.2f}"
        return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}" if value >= 1 else f"{value:#.2g}"

    def __str__(self) -> str:
        return f"{self.figure} ({self.basis})"


class Draw(NamedTuple):
    task: Id
    draw: str  # a code for how it was drawn
    done: bool  # the expert has answered or skipped it

    @property
    def sent(self) -> bool:
        """A lead chose it, perhaps for its verdict. So its answer is gold, but says nothing about other tasks."""
        return self.draw.startswith(SENT)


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
    waiting: tuple[Id, ...] = ()  # drawn or sent, and yet to be answered
    error: Error = Error()  # of all the verdicts
    quality: tuple[Quality, ...] = ()  # of all the verdicts, which is the complete file; empty while there are none
    by_class: tuple[tuple[str, str, Error], ...] = ()  # question, class and error, where that is measured
    outlook: tuple[Outlook, ...] = ()  # from no more reviews until no task is left; empty while the error is unknown
    target_met: bool = False  # every task has a verdict, and the interval ends at `target_error` or under it
    reviews_needed: int | None = None  # to meet `target_error`; None without one, or if no number would do
    seconds: float | None = None  # the expert's usual time for a task
    answers_left: int = 0  # that the review still asks of the expert, started or not; for a target, a forecast

    @property
    def unknown(self) -> bool:
        """The error is neither measured nor claimed. Then `reviews_needed` are only those that first measure it."""
        return self.error.claimed is None and not self.error.measured
