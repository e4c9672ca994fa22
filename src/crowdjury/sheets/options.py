"""What a user can tell us about their files. Each field is a flag of `crowdjury infer`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from crowdjury.errors import UserError

ROLES = ("task", "worker", "label", "left", "right", "winner", "group", "prompt")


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

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", self.kind and self.kind.strip().lower())
        if bool(self.left) != bool(self.right):
            raise UserError("Give both --left and --right, or neither.")
        if self.left and self.left == self.right:
            raise UserError(f"--left and --right both name {self.left!r}. Name the field of each side.")
        for entry in self.columns:
            role, equals, _ = entry.partition("=")
            if not equals or role.strip().lower() not in ROLES:
                raise UserError(f"--column {entry!r} must be ROLE=NAME, where ROLE is one of {', '.join(ROLES)}.")
        for role in ROLES:
            if role not in ("label", "worker") and len(self.named(role)) > 1:
                raise UserError(f"--column names the {role} column twice. Keep one.")

    def named(self, role: str) -> list[str]:
        """The columns given for a role. Only `label` and `worker` may have several."""
        entries = (entry.partition("=") for entry in self.columns)
        given = [name.strip() for key, _, name in entries if key.strip().lower() == role]
        flag = {"left": self.left, "right": self.right}.get(role)
        return list(dict.fromkeys(given)) or ([flag] if flag else [])

    def answer_columns(self) -> list[str]:
        return [name for role in ("label", "winner") for name in self.named(role) if name]

    def all_named(self) -> list[str]:
        return [name for role in ROLES for name in self.named(role)]
