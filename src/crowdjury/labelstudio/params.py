"""Our ML backend's extra parameters: a form under Settings > Model that shows the policy, and takes edits to it.

The form sends all its keys, however long ago it was opened. So it carries the keys that it was filled with, in an
entry of ours, and only what differs from them is an edit.

Format 1 kept the record itself in the backend's row: in its description, and a copy in that entry.
"""

import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import asdict, replace

from crowdjury.errors import UserError
from crowdjury.labelstudio.record import Record
from crowdjury.labelstudio.record_store import FORMAT, NEWER, RecordStore
from crowdjury.model.policy import as_list, plain_keys
from crowdjury.settings import policy_from

OUR_KEY = "crowdjury"
_FIX = "Mend them under Settings > Model > Edit in Label Studio."
_ABSENT: Any = object()

Backends = Sequence[Mapping[str, Any]]  # ours in one project, the oldest first. There should be only one


class _Entry(msgspec.Struct):
    format: int = 1
    filled_at: str = ""
    filled_with: dict[str, Any] | None = None


class Params(NamedTuple):
    policy: dict[str, Any]
    record: Record  # of format 1, or blank
    filled_at: str
    filled_with: dict[str, Any] | None  # None unless we filled the form in


def fill_form(record: Record) -> str:
    """Label Studio's settings page stores and shows a string."""
    entry = _Entry(FORMAT, datetime.now(UTC).isoformat(), record.policy)
    return json.dumps({**record.policy, OUR_KEY: msgspec.to_builtins(entry)})


def is_outdated(backend: Mapping[str, Any], record: Record) -> bool:
    """Whether the backend's form should be filled in anew. One that was added by hand is left as it was typed."""
    form = read_params(backend["extra_params"])
    typed = form.filled_with is None and not record.connected
    return form.policy != record.policy or not (typed or form.filled_with == record.policy) or has_old_record(backend)


def current_record(store: RecordStore, backends: Backends) -> Record:
    """The record with the forms' edits, which are not saved."""
    record, refusal = take_edits(store.read(), backends, store.project)
    if refusal:
        raise UserError(refusal)
    return record


def take_edits(record: Record | None, backends: Backends, project: int) -> tuple[Record, str]:
    """The record with the forms' edits, and why one was refused. Without a record, one starts from the backends."""
    if record is None:
        return _first_record(backends), ""
    try:
        edited = record
        for backend in reversed(backends):
            edited = _with_edits(edited, backend)
        if edited.policy != record.policy and _holds(record, project):
            policy_from(edited.config, project, edited.policy)
    except UserError as error:
        return record, str(error)
    return edited, ""


def _holds(record: Record, project: int) -> bool:
    try:
        policy_from(record.config, project, record.policy)
    except UserError:
        return False
    return True


def _with_edits(record: Record, backend: Mapping[str, Any]) -> Record:
    form = read_params(backend["extra_params"])
    name = _form_name(backend, form)
    taken = record.forms.get(name, {} if form.filled_with is None else form.filled_with)
    if form.policy in (taken, form.filled_with):
        return record
    before, after = form.filled_with, form.policy
    if before is None:
        before = taken
        if record.connected:  # the form may be older than a key or a name that it lacks
            after = _merged({}, after, taken)
    return replace(record, policy=_merged(before, after, record.policy), forms=record.forms | {name: form.policy})


def _merged(before: Any, after: Any, ours: Any) -> Any:
    """Our value, with the edit that made `after` out of `before`."""
    if after == before:
        return ours
    if ours == before:
        return after
    if isinstance(ours, dict) and all(isinstance(each, dict) or each is _ABSENT for each in (before, after)):
        tables = [{} if each is _ABSENT else each for each in (before, after, ours)]
        merged = {key: _merged(*(table.get(key, _ABSENT) for table in tables)) for key in tables[2] | tables[1]}
        return {key: value for key, value in merged.items() if value is not _ABSENT}
    if any(isinstance(each, list) for each in (before, after, ours)):
        lists: list[Any] = [[] if each is _ABSENT else as_list(each) for each in (before, after, ours)]
        if all(isinstance(each, list) for each in lists):
            old, new, own = lists
            return [x for x in own if x in new or x not in old] + [x for x in new if x not in old and x not in own]
    return after


def _first_record(backends: Backends) -> Record:
    """From the policy keys that the backends hold, and any record of format 1."""
    forms = [read_params(backend["extra_params"]) for backend in backends]
    records = [_old_record(backend) or form.record for backend, form in zip(backends, forms, strict=True)]
    # Where they differ, the oldest backend is right: a later one may have seen the project half connected.
    policy: dict[str, Any] = {}
    record, blank = Record(), Record()
    for form, older in reversed(list(zip(forms, records, strict=True))):
        policy |= form.policy
        filled = {name: value for name, value in asdict(older).items() if value != getattr(blank, name)}
        record = replace(record, **filled | {"replaced": record.replaced | older.replaced})
    if record.connected or record.replaced:
        record = replace(record, connected_at=backends[0]["created_at"], backend_url=backends[0]["url"])
    taken = {_form_name(backend, form): form.policy for backend, form in zip(backends, forms, strict=True)}
    return replace(record, policy=policy, forms=taken)


def _form_name(backend: Mapping[str, Any], form: Params) -> str:
    return f"{backend['id']} {form.filled_at}"


def has_old_record(backend: Mapping[str, Any]) -> bool:
    """The description may instead be empty, or a person's own words."""
    return (backend.get("description") or "").startswith(f'{{"{OUR_KEY}"')


def _old_record(backend: Mapping[str, Any]) -> Record | None:
    if not has_old_record(backend):
        return None
    try:
        return msgspec.json.decode(backend["description"], type=dict[str, Record])[OUR_KEY]
    except msgspec.DecodeError as error:
        raise UserError(
            f"Our record in the description of ML backend {backend['id']} is damaged: {error}. "
            "Empty that field through Label Studio's API, and the copy in the extra parameters is used."
        ) from None


def read_params(extra: Any) -> Params:
    """One backend's extra parameters."""
    try:
        values = (json.loads(extra) if extra.strip() else {}) if isinstance(extra, str) else extra or {}
    except (json.JSONDecodeError, RecursionError) as error:
        raise UserError(f"The backend's extra parameters are not valid JSON: {error}. {_FIX}") from None
    if not isinstance(values, dict):
        raise UserError(f'The backend\'s extra parameters must be a JSON object, such as {{"max_votes": 5}}. {_FIX}')
    try:
        entry = msgspec.convert(ours := values.get(OUR_KEY, {}), _Entry)
        record = msgspec.convert(ours if entry.format == 1 else {}, Record, str_keys=True)
    except msgspec.ValidationError as error:
        raise UserError(f'The "{OUR_KEY}" entry of the extra parameters is damaged: {error}. {_FIX}') from None
    if entry.format > FORMAT:
        raise UserError(NEWER)
    policy = plain_keys({key: value for key, value in values.items() if key != OUR_KEY})
    return Params(policy, record, entry.filled_at, entry.filled_with)
