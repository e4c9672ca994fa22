"""What makes tasks of different files the same task."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations, islice
from typing import Any

from crowdjury.errors import UserError
from crowdjury.model.fields import field_value, plain
from crowdjury.model.tasks import Id
from crowdjury.sheets.sheet import as_text, fields_of, is_number, listing
from crowdjury.sheets.source import Source
from crowdjury.sheets.spelling import identity

Row = Mapping[str, Any]  # a task's data


def task_keys(source: Source, key: str | None) -> dict[Id, Id]:
    """What each of a file's tasks is called after merging. A table was read by its key to begin with."""
    data = source.ballots.data
    if not key or not source.from_studio:
        return {task: task for task in data}
    fields = fields_of(data)
    if key == "id" and not any(plain(each) == key for each in fields):
        return {task: str(task) for task in data}
    parts = [
        part if part in fields else next((each for each in fields if plain(each) == plain(part)), part.lstrip("$"))
        for part in ([key] if key in fields else key.split(","))
    ]
    values = {task: [as_text(field_value(row, part)) for part in parts] for task, row in data.items()}
    if lacking := [task for task, own in values.items() if not all(own)]:
        raise UserError(
            f"{source.where}: task {lacking[0]!r} has no {key!r}. --key must name a field that every task has; "
            f"the fields are {listing(fields)}."
        )
    keys = {task: " | ".join(own) for task, own in values.items()}
    # Two uploads of one name to one project may be different files, so those keep their paths.
    uploads = Counter(map(identity, set(keys.values())))
    return {task: identity(full) if uploads[identity(full)] == 1 else full for task, full in keys.items()}


def key_hint(sources: Sequence[Source]) -> str | None:
    """The key that tells each file's tasks apart, and joins the most tasks of different files."""
    fields = [field for field in fields_of(sources[0].ballots.data) if "," not in field][:20]
    for size in (1, 2, 3) if all(source.from_studio for source in sources) else (1,):
        joined = Counter[str]()
        for parts in islice(combinations(fields, size), 30):
            keys = [
                [tuple(identity(row.get(part)) for part in parts) for row in each.ballots.data.values()]
                for each in sources
            ]
            # A number may be a row's place in its file, which says nothing about another file's rows.
            worded = any(not is_number(part) for own in keys for key in own for part in key)
            if worded and all(len(set(own)) >= 0.95 * len(own) and all(map(all, own)) for own in keys):
                joined[",".join(parts)] = sum(len(set(own)) for own in keys) - len(set().union(*keys))
        if +joined:
            return f"--key {shlex.quote(joined.most_common(1)[0][0])}"
    return None


def add_task(
    data: dict[Id, Row], task: Id, row: Row, sides: list[tuple[str, str]], source: Source, sources: Sequence[Source]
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


def check_ids(source: Source, sources: Sequence[Source], data: Mapping[Id, Row], ids: Mapping[Id, Id]) -> None:
    """Each Label Studio numbers its tasks from 1, so one id can be two tasks."""
    for task, merged in ids.items():
        row = source.ballots.data[task]
        if any(identity(value) != identity(data[merged][field]) for field, value in row.items()):
            raise UserError(
                f"{source.where}: task {task!r} has other data in an earlier file. Pass "
                + (key_hint(sources) or f"--key FIELD, with the field that identifies a task: one of {listing(row)}")
                + "."
            )


def check_data(source: Source, data: Mapping[Id, Row], ids: Mapping[Id, Id], key: str | None) -> list[str]:
    """Refuse a table whose ids are only row numbers: a column that tells tasks apart has moved to other ids.

    Any other column that differs between files, such as each person's remarks, only gets a note.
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
        "a field that tells them apart. If that column holds votes, pass --column label=NAME for each question."
    )
    return [note] if differing else []
