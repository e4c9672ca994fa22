"""Where a verdict puts each item, and how sure it is of each pair."""

from collections.abc import Mapping
from math import erfc, hypot, sqrt
from typing import Any, NamedTuple

import msgspec

from crowdjury.kinds.order.answers import ORDERED, UNPLACED, columns
from crowdjury.model.questions import Question


class Place(NamedTuple):
    id: Any
    bucket: str
    worth: float
    sd: float
    in_bucket: float  # the chance that it belongs there

    def beats(self, later: "Place") -> float:
        spread = hypot(self.sd, later.sd)
        within = (
            erfc((later.worth - self.worth) / spread / sqrt(2)) / 2 if spread and self.bucket == later.bucket else 1
        )
        return float(self.in_bucket * later.in_bucket * within)


def are_compared(question: Question, one: Place, other: Place) -> bool:
    """Buckets may be mere categories, such as Spam and Useful. Then the order in which they stand says nothing."""
    return one.bucket == other.bucket or ORDERED in question.attributes


def places(question: Question, verdict: Mapping[str, Any]) -> list[Place]:
    """The placed items of a row of `tasks`: bucket by bucket, and best first in each."""
    given = columns(question, verdict["verdict"])
    ids = [(item, name) for name, column in given.items() if name != UNPLACED for item in column]
    return [Place(*item, *figures) for item, figures in zip(ids, msgspec.json.decode(verdict["worths"]), strict=True)]
