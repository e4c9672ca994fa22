"""Read a long table: a row for each vote, with a task, a worker and an answer."""

from dataclasses import replace

import pandas as pd

from crowdjury.importers.cells import form_of, plain_question, read_cells
from crowdjury.model.ballots import MISFIT, UNJUDGED, UNKNOWN_CONTROL, Ballots
from crowdjury.model.fields import plain
from crowdjury.model.policy import Policy
from crowdjury.model.questions import Form
from crowdjury.sheets.options import InputOptions
from crowdjury.sheets.sheet import Sheet, as_text, listing
from crowdjury.sheets.source import (
    NOTE_COLUMNS,
    STAMP_COLUMNS,
    TIME_COLUMNS,
    Source,
    answer_table,
    lead_times,
    other_answers,
    stamps,
    voters,
)
from crowdjury.sheets.spelling import join_ids, lookalikes

_TOTALS = ("total", "totals", "grandtotal", "sum")
_MOST_ANSWERS = 20  # different values, in a column that is still taken for a possible answer


def read_long(
    sheet: Sheet, form: Form | None, policy: Policy, options: InputOptions, author: str | None, chosen: bool
) -> Source:
    """`author` names the file, where it is one of several: without a worker column, it is then one person's work.

    `chosen` tells that the user named the columns of answers, so that none is passed over as free text.
    """
    task = sheet.need("task", options)
    worker = sheet.find("worker", options) if author or options.named("worker") else sheet.need("worker", options)
    labels = _label_columns(sheet, form, policy, options, taken=(task, worker))
    sheet, notes = sheet.without_remarks() if worker else sheet, sheet.notes
    if worker and len(sheet.cells) and plain(sheet.text(task).iloc[-1]) in _TOTALS and not sheet.text(worker).iloc[-1]:
        notes.append(f"{sheet.where}: {sheet.unit} {sheet.cells.index[-1]} holds totals, and was left out.")
        sheet = replace(sheet, cells=sheet.cells.iloc[:-1])
    tasks = join_ids(sheet.filled(task, "task"))
    given = {name: _as_typed(sheet, column) for name, column in labels.items()}
    # A task that nobody has voted on yet may have a row to itself.
    voted = pd.concat(given, axis=1).ne("").any(axis=1) | (sheet.text(worker) != "" if worker else False)
    rows = sheet.rows(voted)
    workers = author if author and not worker else voters(rows, worker, tasks[voted], None)

    others = [column for column in sheet.named() if column not in (task, worker, *labels.values())]
    varying = sheet.varying(others, tasks)
    asked = sheet.column("question") if len(labels) == 1 and sheet.column("question") in varying else None
    who = {"task": tasks[voted], "worker": workers, "seconds": lead_times(rows), "stamp": stamps(rows)}
    answers = pd.concat(
        answer_table(rows.cells.index, **who, question=rows.filled(asked, "question") if asked else name, answer=cells)
        for name, cells in given.items()
    ).reset_index(drop=True)
    columns = {
        name: answers["answer"][answers["question"] == name]
        for name in (answers["question"].unique() if asked else given)
    }
    stated = {name: kind for name in columns if (kind := options.kind or policy.question(name).kind)}
    form = form or _form(columns, stated, chosen or bool(asked))
    for name, cells in columns.items():
        answers.loc[cells.index, ["answer", "reason"]] = read_cells(cells, name, form)
    if len(misfits := answers[(answers["reason"] == MISFIT) & answers["question"].isin(stated)]):
        name, number = misfits.iloc[0][["question", "annotation"]]
        place, cell = rows.place(rows.cells.index[number - 1]), listing([columns[name][misfits.index[0]]])
        notes.append(f"{place}: {cell} is no {stated[name]}. Such answers were set aside: {len(misfits):,} in all.")
    notes += lookalikes(tasks.unique(), "tasks")
    if worker and len(tasks) > 1 and tasks.is_unique and not author:
        notes.append(f"No value of {task!r} has two votes. If the task is another column, pass --column task=NAME.")
    if worker and not options.named("label"):
        unread = [column for column in varying if column != asked and _like_answers(sheet, column, worker)]
        if unread:
            notes.append(
                f"{sheet.where}: judged {listing(labels.values())}, and left out {listing(unread, 5)}, where a task's "
                "rows differ as answers do. To choose, pass --column label=NAME, once for each question."
            )
    written = {column: column for column in varying if plain(column) in NOTE_COLUMNS}
    form = replace(
        form, unjudged=tuple((dict.fromkeys(written, "it looks like free text") | dict(form.unjudged)).items())
    )
    written |= {name: column for name, _ in form.unjudged if (column := labels.get(name) or sheet.column(name))}
    if written:
        answers["others"] = pd.Series(other_answers(rows, written)).to_numpy(object)[answers["annotation"] - 1]
    data = sheet.task_data([column for column in others if column not in varying], tasks)
    answers.loc[~answers["question"].isin([question.name for question in form.questions]), "reason"] = UNKNOWN_CONTROL
    answers.loc[answers["question"].isin(dict(form.unjudged)), ["question", "reason"]] = ["", UNJUDGED]
    # As in an export, an answer that is not judged counts as set aside only where nothing else was answered.
    passed = answers["reason"] == UNJUDGED
    if passed.any():
        told = answers["annotation"].isin(answers.loc[~passed, "annotation"]) | answers["annotation"].duplicated()
        answers = answers[~(passed & told)].reset_index(drop=True)
    ballots = Ballots(form, data, answers, notes=tuple(notes), anonymous=not (worker or author))
    return Source(sheet.where, ballots, from_studio=False)


def _form(columns: dict[str, pd.Series], stated: dict[str, str], chosen: bool) -> Form:
    """A question for each column that can be judged, even an empty one. Only a kind that is not `stated` is guessed."""
    guessed = form_of({name: cells for name, cells in columns.items() if name not in stated}, chosen)
    questions = {name: plain_question(name, stated.get(name)) for name in columns if name not in dict(guessed.unjudged)}
    return replace(guessed, questions=tuple((questions | {each.name: each for each in guessed.questions}).values()))


def _like_answers(sheet: Sheet, column: str, worker: str) -> bool:
    """Few values that recur, and are neither times nor facts about the annotator."""
    if column in sheet.twice or column in map(sheet.column, (*TIME_COLUMNS, *STAMP_COLUMNS, *NOTE_COLUMNS)):
        return False
    few = sheet.text(column).nunique() <= min(_MOST_ANSWERS, len(sheet.cells) / 2)
    return few and bool(sheet.varying([column], sheet.text(worker)))


def _as_typed(sheet: Sheet, column: str) -> pd.Series:
    """The cells with their stray spaces kept, so that a note can say which spellings were joined."""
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
        stated = [column for column in sheet.cells if policy.question(column).kind and column not in taken]
        if stated and not named:
            return {column: column for column in stated}
        column = sheet.need("label", options, taken)
        # The one question has a fixed name, so that files merge, unless the policy knows it by its column.
        return {column if column in policy.questions else "label": column}
    questions = [question.name for question in form.questions]
    found = {name: own for name in questions if (own := sheet.column(name)) and (not named or own in named)}
    if found or not questions:
        return found or {"label": sheet.need("label", options, taken)}
    if len(questions) > 1 and not sheet.column("question"):
        sheet.fail(f"the labeling config asks {listing(questions)}. Name each column of answers after its control.")
    return {questions[0]: sheet.need("label", options, taken)}
