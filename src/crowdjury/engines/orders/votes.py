"""Check a table of orders, and lay each one out as a place and a bucket for every item of its task."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from crowdjury.engines.ids import encode_ids, encode_with_gold
from crowdjury.engines.tables import GoldByTask, check_table

MOST_ITEMS = 100
Columns = list[list[Hashable]]  # the items in each bucket. A plain order is one bucket.


@dataclass(frozen=True)
class Lists:
    """What the annotators had before them.

    Attributes:
        buckets: Their names. The default is those that the answers have, in the order in which they name them.
        ordered_buckets: Whether the buckets go from best to worst. If not, only items in one bucket are compared.
        default_bucket: The one that every item starts in, if there is one.
        shown: By task, its items as they were listed. A vote that keeps this order counts as far as it seems meant.
        items: By task, its items, if there may be some that no answer places.
    """

    buckets: Sequence[Hashable] = ()
    ordered_buckets: bool = False
    default_bucket: Hashable | None = None
    shown: Mapping[Any, Sequence[Hashable]] = field(default_factory=dict)
    items: Mapping[Any, Iterable[Hashable]] = field(default_factory=dict)


@dataclass(frozen=True)
class OrderVotes:
    """One vote per task and worker, sorted. A slot is an item of a task; an entry is what a vote did with a slot.

    Entries are sorted by vote and slot. An item that was left out has bucket -1 and place NaN.
    """

    task: np.ndarray
    worker: np.ndarray
    as_shown: np.ndarray  # for each vote: it is the order that the task started in
    entry_vote: np.ndarray
    entry_slot: np.ndarray
    place: np.ndarray  # from 0, through the buckets in their order
    bucket: np.ndarray
    slot_task: np.ndarray
    listed_place: np.ndarray  # for each slot: where the list had it before anybody moved it, or NaN if unknown
    gold_place: np.ndarray  # for each slot
    gold_bucket: np.ndarray
    is_gold: np.ndarray  # for each task
    items: list[list[Hashable]]  # for each task
    buckets: tuple[Hashable, ...]
    ordered: bool  # an item in an earlier bucket is better than one in a later bucket
    tasks: pd.Index
    workers: pd.Index

    @cached_property
    def placed(self) -> np.ndarray:
        """The entries that have a place, vote by vote and best first."""
        entries = np.lexsort((self.place, self.entry_vote))
        return entries[~np.isnan(self.place[entries])]

    @cached_property
    def column(self) -> np.ndarray:
        """For each placed entry, a number for its vote and bucket."""
        return self.entry_vote[self.placed] * max(len(self.buckets), 1) + self.bucket[self.placed]

    @cached_property
    def size(self) -> np.ndarray:
        """For each vote, how many items it places."""
        return np.bincount(self.entry_vote[self.placed], minlength=len(self.task))


def encode(votes: pd.DataFrame, gold: GoldByTask | None, lists: Lists) -> OrderVotes:
    check_table(votes, "votes", ("task", "worker", "answer"))
    known = {} if gold is None else dict(gold.items())
    task, gold_task, tasks = encode_with_gold(votes["task"], known)
    (worker,), workers = encode_ids(votes["worker"])
    last = len(task) - 1 - np.unique((task * len(workers) + worker)[::-1], return_index=True)[1]
    task, worker, given = task[last], worker[last], [*votes["answer"].iloc[last], *known.values()]
    named = (name for each in given if isinstance(each, Mapping) for name in each)
    names = tuple(lists.buckets or dict.fromkeys(named))
    answers, owners = [_columns(answer, names) for answer in given], [*task, *gold_task]

    shown, first = [list(lists.shown.get(each, ())) for each in tasks], lists.default_bucket
    starts = [[each if name == first else [] for name in names or [None]] if each else None for each in shown]
    found = [set(lists.items.get(each, ())) for each in tasks]
    for owner, answer in zip(owners, answers, strict=True):
        found[owner].update(*answer)
    items = [sorted(each, key=lambda item: (str(item), type(item).__name__)) for each in found]
    size = np.array([len(each) for each in items], int)
    if size.max(initial=0) > MOST_ITEMS:
        raise ValueError(f"task {tasks[size.argmax()]} has {size.max():,} items, over the limit of {MOST_ITEMS}")

    laid = [pair for owner, answer in zip(owners, answers, strict=True) for pair in lay_out(answer, items[owner])]
    place, bucket = np.array(laid, float).reshape(-1, 2).T
    count = size[np.array(owners, int)]
    author = np.repeat(np.arange(len(owners)), count)
    slot = np.arange(len(author)) + np.repeat((np.cumsum(size) - size)[owners] - (np.cumsum(count) - count), count)
    is_vote = author < len(task)
    gold_place, gold_bucket = np.full(size.sum(), np.nan), np.full(size.sum(), -1)
    gold_place[slot[~is_vote]], gold_bucket[slot[~is_vote]] = place[~is_vote], bucket[~is_vote]
    return OrderVotes(
        task=task,
        worker=worker,
        as_shown=np.array([answers[at] == starts[each] for at, each in enumerate(task)], bool),
        entry_vote=author[is_vote],
        entry_slot=slot[is_vote],
        place=place[is_vote],
        bucket=bucket[is_vote].astype(int),
        slot_task=np.repeat(np.arange(len(tasks)), size),
        listed_place=np.array([at for each in zip(shown, items, strict=True) for at, _ in lay_out([each[0]], each[1])]),
        gold_place=gold_place,
        gold_bucket=gold_bucket,
        is_gold=np.isin(np.arange(len(tasks)), gold_task),
        items=items,
        buckets=names,
        ordered=lists.ordered_buckets,
        tasks=tasks,
        workers=workers.rename("worker"),
    )


def lay_out(answer: Columns, items: Sequence[Hashable]) -> list[tuple[float, int]]:
    """Each item's place and bucket."""
    placed = [(item, bucket) for bucket, column in enumerate(answer) for item in column]
    at = {item: (place, bucket) for place, (item, bucket) in enumerate(placed)}
    return [at.get(item, (np.nan, -1)) for item in items]


def _columns(answer: Any, buckets: tuple[Hashable, ...]) -> Columns:
    if buckets and not (isinstance(answer, Mapping) and answer.keys() <= set(buckets)):
        raise ValueError(f"answer {answer!r:.60} must map buckets, out of {list(buckets)}, to their items")
    columns = [answer.get(name, []) for name in buckets] or [answer]
    if not all(isinstance(column, list | tuple | np.ndarray) for column in columns):
        raise ValueError(f"answer {answer!r:.60} is not an order: give a list of items, best first")
    items = [item for column in columns for item in column]
    if not all(isinstance(item, Hashable) for item in items) or len(set(items)) < len(items):
        raise ValueError(f"answer {answer!r:.60} is not an order: give each item once, as a string or a number")
    return [column.tolist() if isinstance(column, np.ndarray) else list(column) for column in columns]
