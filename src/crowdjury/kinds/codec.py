"""How a kind's answers are read from Label Studio's results, and written back to them.

Outside its kind, every answer is text: a class, a side, or JSON for what has parts.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from crowdjury.kinds.control import Control
from crowdjury.kinds.tables import Tables
from crowdjury.model.ballots import Ballots
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question

Value = dict[str, Any]  # the `value` of a result item


class Codec(ABC):
    types: ClassVar[tuple[str, ...]]  # the tags of the controls that it reads, in lower case
    json_answers: ClassVar[bool] = True  # its answers are JSON, so `infer_answers` takes them
    typed_answers: ClassVar[bool] = False  # they are text as it was typed, which `infer_answers` takes too
    meta_columns: ClassVar[tuple[str, ...]] = ()  # of its tasks, for a prediction's `meta`
    prefill_review: ClassVar[bool] = False  # an expert corrects our verdict far sooner than they answer from nothing
    per_part: ClassVar[bool] = False  # it may be asked of each region or item, in one result item for each
    limits: ClassVar[tuple[str, ...]] = ()  # its reasons for setting aside a sound answer, as "with a rotated box"
    tables: ClassVar[Tables] = Tables()  # how it is read from a spreadsheet

    def configure(self, control: Control, question: Question) -> Question | str:
        """The question with what only this kind can read from its control, or why the control cannot be judged."""
        return question

    def why_optional(self, question: Question, controls: Mapping[str, str]) -> str:
        """Why it is judged only if the policy says so, or "". `controls` has the tag of each one in the form."""
        return ""

    def take_over(self, question: Question, policy: QuestionPolicy) -> Question | None:
        """Another kind's question, made one of this kind because the policy says so."""
        return None

    @abstractmethod
    def read(self, question: Question, values: Sequence[Value]) -> str | None:
        """The answer that a control's result items give, of which there may be none. "" is no answer; None a misfit."""

    @abstractmethod
    def write(self, question: Question, answer: str) -> list[Value] | None:
        """The opposite of `read`. None if the control cannot show the answer; `answer` "" gives one blank item."""

    def finish(self, question: Question, items: list[Value], details: Mapping[str, Any]) -> list[Value]:
        """The items of `write`'s values, with what belongs outside a value. `details` are any `meta_columns`."""
        return items

    def link(self, question: Question, result: list[Value]) -> list[Value]:
        """The items of all of a task's questions, with this one's tied to those that they are about."""
        return result

    def same(self, question: Question, written: str, submitted: str) -> bool:
        """Whether an answer came back unchanged, but for what the editor adds by itself."""
        return written == submitted

    def submitted_to(self, question: Question) -> str:
        """The `to_name` of the items that the editor submits."""
        return question.to_name

    def match_data(self, question: Question, ballots: Ballots) -> Ballots:
        """The ballots with what only the tasks' data can tell, such as the field that this question's answers mark."""
        return ballots

    def interpret(self, question: Question, policy: QuestionPolicy, answers: pd.DataFrame) -> pd.DataFrame:
        """The answers with `value`, which is what the engine sees, and with a `reason` on those that are no vote."""
        return answers

    def chosen(self, answer: str) -> list[str]:
        """The choices or labels that an answer uses."""
        return [answer]

    def lists_options(self, question: Question) -> bool:
        """Whether an answer lists all that applies, and so denies the options that it leaves out."""
        return False

    def mirror(self, values: np.ndarray, mirrored: np.ndarray | bool) -> np.ndarray:
        """The values as they read with a task's sides swapped, wherever `mirrored`."""
        return values

    def meta_moved(self, old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
        """Whether `meta_columns` have moved enough to write a prediction again."""
        return False
