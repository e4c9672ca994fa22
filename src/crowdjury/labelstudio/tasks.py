"""Read a task as the API or a JSON export gives it."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from math import inf
from operator import attrgetter
from typing import Any

import msgspec

from crowdjury.model.tasks import (
    LARGEST_VALUE,
    TOO_LARGE_VALUE,
    Annotation,
    Id,
    Item,
    ModelPrediction,
    Prediction,
    Task,
)

MODEL_VERSION = "crowdjury"
UNNAMED_MODEL = "unnamed model"
# A new annotation's two stamps are taken one after the other, so they differ a little.
SAME_SAVE = 0.05  # seconds
# Seconds from a task to its imported annotations: too few for a submission; on a busy server; in any import.
WITH_ITS_TASK, SLOW_IMPORT, LONGEST_IMPORT = 0.1, 0.25, 600


def read_task(raw: Mapping[str, Any]) -> Task:
    """The API accepts any result at all, so nothing inside one is trusted to have its usual shape."""
    predictions = raw.get("predictions") or ()
    ours = tuple(sorted((read_prediction(entry) for entry in predictions if _is_ours(entry)), key=attrgetter("id")))
    our_ids = {prediction.id for prediction in ours}
    annotations = (_annotation(entry, our_ids, _imported(entry, raw)) for entry in raw.get("annotations") or ())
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
        # An export may list predictions by id alone, and copy one of them into each annotation.
        models=read_models([*(entry.get("prediction") for entry in raw.get("annotations") or ()), *predictions]),
    )


def read_models(predictions: Iterable[Any]) -> tuple[ModelPrediction, ...]:
    """Those of a task's predictions that are other models' and answer something."""
    found = (
        ModelPrediction(
            raw.get("id") or 0,
            str(raw.get("model_version") or UNNAMED_MODEL),
            float(score) if isinstance(score := raw.get("score"), int | float) else None,
            tuple(_item(item, False) for item in raw["result"]),
            str(raw.get("updated_at") or raw.get("created_at") or ""),
            _probabilities(raw["result"]),
        )
        for raw in predictions
        if isinstance(raw, dict) and not _is_ours(raw) and isinstance(raw.get("result"), list) and raw["result"]
    )
    return tuple(sorted(dict.fromkeys(found), key=attrgetter("id")))


def _probabilities(result: list[Any]) -> str:
    """Label Studio has no field for them, but keeps the `meta` of a result item."""
    found = {}
    for item in result:
        meta = item.get("meta") if isinstance(item, dict) else None
        if isinstance(meta, dict) and isinstance(given := meta.get("probabilities"), dict) and given:
            found[str(item.get("from_name"))] = given
    return msgspec.json.encode(found).decode() if found else ""


def read_prediction(raw: Mapping[str, Any]) -> Prediction:
    return Prediction.of(raw.get("id") or 0, raw.get("score"), raw.get("result"))


def our_meta(item: Any) -> dict[str, Any]:
    """The `meta` that we wrote on a result item, or {}. An annotation made from our prediction inherits it."""
    meta = item.get("meta") if isinstance(item, dict) else None
    return meta if isinstance(meta, dict) and meta.get("by") == MODEL_VERSION else {}


def _is_ours(prediction: Any) -> bool:
    return isinstance(prediction, dict) and prediction.get("model_version") == MODEL_VERSION


def _imported(raw: Mapping[str, Any], task: Mapping[str, Any]) -> bool:
    """An import makes its annotations just after their task, and names nobody as having updated them."""
    after_task = _seconds(task.get("created_at"), raw.get("created_at"), inf)
    if raw.get("import_id") is not None or 0 < after_task < WITH_ITS_TASK:
        return True
    if raw.get("updated_by") is not None:
        edited = _seconds(raw.get("created_at"), raw.get("updated_at"), 0) > SAME_SAVE
        return edited and after_task < SLOW_IMPORT
    if not raw.get("ground_truth"):
        return "updated_by" in raw and after_task < LONGEST_IMPORT
    others = [each for each in task["annotations"] if each is not raw]
    if not (made := _made(raw)):  # Label Studio dates all that it exports, so somebody typed this mark
        return bool(task.get("created_at")) or any(each.get("ground_truth") or _made(each) for each in others)
    follows_a_vote = any(_seconds(_made(each), made, 0) > 0 for each in others if not each.get("ground_truth"))
    return after_task < LONGEST_IMPORT or not follows_a_vote


def _made(raw: Mapping[str, Any]) -> str | None:
    return raw.get("created_at") or raw.get("updated_at")


def _annotation(raw: Mapping[str, Any], our_ids: set[int], imported: bool) -> Annotation:
    worker = _person(raw.get("completed_by"))
    parent = raw.get("parent_prediction")
    # An export lists predictions by id alone, but copies the current one into each annotation.
    copied = raw.get("prediction")
    from_ours = parent is not None and (
        parent in our_ids or (_is_ours(copied) and raw["prediction"].get("id") == parent)
    )
    result = raw.get("result") or ()
    items = result if isinstance(result, list | tuple) else [None]
    origins = (item.get("origin") for item in items if isinstance(item, dict))
    return Annotation(
        id=raw.get("id") or 0,
        worker="unknown" if worker is None else worker,
        stamp=raw.get("updated_at") or raw.get("created_at") or "",
        items=tuple(_item(item, from_ours) for item in items),
        skipped=bool(raw.get("was_cancelled")),
        flagged=bool(raw.get("ground_truth")),
        seconds=raw.get("lead_time"),
        parent_prediction=parent,
        editor=_editor(raw),
        rejected=raw.get("last_action") == "rejected",
        prefilled=(parent is not None and not from_ours) or any(str(each).startswith("prediction") for each in origins),
        created=raw["created_at"] if _seconds(raw.get("created_at"), raw.get("updated_at"), 0) > SAME_SAVE else "",
        imported=imported,
    )


def _person(raw: Any) -> Any:
    return raw.get("email") or raw.get("id") if isinstance(raw, dict) else raw


def _editor(raw: Mapping[str, Any]) -> Id | None:
    author, editor = raw.get("completed_by"), _person(raw.get("updated_by"))
    same = (author.get("email"), author.get("id")) if isinstance(author, dict) else (author,)
    if not isinstance(editor, int | str) or editor in same:
        return None
    # `updated_by` also names whoever submitted a vote in its author's name, as a script does. That is no edit.
    return editor if _seconds(raw.get("created_at"), raw.get("updated_at"), inf) > SAME_SAVE else None


def _seconds(start: Any, end: Any, unknown: float) -> float:
    try:
        return (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()
    except (TypeError, ValueError):
        return unknown


def _item(raw: Any, from_ours: bool) -> Item:
    if not isinstance(raw, dict):
        return Item("", "", "null")
    given = raw.get("value")
    if isinstance(given, dict) and "original_width" in raw:  # Label Studio's tables put these in the value too
        given = given | {key: raw.get(key) for key in ("original_width", "original_height")}
    if isinstance(given, dict) and raw.get("item_index") is not None:  # a page, or the item that an answer is about
        given = given | {"item_index": raw["item_index"]}
    origin, meta = raw.get("origin"), our_meta(raw)
    return Item(
        control=str(raw.get("from_name", "")),
        type=str(raw.get("type", "")).lower(),
        value=_as_kept(given),
        accepted=not meta and from_ours and origin in (None, "prediction"),
        suggested=str(meta["verdict"]) if "verdict" in meta and origin != "manual" else None,
        origin=origin if isinstance(origin, str) and not (meta or from_ours) else "",
    )


def _as_kept(value: Any) -> str:
    """A mask is unpacked once, here, and not each time that its task is judged."""
    if isinstance(value, dict) and "rle" in value:
        from crowdjury.kinds.masks.rle import packed  # it needs NumPy, which the server does without

        try:
            value = packed(value)
        except OverflowError:
            return TOO_LARGE_VALUE
    text = msgspec.json.encode(value)
    return text.decode() if len(text) <= LARGEST_VALUE else TOO_LARGE_VALUE
