"""What a comparison's data says of its two answers: their prompt, its category, and their lengths."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from crowdjury.model.fields import (
    Data,
    field_value,
    fields_of,
    is_bookkeeping,
    item_name,
    names_a_prompt,
    plain,
    stem,
    twin_fields,
)
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question, shown_value
from crowdjury.sheets.sheet import decoded

_TEXTS = {"text", "hypertext", "markdown", "paragraphs", "chat"}


def category_field(fields: Iterable[str]) -> str | None:
    return next((field for field in fields if plain(field) == "category"), None)


def length_fields(fields: Iterable[str]) -> tuple[str, str] | None:
    return next((twins for twins in twin_fields(fields) if stem(*twins).endswith("length")), None)


def describe(question: Question, policy: QuestionPolicy, data: Data, tasks: pd.Index) -> pd.DataFrame:
    """For each task: a number for its `prompt`, its `category` or None, and `left_length` and `right_length` or NaN."""
    fields, rows = fields_of(data, tasks), [data[task] for task in tasks]
    category = category_field(fields)
    left, right = _lengths(question, policy, fields, rows)
    columns = {
        "prompt": _prompts(question, fields, rows),
        "category": np.array([(category and item_name(row.get(category))) or None for row in rows], object),
        "left_length": left,
        "right_length": right,
    }
    return pd.DataFrame({name: pd.Series(cells, tasks, cells.dtype) for name, cells in columns.items()})


def shows_texts(question: Question) -> bool:
    return bool(question.left and question.left.tag in _TEXTS)


def answer_length(answer: Any) -> int:
    """In characters. In a chat, the user's and the system's turns do not count."""
    if isinstance(answer, str) and answer.startswith("[{"):  # a table holds a list as JSON
        answer = decoded(answer)
    if isinstance(answer, list) and all(isinstance(turn, dict) for turn in answer):
        return sum(
            len(item_name(turn.get("content") or turn.get("text") or turn.get("value")) or "")
            for turn in answer
            if str(turn.get("role") or turn.get("author") or turn.get("from")).lower()
            not in ("user", "human", "system")
        )
    return len(item_name(answer) or "")


def _prompts(question: Question, fields: list[str], rows: list[Any]) -> np.ndarray:
    """Tasks share a prompt if they show the same beside their answers. A task that shows nothing has its own."""
    sided = {field for twins in twin_fields(fields) for field in twins}
    shown = [each.field for each in question.context if each.field not in sided and not each.is_serial]
    worded = [field for field in shown if not is_bookkeeping(field)]
    for chosen in (worded, [field for field in fields if names_a_prompt(field) and field not in sided], shown):
        texts = ["\0".join(item_name(field_value(row, field)) or "" for field in chosen).strip("\0") for row in rows]
        if len(set(texts)) > 1 or (any(texts) and not _several_answers(question, rows)):
            return pd.factorize(np.array([text or at for at, text in enumerate(texts)], object))[0]
    return np.arange(len(rows))


def _several_answers(question: Question, rows: list[Any]) -> bool:
    """Whether most answers are shown only once. A text that all tasks share is then an instruction, and no prompt."""
    sides = [side for side in (question.left, question.right) if side]
    return len({item_name(shown_value(row, side)) for row in rows for side in sides}) > len(rows)


def _lengths(question: Question, policy: QuestionPolicy, fields: list[str], rows: list[Any]) -> list[np.ndarray]:
    """From fields such as left_length and right_length, or else from the texts that were shown."""
    if given := length_fields(fields):
        numbers = [pd.to_numeric(pd.Series([item_name(row.get(field)) for row in rows]), "coerce") for field in given]
        return [each.where(each.between(0, np.inf, "left")).to_numpy(float) for each in numbers]
    left, right = question.left, question.right
    if not (left and right) or not shows_texts(question) or left.field == policy.left_item:
        return [np.full(len(rows), np.nan)] * 2
    return [np.array([answer_length(shown_value(row, side)) for row in rows], float) for side in (left, right)]
