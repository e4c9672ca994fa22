"""`infer_labels`. The stages see tasks, workers and classes as numbers, so the caller's may be of any type."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from crowdjury.engines import labels
from crowdjury.engines.chances import Chances, from_columns
from crowdjury.engines.labels.result import NO_MODELS
from crowdjury.engines.labels.votes import NO_GOLD, NumberedRows, number_rows
from crowdjury.engines.models import check_models, positions
from crowdjury.engines.tables import GoldByTask
from crowdjury.judge.suspects import COLUMNS, suspects_of, with_doubts
from crowdjury.model.fields import Data
from crowdjury.model.questions import Question
from crowdjury.public.earlier import Ids, check_result, starting_from
from crowdjury.public.review import Reviewable, read_sheet
from crowdjury.public.stages import Run, as_evidence, numbered_answers

_NAME = "label"  # of the one question


@dataclass(frozen=True)
class _NoFields(Data):
    """Tasks that are only numbers, without the memory that a dict of them takes."""

    tasks: range

    def __getitem__(self, task: object) -> dict[str, str]:
        if not (isinstance(task, int | np.integer) and int(task) in self.tasks):
            raise KeyError(task)
        return {}

    def __iter__(self) -> Iterator[int]:
        return iter(self.tasks)

    def __len__(self) -> int:
        return len(self.tasks)


@dataclass(frozen=True)
class LabelResult(Reviewable, labels.LabelResult):
    """The engine's tables, which docs/python.md describes, and with a review the measured `error`.

    Attributes:
        models: By model, closest to people first: the number of its `answers`; its `agreement` with people, beside
            `people_agreement` with each other on the same tasks; `weight`, the mean log-odds that its answer adds;
            `can_replace`, whether it can stand in for an annotator; and if that is not yet known, `votes_needed`.
            `leak_check` says whether answers that may have come from the votes "passed", "failed", are "unclear" or
            are "misdated". Only those that passed have weight.
    """

    models: pd.DataFrame = field(kw_only=True)
    _run: Run = field(kw_only=True, repr=False)
    _task_ids: pd.Index = field(kw_only=True, repr=False)
    _worker_ids: pd.Index = field(kw_only=True, repr=False)
    _all_workers: Sequence[Any] = field(default=(), kw_only=True, repr=False)  # as `Ids`, if it had an `earlier`
    _answer = "label"

    @cached_property
    def suspects(self) -> pd.DataFrame:
        """The votes that may be wrong, the worst first: `task`, `worker`, `given`, `suggested` and `p_wrong`."""
        run, verdicts, classes = self._run, self._run.fit.verdicts, self.probabilities.columns
        assert verdicts and verdicts.probabilities is not None
        probabilities = run.calibrated.probabilities if run.error else {_NAME: verdicts.probabilities}
        checked = {} if verdicts.checked is None else {_NAME: verdicts.checked}
        found = suspects_of(with_doubts(run.evidence.answers, probabilities, checked))[COLUMNS]
        found = found.drop_duplicates().astype(object).astype(dict.fromkeys(COLUMNS, int) | {"p_wrong": float})
        found = found.sort_values(["p_wrong", "task", "worker"], ascending=[False, True, True], ignore_index=True)
        ids = {"task": self._task_ids, "worker": self._worker_ids, "given": classes, "suggested": classes}
        return found.assign(**{name: _named(found[name], own) for name, own in ids.items()})

    def _plan(self, size: int, seed: int) -> pd.DataFrame:
        plan = self._run.next_reviews(size, seed)
        return plan.assign(task=_named(plan["task"], self._task_ids))


def infer_labels(
    votes: pd.DataFrame,
    engine: str = "hard-easy",
    gold: GoldByTask | None = None,
    *,
    models: pd.DataFrame | None = None,
    review: pd.DataFrame | None = None,
    earlier: LabelResult | None = None,
) -> LabelResult:
    """Infer each task's label, and how far each worker can be trusted.

    Args:
        votes: Columns `task`, `worker` and `label`. If `label` is a Categorical, its categories are the classes.
            A worker who answered a task several times has one vote: their most frequent answer, or none if two tie.
            An optional `time` (dates, ISO text or numbers) lets `hard-easy` notice that a worker's skill has changed.
        engine: `hard-easy`, `dawid-skene` or `majority`; for two classes also `er`, `te`, `pgd`, `er-split`,
            `te-split` or `pgd-split`.
        gold: Known labels, by task. Such a task gets that label with confidence 1, even if it has no votes.
        models: Models' answers: `task`, `model`, `label` and, optionally, a `score` that is higher when the model is
            surer. Or a row for each task, model and label, with its `probability`; or a column `p_CLASS` for each.
            `hard-easy` weighs them by how well they foretell people's votes, which must have been cast without
            seeing them. A task that only models answered gets a row with 0 `votes`. An answer has weight only if its
            `time` is before that of its task's votes, or if the votes show that the model has not seen them.
        review: The sheets from `draw_review`, concatenated, with `label` filled in from the top; "?" is "cannot tell".
            Its answers are gold. They also correct the other confidences, and give the result its `error`.
        earlier: An earlier result of this function, with the same people. What it learnt of them and of the models is
            where this one starts, and these votes can overrule it.

    Raises:
        ValueError: A column or a value is missing, the engine is unknown or cannot take this many classes, a gold
            label is not a class, or the review does not fit the votes.
    """
    rows, said = number_rows(votes, gold), None
    if models is not None:
        models = check_models(from_columns(models, rows.classes) if isinstance(models, pd.DataFrame) else models)
        if (positions(models["task"], rows.tasks) < 0).any():
            rows = number_rows(votes, gold, more_tasks=models["task"].drop_duplicates())
        task, label = positions(models["task"], rows.tasks), positions(models["label"], rows.classes)
        said = models.filter(["model", "score", "time"]).assign(task=task, value=label.astype(str))
        if "chances" in models:
            said["chances"] = _numbered(models["chances"], rows.classes)
    draws = None if review is None else _draws(review, rows)
    question = Question(_NAME, "label", "choices", choices=tuple(map(str, range(len(rows.classes)))))
    data = _NoFields(range(len(rows.tasks)))
    answers = numbered_answers((rows.task, rows.worker, rows.label), rows.time, rows.gold, draws, question.choices)
    nothing = np.empty(0, int)
    rows = rows._replace(task=nothing, worker=nothing, label=nothing)  # `answers` has them: free them for the fit
    evidence = as_evidence(question, {"engine": engine}, data, answers, said, draws)
    if earlier is None:
        return _result(Run(evidence), rows)
    check_result(earlier, LabelResult, "infer_labels")
    before = Ids(
        earlier._task_ids.tolist(), earlier._all_workers or earlier._worker_ids.tolist(), [*earlier.probabilities]
    )
    now = Ids(rows.tasks.tolist(), rows.workers.tolist(), rows.classes.tolist())
    evidence, now = starting_from(earlier._run, before, evidence, now)
    return replace(_result(Run(evidence), rows), _all_workers=now.workers)


def _numbered(cells: pd.Series, classes: pd.Index) -> list[Chances | None]:
    """With the stages' names for the classes. All the cells have the same ones."""
    names = tuple(positions(pd.Series(cells.dropna().iloc[0].classes, name="label"), classes).astype(str).tolist())
    return [Chances(names, cell.values) if isinstance(cell, Chances) else None for cell in cells]


