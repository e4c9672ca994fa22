"""Carry an engine's `Memory` from a full fit, through `Parameters`, to the fits of a few tasks."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd

from crowdjury.engines.memory import Memory, NotLearnt
from crowdjury.kinds.protocol import Fit
from crowdjury.model.ballots import Ballots
from crowdjury.model.parameters import NeedsFullFit, Parameters
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question

MODEL_CHECKS = "checks of models"  # in `Parameters.shared`: by model, whether it has seen the votes


def remembering(
    fit: Callable[[Any, Question, QuestionPolicy, pd.DataFrame, Ballots, Memory], Fit],
) -> Callable[..., Fit]:
    """Make `Kind.fit` of a method that also takes a memory."""

    def with_memory(
        kind: Any, question: Question, policy: QuestionPolicy, answers: pd.DataFrame, ballots: Ballots
    ) -> Fit:
        given = ballots.parameters.get(question.name)
        memory = Memory() if given is None else Memory(given.shared, given.by_task)
        try:
            found = fit(kind, question, policy, answers, ballots, memory)
            weights = memory.keep(
                "weights of models", {str(name): float(each) for name, each in found.model_weights.items()}
            )
        except NotLearnt as error:
            raise NeedsFullFit(f"Question {question.name!r}: {error}") from error
        if memory.learning:
            if len(said := ballots.models):
                memory.keep(MODEL_CHECKS, dict(zip(said["model"], said["check"], strict=True)) | {**found.model_checks})
            return replace(found, parameters=Parameters(memory.values, memory.by_task) if memory.is_complete else None)
        # A few tasks say nothing reliable about the annotators, the models or the ranking.
        return replace(
            found,
            workers=found.workers[:0],
            ranking=pd.DataFrame(),
            pairs=pd.DataFrame(),
            notes=(),
            model_weights=pd.Series(weights, dtype=float).rename_axis("model"),
            parameters=given,
        )

    return with_memory
