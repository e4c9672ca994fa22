"""The entry point: choose an engine by name and run it on a table of votes."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from crowdjury.engines.labels import hard_easy
from crowdjury.engines.labels.baselines import ANY_CLASSES, TWO_CLASSES
from crowdjury.engines.labels.hard_easy import LabelParameters
from crowdjury.engines.labels.result import LabelFit, LabelResult, LabelVerdicts, tabulate, tabulate_verdicts
from crowdjury.engines.labels.votes import LabelVotes, encode
from crowdjury.engines.tables import GoldByTask

ENGINES = ("hard-easy", *ANY_CLASSES, *TWO_CLASSES)


def fit(
    votes: pd.DataFrame, engine: str = "hard-easy", gold: GoldByTask | None = None, more_tasks: Collection[Any] = ()
) -> tuple[LabelParameters | None, LabelResult]:
    """Infer each task's label, and how far each worker can be trusted.

    The result does not depend on the order of the rows. Classes that tie go to the first of them. Only `hard-easy` has
    parameters to `predict` by, and only with votes on two classes or more.

    Args:
        votes: Columns `task`, `worker` and `label`, of any hashable values. If `label` is a Categorical, its
            categories are the classes, chosen or not; otherwise the classes are the labels seen in `votes` and `gold`.
            A worker who answered a task several times has one vote: their most frequent answer, or none if two tie.
            An optional `time` (dates, ISO text or numbers) lets `hard-easy` notice that a worker's skill has changed.
        engine: `hard-easy`, `dawid-skene` or `majority`; for two classes also `er`, `te`, `pgd`, `er-split`,
            `te-split` or `pgd-split`.
        gold: Known labels, by task. Such a task gets that label with confidence 1, even if it has no votes.
        more_tasks: These get a row from `hard-easy` even if nobody voted on them, with how common each class is.

    Raises:
        ValueError: A column or a value is missing, the engine is unknown or cannot take this many classes, or a gold
            label is not a class.
    """
    if engine not in ENGINES:
        raise ValueError(f"unknown label engine {engine!r}: choose from {', '.join(ENGINES)}")
    encoded = encode(votes, gold)
    if engine in TWO_CLASSES and encoded.n_classes > 2:
        raise ValueError(
            f"engine {engine!r} takes two classes, and these votes have {encoded.n_classes}: "
            f"choose from hard-easy, {', '.join(ANY_CLASSES)}"
        )
    can_learn = encoded.n_classes > 1 and len(encoded.task) > 0
    if engine == "hard-easy" and can_learn:
        if len(more_tasks) and not set(more_tasks) <= set(encoded.tasks):
            encoded = encode(votes, gold, more_tasks)
        parameters, found = hard_easy.fit(encoded)
        return parameters, tabulate(encoded, found)
    baseline = (ANY_CLASSES | TWO_CLASSES).get(engine)
    found = baseline(encoded) if baseline and can_learn else _nothing_to_learn(encoded, float(engine == "majority"))
    return None, tabulate(encoded, found)


def predict(
    parameters: LabelParameters, votes: pd.DataFrame, gold: GoldByTask | None = None, more_tasks: Collection[Any] = ()
) -> LabelVerdicts:
    """Judge any tasks as `fit` would have. The votes' `label` must be a Categorical of the classes that were fitted."""
    encoded = encode(votes, gold, more_tasks)
    return tabulate_verdicts(encoded, hard_easy.predict(parameters, encoded))


def with_shares_of(parameters: LabelParameters, votes: pd.DataFrame, gold: GoldByTask | None) -> LabelParameters:
    """With the classes as common as they are in these tasks. The votes are as for `predict`."""
    return hard_easy.with_shares_of(parameters, encode(votes, gold))


def infer_labels(votes: pd.DataFrame, engine: str = "hard-easy", gold: GoldByTask | None = None) -> LabelResult:
    """`fit`, for a caller who has no use for the parameters."""
    return fit(votes, engine, gold)[1]


def _nothing_to_learn(votes: LabelVotes, weight: float) -> LabelFit:
    """With no votes, or no second class that a vote could have chosen, every class is as likely as any other."""
    uniform = np.full((votes.n_tasks, votes.n_classes), 1 / max(votes.n_classes, 1))
    return LabelFit(uniform, np.full(len(votes.task), weight))
