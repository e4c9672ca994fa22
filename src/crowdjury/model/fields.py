"""The fields of a task's data: their values, and their names as people write them."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

from crowdjury.model.tasks import Id

Data = Mapping[Id, Mapping[str, Any]]  # each task's fields

RARE_FIELDS = "(rare fields)"

_RARE, _MOST_RARE = 0.01, 100  # a share of the tasks, and a number of fields
_MARKS = (("left", "right"), ("first", "second"), ("a", "b"), ("1", "2"), ("0", "1"))
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_BOOKKEEPING = {"id", "uid", "uuid", "guid", "hash", "index", "idx", "row", "number", "batch", "round", "split"}
_BOOKKEEPING |= {"order", "seed", "at", "by", "date", "time", "timestamp", "created", "updated"}
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_PROMPT = {"prompt", "question", "query", "instruction"}


def fields_of(data: Data, tasks: Iterable[Id]) -> list[str]:
    """The fields that these tasks have, in the order in which they first appear.

    Where very many are rare, RARE_FIELDS stands for those: with a key for each task, tables would grow with the square.
    """
    rows = list(map(data.__getitem__, tasks))
    counts = Counter(chain.from_iterable(rows))
    common = [field for field, count in counts.items() if count > _RARE * len(rows)]
    return list(counts) if len(counts) - len(common) <= _MOST_RARE else [*common, RARE_FIELDS]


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


def as_cell(value: Any) -> str:
    """An apostrophe stops a spreadsheet from running text as a formula. A negative number needs none."""
    text = item_name(value) or ""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def plain(name: str) -> str:
    """A name without its letter case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold()) or name.strip()


def root(field: str) -> str:
    """The key of the task's data that a path such as `answers[0].text` starts at."""
    return re.split(r"[.\[]", field)[0]


def is_bookkeeping(name: str) -> bool:
    """Whether a field is named like pair_id, createdAt or batch: by its last word."""
    return any(word.lower() in _BOOKKEEPING for word in _WORD.findall(name)[-1:])


def names_a_prompt(name: str) -> bool:
    return any(word.lower() in _PROMPT for word in _WORD.findall(name))


def twin_fields(fields: Iterable[str]) -> list[tuple[str, str]]:
    """Pairs of fields such as answer1 and answer2, or left_image and right_image."""
    names = {plain(field): field for field in fields}
    return [(field, names[other]) for name, field in names.items() for other in _mirrors(name) if other in names]


def stem(left: str, right: str) -> str:
    """What twins' plain names share: "image" for left_image and right_image. Empty for other fields."""
    return _mirrors(plain(left)).get(plain(right), "")


def _mirrors(name: str) -> dict[str, str]:
    """What a left side's name would be on the right, each with the name less its mark."""
    ends = {name.removesuffix(a) + b: name.removesuffix(a) for a, b in _MARKS if name.endswith(a)}
    return ends | {b + name.removeprefix(a): name.removeprefix(a) for a, b in _MARKS if name.startswith(a)}
