"""A Choices control with one choice ticked, as labels and some comparisons have it."""

from collections.abc import Sequence

import pandas as pd

from crowdjury.errors import UserError
from crowdjury.kinds.protocol import Value
from crowdjury.model.ballots import MISFIT
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question


def read_choice(values: Sequence[Value]) -> str | None:
    chosen = values[-1].get("choices") if values else []
    if not isinstance(chosen, list) or len(chosen) > 1:
        return None
    return "" if not chosen else str(chosen[0]) if isinstance(chosen[0], str | int) else None


def write_choice(answer: str) -> list[Value]:
    return [{"choices": [answer] if answer else []}]


def classes(question: Question, policy: QuestionPolicy) -> tuple[str, ...]:
    """The config's choices, less those that `label_map` joins to another."""
    return tuple(dict.fromkeys(policy.label_map.get(choice, choice) for choice in question.choices))


def map_labels(question: Question, policy: QuestionPolicy, answers: pd.DataFrame) -> pd.DataFrame:
    """Apply `label_map`, and set aside the answers that are no class."""
    for key, named in (("label_map", policy.label_map.values()), ("sides", policy.sides)):
        if question.choices and (unknown := [choice for choice in named if choice not in question.choices]):
            raise UserError(
                f"questions.{question.name}.{key} names {unknown[0]!r}, which is no choice. "
                f"The choices are {', '.join(map(repr, question.choices))}."
            )
    answer = answers["answer"]
    if policy.label_map:
        answer = answer.map(lambda choice: policy.label_map.get(choice, choice))
    fits = answer.isin(classes(question, policy)) | (not question.choices)
    return answers.assign(answer=answer, value=answer, reason=answers["reason"].where(fits, MISFIT))
