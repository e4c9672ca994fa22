"""What the rest of the graph says of each pair. A fit stores it by task, so that a few tasks can be judged alone."""

from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from crowdjury.engines.pairs.comparisons import Comparisons
from crowdjury.engines.pairs.gaussians import Gaussians


@dataclass(frozen=True)
class PairContext:
    """Per pair, what all the other pairs say of it."""

    gap: np.ndarray  # the first item's score less the second's
    variance: np.ndarray  # of that gap, if votes were independent
    wide_variance: np.ndarray  # and allowing for the design effect
    shift: np.ndarray  # what models add to the gap
    isolated: np.ndarray  # neither item is in any other pair
    hold: np.ndarray  # the log-odds that keep its edge pointing as it does
    added_difficulty: np.ndarray  # by the ranking's constraints


_COLUMNS = [field.name for field in fields(PairContext)]


@dataclass(frozen=True)
class GraphContext:
    """That of a fit's pairs, and what it takes to give one to a pair that has no votes yet."""

    data: Comparisons
    pairs: PairContext
    scores: Gaussians  # per item, and last that of an item that nobody has compared
    design_effect: float

    def by_task(self, tasks: pd.DataFrame) -> pd.DataFrame:
        """A row for each of `tasks`, which has `left`, `right` and any `group`, all as text."""
        names = np.sort(tasks[["left", "right"]].to_numpy(object), axis=1)
        first, second = (_item_codes(self.data, name, tasks.get("group")) for name in names.T)
        one, other, graph = self.scores[first], self.scores[second], self.data.graph
        variance, (shift, hold, added) = one.variance + other.variance, np.zeros((3, len(tasks)))
        isolated = (first < 0) & (second < 0)
        rows = PairContext(one.mean - other.mean, variance / self.design_effect, variance, shift, isolated, hold, added)
        pair = pd.Index(graph.first * graph.n_items + graph.second).get_indexer(
            pd.Index(np.where(np.minimum(first, second) < 0, -1, first * graph.n_items + second))
        )
        for name in _COLUMNS:
            getattr(rows, name)[pair >= 0] = getattr(self.pairs, name)[pair[pair >= 0]]
        return pd.DataFrame(vars(rows), tasks.index)


def read_context(by_task: pd.DataFrame, data: Comparisons) -> PairContext:
    """From the rows of `GraphContext.by_task`, for the pairs that these tasks show."""
    example = np.unique(data.tasks.contest, return_index=True)[1][: data.graph.n_pairs]
    rows = by_task.reindex(pd.Index(data.tasks.ids[example], dtype=object), columns=_COLUMNS)
    return PairContext(**{name: rows[name].to_numpy(bool if name == "isolated" else float) for name in _COLUMNS})


def _item_codes(data: Comparisons, names: np.ndarray, groups: pd.Series | None) -> np.ndarray:
    """-1 for an item that is not in the fit."""
    if groups is None:
        return pd.Index(data.item_ids, dtype=object).get_indexer(pd.Index(names, dtype=object))
    known = pd.MultiIndex.from_arrays([data.group_ids[data.group], data.item_ids])
    return known.get_indexer(pd.MultiIndex.from_arrays([groups.to_numpy(object), names]))
