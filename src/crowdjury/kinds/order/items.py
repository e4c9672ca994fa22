"""The items of a task's List."""

import re
from collections.abc import Mapping
from typing import Any

from crowdjury.model.fields import item_name
from crowdjury.model.questions import Question, shown_value
from crowdjury.sheets.sheet import decoded

Item = Mapping[str, Any]

_INDEX = re.compile(r"0|[1-9][0-9]{0,8}")


def listed(question: Question, data: Mapping[str, Any]) -> dict[str, Item]:
    """By id, in the order that the editor starts with: whole numbers ascending, and then the rest as given.

    Without a labeling config, the list is the task's only one of objects with an id.
    """
    values = [shown_value(data, question.target)] if question.target else data.values()
    lists = [
        value
        for value in (decoded(each) if isinstance(each, str) else each for each in values)
        if isinstance(value, list) and value and all(isinstance(item, dict) and "id" in item for item in value)
    ]
    items = {str(item["id"]): item for item in lists[0]} if len(lists) == 1 else {}
    return {key: items[key] for key in (*sorted(filter(_INDEX.fullmatch, items), key=int), *items)}


def text(item: Item) -> str:
    """What it says. Beside a body, a title is more often the name of its author."""
    return next(filter(None, (item_name(item.get(key)) for key in ("body", "html", "title"))), "")


def name(item: Item) -> str:
    """What it is called on a leaderboard. An id that is only a number may be no more than a place in the list."""
    own = [] if str(item["id"]).isdecimal() else ["id"]
    return next(filter(None, (item_name(item.get(key)) for key in ("model", *own, "title", "body", "html", "id"))), "")
