"""Save a long item or group name as a pointer into the mirror. An item may be a whole essay, or an image's bytes."""

import zlib
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from crowdjury.model.columns import Table, objects
from crowdjury.model.fields import field_value, item_name
from crowdjury.model.judgement import Judgement
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question
from crowdjury.model.tasks import Id

SHORT = 80  # characters; a pointer is about as long
TEXT_COLUMNS = {
    "tasks": ("left", "right", "winner", "group"),
    "ranking": ("item", "group"),
    "pairs": ("winner", "loser", "group"),
    "groups": ("group",),
}


class Pointer(msgspec.Struct, frozen=True):
    task: Id
    fields: tuple[str, ...]
    check: int  # the mirror runs ahead of the result, so the task's data may have changed


def point_at_mirror(judgement: Judgement, tables: Mapping[str, Table]) -> dict[str, Table]:
    pointers: dict[str, Pointer] = {}
    tasks = tables["tasks"]
    for question in judgement.questions:
        rows = tasks["question"] == question.name
        for column, fields in _sources(question, judgement.policy.question(question.name)).items():
            for task, text in zip(tasks["task"][rows].tolist(), tasks[column][rows].tolist(), strict=True):
                is_new = isinstance(text, str) and len(text) > SHORT and text not in pointers
                if is_new and _spell(judgement.data[task], fields) == text:
                    pointers[text] = Pointer(task, fields, _check(text))
    if not pointers:
        return {}
    return {
        name: table
        | {column: objects([pointers.get(text, text) for text in table[column]]) for column in TEXT_COLUMNS[name]}
        for name, table in tables.items()
    }


def follow(pointer: Mapping[str, Any], data: Mapping[Id, Mapping[str, Any]]) -> str | None:
    """The text that a decoded pointer stands for, or None if the task no longer has it."""
    text = _spell(data.get(pointer["task"], {}), pointer["fields"])
    return text if _check(text) == pointer["check"] else None


def _sources(question: Question, policy: QuestionPolicy) -> dict[str, tuple[str, ...]]:
    left = policy.left_item or (question.left and question.left.field)
    right = policy.right_item or (question.right and question.right.field)
    if not (left and right):
        return {}
    fields = (shown.field for shown in question.context if not shown.is_serial)
    context = tuple(field for field in fields if field not in (left, right))
    return {"left": (left,), "right": (right,), "group": (policy.group,) if policy.group else context}


def _spell(data: Mapping[str, Any], fields: Iterable[str]) -> str:
    return " | ".join(item_name(field_value(data, field)) or "" for field in fields)


def _check(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))
