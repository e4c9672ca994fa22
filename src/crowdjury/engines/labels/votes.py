"""Check a table of votes, and number its tasks, workers and classes in an order that ignores the order of its rows."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from crowdjury.engines.lookalikes import refuse_lookalikes

COLUMNS = ("task", "worker", "label")
NO_GOLD = -1

Gold: TypeAlias = Mapping[Any, Any] | pd.Series


@dataclass(frozen=True)
class Votes:
    """One vote per task and worker, as positions in `tasks`, `workers` and `classes`, sorted by task and worker."""

    task: np.ndarray
    worker: np.ndarray
    label: np.ndarray
    gold: np.ndarray
    """For each task its gold class, or NO_GOLD."""
    tasks: pd.Index
    workers: pd.Index
    classes: pd.Index

    @property
    def n_tasks(self) -> int:
        return len(self.tasks)

    @property
    def n_workers(self) -> int:
        return len(self.workers)

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @cached_property
    def per_task(self) -> np.ndarray:
        return np.bincount(self.task, minlength=self.n_tasks)

    @cached_property
    def per_worker(self) -> np.ndarray:
        return np.bincount(self.worker, minlength=self.n_workers)

    @cached_property
    def checked(self) -> np.ndarray:
        """False for a task with a lone vote and no gold. Nothing can contradict that vote, so no fit learns from it."""
        return (self.per_task != 1) | (self.gold != NO_GOLD)

    @cached_property
    def tally(self) -> np.ndarray:
        """Tasks by classes: how many votes each class got."""
        cells = np.bincount(self.task * self.n_classes + self.label, minlength=self.n_tasks * self.n_classes)
        return cells.reshape(self.n_tasks, self.n_classes)

    @cached_property
    def answers(self) -> sparse.csr_array:
        """Tasks by (worker, answer), with a 1 for each vote: an E-step or an M-step is one product with it."""
        starts = np.concatenate([[0], np.cumsum(self.per_task)])
        entries = (np.ones(len(self.task)), self.worker * self.n_classes + self.label, starts)
        return sparse.csr_array(entries, shape=(self.n_tasks, self.n_workers * self.n_classes))

    def with_gold(self, probabilities: np.ndarray) -> np.ndarray:
        """A copy of a tasks-by-classes array in which each gold task is certain."""
        known = self.gold != NO_GOLD
        certain = probabilities.copy()
        certain[known] = self.gold[known, None] == np.arange(self.n_classes)
        return certain


def encode(votes: pd.DataFrame, gold: Gold | None) -> Votes:
    _check_table(votes)
    known = _check_gold(gold)
    tasks, task, gold_task = _number(votes["task"], list(known))
    workers, worker, _ = _number(votes["worker"], [])
    classes, label, gold_label = _number_classes(votes["label"], known)
    task, worker, label = _one_vote_each(task, worker, label, len(workers), len(classes))

    gold_class = np.full(len(tasks), NO_GOLD)
    gold_class[gold_task] = gold_label
    has_votes = np.bincount(worker, minlength=len(workers)) > 0
    worker = (np.cumsum(has_votes) - 1)[worker]
    return Votes(task, worker, label, gold_class, tasks.rename("task"), workers[has_votes].rename("worker"), classes)


def _check_table(votes: pd.DataFrame) -> None:
    if not isinstance(votes, pd.DataFrame):
        raise ValueError(f"votes must be a DataFrame with columns task, worker and label, not a {type(votes).__name__}")
    found = list(votes.columns)
    for column in COLUMNS:
        if found.count(column) != 1:
            problem = "more than one" if column in found else "no"
            raise ValueError(f"votes has {problem} column {column!r}: it needs task, worker and label, and has {found}")
    for column in COLUMNS:
        empty = votes.index[votes[column].isna()]
        if len(empty):
            raise ValueError(
                f"column {column!r} is empty in {len(empty)} of {len(votes)} rows, first in row {empty[0]}: "
                "fill those rows or drop them"
            )


def _check_gold(gold: Gold | None) -> dict[Any, Any]:
    if gold is not None and not isinstance(gold, Mapping | pd.Series):
        raise ValueError(f"gold must be a mapping or a Series from task to label, not a {type(gold).__name__}")
    known: dict[Any, Any] = {}
    for task, label in () if gold is None else gold.items():
        if pd.isna(task) is True or pd.isna(label) is True:
            raise ValueError(f"gold has task {task!r} with label {label!r}: leave out the tasks that are not known")
        if not isinstance(label, Hashable):
            raise ValueError(f"gold label {label!r} of task {task!r} is not hashable: use a string, number or tuple")
        if known.setdefault(task, label) != label:
            raise ValueError(f"gold gives task {task!r} both {known[task]!r} and {label!r}: keep one")
    return known


def _index(values: list[Any]) -> pd.Index:
    """An index that changes no value: left to itself, pandas makes floats of [1, 2.5] and a MultiIndex of tuples."""
    one_type = len({type(value) for value in values}) == 1
    return pd.Index(values, dtype=None if one_type else object, tupleize_cols=False)


def _number(column: pd.Series, extra: list[Any]) -> tuple[pd.Index, np.ndarray, np.ndarray]:
    """The sorted values of the column and the extras, and each one's positions among them."""
    try:
        codes, found = pd.factorize(column)
        position = {value: code for code, value in enumerate(found.tolist())} if extra else {}
        extra_codes = np.array([position.setdefault(value, len(position)) for value in extra], dtype=int)
    except TypeError as error:
        raise ValueError(f"each {column.name} must be hashable, such as a string, number or tuple: {error}") from None
    if len(position) > len(found):
        refuse_lookalikes(str(column.name), found.tolist(), list(position)[len(found) :])
        values = _index(list(position))
    elif isinstance(found, pd.CategoricalIndex):
        values = found.categories.take(found.codes)
    else:
        values = found
    try:
        order = values.argsort()
    except TypeError:
        order = np.argsort([f"{type(value).__name__} {value!r}" for value in values])
    rank = np.empty(len(order), dtype=int)
    rank[order] = np.arange(len(order))
    return values.take(order), rank[codes], rank[extra_codes]


def _number_classes(labels: pd.Series, gold: dict[Any, Any]) -> tuple[pd.Index, np.ndarray, np.ndarray]:
    if not isinstance(labels.dtype, pd.CategoricalDtype):
        return _number(labels, list(gold.values()))
    classes = labels.cat.categories.to_flat_index()
    position = {value: code for code, value in enumerate(classes.tolist())}
    for task, label in gold.items():
        if label not in position:
            raise ValueError(f"gold label {label!r} of task {task!r} is not a class: choose from {list(position)}")
    gold_codes = np.array([position[label] for label in gold.values()], dtype=int)
    return classes, labels.cat.codes.to_numpy(dtype=int), gold_codes


def _one_vote_each(
    task: np.ndarray, worker: np.ndarray, label: np.ndarray, n_workers: int, n_classes: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Keep the answer that a worker gave most often to a task. If answers tie, the worker has no vote there.

    Keeping the first or the last would make the result depend on the order of the rows.
    """
    if not len(task):
        return task, worker, label
    keys, times = np.unique((task * n_workers + worker) * n_classes + label, return_counts=True)
    pair = keys // n_classes
    is_first = np.diff(pair, prepend=-1) != 0
    if not is_first.all():
        starts, group = np.flatnonzero(is_first), np.cumsum(is_first) - 1
        is_top = times == np.maximum.reduceat(times, starts)[group]
        keys = keys[is_top & (np.bincount(group, is_top)[group] == 1)]
        pair = keys // n_classes
    return pair // n_workers, pair % n_workers, keys % n_classes
