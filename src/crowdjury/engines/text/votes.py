"""Texts in a fixed order, so that the order in which they came changes nothing."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from crowdjury.engines.text.words import apart, split


@dataclass(frozen=True)
class TextVotes:
    """The votes are sorted by task, and then by text."""

    tasks: pd.Index
    workers: pd.Index
    task: np.ndarray
    worker: np.ndarray
    texts: list[str]
    off_gold: np.ndarray  # each vote's share of words that differ from the known answer; NaN where there is none

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.task, minlength=len(self.tasks))

    @property
    def by_task(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise([0, *np.cumsum(self.counts).tolist()])]

    @property
    def checked(self) -> np.ndarray:
        """Whether there is anything to compare each vote with."""
        return (self.counts[self.task] > 1) | ~np.isnan(self.off_gold)


class Judged(NamedTuple):
    """What either method finds."""

    tasks: pd.DataFrame  # answer, confidence, loss, size, doubtful_words
    error: np.ndarray  # of each vote, as a share of its words
    weight: np.ndarray


def encode(votes: pd.DataFrame, gold: pd.Series) -> TextVotes:
    (task, tasks), (worker, workers) = (pd.factorize(votes[name].astype(object)) for name in ("task", "worker"))
    texts = votes["answer"].tolist()
    order = sorted(range(len(texts)), key=list(zip(task.tolist(), texts, strict=True)).__getitem__)
    task, texts = task[order], [texts[at] for at in order]
    known = {at: split(text).keys for at, text in zip(tasks.get_indexer(gold.index), gold, strict=True)}
    off = [apart(split(text).keys, known[at]) if at in known else np.nan for at, text in zip(task, texts, strict=True)]
    return TextVotes(tasks, workers, task, worker[order], texts, np.array(off, float))
