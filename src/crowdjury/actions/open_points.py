"""What `connect` asks the lead, because neither the labeling config nor the votes can tell."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypedDict

from crowdjury import kinds
from crowdjury.model.policy import plain_keys

if TYPE_CHECKING:
    from crowdjury.model.judgement import Judgement


class OpenPoint(TypedDict):
    question: str  # the control's name
    key: str  # under `questions.NAME` in the policy
    text: str  # to be answered with yes or no
    answer: bool | None


def open_points(judgement: "Judgement") -> list[OpenPoint]:
    return [
        OpenPoint(question=question.name, key=key, text=text, answer=None)
        for question in judgement.questions
        for key, text in kinds.of(question).view.asks(question, judgement.policy.question(question.name)).items()
    ]


def with_answers(changes: Mapping[str, Any], own: Mapping[str, Any], points: Sequence[OpenPoint]) -> dict[str, Any]:
    """The policy's `changes`, and the points that were answered. What the project's `own` policy has is kept."""
    found = dict(changes)
    for point in points:
        if point["answer"] is not None:
            questions = (plain_keys(own) | found).get("questions") or {}
            keys = plain_keys(questions.get(point["question"], {})) | {point["key"]: point["answer"]}
            found["questions"] = questions | {point["question"]: keys}
    return found
