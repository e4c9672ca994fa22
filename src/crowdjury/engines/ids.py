"""Ids of any type to integer codes. Codes follow sorted order, so that the order of rows never matters."""

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd


def encode_ids(*columns: pd.Series) -> tuple[list[np.ndarray], pd.Index]:
    """Code several columns against one shared index of ids. A missing value is -1."""
    parts = [_factorize(column) for column in columns]
    ids = parts[0][1] if parts else as_index([])
    places = [np.arange(len(found)) for _, found in parts]
    if any(len(found) for _, found in parts[1:]):
        position: dict[Any, int] = {}
        places = [np.array([position.setdefault(id_, len(position)) for id_ in found], int) for _, found in parts]
        ids = as_index(position) if len(position) > len(ids) else ids
    try:
        order = ids.argsort()
    except TypeError:
        order = np.argsort([f"{type(id_).__name__} {id_!r}" for id_ in ids])
    rank = np.argsort(order)
    return [np.append(rank[place], -1)[codes] for place, (codes, _) in zip(places, parts, strict=True)], ids.take(order)


def encode_with_gold(column: pd.Series, gold: Iterable[Any]) -> tuple[np.ndarray, np.ndarray, pd.Index]:
    """The codes of a column of the votes, those of the ids that gold gives for it, and the ids."""
    known = pd.Series(list(gold), dtype=object, name=column.name)
    (codes, gold_codes), ids = encode_ids(column, known)
    if len(known) and len(new := np.setdiff1d(gold_codes, codes)):
        refuse_text_matches(str(column.name), ids.delete(new).tolist(), ids[new].tolist())
    return codes, gold_codes, ids.rename(column.name)


def look_up(column: pd.Series, ids: np.ndarray) -> np.ndarray:
    """Code a column against known ids. A missing or empty value is -1, and an unknown one -2."""
    codes, found = _factorize(column)
    position = {"": -1} | {id_: code for code, id_ in enumerate(ids)}
    return np.array([position.get(id_, -2) for id_ in found] + [-1])[codes]


def as_index(ids: Iterable[Any], name: str | None = None) -> pd.Index:
    """An index that changes no value: left to itself, pandas makes floats of [1, 2.5] and a MultiIndex of tuples."""
    values = list(ids)
    return pd.Index(values, name=name, dtype=None if len(set(map(type, values))) == 1 else object, tupleize_cols=False)


def refuse_text_matches(name: str, voted: Collection[Any], gold: Collection[Any], source: str = "gold") -> None:
    """Gold may bring a new task, class or item, but '0' beside the votes' 0 is a mistake of type."""
    known, by_text = set(voted), {str(value): value for value in voted}
    for value in gold:
        if value not in known and str(value) in by_text:
            raise ValueError(
                f"{source} {name} {value!r} matches the votes' {by_text[str(value)]!r} only as text: use one type"
            )


def _factorize(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    try:
        codes, found = pd.factorize(column)
    except TypeError as error:
        raise ValueError(
            f"column {column.name!r} holds a value that cannot be an id ({error}): "
            f"each {column.name} must be hashable, such as a string, number or tuple"
        ) from None
    return codes, found.categories.take(found.codes) if isinstance(found, pd.CategoricalIndex) else found
