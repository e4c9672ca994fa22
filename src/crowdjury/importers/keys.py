"""What makes tasks of different files the same task."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence
from itertools import combinations, islice
from typing import Any

from crowdjury.errors import UserError
from crowdjury.importers.sheet import as_text, listing
from crowdjury.importers.sides import fields_of, is_number
from crowdjury.importers.source import Source
from crowdjury.model.fields import field_value, plain
from crowdjury.model.tasks import Id

# Label Studio keeps an upload as upload/PROJECT/RANDOM-NAME, so only NAME is the same on another server.
# Older versions left out the project, or the random part.
_UPLOAD = re.compile(
    r'(?<![^\s"])[^\s"]*?\b(upload/([0-9]+/)?([0-9a-f]{8}|[0-9a-f]{32})-|data/upload/[0-9]+/(?![0-9a-f]{8}-))'
)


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


def identity(value: Any) -> str:
    """A value as text, with each upload in it called by its own name."""
    text = as_text(value)
    return _UPLOAD.sub("", text) if "upload/" in text else text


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
