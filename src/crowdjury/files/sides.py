"""Tell which fields of a task were shown on each side, and which only name their authors."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from crowdjury.errors import UserError
from crowdjury.files.options import InputOptions
from crowdjury.files.sheet import NAMES, listing
from crowdjury.judge.ballots import Ballots
from crowdjury.judge.layout import Data, field_value, item_name
from crowdjury.judge.votes import is_comparison
from crowdjury.labelstudio.fields import plain, twin_fields
from crowdjury.labelstudio.questions import Question, Shown
from crowdjury.settings import Policy

_CONTENT = re.compile("response|answer|conversation|completion|output|text|summary")
_PICTURE = re.compile(r"\S+\.(png|jpe?g|gif|webp|bmp|svg)(\?\S*)?|data:image/.*", re.IGNORECASE | re.DOTALL)


def authors_of(named: tuple[str, str], data: Data, surely: bool = False) -> tuple[str, str] | None:
    """The fields that `named` are the authors of, as model_a is of response_a: there are more texts than authors."""
    others = [twins for twins in twin_fields(fields_of(data)) if not {*twins} & {*named}]
    content = [twins for twins in others if _CONTENT.search(plain(twins[0]))]
    if surely:
        return content[0] if content else None
    # A score or a length for each side varies too, but nobody is shown one.
    content += [twins for twins in others if _tag(twins[0], data) == "image"]
    return next((twins for twins in content if _distinct(twins, data) > _distinct(named, data)), None)


def fields_of(data: Data) -> list[str]:
    return list(dict.fromkeys(field for row in data.values() for field in row))


def place_sides(
    ballots: Ballots, policy: Policy, options: InputOptions
) -> tuple[Ballots, dict[str, Mapping[str, Any]]]:
    """An export's questions with their sides, and the settings that --left and --right stand for."""
    questions, notes, fields = [], list(ballots.notes), fields_of(ballots.data)
    settings: dict[str, dict[str, str]] = {}
    left, right, group, prompt = (
        [_field(name, ballots.data, fields) for name in options.named(role) if name]
        for role in ("left", "right", "group", "prompt")
    )
    flags = left + right if left and right else []
    for question in ballots.form.questions:
        own = policy.question(question.name)
        items = flags or [name for name in (own.left_item, own.right_item) if name]
        if is_comparison(question, own):
            settings[question.name] = {"group": group[0]} if group else {}
            question = replace(question, context=tuple(map(Shown, prompt)) or question.context)
        if is_comparison(question, own) and items:
            if not question.left:
                question = _with_sides(question, (items[0], items[1]), ballots.data, fields)
            if flags and question.left and question.left.field != flags[0]:
                settings[question.name] |= {"left_item": flags[0], "right_item": flags[1]}
        elif is_comparison(question, own) and not question.left:
            twins = twin_fields(fields)
            hint = twins[0] if twins else ("FIELD", "FIELD")
            notes.append(
                f"The export does not say what {question.name!r} showed on each side, so each task gets a side and "
                f"nothing is ranked. For a ranking, pass --label-config FILE, or --left {hint[0]} --right {hint[1]}."
            )
        questions.append(question)
    if flags and questions and not any(is_comparison(each, policy.question(each.name)) for each in questions):
        raise UserError(
            "--left and --right are for comparisons, and there is no Pairwise control. If a Choices control names "
            f"sides, map its choices with `sides` under [defaults.questions.{questions[0].name}] in the config file."
        )
    form = replace(ballots.form, questions=tuple(questions))
    return replace(ballots, form=form, notes=tuple(notes)), {name: own for name, own in settings.items() if own}


def _field(name: str, data: Data, fields: list[str]) -> str:
    name = name.removeprefix("$")
    if not data or any(field_value(row, name) is not None for row in data.values()):
        return name
    if not (alike := [field for field in fields if plain(field) == plain(name)]):
        raise UserError(f"No task has the field {name!r}. They have {listing(fields)}.")
    return alike[0]


def _with_sides(question: Question, items: tuple[str, str], data: Data, fields: list[str]) -> Question:
    left, right = (Shown(field, _tag(field, data)) for field in authors_of(items, data) or items)
    prompts = [field for tier in NAMES["prompt"] for field in fields if plain(field) in tier and field not in items]
    return replace(question, left=left, right=right, context=question.context or tuple(map(Shown, prompts[:1])))


def _tag(field: str, data: Data) -> str:
    first = next((value for row in data.values() if (value := field_value(row, field))), "")
    return "image" if isinstance(first, str) and _PICTURE.fullmatch(first) else "text"


def _distinct(fields: tuple[str, str], data: Data) -> int:
    return len({item_name(field_value(row, field)) for row in data.values() for field in fields})
