"""Read, write and compare sets of options.

An answer is a sorted JSON list of options, or of paths to them. The empty list says that none applies.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, ClassVar

import msgspec
import numpy as np
import pandas as pd

from crowdjury.engines.sets.votes import Path, sort_key, tips, with_ancestors
from crowdjury.kinds.choices import without_unknown_options
from crowdjury.kinds.codec import Codec, Value
from crowdjury.kinds.kind import Distance
from crowdjury.kinds.measure import F1
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question

NONE = "[]"
DEEPEST = 20  # levels of a path


def is_option(value: Any) -> bool:
    return isinstance(value, str | int | float) and value != ""


def paths(answer: str) -> list[Path]:
    return [as_path(each) for each in msgspec.json.decode(answer)]


def as_path(option: Any) -> Path:
    return tuple(option) if isinstance(option, list) else (option,)


def nodes(answer: str) -> set[Path]:
    return with_ancestors(paths(answer)) - {()}


def as_answer(given: Iterable[Path], nested: bool) -> str:
    ordered = sorted(tips(given), key=sort_key)
    return msgspec.json.encode(ordered if nested else [path[0] for path in ordered]).decode()


def words(path: Iterable[Any]) -> str:
    return " / ".join(map(str, path))


class OptionSetCodec(Codec):
    nested: ClassVar[bool]
    per_part = True

    def read(self, question: Question, values: Sequence[Value]) -> str | None:
        if not values:
            return NONE if self.blank_is_none(question) else ""
        if len(values) > 1 or not isinstance(ticked := values[0].get(question.type), list):
            return None
        if not all(isinstance(each, list) == self.nested for each in ticked):
            return None
        given = [*map(as_path, ticked)]
        fits = all(0 < len(path) <= DEEPEST and all(map(is_option, path)) for path in given)
        return as_answer(given, self.nested) if fits else None

    def blank_is_none(self, question: Question) -> bool:
        """The editor submits nothing for a control with no tick. That is an answer if it was shown and may be blank."""
        return not question.conditional and question.attributes.get("required", "").lower() != "true"

    def write(self, question: Question, answer: str) -> list[Value]:
        return [] if answer == NONE else [{question.type: msgspec.json.decode(answer or NONE)}]

    def chosen(self, answer: str) -> list[str]:
        return [str(path[-1]) for path in nodes(answer)]

    def lists_options(self, question: Question) -> bool:
        return True

    def interpret(self, question: Question, policy: QuestionPolicy, answers: pd.DataFrame) -> pd.DataFrame:
        return without_unknown_options(self, question, answers)


def _distance(question: Question, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """How many options only one of the two has. In a tree, an option brings those above it."""
    ticked = cache(nodes)
    return np.array([len(ticked(mine) ^ ticked(theirs)) for mine, theirs in zip(one, other, strict=True)], float)


DISTANCE = Distance(_distance, most_compared=400, measure=F1, items=lambda answer: len(nodes(answer)))
