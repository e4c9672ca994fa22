"""Write a simulated project as Label Studio exports it, with every field that a real export has."""

import csv
import json
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

VOTES_PER_TASK, ANNOTATORS = 5, 200
FLAT_COLUMNS = ["annotation_id", "annotator", "created_at", "id", "label", "lead_time", "text", "updated_at"]


def write_exports(folder: Path, votes: int) -> dict[str, Path]:
    """The same votes in each format, by the format's name."""
    paths = {"JSON": folder / "export.json", "JSON-MIN": folder / "export.min.json", "CSV": folder / "export.csv"}
    with paths["JSON"].open("w") as full, paths["JSON-MIN"].open("w") as short, paths["CSV"].open("w") as flat:
        table = csv.DictWriter(flat, FLAT_COLUMNS, quoting=csv.QUOTE_NONNUMERIC)
        table.writeheader()
        for task in _tasks(votes // VOTES_PER_TASK):
            rows, opening = [_row(task, each) for each in task["annotations"]], "[" if task["id"] == 1 else ","
            full.write(opening + json.dumps(task, separators=(",", ":")))
            short.write(opening + ",\n".join(map(json.dumps, rows)))
            table.writerows(rows)
        full.write("]")
        short.write("]")
    return paths


def _tasks(count: int) -> Iterator[dict[str, Any]]:
    random = np.random.default_rng(0)
    skill = random.uniform(0.6, 0.95, ANNOTATORS)
    for task in range(1, count + 1):
        team = random.choice(ANNOTATORS, VOTES_PER_TASK, replace=False)
        said = (random.random(VOTES_PER_TASK) < skill[team]) == (random.random() < 0.5)
        votes = zip(team.tolist(), said.tolist(), random.gamma(2, 3, VOTES_PER_TASK).round(3).tolist(), strict=True)
        yield {
            "id": task,
            "annotations": [_annotation(task, task * VOTES_PER_TASK + at, *vote) for at, vote in enumerate(votes)],
            "drafts": [],
            "predictions": [],
            "data": {"text": f"Simulated review {task}: it arrived on time, and has worked well enough so far."},
            "meta": {},
            "created_at": _stamp(task),
            "updated_at": _stamp(task),
            "allow_skip": True,
            "inner_id": task,
            "total_annotations": VOTES_PER_TASK,
            "cancelled_annotations": 0,
            "total_predictions": 0,
            "comment_count": 0,
            "unresolved_comment_count": 0,
            "last_comment_updated_at": None,
            "project": 1,
            "updated_by": 1,
            "comment_authors": [],
        }


def _annotation(task: int, number: int, worker: int, yes: bool, seconds: float) -> dict[str, Any]:
    item = {"from_name": "label", "to_name": "text", "type": "choices", "value": {"choices": ["Yes" if yes else "No"]}}
    return {
        "id": number,
        "completed_by": worker + 1,
        "result": [item | {"id": f"r{number:09x}", "origin": "manual"}],
        "was_cancelled": False,
        "ground_truth": False,
        "created_at": _stamp(number),
        "updated_at": _stamp(number),
        "draft_created_at": None,
        "lead_time": seconds,
        "prediction": {},
        "result_count": 1,
        "unique_id": str(uuid.UUID(int=number)),
        "import_id": None,
        "last_action": None,
        "bulk_created": False,
        "task": task,
        "project": 1,
        "updated_by": worker + 1,
        "parent_prediction": None,
        "parent_annotation": None,
        "last_created_by": None,
    }


def _row(task: dict[str, Any], annotation: dict[str, Any]) -> dict[str, Any]:
    label = annotation["result"][0]["value"]["choices"][0]
    own = {"id": task["id"], "label": label, "annotator": annotation["completed_by"], "annotation_id": annotation["id"]}
    return task["data"] | own | {key: annotation[key] for key in ("created_at", "updated_at", "lead_time")}


def _stamp(number: int) -> str:
    return f"2025-01-01T00:00:{number // 10**6 % 60:02}.{number % 10**6:06}Z"
