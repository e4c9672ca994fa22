"""Everything that people answered in a project, before any of it is judged."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from crowdjury.labelstudio.questions import Form
from crowdjury.labelstudio.tasks import Id, Task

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
REJECTED = "rejected in review"
NO_SIDE = "choice names no side"
NO_ITEM = "task lacks an item field"

GOLD_WORKER = "(gold file)"  # the author of the answers that a --gold file brings

ANSWER_COLUMNS = ["task", "worker", "annotation", "question", "answer", "reason", "flagged", "seconds"]


@dataclass(frozen=True)
class Ballots:
    """A project's form, tasks and answers.

    `answers` has ANSWER_COLUMNS, and a row for each control that an annotation answers, or one row with the
    question "" if it answers none. `annotation` numbers annotations, so that a task's later one has the higher
    number. `answer` is a choice, or "left", "right" or "tie" for a pairwise question. `reason` is "" for what
    may be a vote. `flagged` is the ground-truth mark. From files there may be a column `mirrored` too: the
    annotator saw the task's two sides the other way round, and answered accordingly. From Label Studio's tasks
    there are `stamp`, the time of the last edit, and `editor`, who made it if that was not the worker.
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


def collect_ballots(tasks: Iterable[Task], form: Form) -> Ballots:
    kinds = {question.name: question.kind for question in form.questions}
    unjudged = {name for name, _ in form.unjudged}
    rows: list[tuple[Any, ...]] = []
    data, drafts, number = {}, 0, 0
    for task in tasks:
        data[task.id] = task.data
        drafts += task.drafts
        for annotation in task.annotations:
            number += 1
            who = (task.id, annotation.worker, number)
            rest = (annotation.flagged, annotation.seconds, annotation.stamp, annotation.editor)
            answers = () if annotation.skipped else [a for a in annotation.answers if a.control not in unjudged]
            if not answers:
                reason = SKIPPED if annotation.skipped else UNJUDGED if annotation.answers else EMPTY
                rows.append((*who, "", "", reason, *rest))
            for answer in answers:
                if annotation.rejected:
                    reason = REJECTED
                elif answer.control not in kinds:
                    reason = UNKNOWN_CONTROL if answer.control else MISFIT
                elif answer.value is None or answer.kind != kinds[answer.control]:
                    reason = MISFIT
                else:
                    reason = EMPTY if not answer.value else ACCEPTED if answer.accepted else ""
                rows.append((*who, answer.control, answer.value or "", reason, *rest))
    table = pd.DataFrame(rows, columns=[*ANSWER_COLUMNS, "stamp", "editor"], dtype=object)
    return Ballots(form, data, table.astype({"annotation": int, "flagged": bool, "seconds": float}), drafts=drafts)
