"""What the pipeline asks of a kind's engine. The maths is in `crowdjury.engines`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from crowdjury.model.earlier import EarlierTask
from crowdjury.model.fields import Data
from crowdjury.model.leaderboard import Leaderboard
from crowdjury.model.parameters import Parameters
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question
from crowdjury.model.tasks import Id


@dataclass(frozen=True)
class Votes:
    """One question's evidence."""

    question: Question
    policy: QuestionPolicy
    answers: pd.DataFrame  # the votes and the gold, in the columns of `Judgement.answers`
    models: pd.DataFrame  # the models' answers that may be weighed, each with its `value`
    data: Data  # of every task in hand, voted on or not
    repeats_count: bool = False  # as in `Ballots`
    # The tasks in `answers` and `models` that come from an earlier project, or from practice. Their `data` is empty.
    # An engine fits them like any other, and leaves them out only of what it says across tasks, such as a ranking.
    earlier: Mapping[Id, EarlierTask] = field(default_factory=dict)

    @property
    def own(self) -> "Votes":
        """Without the `earlier` tasks."""
        if not self.earlier:
            return self
        answers, models = (table[~table["task"].isin(self.earlier)] for table in (self.answers, self.models))
        data = {task: fields for task, fields in self.data.items() if task not in self.earlier}
        return replace(self, answers=answers, models=models, data=data, earlier={})

    @property
    def time(self) -> pd.Series | None:
        """Of each answer, if any is known. A caller from Python gives a `time` of their own, which may be a number."""
        if "time" in self.answers:
            return self.answers["time"]
        return self.answers["stamp"] if (self.answers["stamp"] != "").any() else None

    def decoded(self, decode: Callable[[str], Any]) -> tuple[pd.DataFrame, pd.Series]:
        """The votes as `task`, `worker` and `answer`, and the gold by task. Each answer is its decoded `value`."""
        answers = self.answers[["task", "worker"]].assign(answer=self.answers["value"].map(decode))
        return answers[~self.answers["gold"]], answers[self.answers["gold"]].set_index("task")["answer"]

    def as_labels(self, classes: Sequence[str]) -> tuple[pd.DataFrame, pd.Series]:
        """The votes as `task`, `worker`, `label` and any `time`, and the gold by task."""
        cast, gold = self.answers[~self.answers["gold"]], self.answers[self.answers["gold"]]
        people = cast[["task", "worker"]].assign(label=pd.Categorical(cast["value"], categories=list(classes)))
        if (time := self.time) is not None:
            people["time"] = time[cast.index]
        return people, gold.set_index("task")["value"]


@dataclass(frozen=True)
class Verdicts:
    question: Question  # with the fields that are known once it has been judged
    # index task: verdict, label, confidence, difficulty, hard, votes, and the kind's own. Unless the kind's measure is
    # the error, also loss, and size where that is not 1.
    tasks: pd.DataFrame
    weights: pd.DataFrame  # task, worker, weight
    probabilities: pd.DataFrame | None = None  # the rows of `tasks`, by value; they let models change a verdict
    set_aside: Mapping[str, pd.Index] = field(default_factory=dict)  # by reason: the answers that it could not use
    temperature: np.ndarray | None = None  # what each task's log-odds were divided by; models' will be too
    checked: pd.DataFrame | None = None  # some tasks' `probabilities`, if the models have not seen the votes


@dataclass(frozen=True)
class Fit:
    """What was learnt from all of a question's votes. `Judgement` describes the tables' columns."""

    parameters: Parameters
    workers: pd.DataFrame  # index worker
    converged: bool = True
    ranking: pd.DataFrame = field(default_factory=pd.DataFrame)  # index item
    pairs: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: tuple[str, ...] = ()
    # Where the engine finds them, as `LabelResult` describes.
    copiers: pd.DataFrame = field(default_factory=pd.DataFrame)
    changes: pd.DataFrame = field(default_factory=pd.DataFrame)
    # `judge` fills in these two: the earlier tasks and the table that `still_believed` gives.
    earlier: Sequence[EarlierTask] = ()
    worse_than_earlier: pd.DataFrame = field(default_factory=pd.DataFrame)
    # The models' scores, once they have been weighed. An engine gives them only if it must do the weighing itself,
    # as where an answer to one task moves others.
    models: pd.DataFrame | None = None
    leaderboard: Leaderboard | None = None
    crowd: Any = None  # as `RankingResult` describes
    verdicts: Verdicts | None = None  # of the fitted votes, if fitting had to find them. It saves a call of `predict`.


class Engine(ABC):
    """A ValueError from either method is shown to the user."""

    names: ClassVar[tuple[str, ...]] = ()  # that the policy's `engine` may choose from
    task_columns: ClassVar[tuple[str, ...]] = ()  # its own, for tasks.csv
    worker_columns: ClassVar[tuple[str, ...]] = ()  # its own, for workers.csv

    @abstractmethod
    def fit(self, votes: Votes) -> Fit: ...

    @abstractmethod
    def predict(self, parameters: Parameters, votes: Votes) -> Verdicts:
        """For the votes that were fitted, or later for a few tasks with all that share their units.

        It learns nothing, so a task's verdict does not depend on which others come with it. It raises `NeedsFullFit`
        where the parameters cannot serve.
        """
