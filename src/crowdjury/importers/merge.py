"""Make one project of several files, or of tasks that are copies of each other."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from crowdjury.errors import UserError
from crowdjury.importers.keys import identity, key_hint, task_keys
from crowdjury.importers.options import InputOptions
from crowdjury.importers.sheet import listing
from crowdjury.importers.sides import fields_of
from crowdjury.importers.source import UNKNOWN_WORKER, Source
from crowdjury.kinds.comparison.layout import is_comparison
from crowdjury.model.ballots import UNJUDGED, Ballots
from crowdjury.model.fields import field_value, twin_fields
from crowdjury.model.policy import Policy
from crowdjury.model.questions import Form, Question
from crowdjury.model.tasks import Id

_Row = Mapping[str, Any]


def short_names(paths: Sequence[Path]) -> list[str]:
    """What tells these files apart: their stems if those differ, else as few of their last folders as will do."""
    stems = [path.stem or path.resolve().name for path in paths]
    return stems if len(set(stems)) == len(paths) else endings(paths)


def endings(paths: Sequence[Path]) -> list[str]:
    """The shortest ends of these paths that differ. A report is passed on, and should not show a whole path."""
    whole = [path.resolve().parts for path in paths]
    depths = range(1, max(map(len, whole)) + 1)
    depth = next(depth for depth in depths if len({parts[-depth:] for parts in whole}) == len(set(whole)))
    return [str(Path(*parts[-depth:])) for parts in whole]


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
    tables, offset, held = [], 0, []
    for source, name in zip(sources, names, strict=True):
        ids = task_keys(source, options.key)
        if not all(each.from_studio for each in sources):
            ids = {task: str(key) for task, key in ids.items()}
        held.append(set(ids.values()))
        swapped = {
            task for task, row in source.ballots.data.items() if _add(data, ids[task], row, sides, source, sources)
        }
        upright = {task: ids[task] for task in ids if task not in swapped}
        if source.from_studio and not options.key:
            _check_ids(source, sources, data, upright)
        else:
            notes += _check_data(source, data, upright, options.key)

        answers, workers = source.ballots.answers, _workers(source, name, len(sources) > 1, options)
        if (passed := answers["question"].isin(dict(form.unjudged))).any():
            answers = answers.assign(
                question=answers["question"].mask(passed, ""), reason=answers["reason"].mask(passed, UNJUDGED)
            )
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

    notes += _advice(sources, held, options) if len(sources) > 1 else []
    return Ballots(
        form,
        data,
        pd.concat(tables, ignore_index=True),
        names=people,
        emails=aliases,
        drafts=sum(source.ballots.drafts for source in sources),
        notes=tuple(dict.fromkeys(notes)),
        repeats_count=all(source.ballots.repeats_count for source in sources),
        anonymous=any(source.ballots.anonymous for source in sources if not source.from_studio or len(sources) == 1),
    )


def _one_form(sources: Sequence[Source]) -> Form:
    questions: dict[str, Question] = {}
    for source in sources:
        for question in source.ballots.form.questions:
            first = questions.setdefault(question.name, question)
            if (first.type, first.left, first.right) != (question.type, question.left, question.right):
                raise UserError(
                    f"{source.where} asks {question.name!r} in another way, or with other columns, than an earlier "
                    "file. Give the files the same columns, or judge them one at a time."
                )
    # What one file shows to be no single choice is none in the others either, where it only happens to look like one.
    unjudged = {name: why for source in sources for name, why in source.ballots.form.unjudged}
    judged = tuple(question for name, question in questions.items() if name not in unjudged)
    return replace(sources[0].ballots.form, questions=judged, unjudged=tuple(unjudged.items()))


def _side_fields(form: Form, sources: Sequence[Source], options: InputOptions) -> list[tuple[str, str]]:
    """The pairs of fields that change places when a task is mirrored; the first that differs decides."""
    shown = [(each.left.field, each.right.field) for each in form.questions if each.left and each.right]
    settings = [own for source in sources for own in source.settings.values()]
    named = [(own["left_item"], own["right_item"]) for own in settings if "left_item" in own]
    flags = [(options.left, options.right)] if options.left and options.right else []
    return (shown + named + flags) or twin_fields(fields_of(sources[0].ballots.data))


def _add(
    data: dict[Id, _Row], task: Id, row: _Row, sides: list[tuple[str, str]], source: Source, sources: Sequence[Source]
) -> bool:
    """Add a task's data, and tell whether it has the sides of an earlier copy the other way round."""
    first = data.setdefault(task, row)
    if first is row:
        return False
    data[task] = {**first, **{field: value for field, value in row.items() if field not in first}}
    for fields in sides:
        earlier, now = ([identity(field_value(each, field)) for field in fields] for each in (first, row))
        if earlier != now and all(earlier + now):
            if earlier == now[::-1]:
                return True
            fix = key_hint(sources) or "--key FIELD"
            raise UserError(
                f"{source.where}: task {listing([task])} compares {listing(now)}, but an earlier one with that id or "
                f"key compares {listing(earlier)}. The key must be different for each comparison. Pass {fix}."
            )
    return False


