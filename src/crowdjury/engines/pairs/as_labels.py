"""Comparisons as votes on the classes left, right and tie, for the methods that both kinds of question share."""

import numpy as np
import pandas as pd

from crowdjury.engines.ids import as_index
from crowdjury.engines.labels.votes import NO_GOLD, LabelVotes
from crowdjury.engines.pairs.comparisons import Comparisons

LEFT, RIGHT, TIE = range(3)


def label_of(answer: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """The class of each answer, where `shown` is +1 if its first item counts as the left. NaN is no gold."""
    side = answer * shown
    return np.select([side > 0, side < 0, side == 0], [LEFT, RIGHT, TIE], NO_GOLD)


def by_class(table: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """Columns for the first item, a tie and the second item, as columns for left, right and tie."""
    return np.where(shown[:, None] > 0, table[:, [0, 2, 1]], table[:, [2, 0, 1]])


def by_answer(table: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """The reverse of `by_class`."""
    return np.where(shown[:, None] > 0, table[:, [LEFT, TIE, RIGHT]], table[:, [RIGHT, TIE, LEFT]])


def classes_of(data: Comparisons) -> pd.Index:
    """A tie is a class only where some person gave one."""
    return pd.RangeIndex(2 + data.has_ties)


def task_votes(data: Comparisons) -> tuple[LabelVotes, np.ndarray]:
    """The votes that have a task, and the place of each in `data.votes`."""
    rows = np.lexsort((data.votes.worker, data.votes.task))
    rows = rows[data.votes.task[rows] >= 0]
    votes, tasks = data.votes[rows], data.tasks
    label, gold = label_of(votes.answer, tasks.shown[votes.task]), label_of(tasks.gold, tasks.shown)
    ids = as_index(tasks.ids, "task"), as_index(data.worker_ids, "worker"), classes_of(data)
    return LabelVotes(votes.task, votes.worker, label, gold, *ids, None if data.time is None else data.time[rows]), rows
