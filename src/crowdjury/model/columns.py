"""Tables as plain arrays: a result is laid out after every vote, and pandas costs a millisecond a step."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

Table = dict[str, np.ndarray]


def table_of(frame: pd.DataFrame) -> Table:
    """Numbers keep their type, with NaN for a gap. Anything else becomes objects, with None."""
    return {
        str(name): column.to_numpy()
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf"
        else column.to_numpy(object, na_value=None)
        for name, column in frame.items()
    }


def with_types(frame: pd.DataFrame, types: Mapping[str, Any]) -> pd.DataFrame:
    """As `astype`, which takes the whole frame apart and joins it again, however few of its columns change."""
    present = dict(zip(frame.columns.tolist(), frame.dtypes, strict=True))
    return frame.assign(**{name: frame[name].astype(to) for name, to in types.items() if present[name] != to})


def length(table: Table) -> int:
    return len(next(iter(table.values()), ()))


def take(table: Table, rows: Any) -> Table:
    return {name: column[rows] for name, column in table.items()}


def objects(values: Sequence[Any]) -> np.ndarray:
    """One cell for each value, even if the values are lists."""
    return np.fromiter(values, object, len(values))


def places(among: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where each wanted value is among distinct ones, or -1."""
    return pd.Index(among, dtype=object).get_indexer(pd.Index(wanted, dtype=object))


def pick(column: np.ndarray, rows: np.ndarray, gap: Any = np.nan) -> np.ndarray:
    """The column's cells at `rows`, where -1 gives `gap`."""
    return np.append(column, np.array([gap]))[rows]


def natural_places(values: np.ndarray) -> np.ndarray:
    """Each value's place in the order that people expect: letter case aside, and w2 before w10."""
    if pd.api.types.infer_dtype(values) != "integer":
        padded = (re.sub(r"[0-9]+", lambda digits: digits[0].zfill(40), str(key).casefold()) for key in values)
        values = objects(list(padded))
    return np.argsort(np.argsort(values, kind="stable"))


def lists_by(owner: np.ndarray, values: np.ndarray, size: int, most: int | None = None) -> np.ndarray:
    """For each of `size` owners, the list of its first `most` values."""
    order = np.argsort(owner, kind="stable")
    bounds, cells = np.searchsorted(owner[order], np.arange(size + 1)).tolist(), values[order].tolist()
    return objects([cells[bounds[at] : bounds[at + 1]][:most] for at in range(size)])
