"""A task with its annotations and predictions, reduced to what judging needs."""

from typing import Any, Self

from msgspec import Struct, json

Id = int | str

LARGEST_VALUE = 2_000_000  # bytes of one result item, which the mirror has to hold
TOO_LARGE = f"with a value of over {LARGEST_VALUE // 10**6} MB"  # why an answer is not a vote
TOO_LARGE_VALUE = json.encode(f"(a value of over {LARGEST_VALUE // 10**6} MB)").decode()  # is kept in place of one


class Item(Struct, array_like=True, frozen=True, gc=False):
    """One item of an annotation's result."""

    control: str
    type: str
    value: str  # as JSON, which the question's kind reads
    accepted: bool = False  # it is our own prediction, unchanged
    suggested: str | None = None  # the verdict of ours that it was filled in with, and may still say
    origin: str = ""  # as the editor says: "manual", "prediction" or "prediction-changed"; "" if it began as ours


class Annotation(Struct, array_like=True, frozen=True, gc=False):
    id: int
    worker: Id
    stamp: str  # of the last edit
    items: tuple[Item, ...]
    skipped: bool = False
    flagged: bool = False  # as ground truth
    seconds: float | None = None
    parent_prediction: int | None = None
    editor: Id | None = None  # who updated it last, if that was not its author
    rejected: bool = False  # by a reviewer, in Label Studio Enterprise
    prefilled: bool = False  # the form opened with a prediction in it
    created: str = ""  # when it was first submitted, if it has been changed since
    imported: bool = False  # it was there before anybody opened the task
    expert: bool = False  # the record says that it was given as an expert's, whatever the policy lists now
    replaced: bool = False  # its task has been asked again since


class Prediction(Struct, array_like=True, frozen=True, gc=False, eq=False):
    id: int
    score: float | None
    text: str  # the result as JSON, which takes a fifth of the memory

    @classmethod
    def of(cls, number: int, score: float | None, result: Any) -> Self:
        return cls(number, score, json.encode(result).decode())

    @property
    def result(self) -> Any:
        return json.decode(self.text)

    def __eq__(self, other: object) -> bool:
        """PostgreSQL gives a result back with its keys in another order."""
        if not isinstance(other, Prediction) or (self.id, self.score) != (other.id, other.score):
            return False
        return self.text == other.text or self.result == other.result

    def __hash__(self) -> int:
        return hash(self.id)


class ModelPrediction(Struct, array_like=True, frozen=True, gc=False):
    """A prediction that is not ours."""

    id: int
    model: str
    score: float | None
    items: tuple[Item, ...]
    stamp: str = ""  # of its last change
    probabilities: str = ""  # as JSON, by control and class, if it gives any


class TaskData(Struct, array_like=True, frozen=True, gc=False):
    """The start of a `Task`, which is much quicker to decode than the whole."""

    id: Id
    data: dict[str, Any]


class Task(Struct, array_like=True, frozen=True, gc=False):
    id: Id
    data: dict[str, Any]
    annotations: tuple[Annotation, ...] = ()  # oldest first
    drafts: int = 0
    overlap: int = 1
    is_labeled: bool = False
    total_annotations: int = 0  # Label Studio's counter, which races: count `submitted` instead
    ours: tuple[Prediction, ...] = ()
    other_predictions: int = 0
    models: tuple[ModelPrediction, ...] = ()  # those of them that could be read, oldest first

    @property
    def submitted(self) -> list[Annotation]:
        return [annotation for annotation in self.annotations if not annotation.skipped]
