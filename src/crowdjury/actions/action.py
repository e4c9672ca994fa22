"""What an action consists of."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from crowdjury.actions.project import Project
from crowdjury.errors import UserError
from crowdjury.labelstudio.log import Call

Given = Mapping[str, Any]  # the texts of a form or a command by name, or what an action stored for its undo


class Field(NamedTuple):
    name: str
    label: str
    kind: str  # text, number, date, person or file
    help: str
    required: bool = False
    value: str | None = None  # what is stored now. The form sends it back as `was.NAME`
    otherwise: str = ""  # what holds while the field is empty
    source: str = ""  # where the value in force comes from


class Preview(NamedTuple):
    title: str  # for the page, and for the log
    lines: list[str]
    plan: Any = None  # all that `do` needs, as JSON. None if there is nothing to do


class Outcome(NamedTuple):
    lines: list[str]
    undo: Call | None = None
    link: str = ""  # a path in Label Studio to go on at


class Action(NamedTuple):
    title: str
    about: str
    preview: Callable[[Project, Given], Preview]  # changes nothing
    do: Callable[[Project, Any], Outcome] | None = None  # is given the preview's plan, and holds the project's lock
    # Or a function of the config file's tables, the project's number and its own policy keys.
    fields: Sequence[Field] | Callable[[Mapping[str, Any], int, Mapping[str, Any]], Sequence[Field]] = ()
    reads_mirror: bool = True  # in place of Label Studio, which takes minutes over a large project


def whole_number(given: Given, name: str, lowest: int, highest: int) -> int | None:
    if not (text := given.get(name, "").strip()):
        return None
    if not (text.isdecimal() and len(text) < 12 and lowest <= int(text) <= highest):
        raise UserError(f"The {name} must be a whole number from {lowest:,} to {highest:,}, in digits alone.")
    return int(text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
