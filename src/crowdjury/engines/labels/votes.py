"""Check a table of votes, and number its tasks, workers and classes in an order that ignores the order of its rows."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from crowdjury.engines.ids import encode_ids, encode_with_gold
from crowdjury.engines.tables import GoldByTask, check_table, most_frequent

NO_GOLD = -1


@dataclass(frozen=True)
class LabelVotes:
    """One vote per task and worker, as positions in `tasks`, `workers` and `classes`, sorted by task and worker."""

    task: np.ndarray
    worker: np.ndarray
    label: np.ndarray
    gold: np.ndarray
    """For each task its gold class, or NO_GOLD."""
    tasks: pd.Index
    workers: pd.Index
    classes: pd.Index
    time: pd.Index | None = None
    """For each vote when it was cast, as a date or a number, if the table says."""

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
        """True for a task with gold or several votes. Nothing can contradict a lone vote, so no fit learns from it."""
        return (self.per_task > 1) | (self.gold != NO_GOLD)

    @cached_property
    def known(self) -> np.ndarray:
        """The tasks that have gold."""
        return np.flatnonzero(self.gold != NO_GOLD)

    @cached_property
    def tally(self) -> np.ndarray:
        """Tasks by classes: how many votes each class got."""
        cells = np.bincount(self.task * self.n_classes + self.label, minlength=self.n_tasks * self.n_classes)
        return cells.reshape(self.n_tasks, self.n_classes)

    @cached_property
    def answers(self) -> sparse.csr_array:
        """Tasks by (worker, answer), with a 1 for each vote: an E-step or an M-step is one product with it."""
        starts = np.concatenate([[0], np.cumsum(self.per_task)])
        columns = self.worker * self.n_classes + self.label
        entries = (np.ones(len(self.task)), columns.astype(np.int32), starts.astype(np.int32))  # quicker than int64
        return sparse.csr_array(entries, shape=(self.n_tasks, self.n_workers * self.n_classes))

    def with_gold(self, probabilities: np.ndarray) -> np.ndarray:
        """A copy of a tasks-by-classes array in which each gold task is certain."""
        known = self.gold != NO_GOLD
        certain = probabilities.copy()
        certain[known] = self.gold[known, None] == np.arange(self.n_classes)
        return certain


class NumberedRows(NamedTuple):
    """A table of votes, row for row, with the fields of `LabelVotes`."""

    task: np.ndarray
    worker: np.ndarray
    label: np.ndarray
    gold: np.ndarray
    tasks: pd.Index
    workers: pd.Index
    classes: pd.Index
    time: pd.Series | None


def number_rows(votes: pd.DataFrame, gold: GoldByTask | None, more_tasks: Iterable[Any] = ()) -> NumberedRows:
    check_table(votes, "votes", ("task", "worker", "label"))
    known = _check_gold(gold)
    task, gold_task, tasks = encode_with_gold(votes["task"], [*known, *more_tasks])
    (worker,), workers = encode_ids(votes["worker"])
    label, gold_label, classes = _encode_classes(votes["label"], known)
    gold_class = np.full(len(tasks), NO_GOLD)
    gold_class[gold_task[: len(known)]] = gold_label
    time = read_times(votes["time"]) if list(votes.columns).count("time") == 1 else None
    return NumberedRows(task, worker, label, gold_class, tasks, workers.rename("worker"), classes, time)


def encode(votes: pd.DataFrame, gold: GoldByTask | None, more_tasks: Iterable[Any] = ()) -> LabelVotes:
    """A worker's most frequent answer to a task is their vote: the first or the last would depend on the row order."""
    rows = number_rows(votes, gold, more_tasks)
    by_row = rows.task * len(rows.workers) + rows.worker
    pair, label = most_frequent(by_row, rows.label, len(rows.classes))
    time = None if rows.time is None else pd.Index(rows.time.groupby(by_row).max()[pair])
    task, worker = np.divmod(pair, len(rows.workers))
    has_votes = np.bincount(worker, minlength=len(rows.workers)) > 0
    worker = (np.cumsum(has_votes) - 1)[worker]
    return LabelVotes(task, worker, label, rows.gold, rows.tasks, rows.workers[has_votes], rows.classes, time)


def read_times(column: pd.Series) -> pd.Series:
    """A value that is no number and no ISO date counts as missing: the caller may have another use for it."""
    if pd.api.types.is_numeric_dtype(column) or pd.api.types.is_datetime64_any_dtype(column):
        return column
    return pd.to_datetime(column.astype(str), errors="coerce", utc=True, format="ISO8601")


def _check_gold(gold: GoldByTask | None) -> dict[Any, Any]:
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


def _encode_classes(labels: pd.Series, gold: dict[Any, Any]) -> tuple[np.ndarray, np.ndarray, pd.Index]:
    if not isinstance(labels.dtype, pd.CategoricalDtype):
        return encode_with_gold(labels, gold.values())
    classes = labels.cat.categories.to_flat_index()
    position = {value: code for code, value in enumerate(classes.tolist())}
    for task, label in gold.items():
        if label not in position:
            raise ValueError(f"gold label {label!r} of task {task!r} is not a class: choose from {list(position)}")
    gold_codes = np.array([position[label] for label in gold.values()], dtype=int)
    return labels.cat.codes.to_numpy(dtype=int), gold_codes, classes
