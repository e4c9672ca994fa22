"""Check a table of votes that are lists of regions, and lay it out as arrays."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from crowdjury.engines.ids import as_index, encode_ids, encode_with_gold
from crowdjury.engines.lookup import Lookup
from crowdjury.engines.regions.geometry import Shape
from crowdjury.engines.tables import GoldByTask, check_table

MAX_REGIONS = 3000
"""The most regions in all the answers to one task. Matching compares each with every other."""
GOLD = -1


@dataclass(frozen=True)
class RegionVotes:
    """One vote per task and worker, sorted by both, and the marks: the regions that they drew, sorted by task."""

    task: np.ndarray
    worker: np.ndarray
    mark_task: np.ndarray
    mark_vote: np.ndarray
    """`GOLD` for a region of a known answer."""
    mark_label: np.ndarray
    corners: np.ndarray
    """By mark, the row that its shape makes of it."""
    is_gold: np.ndarray
    """By task."""
    shape: Shape
    tasks: pd.Index
    workers: pd.Index
    labels: pd.Index
    worker_codes: np.ndarray
    """By worker, their number in the fit's parameters."""

    def numbered_as(self, labels: list[Any], worker_codes: Lookup) -> "RegionVotes":
        """With the labels and workers numbered as an earlier fit has them."""
        known = as_index(labels)
        if ((code := known.get_indexer(self.labels)) < 0).any():
            raise ValueError(f"the fit knows no label {self.labels[code.argmin()]!r}: fit all of the votes again")
        return replace(self, labels=known, mark_label=code[self.mark_label], worker_codes=worker_codes[self.workers])


def encode(votes: pd.DataFrame, gold: GoldByTask | None, shape: Shape) -> RegionVotes:
    check_table(votes, "votes", ("task", "worker", "answer"))
    known = {} if gold is None else dict(gold.items())
    task, gold_task, tasks = encode_with_gold(votes["task"], known)
    (worker,), workers = encode_ids(votes["worker"])
    last = dict(zip((task * len(workers) + worker).tolist(), votes["answer"], strict=True))
    keys = sorted(last)
    task, worker = np.divmod(np.array(keys, int), max(len(workers), 1))

    answers = [(int(task[vote]), vote, last[key]) for vote, key in enumerate(keys)]
    answers += [(code, GOLD, answer) for code, answer in zip(gold_task, known.values(), strict=True)]
    rows, labels = [], []
    for code, vote, answer in answers:
        try:
            rows += [(code, vote, *corners) for corners in _corners(answer, shape)]
        except ValueError as error:
            whose = "gold" if vote == GOLD else f"the answer of {workers[worker[vote]]}"
            raise ValueError(f"task {tasks[code]}, {whose}: {error}. Correct it or drop it") from None
        labels += [region["label"] for region in answer]
    (label,), names = encode_ids(pd.Series(labels, dtype=object, name="label"))
    # Sorted, and without a region that one answer holds twice.
    marks = sorted({(*row, code) for row, code in zip(rows, label.tolist(), strict=True)})
    table: np.ndarray = np.array(marks, shape.dtype).reshape(-1, 3 + shape.width)
    mark_task, mark_vote, label = table[:, [0, 1, -1]].T.astype(int)
    if (count := np.bincount(mark_task)).max(initial=0) > MAX_REGIONS:
        raise ValueError(
            f"the answers to task {tasks[count.argmax()]} hold {count.max():,} regions, and the limit is "
            f"{MAX_REGIONS:,}: split the task into smaller ones, or drop it"
        )
    is_gold = np.isin(np.arange(len(tasks)), gold_task)
    return RegionVotes(
        task,
        worker,
        mark_task,
        mark_vote,
        label,
        table[:, 2:-1],
        is_gold,
        shape,
        tasks,
        workers.rename("worker"),
        as_index(names.tolist()),
        np.arange(len(workers)),
    )


def _corners(answer: Any, shape: Shape) -> list[tuple[float, ...]]:
    if not isinstance(answer, list | tuple | np.ndarray):
        raise ValueError(f"an answer is a list of regions, which may be empty, not a {type(answer).__name__}")
    return [shape.corners(region) for region in answer]
