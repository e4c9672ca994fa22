"""What a kind of question must be able to do. docs/adding-a-kind.md walks through it.

Outside its kind, every answer is text: a class, a side, or JSON for what has parts.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from crowdjury.kinds.control import Control
from crowdjury.kinds.tables import Tables
from crowdjury.kinds.training import TrainingFile
from crowdjury.kinds.view import View
from crowdjury.model.ballots import Ballots
from crowdjury.model.parameters import Parameters
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question

Value = dict[str, Any]  # the `value` of a result item


@dataclass(frozen=True)
class Fit:
    """What a kind made of one question's answers. `Judgement` describes the columns."""

    question: Question  # with the fields that are known once it has been judged
    tasks: pd.DataFrame  # index task: verdict, label, confidence, difficulty, hard, votes, and the kind's own
    workers: pd.DataFrame  # index worker
    weights: pd.DataFrame  # task, worker, weight
    converged: bool
    probabilities: pd.DataFrame | None = None
    ranking: pd.DataFrame = field(default_factory=pd.DataFrame)  # index item
    pairs: pd.DataFrame = field(default_factory=pd.DataFrame)
    set_aside: Mapping[str, pd.Index] = field(default_factory=dict)  # by reason: the answers that it could not use
    notes: tuple[str, ...] = ()
    parameters: Parameters | None = None  # for `Ballots.parameters`. None if the engine can only fit in full
    # Where the engine finds them, as `LabelResult` describes.
    model_weights: pd.Series = field(default_factory=lambda: pd.Series(dtype=float))  # index model
    model_checks: Mapping[str, str] = field(default_factory=dict)  # where it knows more than the models' `check`
    copiers: pd.DataFrame = field(default_factory=pd.DataFrame)
    changes: pd.DataFrame = field(default_factory=pd.DataFrame)


class Suggestion(NamedTuple):
    """A task that is worth adding to a project."""

    left: str
    right: str
    group: str | None
    gain: float
    data: dict[str, Any] | None  # None where no prompt has an answer from both items


class Kind(ABC):
    name: ClassVar[str]
    types: ClassVar[tuple[str, ...]]  # the tags of the controls that it reads, in lower case
    engines: ClassVar[tuple[str, ...]]
    json_answers: ClassVar[bool] = True  # its answers are JSON, so `infer_answers` takes them
    task_columns: ClassVar[tuple[str, ...]] = ()  # its own, for tasks.csv
    worker_columns: ClassVar[tuple[str, ...]] = ()  # its own, for workers.csv
    meta_columns: ClassVar[tuple[str, ...]] = ()  # of its tasks, for a prediction's `meta`
    most_compared: ClassVar[int] = 1000  # different values, each with every other; fewer if `distance` is slow
    weighs_models: ClassVar[bool] = False  # its engines take models' answers as evidence; any kind's are scored
    laborious: ClassVar[bool] = False  # an expert corrects an answer far sooner than they give one from nothing
    limits: ClassVar[tuple[str, ...]] = ()  # its reasons for setting aside a sound answer, as "with a rotated box"
    training: ClassVar[Mapping[str, TrainingFile]] = {}  # by the file's name
    tables: ClassVar[Tables] = Tables()  # how it is read from a spreadsheet
    view: ClassVar[View] = View()  # how it looks on a page
    # For `crowdjury suggest`: (judgement, question, open tasks, count, top=, new_items=). Most kinds have none.
    suggest: ClassVar[Callable[..., list[Suggestion]] | None] = None

    def configure(self, control: Control, question: Question) -> Question | str:
        """The question with what only this kind can read from its control, or why the control cannot be judged."""
        return question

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

    @abstractmethod
    def fit(self, question: Question, policy: QuestionPolicy, answers: pd.DataFrame, ballots: Ballots) -> Fit:
        """Run the engine on the question's votes and gold. A ValueError is shown to the user.

        If `ballots.parameters` has the question, these are only some of the tasks, with all that share their units.
        Judge them as the full fit would have, and learn nothing; or raise `NeedsFullFit`.
        """

    def distance(self, question: Question, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """How far apart values are, pair by pair. Agreement, flags and the measured error all rest on this."""
        return (one != other).astype(float)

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

    def agree(self, question: Question, one: Any, other: Any) -> np.ndarray:
        """Whether values are within the question's tolerance of each other, pair by pair."""
        apart = self.distance(question, np.asarray(one, object), np.asarray(other, object))
        return apart <= question.tolerance * (1 + 1e-9)

    def barely_moved(self, question: Question, old: str, new: str) -> bool:
        """Whether a verdict is as good as unchanged. Every vote in a project nudges a number."""
        return old == new or self.distance(question, *np.array([[old], [new]], object))[0] <= question.tolerance / 4