def _check_ids(source: Source, sources: Sequence[Source], data: Mapping[Id, _Row], ids: Mapping[Id, Id]) -> None:
    """Each Label Studio numbers its tasks from 1, so one id can be two tasks."""
    for task, merged in ids.items():
        row = source.ballots.data[task]
        if any(identity(value) != identity(data[merged][field]) for field, value in row.items()):
            raise UserError(
                f"{source.where}: task {task!r} has other data in an earlier file. Pass "
                + (key_hint(sources) or f"--key FIELD, with the field that identifies a task: one of {listing(row)}")
                + "."
            )


def _check_data(source: Source, data: Mapping[Id, _Row], ids: Mapping[Id, Id], key: str | None) -> list[str]:
    """A table's ids may be row numbers. But a column may also be one person's remarks, which differ by right.

    So only a column that tells tasks apart, and has its values under other ids than before, is refused.
    """
    differing = []
    for field in fields_of(source.ballots.data):
        own = {task: text for task in ids if (text := identity(source.ballots.data[task].get(field)))}
        changed = [task for task, text in own.items() if identity(data[ids[task]].get(field)) not in ("", text)]
        if not changed:
            continue
        earlier = {identity(row.get(field)) for row in data.values()}
        moved = [task for task in changed if own[task] in earlier]
        if not key and len(set(own.values())) > 0.9 * len(own) and len(moved) > len(changed) / 2:
            raise UserError(
                f"{source.where}: task {listing(moved[:1])} has another {field!r} in an earlier file. Pass --key "
                f"FIELD, with the column that identifies a task: {field!r}, or the column of ids if they are right."
            )
        differing.append(field)
    note = (
        f"{source.where}: tasks have another {listing(differing, 3)} than an earlier one with their "
        f"{'key' if key else 'id'}, and were merged all the same. If they are different tasks, pass --key with "
        "a field that tells them apart."
    )
    return [note] if differing else []


def _workers(source: Source, name: str, several: bool, options: InputOptions) -> dict[Id, Id]:
    """User 1 of one Label Studio is not user 1 of another."""
    workers = source.ballots.answers["worker"].unique().tolist()
    if not several:
        return {worker: worker for worker in workers}
    if options.same_annotators or source.known_people:
        return {worker: str(worker) for worker in workers}
    return {
        worker: str(worker).casefold() if _is_email(worker) else name if worker == name else f"{name}:{worker}"
        for worker in workers
    }


def _is_email(worker: Id) -> bool:
    return "@" in str(worker)[1:]


def _advice(sources: Sequence[Source], held: Sequence[set[Id]], options: InputOptions) -> list[str]:
    notes = []
    files = Counter(task for tasks in held for task in tasks)
    apart = [each.where for each, tasks in zip(sources, held, strict=True) if {files[task] for task in tasks} == {1}]
    if apart:
        whose = (
            "No task is in more than one file"
            if len(apart) == len(sources)
            else f"No other file has a task of {', '.join(apart[:3])}"
        )
        hint = key_hint(sources)
        if hint and hint != f"--key {shlex.quote(options.key or '')}":
            notes.append(f"{whose}. To merge the tasks that are alike, pass {hint}.")
        else:
            notes.append(f"{whose}. If they should share tasks, pass --key FIELD, with a field that is alike in all.")
    local = [source.ballots.answers["worker"].unique() for source in sources if not source.known_people]
    teams = Counter(str(worker) for team in local for worker in team if not _is_email(worker))
    shared = sorted(worker for worker, count in teams.items() if count > 1 and worker != UNKNOWN_WORKER)
    if shared and not options.same_annotators:
        notes.append(
            f"Several files have the annotator{'s' if shared[1:] else ''} {listing(shared, 3)}, counted as another "
            "person in each file. That is right if each file numbers its own people, as each Label Studio does. "
            "Only if one id is one person, pass --same-annotators."
        )
    return notes
