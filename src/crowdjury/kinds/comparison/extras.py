"""Tell which of a task's other fields may change what a comparison asks.

`sides` is a layout's table of items, and `fields` has the same rows, with a column of text for each field.
"""

import re
from itertools import product

import pandas as pd

from crowdjury.model.fields import is_bookkeeping, names_a_prompt, twin_fields

# A number, a flag, a date or a time, or a code such as "p-017" or a UUID.
_CODE = re.compile(r"|true|false|[\d\s.,:/+eETZ-]+(UTC|GMT|[AP]M)?|(?=\D*\d)[\w-]+", re.ASCII)
_PROSE = re.compile(r"\S\s+\S+\s+\S|[^\x00-\u024f]{5}")


def travelling(sides: pd.DataFrame, fields: pd.DataFrame) -> list[str]:
    """Pairs of fields, such as title1 and title2, that have one value for each item on whichever side it is."""
    lefts, rights = sides.drop(columns="right"), sides.drop(columns="left").rename(columns={"right": "left"})
    varying = [field for field in fields if fields[field].nunique() > 1]
    candidates = twin_fields(fields)
    if sides["left"].isin(sides["right"]).any():  # an item that changes sides gives away twins of any name
        of_left, of_right = ([each for each in varying if _decides(side, fields[each])] for side in (lefts, rights))
        candidates += product({*of_left} - {*of_right}, {*of_right} - {*of_left})
    items = pd.concat([lefts, rights])
    return [field for pair in candidates if _decides(items, pd.concat(fields[each] for each in pair)) for field in pair]


def unexplained(sides: pd.DataFrame, fields: pd.DataFrame, maybe_shown: bool) -> str | None:
    """A field that differs between tasks that show one pair. If it was `maybe_shown`, any prose that differs too."""
    left, right = sides["left"], sides["right"]
    pairs = sides.assign(left=left.where(left < right, right), right=right.where(left < right, left))
    fields = fields[[name for name in fields if names_a_prompt(name) or not _is_filing(name, fields[name])]]
    for name in fields.columns.drop(travelling(sides, fields)):
        values = fields[name]
        if _names_the_pair(sides, values):
            continue
        if not _decides(pairs, values):
            return name
        if maybe_shown and any(map(_PROSE.search, values)) and not _decides(sides.assign(left="", right=""), values):
            return name
    return None


def _is_filing(name: str, values: pd.Series) -> bool:
    return all(map(_CODE.fullmatch, values)) or (is_bookkeeping(name) and not any(map(_PROSE.search, values)))


def _decides(keys: pd.DataFrame, values: pd.Series) -> bool:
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
