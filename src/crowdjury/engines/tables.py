"""What all engines do with tables: check the caller's, count repeated answers, and fill the gaps in a result."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

GoldByTask: TypeAlias = Mapping[Any, Any] | pd.Series


def check_table(table: pd.DataFrame, name: str, columns: Sequence[str], needs: str = "") -> None:
    """Each of `columns` must be there once, with a value in every row. `needs` describes them, if a list will not."""
    needs = needs or f"{', '.join(columns[:-1])} and {columns[-1]}"
    if not isinstance(table, pd.DataFrame):
        raise ValueError(f"{name} must be a DataFrame with columns {needs}, not a {type(table).__name__}")
    found = list(table.columns)
    for column in columns:
        if found.count(column) != 1:
            problem = "more than one" if column in found else "no"
            raise ValueError(f"{name} has {problem} column {column!r}: it needs {needs}, and has {found}")
    for column in columns:
        if len(empty := table.index[table[column].isna()]):
            raise ValueError(
                f"in {name}, column {column!r} is empty in {len(empty)} of {len(table)} rows, first in row {empty[0]}: "
                "fill those rows or drop them"
            )


def most_frequent(group: np.ndarray, answer: np.ndarray, n_answers: int) -> tuple[np.ndarray, np.ndarray]:
    """The groups, sorted, and each one's most frequent answer. A group whose top answers tie is left out."""
    keys, times = np.unique(group * n_answers + answer, return_counts=True)
    is_first = np.diff(keys // n_answers, prepend=-1) != 0
    if not is_first.all():
        run = np.cumsum(is_first) - 1
        is_top = times == np.maximum.reduceat(times, np.flatnonzero(is_first))[run]
        keys = keys[is_top & (np.bincount(run, is_top)[run] == 1)]
    return np.divmod(keys, n_answers)


def or_nan(values: np.ndarray | None, rows: np.ndarray) -> np.ndarray:
    """Those rows of the values, or NaN if the engine does not model them."""
    return np.full(len(rows), np.nan) if values is None else values[rows].astype(float)


def or_na(flags: np.ndarray | None, rows: np.ndarray) -> pd.api.extensions.ExtensionArray:
    return pd.array(or_nan(flags, rows), dtype="boolean")
