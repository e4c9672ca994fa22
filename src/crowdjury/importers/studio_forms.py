"""Label Studio's other JSON as the tasks of an export: what a target storage saves, and the files of 0.x."""

from typing import Any

import msgspec

from crowdjury.errors import UserError


def is_studio(record: Any) -> bool:
    """Whether a record is a task or an annotation, and not a row of a table."""
    if not isinstance(record, dict) or "annotation_id" in record:
        return False
    if _is_annotation(record) or _is_old(record):
        return True
    if isinstance(annotations := record.get("annotations"), list):
        return "data" in record or all(isinstance(each, dict) and "result" in each for each in annotations)
    voted = {"worker", "annotator", "judge", "label", "winner"} & set(record)
    return isinstance(record.get("data"), dict) and not voted


def as_tasks(where: str, entries: list[msgspec.Raw]) -> list[msgspec.Raw]:
    first = msgspec.json.decode(entries[0]) if entries else None
    if not (_is_annotation(first) or _is_old(first)):
        return entries
    tasks: dict[str, Any] = {}
    for number, entry in enumerate(entries, 1):
        record = msgspec.json.decode(entry)
        if _is_annotation(record):
            task = record.pop("task")
            task = task if isinstance(task, dict) else {"id": task, "project": record.get("project")}
            tasks.setdefault(str(task.get("id")), task | {"annotations": []})["annotations"].append(record)
        elif _is_old(record):
            tasks[f"entry {number}"] = record | {"annotations": list(map(_completion, record["completions"]))}
        elif _is_annotation(first):
            raise UserError(f"{where}, record {number}: it is no annotation, as the first is. Give each kind apart.")
        else:
            tasks[f"entry {number}"] = record
    return [msgspec.Raw(msgspec.json.encode(task)) for task in tasks.values()]


def own_id(entry: msgspec.Raw) -> tuple[bool, str]:
    """Whether a record is an annotation, and its id."""
    record = msgspec.json.decode(entry)
    return _is_annotation(record), str(record.get("id"))


def _is_annotation(record: Any) -> bool:
    return isinstance(record, dict) and isinstance(record.get("result"), list) and {"task", "completed_by"} <= {*record}


def _is_old(record: Any) -> bool:
    return isinstance(record, dict) and isinstance(record.get("completions"), list) and "data" in record


def _completion(raw: Any) -> Any:
    """0.x gave times as numbers. Its ids rise with time, so they are enough to order by."""
    if not isinstance(raw, dict):
        return raw
    return raw | {"created_at": None, "updated_at": None, "was_cancelled": raw.get("was_cancelled", raw.get("skipped"))}
