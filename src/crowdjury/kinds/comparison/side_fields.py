"""Tell which fields of a task were shown on each side, and which only name their authors."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from statistics import fmean
from typing import Any

from crowdjury.errors import UserError
from crowdjury.kinds.comparison.winners import side_of_choice
from crowdjury.model.ballots import Ballots
from crowdjury.model.fields import Data, field_value, item_name, plain, twin_fields
from crowdjury.model.policy import Policy, QuestionPolicy
from crowdjury.model.questions import Form, Question, Shown
from crowdjury.sheets.options import InputOptions
from crowdjury.sheets.sheet import NAMES, fields_of, is_number, listing
from crowdjury.sheets.source import Source, with_settings

_CONTENT = re.compile("response|answer|conversation|completion|output|text|summary")
_AUTHOR = re.compile("model|system|author|policy|generator|method|checkpoint|llm")
_PROMPT = re.compile("|".join(name for tier in NAMES["prompt"] for name in tier))
_PICTURE = re.compile(r"\S+\.(png|jpe?g|gif|webp|bmp|svg)(\?\S*)?|data:image/.*", re.IGNORECASE | re.DOTALL)


def authors_of(named: tuple[str, str], data: Data, surely: bool = False) -> tuple[str, str] | None:
    """If `named` are authors (model_a, model_b), the fields with their work (response_a, response_b).

    The sign is that there are more different texts than names. `surely` says that they are known to be authors.
    """
    others = [twins for twins in twin_fields(fields_of(data)) if not {*twins} & {*named}]
    content = [twins for twins in others if _CONTENT.search(plain(twins[0])) and _has_words(twins[0], data)]
    if surely:
        return content[0] if content else None
    # A score or a length for each side varies too, but nobody is shown one.
    content += [twins for twins in others if _tag(twins[0], data) == "image"]
    return next((twins for twins in content if _distinct(twins, data) > _distinct(named, data)), None)


def leaderboard_hint(question: Question, policy: QuestionPolicy, ballots: Ballots, where: str) -> list[str]:
    """A hint for when answers are compared, and the data also names the models that wrote them."""
    if question.left and question.right and policy.left_item in (None, question.left.field):
        shown, models = (question.left.field, question.right.field), _models(ballots.data)
        if models and _distinct(shown, ballots.data) > _distinct(models, ballots.data):
            return [f"The tasks name the models. For their leaderboard too, pass {_flags(models)}."]
    return []


def model_fields(question: Question, policy: QuestionPolicy, data: Data) -> tuple[str, str] | None:
    """The fields that name who wrote each side's answer."""
    if question.left and policy.left_item and policy.right_item and policy.left_item != question.left.field:
        return (policy.left_item, policy.right_item) if question.per_task else _models(data)
    return _models(data)


def leaderboard_settings(question: Question, policy: QuestionPolicy, data: Data) -> dict[str, Any]:
    """The keys that would rank the models, where tasks name them and the policy does not yet. Otherwise none."""
    if policy.left_item or question.kind not in ("comparison", "label") or not (question.left and question.right):
        return {}
    shown, models = (question.left.field, question.right.field), _models(data)
    if not models or _distinct(shown, data) <= _distinct(models, data):
        return {}
    if shown[::-1] in twin_fields(shown):  # the form shows the second answer on the left
        models = (models[1], models[0])
    keys = {"left_item": models[0], "right_item": models[1], "per_task": True}
    if question.kind == "comparison":
        return keys
    sides = {choice: side_of_choice(choice) for choice in question.choices}
    is_clear = all(sides.values()) and {"left", "right"} <= {*sides.values()} and shown in twin_fields(shown)
    return keys | {"sides": sides} if is_clear else {}


