"""Read a long table of labels: a row for each vote, with a task, a worker and a label."""

from dataclasses import replace

import numpy as np
import pandas as pd

from crowdjury.files.options import InputOptions
from crowdjury.files.sheet import STATUS_COLUMN, Sheet, as_text, listing
from crowdjury.files.source import TIME_COLUMNS, Source, answer_table, lead_times
from crowdjury.files.spelling import join_ids, join_workers, lookalikes
from crowdjury.judge.ballots import EMPTY, UNKNOWN_CONTROL, Ballots
from crowdjury.labelstudio.fields import plain
from crowdjury.labelstudio.questions import Form, Question
from crowdjury.settings import Policy

_TOTALS = ("total", "totals", "grandtotal", "sum")
_MOST_ANSWERS = 20  # different values, in a column that is still taken for a possible answer


def read_labels(sheet: Sheet, form: Form | None, policy: Policy, options: InputOptions, author: str | None) -> Source:
    """`author` names the file, where it is one of several: without a worker column, it is then one person's work."""
    task = task_column(sheet, options) or sheet.need("task", options)
    worker = sheet.find("worker", options) if author else sheet.need("worker", options)
    labels = _label_columns(sheet, form, policy, options, taken=(task, worker))
    sheet, notes = sheet.without_remarks() if worker else (sheet, [])
    if worker and len(sheet.cells) and plain(sheet.text(task).iloc[-1]) in _TOTALS and not sheet.text(worker).iloc[-1]:
        notes.append(f"{sheet.where}: {sheet.unit} {sheet.cells.index[-1]} holds totals, and was left out.")
        sheet = replace(sheet, cells=sheet.cells.iloc[:-1])
    tasks = join_ids(sheet.filled(task, "task"))
    given = {name: _as_typed(sheet, column) for name, column in labels.items()}
    # A task that nobody has voted on yet may have a row to itself.
    voted = pd.concat(given, axis=1).ne("").any(axis=1) | (sheet.text(worker) != "" if worker else False)
    rows = sheet.rows(voted)
    workers, joined = join_workers(rows.filled(worker, "annotator")) if worker else (str(author), [])

    others = [column for column in sheet.cells if column not in (task, worker, *labels.values())]
    varying = sheet.varying(others, tasks)
    asked = sheet.column("question") if len(labels) == 1 and sheet.column("question") in varying else None
    seconds, untimed = lead_times(rows)
    who = {"task": tasks[voted], "worker": workers, "seconds": seconds}
    answers = pd.concat(
        answer_table(
            rows.cells.index,
            **who,
            question=rows.filled(asked, "question") if asked else name,
            answer=label[voted],
            reason=np.where(label[voted] == "", EMPTY, "").astype(object),
        )
        for name, label in given.items()
    )
    names = answers["question"].unique().tolist() if asked else list(labels)
    notes += [*joined, *untimed, *lookalikes(tasks.unique(), "tasks")]
    if worker and len(tasks) > 1 and tasks.is_unique and not author:
        notes.append(f"No value of {task!r} has two votes. If the task is another column, pass --column task=NAME.")
    if worker and not options.named("label"):
        unread = [column for column in varying if column != asked and _like_answers(sheet, column, worker)]
        if unread:
            notes.append(
                f"{sheet.where}: judged {listing(labels.values())}, and left out {listing(unread, 5)}, where a task's "
                "rows differ as answers do. To choose, pass --column label=NAME, once for each question."
            )
    data = sheet.task_data([column for column in others if column not in varying], tasks)
    form = form or Form(tuple(Question(name, "choices") for name in names))
    answers = answers.reset_index(drop=True)
    answers.loc[~answers["question"].isin([question.name for question in form.questions]), "reason"] = UNKNOWN_CONTROL
    return Source(sheet.where, Ballots(form, data, answers, notes=tuple(notes)), from_studio=False)


def task_column(sheet: Sheet, options: InputOptions) -> str | None:
    return sheet.given(options.key) if options.key else sheet.find("task", options)


def question_name(column: str, usual: str, policy: Policy) -> str:
    """A table's one question has a fixed name, so that files merge, unless the policy knows it by its column."""
    return column if column in policy.questions else usual


def _like_answers(sheet: Sheet, column: str, worker: str) -> bool:
    """Few values that recur, and are neither times nor facts about the annotator."""
    if column in sheet.twice or column in map(sheet.column, (*TIME_COLUMNS, STATUS_COLUMN)):
        return False
    few = sheet.text(column).nunique() <= min(_MOST_ANSWERS, len(sheet.cells) / 2)
    return few and bool(sheet.varying([column], sheet.text(worker)))


def _as_typed(sheet: Sheet, column: str) -> pd.Series:
    """Labels with their stray spaces, so that the summary can tell of joining them."""
    text, cells = sheet.text(column), sheet.cells[column]
    return cells.where(text != "", "") if sheet.unit == "row" else cells.map(as_text).astype(object)


def _label_columns(
    sheet: Sheet, form: Form | None, policy: Policy, options: InputOptions, taken: tuple[str | None, ...]
) -> dict[str, str]:
    """The column of each question."""
    named = [sheet.given(name) for name in options.named("label") if name]
    if len(named) > 1:
        return {column: column for column in named}
    if form is None:
        column = sheet.need("label", options, taken)
        return {question_name(column, "label", policy): column}
    questions = [question.name for question in form.questions]
    found = {name: own for name in questions if (own := sheet.column(name)) and (not named or own in named)}
    if found or not questions:
        return found or {"label": sheet.need("label", options, taken)}
    if len(questions) > 1 and not sheet.column("question"):
        sheet.fail(f"the labeling config asks {listing(questions)}. Name each column of answers after its control.")
    return {questions[0]: sheet.need("label", options, taken)}
