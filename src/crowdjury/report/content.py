"""What annotators saw of a task or an item: text, or an image where a browser can show it."""

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import unquote

from crowdjury import kinds
from crowdjury.model.content import content_fields
from crowdjury.model.fields import item_name
from crowdjury.model.questions import Question, Shown, shown_value
from crowdjury.report.site import Site

if TYPE_CHECKING:  # it brings pandas, which the server starts without
    from crowdjury.readmodel.result import Result, Row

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


def context(
    site: Site, questions: Iterable[Question], data: Mapping[str, Any], small: bool = False, blind: bool = False
) -> list[Piece]:
    """What a task shows besides what its kinds draw themselves.

    Without a labeling config, that is all its data; or, while it waits for a `blind` answer, what is plainly content.
    """
    questions = list(questions)
    fields: dict[str, Shown] = {}
    drawn: set[str] = set()
    for question in questions:
        pair = [side for side in (question.left, question.right) if side]
        fields |= {shown.field: shown for shown in (*question.context, *pair)}
        drawn |= {shown.field for shown in kinds.of(question).view.draws(question)}
    fields = fields or {name: Shown(name) for name in (content_fields(questions, data) if blind else data)}
    wanted = [shown for shown in fields.values() if shown.field not in drawn]
    return [found for shown in wanted[:MOST_FIELDS] for found in _pieces(site, shown, data, small) if found.text]


def ranked(result: "Result", site: Site, question: Question, rows: list["Row"]) -> list[Item]:
    """The item of each row of `ranking`. A model on a leaderboard has no one text to show."""
    if is_leaderboard(result, question) or not all(row.get("shown_task") is not None for row in rows):
        return [item(site, row["item"], None, {}, True) for row in rows]
    data = result.data(row["shown_task"] for row in rows)
    return [
        item(site, row["item"], question.left if row["shown_left"] else question.right, data.get(row["shown_task"], {}))
        for row in rows
    ]


def is_leaderboard(result: "Result", question: Question) -> bool:
    policy = result.summary.policy["questions"].get(question.name, {})
    return question.per_task and bool(policy.get("left_item"))


def _pieces(site: Site, shown: Shown, data: Mapping[str, Any], small: bool) -> list[Piece]:
    """An Image tag may show a list of pictures."""
    value = shown_value(data, shown)
    if shown.tag == "image" and isinstance(value, list):
        return [piece(site, Shown(shown.field, "image"), {shown.field: one}, small) for one in value[:MOST_FIELDS]]
    return [piece(site, shown, data, small)]


def item(site: Site, name: str | None, shown: Shown | None, data: Mapping[str, Any], small: bool = True) -> Item:
    if shown is None or shown_value(data, shown) is None:
        shown, data = Shown("item"), {"item": name}
    found = piece(site, shown, data, small)
    if name is None or name == item_name(shown_value(data, shown)):
        return Item(found.text, found if found.image else None)
    return Item(name, found)
