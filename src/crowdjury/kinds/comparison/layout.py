"""Work out what a comparison project compares: its items, its groups, and whether tasks share verdicts."""

import re
from dataclasses import dataclass
from itertools import product

import pandas as pd

from crowdjury.errors import UserError
from crowdjury.model.fields import Data, is_bookkeeping, item_name, names_a_prompt, root, twin_fields
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import OBJECTS, Question, Shown, shown_value

# Items recur when this share of tasks have one in common with another task. A few duplicates do not make a ranking.
RECURRING_SHARE = 0.1
# A number, a flag, a date or a time, or a code such as "p-017" or a UUID.
_CODE = re.compile(r"|true|false|[\d\s.,:/+eETZ-]+(UTC|GMT|[AP]M)?|(?=\D*\d)[\w-]+", re.ASCII)
_PROSE = re.compile(r"\S\s+\S+\s+\S|[^\x00-\u024f]{5}")


@dataclass(frozen=True)
class Layout:
    sides: pd.DataFrame  # index task: left, right, and group where the data gives one; lacks tasks without items
    per_task: bool  # a task's verdict comes from its own votes
    ranked: bool  # a ranking of the items means something
    notes: tuple[str, ...] = ()  # what the user should know about the guess
    prompt: tuple[str, ...] = ()  # the fields whose text is the group, where the policy names none


def lay_out_as_before(
    question: Question, policy: QuestionPolicy, data: Data, per_task: bool, ranked: bool, prompt: tuple[str, ...]
) -> Layout:
    """For a few of a project's tasks, given what `lay_out` decided for the whole of it."""
    sides, fields = _sides(_sources(question, policy), data).dropna(), list(prompt)
    if fields:
        sides = sides.assign(group=_joined(_table(data, fields, sides.index).reindex(columns=fields, fill_value="")))
    return Layout(sides, per_task, ranked, prompt=prompt)


def lay_out(question: Question, policy: QuestionPolicy, data: Data) -> Layout:
    shown = (question.left, question.right) if question.left and question.right else None
    named, columns = bool(policy.left_item and policy.right_item), _sources(question, policy)
    sides = _sides(columns, data)
    if not columns:
        return Layout(sides, per_task=True, ranked=False)

    for name, source in columns.items():
        if data and sides[name].isna().all():
            known = ", ".join(map(repr, next(iter(data.values()))))
            raise UserError(
                f"No task has the field {source.field!r} that question {question.name!r} needs. They have {known}."
            )
    sides = sides.dropna()

    if policy.per_task is not None:
        return Layout(sides, policy.per_task, ranked=named or not policy.per_task or _items_recur(sides))
    if named and _items_are_authors(sides, question, data):
        return Layout(sides, per_task=True, ranked=True)

    placed = {field for source in (*columns.values(), *(shown or ())) for field in source.fields}
    placed |= {each.field for each in question.context if each.is_serial}
    seen = _table(data, [each.field for each in question.context if each.field not in placed], sides.index)
    prompts = seen.drop(columns=_item_fields(sides, seen))
    context = _joined(prompts)
    ranked = named or _items_recur(sides)
    # A comparison holds only under its own prompt, so items are ranked within each prompt or not at all.
    if policy.group and (context.groupby(sides["group"]).nunique() > 1).any():
        return Layout(sides, per_task=True, ranked=ranked)
    pooled = sides if policy.group or context.nunique() <= 1 else sides.assign(group=context)
    prompt = () if pooled is sides else tuple(prompts)
    if not _items_recur(pooled):
        return Layout(sides, per_task=True, ranked=ranked)

    explained = {*placed, *seen, *map(root, (*placed, *seen))}
    others = [field for field in dict.fromkeys(key for row in data.values() for key in row) if field not in explained]
    # A table says nothing of a screen, but an export without its config may have shown any of its fields.
    maybe_shown = bool(question.to_name) and not question.from_config
    if field := _differing_field(pooled, _table(data, others, sides.index), maybe_shown):
        note = (
            f"Tasks that share items in {question.name!r} differ in {field!r}, so each is judged by its own votes. "
            f"If that field does not matter, set per_task = false. To rank within it, set group = {field!r}."
        )
        return Layout(pooled, per_task=True, ranked=True, notes=(note,), prompt=prompt)
    return Layout(pooled, per_task=False, ranked=True, prompt=prompt)


def _sources(question: Question, policy: QuestionPolicy) -> dict[str, Shown]:
    """Where a task's data names its left item, its right item and its group. Empty if the items are unknown."""
    if policy.left_item and policy.right_item:
        items = {"left": Shown(policy.left_item), "right": Shown(policy.right_item)}
    elif question.left and question.right:
        items = {"left": question.left, "right": question.right}
    else:
        return {}
    return items | ({"group": Shown(policy.group)} if policy.group else {})


