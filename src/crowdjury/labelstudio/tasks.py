"""Reduce a task, as the API or a JSON export gives it, to what judging needs."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from operator import attrgetter
from typing import Any

from msgspec import Struct

MODEL_VERSION = "crowdjury"
# A new annotation's two stamps are taken one after the other, so they differ a little.
SAME_SAVE = timedelta(milliseconds=50)

Id = int | str


class Answer(Struct, array_like=True, frozen=True, gc=False):
    control: str
    kind: str
    value: str | None  # "" when nothing was chosen; None when it is not one choice or one side
    accepted: bool = False  # it merely takes over our own prediction


class Annotation(Struct, array_like=True, frozen=True, gc=False):
    id: int
    worker: Id
    stamp: str  # of the last edit
    answers: tuple[Answer, ...]
    skipped: bool = False
    flagged: bool = False  # as ground truth
    seconds: float | None = None
    parent_prediction: int | None = None
    editor: Id | None = None  # who updated it last, if that was not its author
    rejected: bool = False  # by a reviewer, in Label Studio Enterprise


class Prediction(Struct, array_like=True, frozen=True, gc=False):
    id: int
    score: float | None
    result: Any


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

    @property
    def submitted(self) -> list[Annotation]:
        return [annotation for annotation in self.annotations if not annotation.skipped]


def read_task(raw: Mapping[str, Any]) -> Task:
    """The API accepts any result at all, so nothing inside one is trusted to have its usual shape."""
    predictions = raw.get("predictions") or ()
    ours = tuple(sorted((read_prediction(entry) for entry in predictions if _is_ours(entry)), key=attrgetter("id")))
    our_ids = {prediction.id for prediction in ours}
    annotations = (_annotation(entry, our_ids) for entry in raw.get("annotations") or ())
    return Task(
        id=raw["id"],
        data=raw.get("data") or {},
        annotations=tuple(sorted(annotations, key=attrgetter("stamp", "id"))),
        drafts=len(raw.get("drafts") or ()) or int(bool(raw.get("draft_exists"))),
        overlap=raw.get("overlap") or 0,
        is_labeled=bool(raw.get("is_labeled")),
        total_annotations=raw.get("total_annotations") or 0,
        ours=ours,
        other_predictions=len(predictions) - len(ours),
    )


def read_prediction(raw: Mapping[str, Any]) -> Prediction:
    return Prediction(raw.get("id") or 0, raw.get("score"), raw.get("result"))


def our_meta(item: Any) -> dict[str, Any]:
    """The `meta` that we wrote on a result item, or {}. An annotation made from our prediction inherits it."""
    meta = item.get("meta") if isinstance(item, dict) else None
    return meta if isinstance(meta, dict) and meta.get("by") == MODEL_VERSION else {}


def _is_ours(prediction: Any) -> bool:
    return isinstance(prediction, dict) and prediction.get("model_version") == MODEL_VERSION


def _annotation(raw: Mapping[str, Any], our_ids: set[int]) -> Annotation:
    worker = _person(raw.get("completed_by"))
    parent = raw.get("parent_prediction")
    # An export lists predictions by id alone, but copies the current one into each annotation.
    copied = raw.get("prediction")
    from_ours = parent is not None and (
        parent in our_ids or (_is_ours(copied) and raw["prediction"].get("id") == parent)
    )
    result = raw.get("result") or ()
    return Annotation(
        id=raw.get("id") or 0,
        worker="unknown" if worker is None else worker,
        stamp=raw.get("updated_at") or raw.get("created_at") or "",
        answers=tuple(_answer(item, from_ours) for item in (result if isinstance(result, list | tuple) else [None])),
        skipped=bool(raw.get("was_cancelled")),
        flagged=bool(raw.get("ground_truth")),
        seconds=raw.get("lead_time"),
        parent_prediction=parent,
        editor=_editor(raw),
        rejected=raw.get("last_action") == "rejected",
    )


def _person(raw: Any) -> Any:
    return raw.get("email") or raw.get("id") if isinstance(raw, dict) else raw


def _editor(raw: Mapping[str, Any]) -> Id | None:
    author, editor = raw.get("completed_by"), _person(raw.get("updated_by"))
    same = (author.get("email"), author.get("id")) if isinstance(author, dict) else (author,)
    if not isinstance(editor, int | str) or editor in same:
        return None
    # `updated_by` also names whoever submitted a vote in its author's name, as a script does. That is no edit.
    try:
        age = datetime.fromisoformat(raw["updated_at"]) - datetime.fromisoformat(raw["created_at"])
    except (KeyError, TypeError, ValueError):
        return editor
    return editor if age > SAME_SAVE else None


def _answer(item: Any, from_ours: bool) -> Answer:
    if not isinstance(item, dict):
        return Answer("", "", None)
    kind = str(item.get("type", "")).lower()
    value = _value(kind, item.get("value"))
    origin = item.get("origin")
    if meta := our_meta(item):
        accepted = origin != "manual" and meta.get("verdict") == value
    else:
        accepted = from_ours and origin in (None, "prediction")
    return Answer(str(item.get("from_name", "")), kind, value, accepted)


def _value(kind: str, value: Any) -> str | None:
    if not isinstance(value, dict):
        return None
    if kind == "pairwise":
        side = value.get("selected")
        return side if side in ("left", "right") else "" if side in (None, "", "none") else None
    chosen = value.get("choices")
    if kind != "choices" or not isinstance(chosen, list) or len(chosen) > 1:
        return None
    return "" if not chosen else str(chosen[0]) if isinstance(chosen[0], str | int) else None
