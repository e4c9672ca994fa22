"""What the rest of the graph says of each pair, carried by task from a full fit to the fits of a few tasks."""

from dataclasses import fields

import numpy as np
import pandas as pd

from crowdjury.engines.memory import Memory, NotLearnt
from crowdjury.engines.pairs.comparisons import Comparisons, Surroundings
from crowdjury.engines.pairs.fit import RankingFit

_COLUMNS = [field.name for field in fields(Surroundings)]


def by_task(data: Comparisons, fit: RankingFit, tasks: pd.DataFrame, memory: Memory) -> pd.DataFrame:
    """A row for each of `tasks` (left, right and any group). A pair without votes is known by its items' scores."""
    assert fit.around is not None and fit.beliefs is not None
    names = np.sort(tasks[["left", "right"]].to_numpy(object), axis=1)
    first, second = (_item_codes(data, name, tasks.get("group")) for name in names.T)
    # Code -1, an item that nobody compared, finds the prior at the end.
    score, variance = np.append(fit.beliefs.mean, 0), np.append(fit.beliefs.variance, memory["spread"])
    unvoted = _unvoted(
        score[first] - score[second], variance[first] + variance[second], (first < 0) & (second < 0), memory
    )
    graph = data.graph
    pair = pd.Index(graph.first * graph.n_items + graph.second).get_indexer(
        pd.Index(np.where(np.minimum(first, second) < 0, -1, first * graph.n_items + second))
    )
    for name in _COLUMNS:
        getattr(unvoted, name)[pair >= 0] = getattr(fit.around, name)[pair[pair >= 0]]
    return pd.DataFrame(vars(unvoted), tasks.index)


def recall(data: Comparisons, memory: Memory) -> Surroundings:
    """For the pairs of these few tasks. Where each task has a verdict of its own, none depends on other pairs."""
    size = data.graph.n_pairs
    if data.per_task or not size:
        return _unvoted(np.zeros(size), np.full(size, 2 * memory["spread"]), np.zeros(size, bool), memory)
    example = np.unique(data.tasks.contest, return_index=True)[1][:size]
    rows = memory.by_task.reindex(pd.Index(data.tasks.ids[example], dtype=object), columns=_COLUMNS)
    if rows.isna().any(axis=None):
        raise NotLearnt("a task is new since the last full fit")
    return Surroundings(**{name: rows[name].to_numpy(bool if name == "lone" else float) for name in _COLUMNS})


def _unvoted(gap: np.ndarray, variance: np.ndarray, lone: np.ndarray, memory: Memory) -> Surroundings:
    shift, hold, raised = np.zeros((3, len(gap)))
    return Surroundings(gap, variance / memory["design effect"], variance, shift, lone, hold, raised)


def _item_codes(data: Comparisons, names: np.ndarray, groups: pd.Series | None) -> np.ndarray:
    """-1 for an item that is not in the fit."""
    if groups is None:
        return pd.Index(data.item_ids, dtype=object).get_indexer(pd.Index(names, dtype=object))
    known = pd.MultiIndex.from_arrays([data.group_ids[data.group], data.item_ids])
    return known.get_indexer(pd.MultiIndex.from_arrays([groups.to_numpy(object), names]))
