"""A kind of question is a codec, a distance and an engine. docs/adding-a-kind.md walks through it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from crowdjury.kinds.codec import Codec
from crowdjury.kinds.engine import Engine
from crowdjury.kinds.measure import ERROR, RMSE, Measure
from crowdjury.kinds.training import TrainingFile
from crowdjury.kinds.view import View
from crowdjury.model.questions import Question


def unequal(question: Question, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return (one != other).astype(float)


@dataclass(frozen=True)
class Distance:
    """How far apart values are, pair by pair. Agreement, flags and the measured error all rest on this."""

    between: Callable[[Question, np.ndarray, np.ndarray], np.ndarray] = unequal
    most_compared: int = 1000  # different values, each with every other; fewer if `between` is slow
    nudge: float = 0.25  # a verdict that moves by this share of the tolerance is as good as unchanged
    measure: Measure = ERROR
    items: Callable[[str], int] | None = None  # how many a value has, where the measure counts them
    is_share: bool = False  # `between` gives a share of both values' items, and not their number

    def __call__(self, question: Question, one: Any, other: Any) -> np.ndarray:
        return self.between(question, np.asarray(one, object), np.asarray(other, object))

    def reported_as(self, question: Question) -> Measure:
        """The `measure`, under the name that suits this question."""
        return self.measure

    def losses(self, question: Question, verdicts: Any, truths: Any) -> tuple[np.ndarray, np.ndarray]:
        """Each verdict's real loss and size, in the `measure`. `Judgement.tasks` has the expected ones."""
        loss = self(question, verdicts, truths) ** self.measure.power
        if self.items is None:
            return loss, np.ones(len(loss))
        size = np.array([self.items(a) + self.items(b) for a, b in zip(verdicts, truths, strict=True)], float)
        return loss * size if self.is_share else loss, size

    def stake(self, question: Question, loss: np.ndarray, size: np.ndarray, doubt: np.ndarray) -> np.ndarray:
        """Expected losses on the scale that prices a vote, where 1 is a task that is wholly wrong.

        `doubt` is the chance of being wrong. A number is wholly wrong at a squared error of twice its tolerance's.
        """
        if self.measure is ERROR:
            return doubt
        whole = 2 * question.tolerance**2 if self.measure is RMSE else np.maximum(size, 1)
        return np.minimum(loss / whole, 1)

    def barely_moved(self, question: Question, old: str, new: str) -> bool:
        """Every vote in a project nudges a number."""
        return old == new or (self.nudge > 0 and self(question, [old], [new])[0] <= self.nudge * question.tolerance)


class Suggestion(NamedTuple):
    """A task that is worth adding to a project."""

    left: str
    right: str
    group: str | None
    gain: float
    data: dict[str, Any] | None  # None where no prompt has an answer from both items


@dataclass(frozen=True, eq=False)
class Kind:
    name: str
    codec: Codec
    distance: Distance
    engine: Engine
    view: View = field(default_factory=View)  # how it looks on a page
    training: Mapping[str, TrainingFile] = field(default_factory=dict)  # by the file's name
    # For `crowdjury suggest`: (judgement, question, open tasks, count, top=, new_items=). Most kinds have none.
    suggest: Callable[..., list[Suggestion]] | None = None

    def agree(self, question: Question, one: Any, other: Any) -> np.ndarray:
        """Whether values are within the question's tolerance of each other, pair by pair."""
        return self.distance(question, one, other) <= question.tolerance * (1 + 1e-9)
