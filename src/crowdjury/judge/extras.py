"""Tell which of a task's other fields may change what a comparison asks.

`sides` is a layout's table of items, and `fields` has the same rows, with a column of text for each field.
"""

import re

import pandas as pd

from crowdjury.labelstudio.fields import is_bookkeeping, names_a_prompt, twin_fields

# A number, a flag, a date or a time, or a code such as "p-017" or a UUID.
_CODE = re.compile(r"|true|false|[\d\s.,:/+eETZ-]+(UTC|GMT|[AP]M)?|(?=\D*\d)[\w-]+", re.ASCII)
_PROSE = re.compile(r"\S\s+\S+\s+\S|[^\x00-\u024f]{5}")


def travelling(sides: pd.DataFrame, fields: pd.DataFrame) -> list[str]:
    """Twin fields, such as title1 and title2, that have one value for each item on whichever side it is."""
    items = pd.concat([sides.drop(columns="right"), sides.drop(columns="left").rename(columns={"right": "left"})])
    return [
        field
        for left, right in twin_fields(fields)
        if _decides(items, pd.concat([fields[left], fields[right]]))
        for field in (left, right)
    ]


def unexplained(sides: pd.DataFrame, fields: pd.DataFrame, maybe_shown: bool) -> str | None:
    """A field that differs between tasks that show one pair. If it was `maybe_shown`, any prose that differs too."""
    left, right = sides["left"], sides["right"]
    pairs = sides.assign(left=left.where(left < right, right), right=right.where(left < right, left))
    for field, values in fields.drop(columns=travelling(sides, fields)).items():
        name = str(field)
        if not names_a_prompt(name) and _harmless(name, values, sides):
            continue
        if not _decides(pairs, values):
            return name
        if maybe_shown and any(map(_PROSE.search, values)) and not _decides(sides.assign(left="", right=""), values):
            return name
    return None


def _harmless(name: str, values: pd.Series, sides: pd.DataFrame) -> bool:
    return (
        is_bookkeeping(name)
        or all(map(_CODE.fullmatch, values))
        or _names_the_pair(sides, values)
        or any(_follows(sides, other, values) for other in ("left", "right"))
    )


def _decides(keys: pd.DataFrame, values: pd.Series) -> bool:
    """Whether rows with the same keys always have the same value."""
    return not keys.assign(value=values.to_numpy()).drop_duplicates().duplicated(list(keys)).any()


def _follows(sides: pd.DataFrame, other: str, values: pd.Series) -> bool:
    """Whether one side's item keeps its value although the item on the `other` side changes."""
    keys = sides.drop(columns=other)
    return _decides(keys, values) and not _decides(keys, sides[other])


def _names_the_pair(sides: pd.DataFrame, values: pd.Series) -> bool:
    """Whether every value is one wording around the task's own items, such as "apple vs pear"."""
    wordings = set()
    for left, right, value in zip(sides["left"], sides["right"], values, strict=True):
        longer, shorter = sorted((left, right), key=len, reverse=True)
        wordings.add(value.replace(longer, "", 1).replace(shorter, "", 1))
        if len(wordings) > 1:
            return False
    return True
