"""What a live project or a replay knows besides the answers."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from crowdjury.model.parameters import FittedState
from crowdjury.model.tasks import Id


class Earlier(NamedTuple):
    """What a task's prediction last said about one question."""

    status: str
    votes: int
    label: str | None  # None where the verdict was withheld


@dataclass(frozen=True)
class Context:
    pool: Collection[Id] | None = None  # who can still be asked; by default, all who answered
    earlier: Mapping[tuple[Id, str], Earlier] = field(default_factory=dict)  # by task and question
    stalled: Collection[Id] = ()  # open tasks that nobody has taken for a long time
    left: pd.Series | None = None  # how many more votes each task could get, where that is known outright
    # Where only some of a project's tasks are being judged:
    last_fit: FittedState | None = None
    other_tasks: int = 0
    spent_elsewhere: int = 0  # with the votes that the other tasks' open slots will take
