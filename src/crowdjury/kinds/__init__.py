"""The table of kinds of question. Each has a folder here, and nothing outside asks which one it holds."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING

from crowdjury.errors import UserError
from crowdjury.model.policy import Policy, QuestionPolicy
from crowdjury.model.questions import Form, Question
from crowdjury.model.tasks import TOO_LARGE

if TYPE_CHECKING:
    from crowdjury.kinds.kind import Kind

# Polygons come before boxes, which would take a form that has both tools for theirs.
NAMES = (
    "label",
    "comparison",
    "rating",
    "multilabel",
    "taxonomy",
    "pick",
    "order",
    "spans",
    "polygons",
    "boxes",
    "masks",
    "keypoints",
    "segments",
    "series",
    "frames",
    "html",
    "dialogue",
    "text",
)
PARTS = "parts"  # one of those, asked of each region or item. Only a labeling config can say so

NO_QUESTION = "Add a control that crowdjury judges, such as Choices or Pairwise."


def named(name: str) -> "Kind":
    # Imported on first use, so that the command line and the server start without SciPy and pandas.
    return import_module(f"{__name__}.{name}.kind").KIND


def every() -> list["Kind"]:
    return list(map(named, NAMES))


def of(question: Question) -> "Kind":
    if asked := question.per_part:
        return import_module(f"{__name__}.{PARTS}.kind").for_each_part(named(asked.kind), asked.regions_kind)
    return named(question.kind)


def limits(questions: Iterable[Question]) -> list[str]:
    """The reasons for which a sound answer to one of these is set aside."""
    return [TOO_LARGE, *(reason for question in questions for reason in of(question).codec.limits)]


def with_optional_aside(form: Form, controls: Mapping[str, str]) -> Form:
    """The form without the questions that wait for the lead's word. `controls` has every control's tag, by name."""
    why = {each.name: of(each).codec.why_optional(each, controls) for each in form.questions}
    return replace(
        form,
        questions=tuple(each for each in form.questions if not why[each.name]),
        optional=tuple(each for each in form.questions if why[each.name]),
        unjudged=(*form.unjudged, *((name, reason) for name, reason in why.items() if reason)),
    )


def with_requested(form: Form, policy: Policy) -> Form:
    """The form with the optional questions that the policy asks for. Answers must be read with this one."""
    on = {each.name: each for each in form.optional if policy.question(each.name).judge}
    return replace(
        form,
        questions=(*form.questions, *on.values()),
        optional=tuple(each for each in form.optional if each.name not in on),
        unjudged=tuple((name, why) for name, why in form.unjudged if name not in on),
    )


def judged_form(form: Form, policy: Policy) -> Form:
    """The form as the policy has it."""
    off = [question.name for question in form.questions if policy.question(question.name).judge is False]
    # An answer about a region is shown and exported on that region's verdict.
    off += [
        each.name
        for each in form.questions
        if each.per_part and each.name not in off and {*each.per_part.regions} & {*off}
    ]
    asked = (under_policy(each, policy.question(each.name)) for each in form.questions if each.name not in off)
    unjudged = (*form.unjudged, *((name, "the policy says to leave it alone") for name in off))
    return replace(form, questions=tuple(asked), unjudged=unjudged)


def under_policy(question: Question, policy: QuestionPolicy) -> Question:
    """The question as the policy has it: with `sides`, a Choices control is a comparison."""
    question = next((taken for kind in every() if (taken := kind.codec.take_over(question, policy))), question)
    if policy.kind not in (None, question.kind):
        raise UserError(
            f"questions.{question.name}.kind is {policy.kind!r}, but its answers are of the kind {question.kind!r}. "
            "Remove the key: it is for tables that come without a labeling config."
        )
    return question
