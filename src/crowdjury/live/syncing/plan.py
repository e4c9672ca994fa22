"""Compare what should be in Label Studio with what is there. No I/O."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from msgspec import json

from crowdjury import kinds
from crowdjury.labelstudio.predictions import Change, NewPrediction, Verdict, compare, new_prediction
from crowdjury.model.judgement import Judgement
from crowdjury.model.tasks import Id, Prediction, Task

MOST_EXCESS_SLOTS = 200  # about ten seconds of writes
CACHED_PREDICTIONS = 2**14

_Row = tuple[Any, ...]  # the fields of a Verdict, with its question by name and its details as JSON


class Slots(NamedTuple):
    """The three fields of a task that decide whether the label stream serves it."""

    overlap: int
    is_labeled: bool
    total_annotations: int

    @classmethod
    def of(cls, task: Task) -> "Slots":
        return cls(task.overlap, task.is_labeled, task.total_annotations)


class Edit(NamedTuple):
    """The writes that one task needs."""

    urgency: Change
    task: Task
    slots: Slots | None = None
    keep: Prediction | None = None  # the stored prediction that `write` replaces; None to create one
    write: NewPrediction | None = None
    delete: tuple[Prediction, ...] = ()

    @property
    def saves_votes(self) -> bool:
        """It takes slots off an open task. Until it is written, annotators can spend votes there that nobody wants."""
        task, slots = self.task, self.slots
        return slots is not None and not task.is_labeled and (slots.is_labeled or slots.overlap < task.overlap)


class Mode(NamedTuple):
    connected: bool
    blind: bool  # the label stream hides predictions
    controls_overlap: bool  # we open and close its tasks


def plan(tasks: Sequence[Task], judgement: Judgement, mode: Mode, spare: Mapping[Id, int]) -> list[Edit]:
    """Edits, the most urgent first. `spare` are extra slots, in place of those that abandoned locks hold."""
    verdicts, questions = _verdicts(judgement), {question.name: question for question in judgement.questions}
    wanted = slots_wanted(judgement)
    status = dict(zip(wanted, judgement.statuses["status"].tolist(), strict=True))
    spare = affordable_spare(spare, judgement, wanted)
    if "again" in judgement.statuses:  # their votes are asked for through their copies
        wanted |= dict.fromkeys(judgement.statuses.index[judgement.statuses["again"]], 0)
    by_models = set(judgement.tasks.loc[judgement.tasks["model_labelled"], "task"])

    # In a small team, many tasks have the same votes, and so the same prediction.
    @lru_cache(CACHED_PREDICTIONS)
    def predict(rows: tuple[_Row, ...], status: str, withhold: bool) -> NewPrediction:
        own = [Verdict._make((questions[name], *cells, json.decode(details))) for name, *cells, details in rows]
        return new_prediction(own, status, withhold=withhold)

    @lru_cache(CACHED_PREDICTIONS)
    def change(score: float | None, text: str, *content: Any) -> Change:
        return compare(Prediction(0, score, text), predict(*content))

    edits = []
    for task in tasks:
        slots = slots_for(task, wanted.get(task.id, 0), spare.get(task.id, 0)) if mode.controls_overlap else None
        finished = slots.is_labeled if slots else task.is_labeled
        prediction = None
        if task.id in verdicts and (finished or mode.connected):
            withhold = task.id in by_models or not (finished or mode.blind)
            content = (verdicts[task.id], status[task.id], withhold)
            if (
                not slots
                and len(ours := task.ours) == 1
                and change(ours[0].score, ours[0].text, *content) == Change.NONE
            ):
                continue
            prediction = predict(*content)
        if (slots or prediction or task.ours) and (edit := _edit(task, slots, prediction)).urgency != Change.NONE:
            edits.append(edit)
    budget = judgement.policy.budget
    if budget is not None and judgement.spent >= budget:
        return sorted(edits, key=lambda edit: (not edit.saves_votes, edit.urgency))
    return sorted(edits, key=lambda edit: (edit.urgency, not edit.saves_votes))


def runs_past_budget(tasks: Sequence[Task], judgement: Judgement) -> bool:
    """Whether so many more slots are open than the budget has left that closing them one by one is too slow."""
    budget = judgement.policy.budget
    slots = (
        sum(max(task.overlap - len(task.submitted), 0) for task in tasks if not task.is_labeled)
        if budget is not None
        else 0
    )
    return slots > max((budget or 0) - judgement.spent, 0) + MOST_EXCESS_SLOTS


def slots_wanted(judgement: Judgement) -> dict[Id, int]:
    """A task that ran out of people keeps a slot, because a newcomer can only join through an open task."""
    statuses = judgement.statuses
    slots = statuses["wanted"] + (statuses["exhausted"] & (judgement.policy.budget is None))
    return dict(zip(statuses.index.tolist(), slots.tolist(), strict=True))


def affordable_spare(spare: Mapping[Id, int], judgement: Judgement, wanted: Mapping[Id, int]) -> dict[Id, int]:
    """Cut spare slots down to the budget and to max_votes. A task at max_votes gets one, or it could never finish."""
    policy, granted = judgement.policy, {}
    left = sum(spare.values()) if policy.budget is None else policy.budget - judgement.spent - sum(wanted.values())
    for task, slots in spare.items():
        if wanted.get(task):
            room = policy.max_votes - int(judgement.statuses.at[task, "votes"]) - wanted[task]
            granted[task] = max(min(slots, max(room, 1), left), 0)
            left -= granted[task]
    return granted


def slots_for(task: Task, wanted: int, spare: int = 0) -> Slots | None:
    """Label Studio counts free slots by rows, but finishes a task by distinct people. None if all is well."""
    rows = task.submitted
    if wanted:
        slots = Slots(len(rows) + wanted + spare, False, len(rows))
    else:
        # An edit makes Label Studio recount, and reopen a task that was closed below its overlap.
        slots = Slots(min(task.overlap, len({annotation.worker for annotation in rows})), True, len(rows))
    return None if slots == Slots.of(task) else slots


def _edit(task: Task, slots: Slots | None, wanted: NewPrediction | None) -> Edit:
    # Deleting a prediction would alter the annotations that were made from it, so those are kept and emptied.
    parents = {annotation.parent_prediction for annotation in task.annotations}
    ours = sorted(task.ours, key=lambda prediction: prediction.id not in parents)
    if wanted is None and ours and ours[0].id in parents:
        wanted = NewPrediction(None, [])
    keep = ours[0] if ours and wanted else None
    delete = tuple(prediction for prediction in ours if prediction is not keep)
    change = Change.NONE if wanted is None else Change.VOTES if keep is None else compare(keep, wanted)
    urgency = min(change, Change.VOTES if delete else Change.VERDICT if slots else Change.NONE)
    return Edit(urgency, task, slots, keep, None if change == Change.NONE else wanted, delete)


def _verdicts(judgement: Judgement) -> dict[Id, tuple[_Row, ...]]:
    """Each task's verdicts, without those that their control cannot show."""
    table = judgement.tasks
    shown = table["label"].notna() & ((table["votes"] > 0) | table["gold"])
    verdicts: dict[Id, tuple[_Row, ...]] = {}
    for question in judgement.questions:
        kind = kinds.of(question)
        columns = ["task", "question", *Verdict._fields[1:-1]]
        rows = table.loc[
            shown & (table["question"] == question.name), table.columns.isin([*columns, *kind.codec.meta_columns])
        ]
        labels = [label for label in rows["label"].unique() if kind.codec.write(question, label) is not None]
        rows = rows[rows["label"].isin(labels)].fillna({"hard": False}).round({"confidence": 4})
        extra = rows.reindex(columns=kind.codec.meta_columns).dropna() if kind.codec.meta_columns else rows[:0]
        details = dict(zip(extra.index, map(json.encode, extra.to_dict("records")), strict=False))
        tasks, *cells = (rows[column].tolist() for column in columns)
        for task, row in zip(
            tasks, zip(*cells, (details.get(at, b"{}") for at in rows.index.tolist()), strict=True), strict=True
        ):
            verdicts[task] = (*verdicts.get(task, ()), row)
    return verdicts
