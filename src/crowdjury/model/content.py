"""Tell a task's content from the rest of its data, where no labeling config says what annotators saw.

Any other field may hold somebody's answer, whatever it is called. So a blind view shows only what is listed here.
"""

import re
from collections.abc import Iterable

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


def content_fields(questions: Iterable[Question], fields: Iterable[str]) -> list[str]:
    """The fields that a question is known to show, and those whose whole name says that they are content."""
    shown = set[str]()
    for question in questions:
        known = (question.target, question.left, question.right, *question.context)
        shown |= {question.to_name} - {question.name} | {field for each in known if each for field in each.fields}
    return [field for field in fields if field in shown or _NAME.fullmatch(plain(field))]
