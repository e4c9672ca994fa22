"""What a full fit learns, so that a few changed tasks can be judged without fitting again."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import msgspec
import pandas as pd

from crowdjury.model.standing import QuestionFacts

_Shared = TypeVar("_Shared")


class NeedsFullFit(Exception):
    """The last full fit's parameters cannot judge these tasks, as when they bring a new class or item."""


@dataclass(frozen=True)
class Parameters:
    """One question's. Only its kind's engine reads the first two.

    shared: what holds for every task, such as the annotators' skill. Its size does not grow with the tasks. It is a
        dataclass of plain data: None, booleans, numbers, text, NumPy arrays of numbers, and lists, tuples, dicts or
        dataclasses of these. Read it with `shared_as`.
    by_task: index task; what the rest of the project says of each one, such as its items' ranks. Cells are numbers,
        booleans or text. Most kinds need none.
    """

    shared: Any = None
    by_task: pd.DataFrame = field(default_factory=pd.DataFrame)
    model_weights: Mapping[str, float] = field(default_factory=dict)  # the mean log-odds that each one's answer adds
    model_checks: Mapping[str, str] = field(default_factory=dict)  # where the engine knows more than the leak check
    models: Any = None  # what `judge/models/weighing.py` has learnt, as plain data
    whole_only: bool = False  # they serve only the votes that they were fitted to, as a baseline engine's do
    lone_votes_assumed: bool = False  # their confidence is only a prior, as judge/lone_votes.py explains

    def shared_as(self, cls: type[_Shared]) -> _Shared:
        """A dataclass that has been stored comes back as a dict, and its annotations say how to rebuild it."""
        return self.shared if isinstance(self.shared, cls) else msgspec.convert(self.shared, cls)


@dataclass(frozen=True)
class FittedState:
    """All that the stages learn from a whole project. The first three are by question."""

    parameters: Mapping[str, Parameters] = field(default_factory=dict)
    facts: Mapping[str, QuestionFacts] = field(default_factory=dict)
    leak_checks: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # by model, as engines/leaks.py says
    calibrator: dict[str, float] = field(default_factory=dict)
    target_met: bool = False