def place_sides(ballots: Ballots, policy: Policy, options: InputOptions) -> tuple[Ballots, Policy]:
    """Give an export's comparisons the sides, the group and the prompt that the flags or the policy name."""
    questions, notes, fields = list(ballots.form.questions), list(ballots.notes), fields_of(ballots.data)
    left, right, group, prompt = (
        [_field(name, ballots.data, fields) for name in options.named(role) if name]
        for role in ("left", "right", "group", "prompt")
    )
    flags = left + right if left and right else []
    compared = {at: question for at, question in enumerate(questions) if question.kind == "comparison"}
    if flags and questions and not compared:
        raise UserError(
            "--left and --right are for comparisons, and there is no Pairwise control. If a Choices control names "
            f"sides, map its choices with `sides` under [defaults.questions.{questions[0].name}] in the config file."
        )
    for at, question in compared.items():
        own, settings = policy.question(question.name), {"group": group[0]} if group else {}
        items = flags or [name for name in (own.left_item, own.right_item) if name]
        question = replace(question, context=tuple(map(Shown, prompt)) or question.context)
        if items and not question.left:
            question = _with_sides(question, (items[0], items[1]), ballots.data, fields)
        if not question.left:
            notes.append(
                f"The export does not say what {question.name!r} showed on each side, so each task gets a side and "
                f"nothing is ranked. {_sides_hint(ballots.data)}"
            )
        elif flags and question.left.field != flags[0]:
            settings |= {"left_item": flags[0], "right_item": flags[1]}
        questions[at], policy = question, with_settings(policy, {question.name: settings} if settings else {})
    return replace(ballots, form=replace(ballots.form, questions=tuple(questions)), notes=tuple(notes)), policy


def swapping_fields(form: Form, sources: Sequence[Source], options: InputOptions) -> list[tuple[str, str]]:
    """The pairs of fields that change places when a task is mirrored; the first that differs decides."""
    shown = [(each.left.field, each.right.field) for each in form.questions if each.left and each.right]
    settings = [own for source in sources for own in source.settings.values()]
    named = [(own["left_item"], own["right_item"]) for own in settings if "left_item" in own]
    flags = [(options.left, options.right)] if options.left and options.right else []
    return (shown + named + flags) or twin_fields(fields_of(sources[0].ballots.data))


def _sides_hint(data: Data) -> str:
    if models := _models(data):
        return f"For a leaderboard of the models, pass {_flags(models)}."
    twins = twin_fields(fields_of(data))
    worded = [each for each in twins if _has_words(each[0], data)] or twins
    # Prefer pictures, then the longest texts: an id or a title is shorter than what was compared.
    best = max(worded, key=lambda each: (_tag(each[0], data) == "image", _length(each[0], data)), default=None)
    return f"To say it, pass --label-config FILE, or {_flags(best or ('FIELD', 'FIELD'))}."


def _flags(twins: tuple[str, str]) -> str:
    return f"--left {shlex.quote(twins[0])} --right {shlex.quote(twins[1])}"


def _models(data: Data) -> tuple[str, str] | None:
    """Twin fields that are named as authors are, and whose values come back from task to task."""
    named = [twins for twins in twin_fields(fields_of(data)) if _AUTHOR.search(plain(twins[0]))]
    short = [twins for twins in named if _has_words(twins[0], data) and _length(twins[0], data) < 100]
    return next((twins for twins in short if 1 < _distinct(twins, data) <= max(2, len(data))), None)


def _texts(field: str, data: Data) -> list[str]:
    return [text for row in islice(data.values(), 1000) if (text := item_name(field_value(row, field)))]


def _has_words(field: str, data: Data) -> bool:
    """Not a length or a score, which nobody is asked to compare."""
    return not all(map(is_number, _texts(field, data)))


def _length(field: str, data: Data) -> float:
    return fmean(map(len, _texts(field, data) or [""]))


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
    if not any(_has_words(field, data) for field in prompts):
        # Such as input_report or user_prompt. A type, a language or an id is one word.
        sided = {field for twins in twin_fields(fields) for field in twins}
        alike = [field for field in fields if field not in sided and _PROMPT.search(plain(field))]
        prompts = [field for field in alike if any(" " in text for text in _texts(field, data))]
        prompts = [] if prompts[1:] else prompts
    return replace(question, left=left, right=right, context=question.context or tuple(map(Shown, prompts[:1])))


def _tag(field: str, data: Data) -> str:
    first = next((value for row in data.values() if (value := field_value(row, field))), "")
    return "image" if isinstance(first, str) and _PICTURE.fullmatch(first) else "text"


def _distinct(fields: tuple[str, str], data: Data) -> int:
    return len({item_name(field_value(row, field)) for row in data.values() for field in fields})
