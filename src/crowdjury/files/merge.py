"""Make one project of several files, or of tasks that are copies of each other."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from crowdjury.errors import UserError
from crowdjury.files.options import InputOptions
from crowdjury.files.sheet import as_text, listing
from crowdjury.files.sides import fields_of
from crowdjury.files.source import Source
from crowdjury.judge.ballots import Ballots
from crowdjury.judge.layout import field_value
from crowdjury.judge.votes import is_comparison
from crowdjury.labelstudio.fields import plain, twin_fields
from crowdjury.labelstudio.questions import Form, Question
from crowdjury.labelstudio.tasks import Id
from crowdjury.settings import Policy

_Row = Mapping[str, Any]


def short_names(paths: Sequence[Path]) -> list[str]:
    """What tells these files apart: their stems if those differ, else their names, else their paths."""
    forms = ([path.stem for path in paths], [path.name for path in paths])
    return next((names for names in forms if len(set(names)) == len(paths)), [str(path) for path in paths])


def merge(sources: Sequence[Source], names: Sequence[str], policy: Policy, options: InputOptions) -> Ballots:
    if len(sources) == 1 and not (options.key and sources[0].from_studio):
        return sources[0].ballots
    form = _one_form(sources)
    compared = [each.name for each in form.questions if is_comparison(each, policy.question(each.name))]
    sides = _side_fields(form, sources, options) if compared else []
    data: dict[Id, _Row] = {}
    people: dict[Id, str] = {}
    aliases: dict[Id, str] = {}
    notes = [note for source in sources for note in source.ballots.notes]
    tables, offset = [], 0
    for source, name in zip(sources, names, strict=True):
        ids = task_keys(source, options.key)
        if not all(each.from_studio for each in sources):
            ids = {task: str(key) for task, key in ids.items()}
        swapped = {task for task, row in source.ballots.data.items() if _add(data, ids[task], row, sides, source)}
        if source.from_studio and not options.key:
            _check_ids(source, data, ids)
        elif not options.key:
            notes += _check_table_ids(source, data, {task: ids[task] for task in ids if task not in swapped})

        answers, workers = source.ballots.answers, _workers(source, name, len(sources) > 1, options)
        mirrored = answers["task"].isin(swapped) & answers["question"].isin(compared)
        tables.append(
            answers.assign(
                task=pd.Series([ids[task] for task in answers["task"]], answers.index, object),
                worker=pd.Series([workers[worker] for worker in answers["worker"]], answers.index, object),
                annotation=answers["annotation"] + offset,
                mirrored=mirrored ^ answers.get("mirrored", False),
            )
        )
        offset += int(answers["annotation"].max()) if len(answers) else 0
        people |= {workers[worker]: shown for worker, shown in source.ballots.names.items() if worker in workers}
        # A policy that lists the annotator as their own file does still finds them.
        aliases |= {new: source.ballots.emails.get(old, str(old)) for old, new in workers.items()}

    notes += _advice(sources, data, options) if len(sources) > 1 else []
    return Ballots(
        form,
        data,
        pd.concat(tables, ignore_index=True),
        names=people,
        emails=aliases,
        drafts=sum(source.ballots.drafts for source in sources),
        notes=tuple(dict.fromkeys(notes)),
        repeats_count=all(source.ballots.repeats_count for source in sources),
    )


def task_keys(source: Source, key: str | None) -> dict[Id, Id]:
    """What each of a file's tasks is called after merging. A table was read by its key to begin with."""
    data = source.ballots.data
    if not key or not source.from_studio:
        return {task: task for task in data}
    fields = fields_of(data)
    field = key if key in fields else next((each for each in fields if plain(each) == plain(key)), key.lstrip("$"))
    if key == "id" and field not in fields:
        return {task: str(task) for task in data}
    keys: dict[Id, Id] = {task: as_text(field_value(row, field)) for task, row in data.items()}
    if lacking := [task for task, value in keys.items() if value == ""]:
        raise UserError(
            f"{source.where}: task {lacking[0]!r} has no {key!r}. --key must name a field that every task has; "
            f"the fields are {listing(fields)}."
        )
    return keys


def _one_form(sources: Sequence[Source]) -> Form:
    questions: dict[str, Question] = {}
    for source in sources:
        for question in source.ballots.form.questions:
            first = questions.setdefault(question.name, question)
            if (first.kind, first.left, first.right) != (question.kind, question.left, question.right):
                raise UserError(
                    f"{source.where} asks {question.name!r} in another way, or with other columns, than an earlier "
                    "file. Give the files the same columns, or judge them one at a time."
                )
    unjudged = {name: why for source in sources for name, why in source.ballots.form.unjudged if name not in questions}
    return Form(tuple(questions.values()), tuple(unjudged.items()))


