"""What a full fit learns, so that a few changed tasks can be judged without fitting again."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd


class NeedsFullFit(Exception):
    """The last full fit's parameters cannot judge these tasks, as when they bring a new class or item."""


@dataclass(frozen=True)
class Parameters:
    """One question's. Only its kind reads them.

    shared: what holds for every task, such as the annotators' skill. Its size does not grow with the tasks. Values are
        None, booleans, numbers, text, NumPy arrays of numbers, and lists or dicts (with text keys) of these.
    by_task: index task; what the rest of the project says of each one, such as its items' ranks. Cells are numbers,
        booleans or text. Most kinds need none.
    """

    shared: Mapping[str, Any] = field(default_factory=dict)
    by_task: pd.DataFrame = field(default_factory=pd.DataFrame)
