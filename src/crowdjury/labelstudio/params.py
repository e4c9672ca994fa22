"""What our ML backend's row in Label Studio holds: the user's policy keys, and our own record.

The policy keys are the backend's extra parameters. The record is in its description, because Settings > Model
does not send that field: a form that was opened long ago overwrites the extra parameters, but not the record.

The extra parameters carry a copy of the record. Label Studio sends them to /setup, which is how the worker
learns that the record changed. In a project that an older crowdjury connected, the copy is all there is.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import asdict, replace

from crowdjury.errors import UserError
from crowdjury.labelstudio.log import Entry
from crowdjury.labelstudio.overlaps import Overlaps

FORMAT = 1
RECORD_KEY = "crowdjury"
_FIX = "Mend them under Settings > Model > Edit in Label Studio."


class Record(msgspec.Struct, frozen=True):
    """Kept in Label Studio, so that Redis holds nothing that cannot be rebuilt.

    To extend it, add a field whose default is right for the records that lack it.
    """

    format: int = FORMAT
    connected: bool = False  # `connect` has handed us the project
    leaving: bool = False  # `disconnect` is under way: keep off
    replaced: dict[str, Any] = {}  # the project's settings from before `connect`
    audit: list[tuple[int, str, str, float, float]] = []  # task, question, verdict, confidence, untempered confidence
    audit_after: dict[int, str] = {}  # task -> the stamp of its newest annotation when the audit drew it
    questions: list[str] | None = None  # the controls that `connect` took charge of; None in an older record
    tabs: list[tuple[int, str]] = []  # each tab of ours: its id, and the title that we gave it
    overlaps: Overlaps | None = None  # the tasks' overlaps from before `connect`; None in an older record
    review: int | None = None  # the review project, once `review` has been run
    review_size: int = 10  # how many tasks are kept waiting there
    models: bool = False  # `connect` has said that models' predictions count as evidence
    asked: dict[int, int] = {}  # task -> the annotations that it is to reach, where a lead asked for one more vote
    first_asked: dict[str, dict[str, str]] = {}  # see model/history.py
    log: list[Entry] = []  # what was done from the dashboard

    def brief(self) -> "Record":
        """Without the fields that grow with the project and that only actions read."""
        return replace(self, overlaps=None)

    def dumps(self) -> str:
        return msgspec.json.encode({RECORD_KEY: self}).decode()


class Params(NamedTuple):
    policy: dict[str, Any]
    record: Record

    def dumps(self) -> str:
        # Label Studio's settings page stores and shows a string.
        return json.dumps({**self.policy, RECORD_KEY: msgspec.to_builtins(replace(self.record.brief(), log=[]))})


def read_backends(backends: Sequence[Mapping[str, Any]]) -> Params:
    """Everything that our backends in one project hold, the oldest backend first. There should be only one."""
    forms = [read_params(backend["extra_params"]) for backend in backends]
    records = [kept_record(backend) or form.record for backend, form in zip(backends, forms, strict=True)]
    # Where they differ, the oldest backend is right: a later one may have seen the project half connected.
    policy: dict[str, Any] = {}
    record, blank = Record(), Record()
    for form, older in reversed(list(zip(forms, records, strict=True))):
        policy |= form.policy
        filled = {name: value for name, value in asdict(older).items() if value != getattr(blank, name)}
        record = replace(record, **filled | {"replaced": record.replaced | older.replaced})
    # An audit only grows, so a copy adds to it. That is how an audit is pasted back after `disconnect`.
    claims: dict[tuple[int, str], Any] = {}
    after: dict[int, str] = {}
    for source in (*records, *(form.record for form in forms)):
        claims |= {claim[:2]: claim for claim in source.audit if claim[:2] not in claims}
        after = source.audit_after | after
    return Params(policy, replace(record, audit=list(claims.values()), audit_after=after))


def kept_record(backend: Mapping[str, Any]) -> Record | None:
    """The record in a backend's description, which may instead be empty or a person's own words."""
    text = backend.get("description") or ""
    if not text.startswith(f'{{"{RECORD_KEY}"'):
        return None
    try:
        return _supported(msgspec.json.decode(text, type=dict[str, Record])[RECORD_KEY])
    except msgspec.DecodeError as error:
        raise UserError(
            f"Our record in the description of ML backend {backend['id']} is damaged: {error}. "
            "Empty that field through Label Studio's API, and the copy in the extra parameters is used."
        ) from None


def read_params(extra: Any) -> Params:
    """The extra parameters alone."""
    try:
        values = (json.loads(extra) if extra.strip() else {}) if isinstance(extra, str) else extra or {}
    except (json.JSONDecodeError, RecursionError) as error:
        raise UserError(f"The backend's extra parameters are not valid JSON: {error}. {_FIX}") from None
    if not isinstance(values, dict):
        raise UserError(f'The backend\'s extra parameters must be a JSON object, such as {{"max_votes": 5}}. {_FIX}')
    try:
        record = msgspec.convert(values.get(RECORD_KEY, {}), Record, str_keys=True)
    except msgspec.ValidationError as error:
        raise UserError(f'The "{RECORD_KEY}" entry of the extra parameters is damaged: {error}. {_FIX}') from None
    return Params({key: value for key, value in values.items() if key != RECORD_KEY}, _supported(record))


def _supported(record: Record) -> Record:
    if record.format > FORMAT:
        raise UserError("A newer crowdjury connected this project. Upgrade this one.")
    return record
