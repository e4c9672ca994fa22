"""What an engine takes from the whole project, kept so that the same code can judge a few tasks later.

An engine passes every such figure through a `Memory`. In a full fit the memory is `learning`: it stores the figure and
hands it back. Later it hands back the stored figure, in place of the one that a few tasks would give.
"""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

_Value = TypeVar("_Value")


class NotLearnt(Exception):
    """The last full fit learnt nothing about something in these tasks."""


class Memory:
    """`values` holds only plain data: numbers, text, arrays of numbers, and lists or dicts of these.

    Its size does not grow with the tasks. What does is in `by_task`, which later has rows only for the tasks in hand.
    """

    def __init__(self, learnt: Mapping[str, Any] | None = None, by_task: pd.DataFrame | None = None) -> None:
        self.learning, self.is_complete = learnt is None, True
        self.values, self.by_task = dict(learnt or {}), pd.DataFrame() if by_task is None else by_task

    def __getitem__(self, name: str) -> Any:
        if name not in self.values:
            raise NotLearnt(f"the last full fit did not learn {name!r}")
        return self.values[name]

    def refuse(self, reason: str) -> None:
        """Say that this fit has no step for judging a few tasks."""
        if not self.learning:
            raise NotLearnt(reason)
        self.is_complete = False

    def needs_votes(self, count: int) -> None:
        """A full fit of no votes has learnt nothing to judge the first ones by."""
        self.is_complete &= count > 0 or not self.learning

    def part(self, name: str) -> "Memory":
        """A memory within this one, for a step that runs twice or an engine that another one uses."""
        part = Memory(None if self.learning else self[name])
        self.keep(name, part.values)
        return part

    def keep(self, name: str, value: _Value) -> _Value:
        if self.learning:
            self.values[name] = value.item() if isinstance(value, np.generic) else value
        return cast(_Value, self[name])

    def keep_all(self, name: str, ids: Iterable[Any]) -> list[Any]:
        """The full fit's ids, such as its classes. A new one would change what was learnt of the others."""
        given = list(ids)
        if not set(given) <= set(known := self.keep(name, given)):
            raise NotLearnt(f"one of the {name} is new since the last full fit")
        return known

    def codes(self, name: str, ids: pd.Index) -> np.ndarray:
        """Each id's position in the full fit. New ids are numbered on from there."""
        known = self.keep(name, ids.tolist())
        if self.learning:
            return np.arange(len(ids))
        position = {id_: code for code, id_ in enumerate(known)}
        return np.array([position.setdefault(id_, len(position)) for id_ in ids.tolist()], int)

    def keep_each(self, name: str, keys: Any, values: np.ndarray, default: Any = 0) -> np.ndarray:
        """`keep` for a value per key, along the last axis. Keys are distinct integers made from `codes`."""
        if not self.learning:
            return self.each(name, keys)
        last = np.broadcast_to(np.asarray(default)[..., None], (*values.shape[:-1], 1))
        self.values[name] = {"keys": np.array(keys, int), "values": np.concatenate([values, last], axis=-1)}
        return values

    def each(self, name: str, keys: Any) -> np.ndarray:
        """What `keep_each` stored for these keys, and its default for a new key."""
        table = self[name]
        return table["values"][..., pd.Index(table["keys"]).get_indexer(pd.Index(keys))]


def joint_keys(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """A key for each pair of codes, which is the same whichever other pairs there are."""
    return (one.astype(np.int64) << 24) + other
