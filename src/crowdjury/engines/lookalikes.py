"""Catch gold whose ids are of another type than the votes'."""

from collections.abc import Collection
from typing import Any


def refuse_lookalikes(name: str, voted: Collection[Any], gold: Collection[Any]) -> None:
    """Gold may bring a new task, class or item, but one that reads the same as a voted one is a slip of type."""
    known, by_text = set(voted), {str(value): value for value in voted}
    for value in gold:
        if value not in known and str(value) in by_text:
            raise ValueError(
                f"gold {name} {value!r} matches the votes' {by_text[str(value)]!r} only as text: use one type"
            )
