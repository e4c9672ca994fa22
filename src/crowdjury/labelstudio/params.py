"""A backend's extra parameters: the user's policy keys, and under the key "crowdjury" our own record."""

import json
from typing import Any, NamedTuple

import msgspec

from crowdjury.errors import UserError

FORMAT = 1
RECORD_KEY = "crowdjury"


class Record(msgspec.Struct, frozen=True):
    """Kept in Label Studio, so that Redis holds nothing that cannot be rebuilt."""

    format: int = FORMAT
    connected: bool = False  # `connect` has handed us the project
    leaving: bool = False  # `disconnect` is under way: keep off
    replaced: dict[str, Any] = {}  # the project's settings from before `connect`
    audit: list[tuple[int, str, str, float, float]] = []  # task, question, verdict, confidence, untempered confidence
    audit_after: dict[int, str] = {}  # task -> the stamp of its newest annotation when the audit drew it
    questions: list[str] | None = None  # the controls that `connect` took charge of; None in an older record


class Params(NamedTuple):
    policy: dict[str, Any]
    record: Record

    def dumps(self) -> str:
        # Label Studio's settings page stores and shows a string.
        return json.dumps({**self.policy, RECORD_KEY: msgspec.to_builtins(self.record)})


def read_params(extra: Any) -> Params:
    fix = "Mend them under Settings > Model > Edit in Label Studio."
    try:
        values = (json.loads(extra) if extra.strip() else {}) if isinstance(extra, str) else extra or {}
    except (json.JSONDecodeError, RecursionError) as error:
        raise UserError(f"The backend's extra parameters are not valid JSON: {error}. {fix}") from None
    if not isinstance(values, dict):
        raise UserError(f'The backend\'s extra parameters must be a JSON object, such as {{"max_votes": 5}}. {fix}')
    try:
        record = msgspec.convert(values.get(RECORD_KEY, {}), Record)
    except msgspec.ValidationError as error:
        raise UserError(f'The "{RECORD_KEY}" entry of the extra parameters is damaged: {error}. {fix}') from None
    if record.format > FORMAT:
        raise UserError("A newer crowdjury connected this project. Upgrade this one.")
    return Params({key: value for key, value in values.items() if key != RECORD_KEY}, record)
