"""Read a long table: a row for each vote, with a task, a worker and an answer."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from crowdjury import kinds
from crowdjury.importers.cells import FREE_TEXT, form_of, plain_question, read_cells
from crowdjury.importers.checks import (
    FEW_CELLS,
    check_readable,
    check_repeats,
    check_task_column,
    check_ticks,
    is_free_text,
    unread_columns,
)
from crowdjury.importers.layouts import WORKER, without_totals
from crowdjury.importers.long_rows import skip_column, skip_marks, skipped_rows, with_ticks_joined
from crowdjury.importers.unpacking import as_spans
from crowdjury.model.ballots import MISFIT, SKIPPED, UNJUDGED, UNKNOWN_CONTROL, Ballots
from crowdjury.model.content import content_fields
from crowdjury.model.fields import plain
from crowdjury.model.policy import Policy
from crowdjury.model.questions import Form, Question
from crowdjury.sheets.limits import check_questions
from crowdjury.sheets.options import FILE_PER_PERSON, InputOptions
from crowdjury.sheets.sheet import Sheet, as_text, listing
from crowdjury.sheets.source import NOTE_COLUMNS, Source, answer_table, other_answers, voters
from crowdjury.sheets.spelling import join_ids, lookalikes
from crowdjury.sheets.times import lead_times, stamps
from crowdjury.sheets.unclear import UnclearError


def read_long(
    sheet: Sheet, form: Form | None, policy: Policy, options: InputOptions, author: str | None, chosen: bool
) -> Source:
    """`author` names the file or the sheet, where it may be one person's work. It is, if it has no worker column.

    `chosen` tells that the user named the columns of answers.
    """
    task = sheet.need("task", options)
    worker = sheet.find("worker", options) if author or options.named("worker") else sheet.need("worker", options)
    worker = None if options.layout == FILE_PER_PERSON else worker
    if author:
        options = options.with_roles(label=[name.replace("{worker}", author) for name in options.named("label")])
    labels = _label_columns(sheet, form, policy, options, taken=(task, worker))
    sheet, notes = sheet.without_remarks() if worker else sheet, sheet.notes
    if worker and len(sheet.cells) and not sheet.text(worker).iloc[-1]:
        sheet = without_totals(sheet, task)
    check_questions(sheet.where, len(labels))
    tasks = join_ids(sheet.filled(task, "task"))
    given = {name: _as_typed(sheet, column) for name, column in labels.items()}
    # A task that nobody has voted on yet may have a row to itself.
    voted = pd.concat(given, axis=1).ne("").any(axis=1) | (sheet.text(worker) != "" if worker else False)
    rows = sheet.rows(voted)
    workers = author if author and not worker else voters(rows, worker, tasks[voted], None)

    others = [column for column in sheet.named() if column not in (task, worker, *labels.values())]
    varying = sheet.varying(others, tasks)
    # In a row of several people's votes, the mark does not say who skipped.
    skips = skip_column(varying if worker == WORKER else others)
    others, varying = ([column for column in each if column != skips] for each in (others, varying))
    skipped = skipped_rows(rows, skips)
    if len(labels) > 1 and any(options.named("question")):
        sheet.fail("--column question= is for one column of answers. Pass --column task=NAME for each part of a task.")
    asked = question_column(rows, options, tasks[voted], varying) if len(labels) == 1 else None
    given = {name: cells[voted].mask(skipped, "") for name, cells in given.items()}
    if asked:
        given = dict(iter(next(iter(given.values())).groupby(rows.filled(asked, "question"), sort=False)))
    spare = [column for column in varying if column != asked]
    if worker or author:
        check_repeats(rows, options, task, tasks[voted], workers, asked, spare, len(labels))
    if worker and not author:
        check_task_column(rows, options, task, tasks[voted], workers, others, [*labels.values()])

    stated = {name: kind for name in given if (kind := options.kind or policy.question(name).kind)}
    may_ask = not form and len(given) == 1 and options.named("question") != [""]
    form = form or _form(rows, given, tasks, stated, chosen or bool(asked), options)
    who = {"task": tasks[voted], "worker": workers, "question": "", "answer": ""}
    who |= {"seconds": lead_times(rows, options, tasks[voted]), "stamp": stamps(rows, options, tasks[voted])}
    base, tables = answer_table(rows.cells.index, **who), []
    for name, cells in given.items():
        form, read = _read(rows, name, cells, form, policy, options)
        read["reason"] = read["reason"].mask(skipped[cells.index], SKIPPED)
        votes = base.loc[cells.index].assign(question=name, **read).astype({"question": object})
        kind = next((each.kind for each in form.questions if each.name == name), "")
        tables.append(with_ticks_joined(rows, votes, kind, may_ask and name not in stated))
    answers = pd.concat(tables or [base], ignore_index=True)
    notes += lookalikes(tasks.unique(), "tasks")
    notes += unread_columns(sheet, options, tasks, spare, [*labels.values()], worker) if worker else []

    written = {column: column for column in varying if plain(column) in NOTE_COLUMNS}
    form = replace(form, unjudged=tuple((dict.fromkeys(written, FREE_TEXT) | dict(form.unjudged)).items()))
    written |= {name: column for name, _ in form.unjudged if (column := labels.get(name) or sheet.column(name))}
    if written:
        answers["others"] = pd.Series(other_answers(rows, written)).to_numpy(object)[answers["annotation"] - 1]
    # Where the task column is the text or the picture itself, it is the task's data too.
    shown = content_fields((), [task]) or ([task] if task[0] != "(" and tasks.str.contains(" ").mean() > 0.5 else [])
    fields = [*shown, *(column for column in others if column not in (*varying, asked))]
    ballots = Ballots(
        form,
        sheet.task_data(fields, tasks),
        _without_unjudged(answers, form),
        notes=tuple(notes),
        anonymous=not (worker or author),
    )
    return Source(sheet.where, ballots, from_studio=False, columns=tuple(labels.values()))


def question_column(rows: Sheet, options: InputOptions, tasks: pd.Series, varying: list[str]) -> str | None:
    """The column that says which question a row answers. One that is only named so must differ within a task."""
    told = options.named("question")
    asked = rows.find("question", options, [column for column in rows.cells if column not in varying])
    if not asked:
        return None
    count = rows.text(asked).nunique()
    if not told and count > max(10, len({*zip(tasks, rows.text(asked), strict=True)}) / 2):
        task = rows.need("task", options)
        raise UnclearError(
            f"{rows.where}: {asked!r} holds {count:,} different questions, and few are asked of two tasks.",
            ["--column", f"task={task}", "--column", f"task={asked}"],
            ["--column", f"question={asked}"],
        )
    check_questions(rows.where, count)
    return asked


def _form(
    rows: Sheet,
    given: Mapping[str, pd.Series],
    tasks: pd.Series,
    stated: Mapping[str, str],
    chosen: bool,
    options: InputOptions,
) -> Form:
    """A question for each column that can be judged, even an empty one. Only a kind that is not `stated` is guessed."""
    guessed = form_of({name: cells for name, cells in given.items() if name not in stated}, chosen, rows.where)
    questions = {name: plain_question(name, stated.get(name)) for name in given if name not in dict(guessed.unjudged)}
    questions |= {each.name: each for each in guessed.questions}
    for name in [name for name, each in questions.items() if each.kind == "label" and name not in stated]:
        # In an export, a few answers with several choices are slips. Here nothing says that only one was allowed.
        if (read_cells(given[name], name, Form(()))["reason"] == MISFIT).sum() > FEW_CELLS:
            questions[name] = plain_question(name, "multilabel")
        elif not options.choices:
            check_ticks(rows, name, given[name], alone=len(given) == 1)
    typed = [
        name
        for name, question in questions.items()
        if question.kind == "label" and not options.choices and is_free_text(given[name], tasks)
    ]
    if typed and len(typed) == len(questions):
        cells = given[typed[0]]
        rows.fail(
            f"the answers to {typed[0]!r} are free text, such as {listing(cells[cells != ''].unique(), 2)}, and no set "
            "of classes. To judge them as texts, pass --kind text. If the classes are in another column, pass --column "
            "label=NAME. If these are classes, list them with --choices 'A;B;C'."
        )
    unjudged = (*guessed.unjudged, *((name, FREE_TEXT) for name in typed))
    return Form(tuple(each for name, each in questions.items() if name not in typed), unjudged)


def _read(
    rows: Sheet, name: str, cells: pd.Series, form: Form, policy: Policy, options: InputOptions
) -> tuple[Form, pd.DataFrame]:
    """The `answer` and the `reason` in each cell, and the form with what the cells have shown about their question."""
    question: Question | None = next((each for each in form.questions if each.name == name), None)
    if not question:
        return form, read_cells(cells, name, form)
    question, plainly = kinds.of(question).codec.tables.prepare(question, rows, cells, options)
    form = replace(form, questions=tuple(question if each.name == name else each for each in form.questions))
    read = read_cells(plainly, name, form)
    if question.kind == "label":
        skipped = skip_marks(rows, name, cells, (*question.choices, *policy.question(name).label_map))
        read.loc[skipped, ["answer", "reason"]] = ["", SKIPPED]
    check_readable(rows, question, policy.question(name), cells, read["answer"], read["reason"] == MISFIT)
    return form, read


def _without_unjudged(answers: pd.DataFrame, form: Form) -> pd.DataFrame:
    """As in an export, an answer that is not judged counts as set aside only where nothing else was answered."""
    answers.loc[~answers["question"].isin([question.name for question in form.questions]), "reason"] = UNKNOWN_CONTROL
    answers.loc[answers["question"].isin(dict(form.unjudged)), ["question", "reason"]] = ["", UNJUDGED]
    if not (passed := answers["reason"] == UNJUDGED).any():
        return answers
    told = answers["annotation"].isin(answers.loc[~passed, "annotation"]) | answers["annotation"].duplicated()
    return answers[~(passed & told)].reset_index(drop=True)


def _as_typed(sheet: Sheet, column: str) -> pd.Series:
    """The cells with their stray spaces kept, so that a note can say which spellings were joined."""
    text, cells = sheet.text(column), sheet.cells[column]
    cells = cells.where(text != "", "") if sheet.unit == "row" else cells.map(as_text).astype(object)
    return cells.map({cell: as_spans(cell) for cell in cells.unique()}).astype(object)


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
    if len(questions) > 1 and not sheet.find("question", options):
        sheet.fail(f"the labeling config asks {listing(questions)}. Name each column of answers after its control.")
    return {questions[0]: sheet.need("label", options, taken)}