def _sides(sources: dict[str, Shown], data: Data) -> pd.DataFrame:
    if sources:
        return pd.DataFrame({name: _column(data, source) for name, source in sources.items()})
    sides = pd.DataFrame({side: [f"{task}:{side}" for task in data] for side in ("left", "right")}, dtype=object)
    return sides.set_axis(pd.Index(list(data), dtype=object))


def _column(data: Data, shown: Shown) -> pd.Series:
    values = [item_name(shown_value(row, shown)) for row in data.values()]
    return pd.Series(values, index=pd.Index(list(data), dtype=object), dtype=object)


def _table(data: Data, fields: list[str], index: pd.Index) -> pd.DataFrame:
    """The text of each field that some task has."""
    columns = {field: _column(data, Shown(field)).reindex(index) for field in fields}
    return pd.DataFrame({field: text.fillna("") for field, text in columns.items() if text.notna().any()}, index)


def _joined(table: pd.DataFrame) -> pd.Series:
    return pd.Series([" | ".join(parts) for parts in table.to_numpy(object)], table.index, dtype=object)


def _items_recur(sides: pd.DataFrame) -> bool:
    both = pd.concat([sides.drop(columns="right"), sides.drop(columns="left").rename(columns={"right": "left"})])
    both = both.reset_index(names="task").drop_duplicates()  # an item on both sides of one task has not recurred
    shared = both.loc[both.drop(columns="task").duplicated(keep=False), "task"].nunique()
    return shared > 0 and shared >= RECURRING_SHARE * len(sides)


def _items_are_authors(sides: pd.DataFrame, question: Question, data: Data) -> bool:
    """Whether a named item is the author of what is shown (a model), and not merely its id."""
    if not (question.left and question.right):
        return sum(shown.tag in OBJECTS for shown in question.context) > 2
    shown = pd.concat([_column(data, side).reindex(sides.index) for side in (question.left, question.right)])
    pairs = pd.DataFrame({"item": [*sides["left"], *sides["right"]], "shown": shown.to_numpy()})
    if "group" in sides:
        pairs["group"] = [*sides["group"]] * 2
    return bool(pairs.drop_duplicates().drop(columns="shown").duplicated().any())


def _item_fields(sides: pd.DataFrame, fields: pd.DataFrame) -> list[str]:
    """Pairs of fields, such as title1 and title2, that have one value for each item on whichever side it is.

    `fields` has the rows of `sides`, with a column of text for each field.
    """
    lefts, rights = sides.drop(columns="right"), sides.drop(columns="left").rename(columns={"right": "left"})
    varying = [field for field in fields if fields[field].nunique() > 1]
    candidates = twin_fields(fields)
    if sides["left"].isin(sides["right"]).any():  # items change sides, so such fields can be found by their values
        of_left, of_right = ([each for each in varying if _determines(side, fields[each])] for side in (lefts, rights))
        candidates += product({*of_left} - {*of_right}, {*of_right} - {*of_left})
    items = pd.concat([lefts, rights])
    return [
        field for pair in candidates if _determines(items, pd.concat(fields[each] for each in pair)) for field in pair
    ]


def _differing_field(sides: pd.DataFrame, fields: pd.DataFrame, maybe_shown: bool) -> str | None:
    """A field that differs between tasks that show one pair. If it was `maybe_shown`, any prose that differs too."""
    left, right = sides["left"], sides["right"]
    pairs = sides.assign(left=left.where(left < right, right), right=right.where(left < right, left))
    fields = fields[[name for name in fields if names_a_prompt(name) or not _is_metadata(name, fields[name])]]
    for name in fields.columns.drop(_item_fields(sides, fields)):
        values = fields[name]
        if _names_the_pair(sides, values):
            continue
        if not _determines(pairs, values):
            return name
        if maybe_shown and any(map(_PROSE.search, values)) and not _determines(sides.assign(left="", right=""), values):
            return name
    return None


def _is_metadata(name: str, values: pd.Series) -> bool:
    return all(map(_CODE.fullmatch, values)) or (is_bookkeeping(name) and not any(map(_PROSE.search, values)))


def _determines(keys: pd.DataFrame, values: pd.Series) -> bool:
    """Whether rows with the same keys always have the same value."""
    return not keys.assign(value=values.to_numpy()).drop_duplicates().duplicated(list(keys)).any()


def _names_the_pair(sides: pd.DataFrame, values: pd.Series) -> bool:
    """Whether every value is one wording around the task's own items, such as "apple vs pear"."""
    wordings = set()
    for left, right, value in zip(sides["left"], sides["right"], values, strict=True):
        longer, shorter = sorted((left, right), key=len, reverse=True)
        wordings.add(value.replace(longer, "", 1).replace(shorter, "", 1))
        if len(wordings) > 1:
            return False
    return True
