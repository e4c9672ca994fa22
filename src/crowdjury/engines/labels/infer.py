"""The entry point: choose an engine by name and run it on a table of votes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from crowdjury.engines.labels import reliability, spectral
from crowdjury.engines.labels.dawid_skene import dawid_skene
from crowdjury.engines.labels.hard_easy import hard_easy
from crowdjury.engines.labels.majority import majority
from crowdjury.engines.labels.models import ModelAnswers, check_models, encode_models, tabulate_models, with_origins
from crowdjury.engines.labels.result import LabelFit, LabelResult, tabulate
from crowdjury.engines.labels.votes import LabelVotes, encode
from crowdjury.engines.memory import Memory
from crowdjury.engines.tables import GoldByTask

_Engine = Callable[[LabelVotes], LabelFit]

_ANY_CLASSES: dict[str, _Engine] = {"hard-easy": hard_easy, "dawid-skene": dawid_skene, "majority": majority}
_TWO_CLASSES: dict[str, _Engine] = {
    "er": partial(spectral.one_type, method=reliability.ratio_of_eigenvectors),
    "te": partial(spectral.one_type, method=reliability.triangular),
    "pgd": partial(spectral.one_type, method=reliability.projected_gradient),
    "er-split": partial(spectral.two_types, method=reliability.ratio_of_eigenvectors),
    "te-split": partial(spectral.two_types, method=reliability.triangular),
    "pgd-split": partial(spectral.two_types, method=reliability.projected_gradient),
}

ENGINES = (*_ANY_CLASSES, *_TWO_CLASSES)


def infer_labels(
    votes: pd.DataFrame,
    engine: str = "hard-easy",
    gold: GoldByTask | None = None,
    *,
    models: pd.DataFrame | None = None,
    memory: Memory | None = None,
) -> LabelResult:
    """Infer each task's label, and how far each worker can be trusted.

    The result does not depend on the order of the rows. Classes that tie go to the first of them.

    Args:
        votes: Columns `task`, `worker` and `label`, of any hashable values. If `label` is a Categorical, its
            categories are the classes, chosen or not; otherwise the classes are the labels seen in `votes` and `gold`.
            A worker who answered a task several times has one vote: their most frequent answer, or none if two tie.
            An optional `time` (dates, ISO text or numbers) lets `hard-easy` notice that a worker's skill has changed.
        engine: `hard-easy`, `dawid-skene` or `majority`; for two classes also `er`, `te`, `pgd`, `er-split`,
            `te-split` or `pgd-split`.
        gold: Known labels, by task. Such a task gets that label with confidence 1, even if it has no votes.
        models: Models' answers: `task`, `model`, `label` and, if there is one, a `score` that is higher when the model
            is surer. `hard-easy` weighs them by how well they foretell people's votes, which must have been cast
            without seeing them; a task that only models answered gets a row with 0 `votes`. Other engines only score
            them. An answer that is none of the classes is a wrong answer, and no evidence. An answer whose
            `time` is not before that of its task's votes counts only if the votes show that it did not come from them.
        memory: A new one to fill, or that of a full fit to judge these tasks by.

    Raises:
        ValueError: A column or a value is missing, the engine is unknown or cannot take this many classes, or a gold
            label is not a class.
    """
    if engine not in ENGINES:
        raise ValueError(f"unknown label engine {engine!r}: choose from {', '.join(ENGINES)}")
    encoded = encode(votes, gold)
    if engine in _TWO_CLASSES and encoded.n_classes > 2:
        raise ValueError(
            f"engine {engine!r} takes two classes, and these votes have {encoded.n_classes}: "
            f"choose from {', '.join(_ANY_CLASSES)}"
        )
    memory = memory or Memory()
    if engine != "hard-easy" or not _can_learn(encoded, memory):
        memory.refuse("only hard-easy, with votes on two classes or more, can judge a few tasks")
    if models is None:
        return tabulate(encoded, _fit(encoded, engine, memory))
    models = with_origins(check_models(models), encoded)
    answers = encode_models(models, encoded)
    if engine == "hard-easy" and _can_learn(encoded, memory) and len(answers.task) < len(models):
        encoded = encode(votes, gold, more_tasks=models["task"].drop_duplicates())
        answers = encode_models(models, encoded)
    fit = _fit(encoded, engine, memory, answers)
    result = tabulate(encoded, fit)
    return replace(result, models=tabulate_models(encoded, answers, fit.model_weights)) if memory.learning else result


def _can_learn(votes: LabelVotes, memory: Memory) -> bool:
    return votes.n_classes > 1 and (len(votes.task) > 0 or not memory.learning)


def _fit(votes: LabelVotes, engine: str, memory: Memory, models: ModelAnswers | None = None) -> LabelFit:
    if not _can_learn(votes, memory):
        return _nothing_to_learn(votes, weight=float(engine == "majority"))
    if engine == "hard-easy":
        return hard_easy(votes, models=models, memory=memory)
    return (_ANY_CLASSES | _TWO_CLASSES)[engine](votes)


def _nothing_to_learn(votes: LabelVotes, weight: float) -> LabelFit:
    """With no votes, or no second class that a vote could have chosen, every class is as likely as any other."""
    uniform = np.full((votes.n_tasks, votes.n_classes), 1 / max(votes.n_classes, 1))
    return LabelFit(uniform, np.full(len(votes.task), weight))
