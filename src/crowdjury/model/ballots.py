"""Everything that people answered in a project, before any of it is judged."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from crowdjury.model.columns import with_types
from crowdjury.model.earlier import EarlierTasks
from crowdjury.model.history import History
from crowdjury.model.practice import PracticeBallots
from crowdjury.model.questions import Form
from crowdjury.model.tasks import Id

# Why an answer is not a vote. These words are shown to people.
SKIPPED = "skipped"
DRAFT = "draft"
EMPTY = "empty result"
UNKNOWN_CONTROL = "unknown control"
UNJUDGED = "control is not judged"
MISFIT = "does not fit the config"
REPEATED = "repeated vote"
ACCEPTED = "accepted our prediction"
EXCLUDED = "excluded annotator"
LATE = "cast on or after an excluded date"
BY_MODEL = "answered by a model"
REJECTED = "rejected in review"
NOT_ASKED = "not asked"
REMOVED = "for a removed class"
BESIDE_REMOVED = "beside a vote for a removed class"
ASKED_AGAIN = "from before it was asked again"
SAME_PREFILL = "untouched pre-fill"
DEFAULT = "untouched default"

GOLD_WORKER = "(gold file)"  # the author of the answers that a --gold file brings
REVIEW_WORKER = "(review)"  # the same for a review
NO_PERSON = (GOLD_WORKER, REVIEW_WORKER)  # their answers are gold, and cost no votes
CANNOT_TELL = ("?", "cannot tell", "skip")  # what an expert writes in a review sheet to skip a task

# The columns of `Ballots.answers`.
ANSWER_TYPES: dict[str, type] = {
    "task": object,
    "worker": object,
    "annotation": int,  # numbers the annotations, so that a task's later one has the higher number
    "question": object,
    "answer": object,  # as text, in the form that the question's kind gives it
    "reason": object,  # why it is no vote, or ""
    "flagged": bool,  # as ground truth
    "seconds": float,
    "stamp": object,  # the time of the last edit, or ""
    "created": object,  # when it was first submitted; the same text as `stamp` if it was never changed
    "editor": object,  # who made the last edit, if not the worker
    "mirrored": bool,  # the worker saw the task's two sides the other way round, and answered accordingly
    "prefilled": bool,  # the form opened with a prediction in it, so the answer is not blind
    "untouched": object,  # the pre-filled answer, if the worker left it as good as unchanged; or ""
    "imported": bool,  # it was there before anybody opened the task
    "expert": bool,  # the record says that it was given as an expert's, whatever the policy lists now
    "others": object,  # what its annotation says to the controls that we do not judge: see model/others.py
}
# The columns of `Ballots.models`. An `answer` of None does not fit its question; a higher `score` is surer.
MODEL_TYPES: dict[str, type] = dict.fromkeys(["task", "model", "question", "answer"], object)
MODEL_TYPES |= {"score": float, "stamp": object, "mirrored": bool}  # `stamp` is the time of its last change, or ""
# It may also have `chances`: the answer's probability for each class, as engines/chances.py holds them.


def model_table(rows: Iterable[tuple[Any, ...]] = ()) -> pd.DataFrame:
    """`Ballots.models`, from rows of task, model, question, answer, score and, where known, stamp and chances."""
    cells = [(*(*row, "")[:6], False, (*row, None, None)[6]) for row in rows]
    return with_types(pd.DataFrame(cells, columns=[*MODEL_TYPES, "chances"], dtype=object), MODEL_TYPES)


@dataclass(frozen=True)
class Ballots:
    """A project's form, tasks and answers.

    `answers` has a row for each control that an annotation answers, or one row with the question "" if it answers none.
    """

    form: Form
    data: Mapping[Id, Mapping[str, Any]]  # every task, voted on or not, in the order of the output
    answers: pd.DataFrame
    names: Mapping[Id, str] = field(default_factory=dict)  # of workers, for display
    emails: Mapping[Id, str] = field(default_factory=dict)
    drafts: int = 0
    notes: tuple[str, ...] = ()  # what the reader wants the user to know
    repeats_count: bool = False  # each task is a pair of items, and every vote on it counts, even a worker's repeats
    anonymous: bool = False  # the file names no annotators, so the workers are stand-ins that say nothing of people
    numbered: str = ""  # if the file has no task ids, so that we numbered its tasks: the flag that would name them
    review: pd.DataFrame | None = None  # every task that a review has drawn: task, draw, done
    history: History = field(default_factory=dict)  # only a live project has one
    models: pd.DataFrame = field(default_factory=model_table)
    earlier: EarlierTasks = field(default_factory=dict)  # what the project starts from
    practice: PracticeBallots | None = None
