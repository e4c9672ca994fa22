"""An answer is a sorted JSON list of options, or of paths to them. The empty list says that none applies."""

from collections.abc import Iterable
from typing import Any

import msgspec

from crowdjury.engines.sets.votes import Path, sort_key, tips, with_ancestors

NONE = "[]"
DEEPEST = 20  # levels of a path


def is_option(value: Any) -> bool:
    return isinstance(value, str | int | float) and value != ""


def paths(answer: str) -> list[Path]:
    return [as_path(each) for each in msgspec.json.decode(answer)]


def as_path(option: Any) -> Path:
    return tuple(option) if isinstance(option, list) else (option,)


def nodes(answer: str) -> set[Path]:
    return with_ancestors(paths(answer)) - {()}


def as_answer(given: Iterable[Path], nested: bool) -> str:
    ordered = sorted(tips(given), key=sort_key)
    return msgspec.json.encode(ordered if nested else [path[0] for path in ordered]).decode()


def words(path: Iterable[Any]) -> str:
    return " / ".join(map(str, path))
