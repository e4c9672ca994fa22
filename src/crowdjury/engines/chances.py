"""A model's probability for each class, as a cell in a table of its answers."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

ROUNDING = 0.05
"""How far rounding may take the sum of one answer's probabilities from 1."""


@dataclass(frozen=True, eq=False, slots=True)
class Chances:
    classes: tuple[Any, ...]
    """A table's answers share one tuple."""
    values: np.ndarray
    """NaN where none was given."""


def as_cells(classes: Iterable[Any], values: np.ndarray) -> np.ndarray:
    """A cell for each row of a table of answers by classes."""
    shared = tuple(classes)
    return np.fromiter((Chances(shared, row) for row in values.astype(np.float32)), object, len(values))


def as_table(cells: np.ndarray, classes: Sequence[Any], rename: Callable[[Any], Hashable]) -> np.ndarray:
    """Answers by these classes. A row adds up to 1, or is all 0 if its cell holds no chances for them.

    What an answer's probabilities leave of 1 is shared among the classes that it does not mention.
    """
    table, position = np.zeros((len(cells), len(classes)), np.float32), {name: at for at, name in enumerate(classes)}
    rows_of: dict[int, list[int]] = {}
    for row, cell in enumerate(cells):
        if isinstance(cell, Chances):
            rows_of.setdefault(id(cell.classes), []).append(row)
    for rows in rows_of.values():
        given = np.array([cell.values for cell in cells[rows]]).T.copy()
        known, is_silent = np.zeros((len(classes), len(rows)), np.float32), np.ones((len(classes), len(rows)), bool)
        for name, values in zip(cells[rows[0]].classes, given, strict=True):
            if (at := position.get(rename(name))) is not None:
                known[at] += np.fmax(values, 0)
                is_silent[at] &= np.isnan(values)
        if is_silent.any():
            known += is_silent * (np.maximum(1 - np.nansum(given, axis=0), 0) / np.maximum(is_silent.sum(axis=0), 1))
        table[rows] = (known / np.maximum(known.sum(axis=0), 1e-30)).T
    return table


def first_misfit(values: np.ndarray) -> int | None:
    """The first row of answers by classes that holds no probabilities, if there is one."""
    total, whole = np.nansum(values, axis=1), ~np.isnan(values).any(axis=1)
    # Two decimals on each of a hundred classes can be far off in sum.
    slack = max(ROUNDING, 0.005 * values.shape[1])
    misfit = ((values < 0) | (values > 1 + 1e-6)).any(axis=1) | (total > 1 + slack) | (whole & (total <= 0))
    return int(misfit.argmax()) if misfit.any() else None


def one_row_an_answer(models: pd.DataFrame) -> pd.DataFrame:
    """From a row for each `task`, `model` and `label` with its `probability`, to one for each task and model.

    That row is the likeliest label's, with `score` and `chances`. Rows without a probability stay as they are.
    """
    probability = pd.to_numeric(models["probability"], errors="coerce").to_numpy(float, na_value=np.nan)
    if (is_text := np.isnan(probability) & models["probability"].notna().to_numpy()).any():
        raise ValueError(f"probability {models['probability'][is_text].iloc[0]!r} is not a number such as 0.9")
    plain, models = models[np.isnan(probability)], models.drop(columns="probability")
    if len(plain):
        models, probability = models[~np.isnan(probability)], probability[~np.isnan(probability)]
    (task, tasks), (model, names), (label, classes) = (pd.factorize(models[key]) for key in ("task", "model", "label"))
    answer = task if len(names) == 1 else pd.factorize(model * len(tasks) + task)[0]
    values = np.full((answer.max(initial=-1) + 1, len(classes)), np.nan, np.float32)
    values[answer, label] = probability
    if (repeated := np.bincount(answer) > (~np.isnan(values)).sum(axis=1)).any():
        raise ValueError(f"{_whose(models, answer, repeated.argmax())} has two probabilities for one label: keep one")
    if (misfit := first_misfit(values)) is not None:
        raise ValueError(
            f"{_whose(models, answer, misfit)} has probabilities that add up to {np.nansum(values[misfit]):.3g}: "
            "each must be from 0 to 1, and together they may be at most 1"
        )
    if not len(values):
        return plain.drop(columns="probability")
    # Of labels that tie, the first by name, whatever the order of the rows.
    order = np.argsort([str(each) for each in classes])
    best = order[np.fmax(values, -1)[:, order].argmax(axis=1)]
    rows = np.flatnonzero(label == best[answer])
    found = models.iloc[rows].assign(score=probability[rows], chances=as_cells(classes, values[answer[rows]]))
    return pd.concat([found, plain.drop(columns="probability")]) if len(plain) else found


def from_columns(models: pd.DataFrame, classes: Iterable[Any]) -> pd.DataFrame:
    """As `one_row_an_answer`, from a column p_CLASS for some of these classes. Any other table stays as it is."""
    known = {f"p_{name}": name for name in classes}
    columns = [name for name in models if str(name).startswith("p_")]
    if len(columns) < 2 or not known.keys() & set(columns):
        return models
    names, values = [known.get(name, name[2:]) for name in columns], models[columns].to_numpy(float, na_value=np.nan)
    if (misfit := first_misfit(values)) is not None:
        raise ValueError(
            f"in row {models.index[misfit]} of models, the probabilities add up to {np.nansum(values[misfit]):.3g}: "
            "each must be from 0 to 1, and together they may be at most 1"
        )
    best = np.fmax(values, -1).argmax(axis=1)
    found = models.drop(columns=columns).assign(
        model=models.get("model", "classifier"),
        label=np.fromiter(names, object)[best],
        score=values[np.arange(len(best)), best],
        chances=as_cells(names, values),
    )
    return found[found["score"].notna()]


def _whose(models: pd.DataFrame, answer: np.ndarray, which: int) -> str:
    task, model = models.iloc[[(answer == which).argmax()]][["task", "model"]].to_numpy(object)[0]
    return f"the answer of {model!r} to task {task!r}"
