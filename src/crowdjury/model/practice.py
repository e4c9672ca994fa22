"""Practice: a newcomer answers copies of tasks that the expert has answered. judge/practice/ has the method."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from msgspec import Struct

from crowdjury.model.tasks import Id

TASKS, FEWEST_TASKS = 25, 10
LEVEL, BEHIND, TOO_FEW, UNCLEAR, NO_TEAM = "level", "behind", "too few", "unclear", "no team"
WORDS = {
    LEVEL: "In line with the team",
    BEHIND: "Well behind the team",
    TOO_FEW: "Too few answers to tell",
    UNCLEAR: "Unclear after every task: perhaps a little behind",
    NO_TEAM: "The team has too few votes to compare with",
}


class Key(Struct, frozen=True, array_like=True):
    """What the answers to one question of a practice task are marked by."""

    answer: str  # the expert's, as in `Ballots.answers`
    team: tuple[tuple[Id, bool], ...] = ()  # its first voters, and whether each agrees with the expert


Keys = Mapping[Id, Mapping[str, Key]]  # by task and question


class PracticeBallots(NamedTuple):
    tasks: tuple[Id, ...]  # the originals, in this project or in the one that it started from
    answers: Any  # a table in the form of `Ballots.answers`
    borrowed: Keys  # of the other project's tasks


class Marked(NamedTuple):
    """One practice answer beside the expert's. Both are values."""

    question: str
    task: Id
    worker: Id
    said: str
    answer: str
    same: bool


class Score(NamedTuple):
    """One person's practice on one question."""

    question: str
    worker: Id
    name: str
    right: int
    answered: int
    low: float  # of the 90% interval of their share right
    high: float
    team: float | None  # the share that the team gets right of such tasks
    finding: str  # a key of WORDS

    @property
    def words(self) -> str:
        return WORDS[self.finding]


class Practice(NamedTuple):
    tasks: int = 0  # whose expert's answer stands
    scores: tuple[Score, ...] = ()
