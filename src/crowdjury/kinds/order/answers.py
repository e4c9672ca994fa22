"""An answer is JSON: a list of ids, best first, or an object with such a list for each bucket that is not empty."""

from collections.abc import Mapping
from typing import Any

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
