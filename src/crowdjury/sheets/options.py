"""What a user can tell us about their files. Each field is a flag of `crowdjury infer`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from crowdjury.errors import UserError

ROLES = ("task", "worker", "label", "question", "left", "right", "winner", "group", "prompt", "time", "seconds")
MODEL_ROLES = (*ROLES, "model", "score")
LAYOUTS = ("row-per-vote", "column-per-person", "row-per-person", "sheet-per-person", "file-per-person")
ROW_PER_VOTE, COLUMN_PER_PERSON, ROW_PER_PERSON, SHEET_PER_PERSON, FILE_PER_PERSON = LAYOUTS
DECIMALS = ("point", "comma")
DATES = ("day-first", "month-first")

_SEVERAL_COLUMNS = ("task", "worker", "label", "model")
_REPEATABLE = ("column", "model_column", "gold_column", "same_question")


@dataclass(frozen=True)
class InputOptions:
    engine: str | None = None
    label_config: Path | None = None
    left: str | None = None
    right: str | None = None
    gold: Path | None = None
    key: str | None = None
    config: Path | None = None
    columns: Sequence[str] = ()  # each ROLE=NAME; with no NAME, the table has no such column
    same_annotators: bool = False
    sheet: str | None = None
    encoding: str | None = None
    kind: str | None = None  # what a plain table's answers are, by its name in the table of kinds
    models: Path | None = None
    layout: str | None = None
    model_columns: Sequence[str] = ()  # as `columns`, for the file of models
    gold_columns: Sequence[str] = ()  # and for the file of known answers
    same_questions: Sequence[str] = ()  # each OLD=NEW
    choices: str | None = None  # the answers on offer, in order, with semicolons between them
    decimal: str | None = None
    dates: str | None = None

    def __post_init__(self) -> None:
        for name, allowed in (("kind", ()), ("layout", LAYOUTS), ("decimal", DECIMALS), ("dates", DATES)):
            object.__setattr__(self, name, value := (getattr(self, name) or "").strip().lower() or None)
            if value and allowed and value not in allowed:
                raise UserError(f"--{name} {value!r} is unknown. Choose from {', '.join(allowed)}.")
        if bool(self.left) != bool(self.right):
            raise UserError("Give both --left and --right, or neither.")
        if self.left and self.left == self.right:
            raise UserError(f"--left and --right both name {self.left!r}. Name the field of each side.")
        _check_roles("--column", self.columns, ROLES)
        _check_roles("--model-column", self.model_columns, MODEL_ROLES)
        _check_roles("--gold-column", self.gold_columns, ROLES)
        if not all(old and new for old, new in self.renamed().items()):
            raise UserError("--same-question must be OLD=NEW, the two names of one question.")

    def named(self, role: str) -> list[str]:
        """The columns given for a role."""
        flag = {"left": self.left, "right": self.right}.get(role)
        return _named(self.columns, role) or ([flag] if flag else [])

    def model_named(self, role: str) -> list[str]:
        return _named(self.model_columns, role)

    def answer_columns(self) -> list[str]:
        return [name for role in ("label", "winner") for name in self.named(role) if name]

    def all_named(self) -> list[str]:
        return [name for role in ROLES for name in self.named(role)]

    def offered(self) -> tuple[str, ...]:
        return tuple(filter(None, map(str.strip, (self.choices or "").split(";"))))

    def renamed(self) -> dict[str, str]:
        return {old.strip(): new.strip() for old, _, new in (entry.partition("=") for entry in self.same_questions)}

    def with_roles(self, **roles: Sequence[str]) -> Self:
        """These columns in place of any that were given for the same roles."""
        kept = [entry for entry in self.columns if _role(entry) not in roles]
        return replace(self, columns=(*kept, *(f"{role}={name}" for role, names in roles.items() for name in names)))

    def with_flags(self, words: Sequence[str]) -> Self:
        """The options as if these flags, each with its value, had been added to the command."""
        changes: dict[str, Any] = {}
        for flag, value in zip(words[::2], words[1::2], strict=True):
            name = flag.removeprefix("--").replace("-", "_")
            if name in _REPEATABLE:
                changes[f"{name}s"] = (*changes.get(f"{name}s", getattr(self, f"{name}s")), value)
            else:
                changes[name] = value
        return replace(self, **changes)


def _role(entry: str) -> str:
    return entry.partition("=")[0].strip().lower()


def _named(entries: Sequence[str], role: str) -> list[str]:
    return list(dict.fromkeys(entry.partition("=")[2].strip() for entry in entries if _role(entry) == role))


def _check_roles(flag: str, entries: Sequence[str], roles: Sequence[str]) -> None:
    for entry in entries:
        if "=" not in entry or _role(entry) not in roles:
            raise UserError(f"{flag} {entry!r} must be ROLE=NAME, where ROLE is one of {', '.join(roles)}.")
        if _role(entry) not in _SEVERAL_COLUMNS and len(_named(entries, _role(entry))) > 1:
            raise UserError(f"{flag} names the {_role(entry)} column twice. Keep one.")
