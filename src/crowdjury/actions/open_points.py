"""What `connect` asks the lead, because neither the labeling config nor the votes can tell."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict

from crowdjury import kinds
from crowdjury.model.policy import plain_keys

if TYPE_CHECKING:
    from crowdjury.model.judgement import Judgement

LEADERBOARD = "left_item"  # the key of the point that offers one


class OpenPoint(TypedDict):
    question: str  # the control's name
    key: str  # under `questions.NAME` in the policy
    text: str  # to be answered with yes or no
    answer: bool | None
    if_yes: NotRequired[dict[str, Any]]  # the keys that a yes sets, in place of `key`. A no then sets nothing


def open_points(judgement: "Judgement") -> list[OpenPoint]:
    asked = [
        OpenPoint(question=question.name, key=key, text=text, answer=None)
        for question in judgement.questions
        for key, text in kinds.of(question).view.asks(question, judgement.policy.question(question.name)).items()
    ]
    return [*asked, *_leaderboards(judgement)]


def _leaderboards(judgement: "Judgement") -> Iterator[OpenPoint]:
    from crowdjury.kinds.comparison.side_fields import leaderboard_settings

    for question in judgement.questions:
        if keys := leaderboard_settings(question, judgement.policy.question(question.name), judgement.data):
            sides = ", ".join(f"{choice!r} as {side}" for choice, side in keys.get("sides", {}).items())
            text = (
                f"The fields {keys['left_item']!r} and {keys['right_item']!r} name the models that {question.name!r} "
                f"compares. Rank them on a leaderboard{f', reading {sides}' if sides else ''}?"
            )
            yield OpenPoint(question=question.name, key=LEADERBOARD, text=text, answer=None, if_yes=keys)


def with_answers(changes: Mapping[str, Any], own: Mapping[str, Any], points: Sequence[OpenPoint]) -> dict[str, Any]:
    """The policy's `changes`, and the points that were answered. What the project's `own` policy has is kept."""
    found = dict(changes)
    for point in points:
        if point["answer"] or (point["answer"] is False and "if_yes" not in point):
            questions = (plain_keys(own) | found).get("questions") or {}
            keys = plain_keys(questions.get(point["question"], {})) | point.get(
                "if_yes", {point["key"]: point["answer"]}
            )
            found["questions"] = questions | {point["question"]: keys}
    return found
