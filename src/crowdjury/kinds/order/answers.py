"""Orders as text, and where a verdict puts each item.

An answer is JSON: a list of ids, best first, or an object with such a list for each bucket that is not empty.
"""

from collections.abc import Mapping
from math import erfc, hypot, sqrt
from typing import Any, NamedTuple

import msgspec

from crowdjury.model.questions import Question

UNPLACED = "_"  # the editor's name for the items that are in no bucket. Their order means nothing.
DEFAULT = "default bucket"  # a key of the question's `attributes`: the bucket that every item starts in
ORDERED = "ordered buckets"  # another, once it is judged: it is there if the buckets go from best to worst


def as_answer(order: Any) -> str | None:
    """None if it is no order."""
    columns = order if isinstance(order, Mapping) else {"": order}
    if not all(isinstance(column, list) for column in columns.values()):
        return None
    ids = [item for column in columns.values() for item in column]
    if not all(isinstance(item, str | int) for item in ids) or len(set(ids)) < len(ids):
        return None
    if isinstance(order, Mapping):
        order = {name: sorted(each, key=str) if name == UNPLACED else each for name, each in order.items() if each}
    return msgspec.json.encode(order, order="sorted").decode()


def columns(question: Question, answer: str) -> dict[str, list[Any]]:
    """The items by bucket, in the order of the labeling config. A plain order is in the bucket ""."""
    order = msgspec.json.decode(answer)
    if isinstance(order, list):
        return {"": order}
    return {name: order[name] for name in dict.fromkeys([*question.choices, *order]) if name in order}


def every_id(answer: str) -> list[Any]:
    order = msgspec.json.decode(answer)
    return order if isinstance(order, list) else [item for column in order.values() for item in column]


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
