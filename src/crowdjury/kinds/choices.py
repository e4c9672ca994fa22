"""A Choices control with one choice ticked, as labels and some comparisons have it."""

from collections.abc import Sequence

import pandas as pd

from crowdjury.errors import UserError
from crowdjury.kinds.codec import Codec, Value
from crowdjury.kinds.control import Control
from crowdjury.kinds.tables import Tables, result_values
from crowdjury.model.ballots import MISFIT
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import VARIABLE, Question
from crowdjury.sheets.sheet import as_text, decoded
from crowdjury.sheets.spelling import join_spellings


def choices_vary(control: Control) -> bool:
    """Whether what results store for its choices differs from task to task."""
    from_fields = (VARIABLE.search(option.stored) for option in control.options if not option.get("alias"))
    return "$" in control.get("value") or any(from_fields)


def fixed_choices(control: Control) -> tuple[str, ...] | str:
    """A control's choices as results store them, or why they cannot be compared from task to task."""
    if choices_vary(control):
        return "its choices differ from task to task"
    return tuple(dict.fromkeys(filter(None, (option.stored for option in control.options))))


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


def without_unknown_options(codec: Codec, question: Question, answers: pd.DataFrame) -> pd.DataFrame:
    """Set aside the answers that use an option which the config lacks."""
    offered = set(question.options or question.choices)
    misfits = [each for each in answers["answer"].unique() if offered and not offered >= {*codec.chosen(each)}]
    return answers.assign(reason=answers["reason"].mask(answers["answer"].isin(misfits), MISFIT))


class ChoiceTables(Tables):
    def read(self, question: Question, cell: str) -> str | None:
        """A cell is the choice itself, a list of the ticked choices, or a result value."""
        named = [choice for choice in question.choices if choice.strip() == cell.strip()]
        if named or isinstance(value := decoded(cell.strip()), str):
            return cell if cell in named or not named else named[-1]
        ticked = values[0].get("choices") if len(values := result_values(value)) == 1 else value
        if not isinstance(ticked, list) or any(isinstance(each, list | dict) for each in ticked):
            return None
        return read_choice([{"choices": [*map(as_text, ticked)]}])

    def respell(self, question: Question, policy: QuestionPolicy, answers: pd.Series, notes: list[str]) -> pd.Series:
        official = [*question.choices, *policy.sides, *policy.label_map.values(), *policy.label_map]
        return join_spellings(answers, "label", notes, official)
