"""What annotators saw of a task or an item: text, or an image where a browser can show it."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple
from urllib.parse import unquote

from crowdjury.model.fields import item_name
from crowdjury.model.questions import Question, Shown, shown_value
from crowdjury.readmodel.digest import Result, Row
from crowdjury.report.site import Site

MOST_FIELDS = 8
LARGEST_THUMBNAIL = 200_000  # characters of a data: URI, in a list of fifty

_INLINE_IMAGE = re.compile(r"data:image/[\w.+-]+[;,]", re.IGNORECASE)
_ADDRESS = re.compile(r"https?://|/(?![/\\])", re.IGNORECASE)


class Piece(NamedTuple):
    field: str
    text: str  # for an image, its file's name
    image: dict[str, Any] | None = None


class Item(NamedTuple):
    name: str
    piece: Piece | None  # what was shown, where the name does not say it all


def piece(site: Site, shown: Shown, data: Mapping[str, Any], small: bool = False) -> Piece:
    text = item_name(shown_value(data, shown)) or ""
    if _INLINE_IMAGE.match(text):
        return Piece(shown.field, "Image", None if small and len(text) > LARGEST_THUMBNAIL else site.image(text))
    if shown.tag == "image" and _ADDRESS.match(text) and (image := site.image(text)):
        return Piece(shown.field, unquote(text.partition("?")[0].rpartition("/")[2]) or "Image", image)
    return Piece(shown.field, text)


def context(site: Site, readings: Iterable[Question], data: Mapping[str, Any], small: bool = False) -> list[Piece]:
    """What a task shows besides the sides of its comparisons. Without a labeling config, that is all its data."""
    fields: dict[str, Shown] = {}
    sides: set[str] = set()
    for reading in readings:
        question = reading.question
        pair = [side for side in (question.left, question.right) if side]
        fields |= {shown.field: shown for shown in (*question.context, *pair)}
        sides |= {side.field for side in pair if reading.comparison}
    wanted = [shown for shown in fields.values() if shown.field not in sides] if fields else [*map(Shown, data)]
    return [found for shown in wanted[:MOST_FIELDS] for found in _pieces(site, shown, data, small) if found.text]


def sides(site: Site, reading: Question, task: Row, data: Mapping[str, Any], small: bool = False) -> list[Item]:
    """The left and right items of a row of `tasks`; none if they are unknown."""
    question = reading.question
    if not reading.comparison or (task["left"] is None and not question.left):
        return []
    return [
        _item(site, task["left"], question.left, data, small),
        _item(site, task["right"], question.right, data, small),
    ]


def ranked(result: Result, site: Site, reading: Question, rows: list[Row]) -> list[Item]:
    """The item of each row of `ranking`. A model on a leaderboard has no one text to show."""
    question = reading.question
    if is_leaderboard(result, reading):
        return [_item(site, row["item"], None, {}, True) for row in rows]
    data = result.data(row["shown_task"] for row in rows if row["shown_task"] is not None)
    return [
        _item(
            site, row["item"], question.left if row["shown_left"] else question.right, data.get(row["shown_task"], {})
        )
        for row in rows
    ]


def is_leaderboard(result: Result, reading: Question) -> bool:
    policy = result.summary.policy["questions"].get(reading.question.name, {})
    return reading.per_task and bool(policy.get("left_item"))


def _pieces(site: Site, shown: Shown, data: Mapping[str, Any], small: bool) -> list[Piece]:
    """An Image tag may show a list of pictures."""
    value = shown_value(data, shown)
    if shown.tag == "image" and isinstance(value, list):
        return [piece(site, Shown(shown.field, "image"), {shown.field: one}, small) for one in value[:MOST_FIELDS]]
    return [piece(site, shown, data, small)]


def _item(site: Site, name: str | None, shown: Shown | None, data: Mapping[str, Any], small: bool = True) -> Item:
    if shown is None or shown_value(data, shown) is None:
        shown, data = Shown("item"), {"item": name}
    found = piece(site, shown, data, small)
    if name is None or name == item_name(shown_value(data, shown)):
        return Item(found.text, found if found.image else None)
    return Item(name, found)
