"""Tell a comparison's prompt and answers from the ids and names that only stand for them."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from crowdjury.model.fields import field_value, is_bookkeeping, item_name, stem, twin_fields
from crowdjury.model.questions import OBJECTS, Question, shown_value

Rows = Collection[Mapping[str, Any]]

LONGEST_NAME = 60

_NUMBER = re.compile(r"\d+(\.0)?")
_AUTHOR = re.compile(r"(model|system|llm)(name|id)?")
_VERSIONED = re.compile(r"[a-z].*\d|\d[a-z]|[a-z][-_][a-z]", re.IGNORECASE)
_NO_NAME = re.compile(r"[.!?]$|://|\.[a-z]\w{1,3}$|\s.*\s.*\s.*\s", re.IGNORECASE)  # a sentence, or a file


def prompt_fields(question: Question, rows: Rows) -> list[str] | None:
    """The fields that make up the prompt, or None if there is only its id."""
    headers = [shown.field for shown in question.context if shown.tag == "header"]
    captions = {field for twins in twin_fields(headers) for field in twins}
    texts = {
        shown.field: found
        for shown in question.context
        if shown.tag in {*OBJECTS, "header"} and shown.field not in captions
        if (found := {text for row in rows if (text := item_name(field_value(row, shown.field)))})
    }
    ids = [field for field, found in texts.items() if is_bookkeeping(field) and not any(" " in text for text in found)]
    numbers = [field for field, found in texts.items() if all(map(_NUMBER.fullmatch, found))]
    if texts.keys() - {*ids, *numbers}:
        return [field for field in texts if field not in ids]
    return None if texts.keys() - headers else []


def sides_are_names(question: Question, prompt: list[str], rows: Rows) -> bool:
    """Whether the two sides hold the names of models, and not what the models wrote."""
    if not (question.left and question.right):
        return False
    met = {
        (text, tuple(item_name(field_value(row, field)) for field in prompt))
        for row in rows
        for side in (question.left, question.right)
        if (text := item_name(shown_value(row, side)))
    }
    names = {name for name, _ in met}
    if not names or any(len(name) > LONGEST_NAME or _NO_NAME.search(name) for name in names):
        return False
    if _AUTHOR.fullmatch(stem(question.left.field, question.right.field)):
        return True
    if question.from_config:  # then they are what annotators read
        return False
    versioned = 2 * sum(bool(_VERSIONED.search(name)) for name in names) >= len(names)
    if not prompt:
        return versioned and not any(" " in name for name in names)
    # A model answers prompt after prompt, and a text does not, unless it is "Yes", "No" or a number.
    recur = len(met) >= 2 * len(names)
    return recur and (versioned or (len(names) > 3 and not any(map(_NUMBER.fullmatch, names))))
