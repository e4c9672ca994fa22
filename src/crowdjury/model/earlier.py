"""What a project starts from: answers to other tasks, by the same people and models. judge/earlier/ has the method."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from crowdjury.model.questions import Question
from crowdjury.model.tasks import Id

CARRY_OVER, CARRY_OVER_FORMAT = "carry-over.json", 1
_BEFORE = " (before)"


class EarlierPrediction(Struct, frozen=True, array_like=True, omit_defaults=True):
    """A model's answer that cannot have come from the votes."""

    model: str
    answer: str
    score: float | None = None
    chances: dict[str, float] = {}  # of its likeliest classes


class EarlierTask(Struct, frozen=True, omit_defaults=True):
    """The answers to one question, as in `Ballots.answers`. It holds none of the task's data."""

    votes: tuple[tuple[Id, str], ...]  # worker and answer, the earliest first
    gold: str = ""
    models: tuple[EarlierPrediction, ...] = ()
    id: Id = ""  # in its own project
    age: int = 0  # how many projects lie between that one and this
    # Where a question sets items against each other:
    items: tuple[int, ...] = ()  # numbers for the left and the right one
    shares_verdict: bool = False  # with the other tasks that have those items
    mirrored: tuple[Id, ...] = ()  # who saw them the other way round


EarlierTasks = Mapping[str, Sequence[EarlierTask]]  # by question, the latest first


class CarryOver(Struct, frozen=True):
    """The file that `infer --earlier` reads."""

    carry_over_format: int
    questions: dict[str, tuple[str, list[EarlierTask]]]  # each one's kind and tasks
    names: list[tuple[Id, str]]


class Accuracy(Struct, frozen=True, array_like=True):
    """One person's, on one question of a project."""

    worker: Id
    name: str
    question: str
    votes: int
    accuracy: float | None
    low: float | None
    high: float | None


class EarlierProject(Struct, frozen=True):
    """A project as it was when another started from it. It may since have been deleted."""

    id: int
    created_at: str
    title: str
    taken_at: float
    people: list[Accuracy]


def kind_of(question: Question) -> str:
    """In full, as two questions must share it."""
    return f"{each.kind} per {each.regions_kind or 'item'}" if (each := question.per_part) else question.kind


def scale_of(question: Question) -> list[str | None]:
    """Four stars of five are not four of ten."""
    return [question.attributes.get(name) for name in ("maxrating", "min", "max")]


def joined(one: EarlierTasks, other: EarlierTasks) -> EarlierTasks:
    return {name: [*one.get(name, ()), *other.get(name, ())] for name in {**one, **other}}


def voters(tasks: Iterable[EarlierTask]) -> set[Id]:
    return {worker for task in tasks for worker, _ in task.votes}


def renamed(tasks: Iterable[EarlierTask], names: Mapping[Any, Any]) -> list[EarlierTask]:
    """With other names for some of the workers."""
    return [
        replace(
            task,
            votes=tuple((names.get(worker, worker), answer) for worker, answer in task.votes),
            mirrored=tuple(names.get(worker, worker) for worker in task.mirrored),
        )
        for task in tasks
    ]


def earlier_selves(workers: Iterable[Id], tasks: Iterable[EarlierTask]) -> dict[Id, str]:
    """Names that nobody in these tasks has, for people as they were before they changed."""
    taken, suffix = [worker for worker in voters(tasks) if is_earlier_self(worker)], _BEFORE
    while any(str(worker).endswith(suffix) for worker in taken):
        suffix += _BEFORE
    return {worker: f"{worker!r}{suffix}" for worker in sorted(workers, key=repr)}


def is_earlier_self(worker: Id) -> bool:
    return str(worker).endswith(_BEFORE)
