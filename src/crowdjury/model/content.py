"""Tell a task's content from the rest of its data, where no labeling config says what annotators saw.

Any other field may hold somebody's answer, whatever it is called. So a blind view shows only what is listed here.
"""

import re
from collections.abc import Iterable
from typing import Any

from crowdjury.model.fields import plain
from crowdjury.model.questions import Question

_CONTENT = (
    "text|sentence|sent|utterance|message|body|content|document|doc|passage|paragraph|article|abstract|snippet|excerpt|"
    "title|headline|subject|tweet|post|email|mail|sms|dialogue|dialog|conversation|html|word|phrase|"
    "question|query|prompt|instruction|input|context|premise|hypothesis|claim|"
    "image|img|photo|picture|audio|recording|video|pdf|url"
)
# Such as text, sentence_2, Input.image_url or review_text. A comment or a review alone may be an annotator's.
_NAME = re.compile(
    rf"(input|data)?(({_CONTENT})s?(text|body|url|uri|path|file|link)?|(comment|review|full|source)(text|body))(\d|[ab])?"
)
_ITEM_TEXT = {"title", "body", "html"}
_INNER_KEYS = {"id", "role", "author", "speaker", "from", "value"}  # of a list's items, and of a chat's turns


def content_fields(questions: Iterable[Question], fields: Iterable[str]) -> list[str]:
    """The fields that a question is known to show, and those whose whole name says that they are content."""
    shown = set[str]()
    for question in questions:
        known = (question.target, question.left, question.right, *question.context)
        shown |= {question.to_name} - {question.name} | {field for each in known if each for field in each.fields}
    return [field for field in fields if field in shown or _NAME.fullmatch(plain(field))]


def is_item_list(value: Any) -> bool:
    """Whether it is what a List tag shows, for people to put in order."""
    items = value if isinstance(value, list) else []
    return bool(items) and all(isinstance(each, dict) and "id" in each and each.keys() & _ITEM_TEXT for each in items)


def content_within(value: Any) -> Any:
    """A value without what else its objects hold, such as an item's `score` or `model`."""
    if isinstance(value, dict):
        return {
            key: content_within(each)
            for key, each in value.items()
            if key in _INNER_KEYS or _NAME.fullmatch(plain(key))
        }
    return list(map(content_within, value)) if isinstance(value, list) else value
