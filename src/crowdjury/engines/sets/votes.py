"""Lay out votes on a tree of options as yes-or-no marks. Several choices are a tree of one level."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from crowdjury.engines.ids import encode_ids, encode_with_gold
from crowdjury.engines.tables import GoldByTask, check_table

Path = tuple[Hashable, ...]

MOST_MARKS = 20_000_000
"""Votes times the options that each had before it."""


@dataclass(frozen=True)
class Tree:
    nodes: list[tuple[Any, ...]]  # as paths, sorted, so the root, (), is first and a parent precedes its children
    single: bool  # no answer has two paths, so an option rules out its siblings

    @classmethod
    def of(cls, answers: Sequence[set[Path]]) -> "Tree":
        """Each answer is `with_ancestors`."""
        nodes = sorted({()}.union(*answers), key=sort_key)
        return cls(nodes, all(len(answer) == len(max(answer, key=len)) + 1 for answer in answers))

    def misfit(self, answers: Sequence[set[Path]]) -> str | None:
        """Why a fit to this tree cannot judge these answers, if it cannot."""
        theirs = Tree.of(answers)
        if not set(theirs.nodes) <= set(self.nodes):
            return "one of the options is new since the last full fit"
        return "this is the first answer with several paths" if self.single and not theirs.single else None


@dataclass(frozen=True)
class Cells:
    """A cell is one option on one task. An option below the top has a cell only where somebody ticked its parent."""

    task: np.ndarray  # sorted
    node: np.ndarray
    parent: np.ndarray  # the parent's cell, or -1
    depth: np.ndarray  # 0 at the top
    gold: np.ndarray  # 1, 0, or NaN if unknown


@dataclass(frozen=True)
class SetVotes:
    """One vote per task and worker, sorted. A mark is a vote's tick, or its lack of one, on a cell."""

    task: np.ndarray
    worker: np.ndarray
    mark_vote: np.ndarray
    mark_cell: np.ndarray
    ticked: np.ndarray
    cells: Cells
    tree: Tree
    siblings: np.ndarray  # for each node, how many children its parent has
    is_gold: np.ndarray  # for each task
    tasks: pd.Index
    workers: pd.Index


def encode(
    votes: pd.DataFrame, gold: GoldByTask | None, paths: Callable[[Any], Iterable[Path]], tree: Tree | None = None
) -> SetVotes:
    """`paths` reads one answer. The `tree` is that of an earlier fit, or else the one that these answers show."""
    check_table(votes, "votes", ("task", "worker", "answer"))
    known = {} if gold is None else dict(gold.items())
    task, gold_task, tasks = encode_with_gold(votes["task"], known)
    (worker,), workers = encode_ids(votes["worker"])
    last = len(task) - 1 - np.unique((task * len(workers) + worker)[::-1], return_index=True)[1]
    task, worker = task[last], worker[last]

    answers = [with_ancestors(paths(answer)) for answer in (*votes["answer"].iloc[last], *known.values())]
    if tree and (reason := tree.misfit(answers)):
        raise ValueError(f"{reason}: fit all of the votes again")
    tree = tree or Tree.of(answers)
    nodes = tree.nodes
    code, size = {path: at for at, path in enumerate(nodes)}, len(nodes)
    parent = np.array([code[path[:-1]] for path in nodes])
    children = _matrix(parent[1:], np.arange(1, size), (size, size))
    row = np.repeat(np.arange(len(answers)), [len(answer) for answer in answers])
    ticks = _matrix(row, np.array([code[path] for answer in answers for path in answer], int), (len(answers), size))
    n_children = np.bincount(parent[1:], minlength=size)
    if (total := int((ticks @ n_children).sum())) > MOST_MARKS:
        raise ValueError(f"votes times options come to {total:,}, over the limit of {MOST_MARKS:,}: split the project")

    # An answer speaks of the children of what it ticks. The sum is 2 where it ticks the child too, else 1.
    marks = (ticks @ children + ticks)[:, 1:].tocoo()
    answer, node, ticked = marks.row.astype(int), marks.col.astype(int) + 1, marks.data == 2
    keys, cell = np.unique(np.r_[task, gold_task].astype(int)[answer] * size + node, return_inverse=True)
    cell_task, cell_node = np.divmod(keys, size)
    is_gold, is_vote = np.isin(np.arange(len(tasks)), gold_task), answer < len(task)
    truth = np.where(is_gold[cell_task], 0.0, np.nan)
    truth[cell[~is_vote & ticked]] = 1
    above = np.where(parent[cell_node] > 0, np.searchsorted(keys, cell_task * size + parent[cell_node]), -1)
    depth = np.array([len(path) - 1 for path in nodes])[cell_node]
    return SetVotes(
        task=task,
        worker=worker,
        mark_vote=answer[is_vote],
        mark_cell=cell[is_vote],
        ticked=ticked[is_vote],
        cells=Cells(cell_task, cell_node, above, depth, truth),
        tree=tree,
        siblings=n_children[parent],
        is_gold=is_gold,
        tasks=tasks,
        workers=workers.rename("worker"),
    )


def with_ancestors(paths: Iterable[Path]) -> set[Path]:
    """Every node on the paths, and the root."""
    return {()} | {path[: end + 1] for path in paths for end in range(len(path))}


def sort_key(path: Path) -> list[tuple[str, str]]:
    """Options may be text or numbers."""
    return [(str(step), type(step).__name__) for step in path]


def tips(paths: Iterable[Path]) -> list[Path]:
    """The paths that no other continues, in the order given."""
    given = dict.fromkeys(paths)
    inner = with_ancestors(path[:-1] for path in given)
    return [path for path in given if path not in inner]


def _matrix(row: np.ndarray, column: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(row), np.int8), (row, column)), shape=shape)