def _side_fields(form: Form, sources: Sequence[Source], options: InputOptions) -> list[tuple[str, str]]:
    """The pairs of fields that change places when a task is mirrored; the first that differs decides."""
    shown = [(each.left.field, each.right.field) for each in form.questions if each.left and each.right]
    settings = [own for source in sources for own in source.settings.values()]
    named = [(own["left_item"], own["right_item"]) for own in settings if "left_item" in own]
    flags = [(options.left, options.right)] if options.left and options.right else []
    return (shown + named + flags) or twin_fields(fields_of(sources[0].ballots.data))


def _add(data: dict[Id, _Row], task: Id, row: _Row, sides: list[tuple[str, str]], source: Source) -> bool:
    """Add a task's data, and tell whether it has the sides of an earlier copy the other way round."""
    first = data.setdefault(task, row)
    if first is row:
        return False
    data[task] = {**first, **{field: value for field, value in row.items() if field not in first}}
    for fields in sides:
        earlier, now = ([as_text(field_value(each, field)) for field in fields] for each in (first, row))
        if earlier != now and all(earlier + now):
            if earlier == now[::-1]:
                return True
            raise UserError(
                f"{source.where}: task {listing([task])} compares {listing(now)}, but an earlier one with that id or "
                f"key compares {listing(earlier)}. Give --key a field that is different for each comparison."
            )
    return False


def _check_ids(source: Source, data: Mapping[Id, _Row], ids: Mapping[Id, Id]) -> None:
    """Each Label Studio numbers its tasks from 1, so one id can be two tasks."""
    for task, row in source.ballots.data.items():
        if any(as_text(value) != as_text(data[ids[task]][field]) for field, value in row.items()):
            raise UserError(
                f"{source.where}: task {task!r} has other data in an earlier file. Pass --key FIELD, with the field "
                f"that identifies a task: one of {listing(row)}."
            )


def _check_table_ids(source: Source, data: Mapping[Id, _Row], ids: Mapping[Id, Id]) -> list[str]:
    """A table's ids may be row numbers. But a column may also be one person's remarks, which differ by right.

    So only a column that tells tasks apart, and has its values under other ids than before, is refused.
    """
    differing = []
    for field in fields_of(source.ballots.data):
        own = {task: text for task in ids if (text := as_text(source.ballots.data[task].get(field)))}
        changed = [task for task, text in own.items() if as_text(data[ids[task]].get(field)) not in ("", text)]
        if not changed:
            continue
        earlier = {as_text(row.get(field)) for row in data.values()}
        moved = [task for task in changed if own[task] in earlier]
        if len(set(own.values())) > 0.9 * len(own) and len(moved) > len(changed) / 2:
            raise UserError(
                f"{source.where}: task {listing(moved[:1])} has another {field!r} in an earlier file. Pass --key "
                f"FIELD, with the column that identifies a task: {field!r}, or the column of ids if they are right."
            )
        differing.append(field)
    note = (
        f"{source.where}: tasks have another {listing(differing, 3)} than in an earlier file, and were merged by id "
        "all the same. If they are different tasks, pass --key FIELD."
    )
    return [note] if differing else []


def _workers(source: Source, name: str, several: bool, options: InputOptions) -> dict[Id, Id]:
    """User 1 of one Label Studio is not user 1 of another."""
    workers = source.ballots.answers["worker"].unique().tolist()
    if not several:
        return {worker: worker for worker in workers}
    if options.same_annotators:
        return {worker: str(worker) for worker in workers}
    return {worker: name if worker == name else f"{name}:{worker}" for worker in workers}


def _advice(sources: Sequence[Source], data: Mapping[Id, _Row], options: InputOptions) -> list[str]:
    notes = []
    if len(data) == sum(len(source.ballots.data) for source in sources) and data:
        fix = "Check --key." if options.key else "If they hold the same tasks, merge them with --key FIELD."
        notes.append(f"No task is in more than one file. {fix}")
    teams = [{str(worker) for worker in source.ballots.answers["worker"].unique()} for source in sources]
    shared = sorted(worker for worker in set().union(*teams) if sum(worker in team for team in teams) > 1)
    if shared and not options.same_annotators:
        notes.append(
            f"Several files have the annotator{'s' if shared[1:] else ''} {listing(shared, 3)}, counted as another "
            "person in each file. If one id is one person, pass --same-annotators."
        )
    return notes