def _draws(review: pd.DataFrame, rows: NumberedRows) -> pd.DataFrame:
    """As `read_sheet` gives them, in numbers. An `answer` of NO_GOLD is none."""
    draws = read_sheet(review, rows.tasks, "label", rows.classes)
    tasks, classes = ({value: at for at, value in enumerate(ids)} for ids in (rows.tasks, rows.classes))
    for task, label in draws[["task", "answer"]].dropna().to_numpy(object):
        if label not in classes:
            raise ValueError(
                f"the review answers task {task!r} with {label!r}, which is no class: mend it, "
                "or make the votes' label a Categorical that has it"
            )
    answer = np.array([classes.get(label, NO_GOLD) for label in draws["answer"]], int)
    return draws.assign(task=np.array([tasks[task] for task in draws["task"]], int), answer=answer)


def _result(run: Run, rows: NumberedRows) -> LabelResult:
    """With the caller's ids and labels in place of the numbers."""
    fit, verdicts = run.fit, run.fit.verdicts
    assert verdicts and verdicts.probabilities is not None
    tasks, probabilities = verdicts.tasks.drop(columns="verdict"), verdicts.probabilities
    if run.error:
        tasks["confidence"] = run.calibrated.tasks["confidence"].to_numpy()[tasks.index.to_numpy(int)]
        probabilities = run.calibrated.probabilities[_NAME]
    task_ids, chosen = _named(tasks.index, rows.tasks), _named(tasks["label"], rows.classes)

    def with_names(table: pd.DataFrame) -> pd.DataFrame:
        ids = {"task": rows.tasks, "worker": rows.workers, "other": rows.workers}
        return table.assign(**{name: _named(table[name], ids[name]) for name in ids if name in table})

    return LabelResult(
        tasks=tasks.assign(label=pd.Series(chosen, tasks.index, chosen.dtype)).set_axis(task_ids),
        probabilities=probabilities.set_axis(task_ids).set_axis(rows.classes.rename(None), axis="columns"),
        weights=with_names(verdicts.weights),
        workers=fit.workers.set_axis(_named(fit.workers.index, rows.workers)),
        converged=fit.converged,
        models=NO_MODELS.copy() if fit.models is None else fit.models,
        copiers=with_names(fit.copiers),
        changes=with_names(fit.changes),
        error=run.error,
        _run=run,
        _task_ids=rows.tasks,
        _worker_ids=rows.workers,
    )


def _named(numbers: pd.Series | pd.Index, ids: pd.Index) -> pd.Index:
    return ids.take(numbers.to_numpy(int))
