"""Work out what a comparison project compares: its items, its groups, and whether tasks share verdicts."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from crowdjury.errors import UserError
from crowdjury.labelstudio.questions import Question
from crowdjury.labelstudio.tasks import Id
from crowdjury.settings import QuestionPolicy

# Items recur when this share of tasks have one in common with another task. A few duplicates do not make a ranking.
RECURRING = 0.1

Data = Mapping[Id, Mapping[str, Any]]


@dataclass(frozen=True)
class Layout:
    sides: pd.DataFrame  # index task: left, right, and group where the data gives one; lacks tasks without items
    per_task: bool  # a task's verdict comes from its own votes
    ranked: bool  # a ranking of the items means something


def lay_out(question: Question, policy: QuestionPolicy, data: Data) -> Layout:
    shown = (question.left.field, question.right.field) if question.left and question.right else None
    named = (policy.left_item, policy.right_item) if policy.left_item and policy.right_item else None
    fields = named or shown
    if fields is None:
        sides = pd.DataFrame({side: [f"{task}:{side}" for task in data] for side in ("left", "right")}, dtype=object)
        return Layout(sides.set_axis(pd.Index(list(data), dtype=object)), per_task=True, ranked=False)

    columns = {"left": fields[0], "right": fields[1]} | ({"group": policy.group} if policy.group else {})
    sides = pd.DataFrame({name: _column(data, field) for name, field in columns.items()})
    for name, field in columns.items():
        if data and sides[name].isna().all():
            known = ", ".join(map(repr, next(iter(data.values()))))
            raise UserError(
                f"No task has the field {field!r} that question {question.name!r} needs. They have {known}."
            )
    sides = sides.dropna()

    if policy.per_task is not None:
        return Layout(sides, policy.per_task, ranked=bool(named) or not policy.per_task or _recur(sides))
    if named and _stand_for_many(sides, question, data):
        return Layout(sides, per_task=True, ranked=True)
    context = _context(question, data, skip=fields).reindex(sides.index)
    if policy.group or context.nunique() <= 1:
        recur = _recur(sides)
        return Layout(sides, per_task=not recur, ranked=recur or bool(named))
    # A comparison holds only under its own prompt, so items are ranked within each prompt or not at all.
    if _recur(by_prompt := sides.assign(group=context)):
        return Layout(by_prompt, per_task=False, ranked=True)
    return Layout(sides, per_task=True, ranked=bool(named) or _recur(sides))


def field_value(data: Mapping[str, Any], field: str) -> Any:
    """A task's value for a labeling config's `$field`, which may be a path such as `answers[0].text`."""
    if field in data:
        return data[field]
    value: Any = data
    for step in re.findall(r"[^.\[\]]+", field):
        if isinstance(value, list) and step.isdigit() and int(step) < len(value):
            value = value[int(step)]
        else:
            value = value.get(step) if isinstance(value, Mapping) else None
    return value


def item_name(value: Any) -> str | None:
    """Items are text, so that 7 and "7" are one item and a list can be one too."""
    if value is None or isinstance(value, str):
        return value
    return json.dumps(value, sort_keys=True, ensure_ascii=False)


def _column(data: Data, field: str) -> pd.Series:
    values = [item_name(field_value(row, field)) for row in data.values()]
    return pd.Series(values, index=pd.Index(list(data), dtype=object), dtype=object)


def _context(question: Question, data: Data, skip: tuple[str, str]) -> pd.Series:
    columns = [_column(data, shown.field).fillna("") for shown in question.context if shown.field not in skip]
    joined = [" | ".join(parts) for parts in zip(*columns, strict=True)] if columns else [""] * len(data)
    return pd.Series(joined, index=pd.Index(list(data), dtype=object), dtype=object)


def _recur(sides: pd.DataFrame) -> bool:
    both = pd.concat([sides.drop(columns="right"), sides.drop(columns="left").rename(columns={"right": "left"})])
    both = both.reset_index(names="task").drop_duplicates()  # an item on both sides of one task has not recurred
    shared = both.loc[both.drop(columns="task").duplicated(keep=False), "task"].nunique()
    return shared > 0 and shared >= RECURRING * len(sides)


def _stand_for_many(sides: pd.DataFrame, question: Question, data: Data) -> bool:
    """Whether a named item is the author of what is shown (a model), and not merely its id."""
    if not (question.left and question.right):
        return len(question.context) > 2
    shown = pd.concat([_column(data, side.field).reindex(sides.index) for side in (question.left, question.right)])
    pairs = pd.DataFrame({"item": [*sides["left"], *sides["right"]], "shown": shown.to_numpy()})
    if "group" in sides:
        pairs["group"] = [*sides["group"]] * 2
    return bool(pairs.drop_duplicates().drop(columns="shown").duplicated().any())
