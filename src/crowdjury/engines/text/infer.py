"""Choose each task's most central answer."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from crowdjury.engines import skill
from crowdjury.engines.text.words import apart, split

TOLERANCE = 0.1


@dataclass(frozen=True)
class TextParameters:
    tolerance: float
    free: bool = False


@dataclass(frozen=True)
class TextVerdicts:
    tasks: pd.DataFrame
    weights: pd.DataFrame
    workers: pd.DataFrame


def fit(votes: pd.DataFrame, gold: pd.Series, tolerance: float | None = None) -> tuple[TextParameters, TextVerdicts]:
    parameters = TextParameters(tolerance or TOLERANCE)
    return parameters, predict(parameters, votes, gold)


def predict(parameters: TextParameters, votes: pd.DataFrame, gold: pd.Series) -> TextVerdicts:
    rows: dict[object, tuple[object, ...]] = {}
    right = pd.Series(0.0, votes.index)
    for task, own in votes.groupby("task", sort=False):
        own = own.sort_values("answer")
        words = [split(text).keys for text in own["answer"]]
        distances = np.array([[apart(one, other) for other in words] for one in words])
        best = distances.sum(axis=1).argmin()
        right[own.index] = 1 - distances[best]
        confidence = ((distances[best] <= parameters.tolerance).sum() - 0.4) / len(own)
        size = len(words[best])
        loss = size * (distances[best].sum() + 0.1) / (len(own) + 1)
        rows[task] = (own["answer"].iloc[best], confidence, loss, size, distances[best].mean(), False, len(own))
    for task, text in gold.items():
        rows[task] = (text, 1.0, 0.0, len(split(text).keys), *rows.get(task, (0.0, False, 0))[-3:])
    columns = ["answer", "confidence", "loss", "size", "difficulty", "hard", "votes"]
    tasks = pd.DataFrame(list(rows.values()), pd.Index(list(rows), dtype=object), columns)
    worker, names = pd.factorize(votes["worker"])
    workers = pd.DataFrame(skill.accuracy_columns(worker, right.to_numpy(), len(names)), names)
    return TextVerdicts(tasks, votes[["task", "worker"]].assign(weight=1.0), workers)
