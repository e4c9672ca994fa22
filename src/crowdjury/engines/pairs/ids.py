"""Ids of any type to integer codes and back. Codes follow sorted order, so that row order never matters."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd


def encode(*columns: pd.Series) -> tuple[list[np.ndarray], np.ndarray]:
    """Code several columns against one shared list of ids. A missing value is -1."""
    parts = [_factorize(column) for column in columns]
    ids = in_order(value for _, values in parts for value in values)
    position = {value: code for code, value in enumerate(ids)}
    codes = [np.array([position[value] for value in values] + [-1])[local] for local, values in parts]
    return codes, np.fromiter(ids, dtype=object, count=len(ids))


def look_up(column: pd.Series, ids: np.ndarray) -> np.ndarray:
    """Code a column against known ids. A missing or empty value is -1, and an unknown one -2."""
    local, values = _factorize(column)
    position = {"": -1} | {value: code for code, value in enumerate(ids)}
    return np.array([position.get(value, -2) for value in values] + [-1])[local]


def in_order(values: Iterable[Any]) -> list[Any]:
    """The distinct values, sorted even when their types cannot be compared."""
    distinct = list(dict.fromkeys(values))
    try:
        return sorted(distinct)
    except TypeError:
        return sorted(distinct, key=lambda value: (type(value).__name__, repr(value)))


def as_index(ids: np.ndarray, name: str | None = None) -> pd.Index:
    """An index of their natural type, unless that would change some of them (1 beside 2.5 becoming 1.0)."""
    if len(set(map(type, ids))) == 1:
        return pd.Index(ids.tolist(), name=name, tupleize_cols=False)
    return pd.Index(ids, name=name, dtype=object, tupleize_cols=False)


def _factorize(column: pd.Series) -> tuple[np.ndarray, list[Any]]:
    try:
        codes, values = pd.factorize(column)
    except TypeError as error:
        raise ValueError(
            f"column {column.name!r} holds a value that cannot be an id ({error}): use strings, numbers or tuples"
        ) from error
    return codes, values.tolist()
