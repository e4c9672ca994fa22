"""One project in memory, in place of the client, for testing what the job decides. tests/e2e has the real thing."""

import time
from itertools import count
from typing import Any

from msgspec import convert, to_builtins
from msgspec.structs import replace

from crowdjury.labelstudio.client import Counts, LabelStudio, TaskBatch, counts_of
from crowdjury.labelstudio.http import LabelStudioError
from crowdjury.labelstudio.record import Record
from crowdjury.labelstudio.record_store import Revision, Sealed, record_title, seal, unseal
from crowdjury.labelstudio.tasks import MODEL_VERSION
from crowdjury.model.tasks import Prediction, Task
from crowdjury.settings import BACKEND_USER
from kit.forms import BINARY


class MemoryStudio(LabelStudio):
    url = "http://label-studio.invalid"

    def __init__(self, tasks: list[Task], page_size: int = 1000) -> None:
        self.tasks = {task.id: task for task in tasks}
        self.updated_at: dict[Any, float] = {}
        self.page_size, self.timeout, self.reads, self.writes = page_size, 1, 0, 0
        self.details: dict[str, Any] = {
            "id": 7,
            "created_at": "2026-01-01",
            "title": "Reviews",
            "label_config": BINARY,
            "maximum_annotations": 3,
            "overlap_cohort_percentage": 100,
            "show_collab_predictions": False,
            "model_version": MODEL_VERSION,
        }
        self.sent: list[tuple[str, str]] = []  # every write, but for those of the record's copy
        self.dropped_in_bulk: set[int] = set()
        self._ids = count(1)
        self.label: dict[str, Any] | None = None  # the record's copy
        self.backends: list[dict[str, Any]] = []
        self.record = Record(connected=True)

    @property
    def record(self) -> Record:
        return self._revision().record

    @record.setter
    def record(self, record: Record) -> None:
        """As a command on another machine saves it."""
        revision = Revision(record_title(self.details), self._revision().number + 1, time.time(), record)
        self._save_label(revision.title, to_builtins(seal(revision)))

    @property
    def policy(self) -> dict[str, Any]:
        return self.record.policy

    @policy.setter
    def policy(self, policy: dict[str, Any]) -> None:
        self.record = replace(self.record, policy=policy)

    def add_backend(self, extra_params: str = "") -> dict[str, Any]:
        row = {"id": next(self._ids), "project": 7, "url": "http://127.0.0.1:9090", "model_version": MODEL_VERSION}
        row |= {"state": "CO", "created_at": "2026-01-02", "extra_params": extra_params}
        row |= {"auth_method": "BASIC_AUTH", "basic_auth_user": BACKEND_USER}
        self.backends.append(row)
        return row

    def put(self, task: Task, seconds_ago: float = 0) -> None:
        self.tasks[task.id], self.updated_at[task.id] = task, time.time() - seconds_ago

    def project(self, project: int) -> dict[str, Any]:
        tasks = self.tasks.values()
        return self.details | {
            "task_number": len(tasks),
            "finished_task_number": sum(task.is_labeled for task in tasks),
            "total_annotations_number": sum(len(task.submitted) for task in tasks),
            "skipped_annotations_number": sum(row.skipped for task in tasks for row in task.annotations),
            "total_predictions_number": sum(len(task.ours) for task in tasks),
        }

    def counts(self, project: int) -> Counts:
        return counts_of(self.project(project))

    def pages(self, project: int, *, after: int = 0, since: float | None = None, **_: Any) -> Any:
        ids = [n for n in sorted(self.tasks) if int(n) > after and self.updated_at.get(n, 0) >= (since or 0)]
        for start in range(0, len(ids) or 1, self.page_size):
            end = start + self.page_size
            yield TaskBatch([self.tasks[n] for n in ids[start:end]], len(ids[end:]), time.time())

    def call(self, method: str, path: str, body: Any = None, **params: Any) -> Any:
        if path.startswith("/api/labels/"):
            return self._labels(method, path, body)
        if method != "GET":
            self.sent.append((method, path))
        match method, path.strip("/").split("/")[1:]:
            case "GET", ["projects", number]:
                return self.project(int(number))
            case "PATCH", ["projects", _]:
                return self._set_overlap(**body)
            case "GET", ["projects"]:
                return {"results": [], "next": None}
            case "GET", ["users"]:
                return []
            case "GET", ["current-user", "whoami"]:
                return {"id": 99}
            case "GET", ["ml"]:
                return [dict(row) for row in self.backends]
            case "PATCH", ["ml", number]:
                return next(row for row in self.backends if row["id"] == int(number)).update(body)
            case "GET", ["predictions"]:
                return [self._raw(task, stored) for task in self.tasks.values() for stored in task.ours]
            case "GET", ["tasks", number]:
                return {"id": self._task(number).id}
            case "PATCH", ["tasks", number]:
                return self.put(replace(self._task(number), **body))
            case "POST", ["projects", _, "import", "predictions"]:
                return {"created": len([self._add(one) for one in body if one["task"] not in self.dropped_in_bulk])}
            case "POST", ["predictions"]:
                return self._add(body)
            case "PATCH", ["predictions", number]:
                self._remove(int(number))
                return self._add(body, int(number))
            case "DELETE", ["predictions", number]:
                return self._remove(int(number))
        raise NotImplementedError(f"{method} {path}")

    def _set_overlap(self, maximum_annotations: int) -> None:
        """It reaches only the tasks whose overlap is over 1, if there are any, and moves no stamp."""
        self.details["maximum_annotations"] = overlap = maximum_annotations
        for task in [task for task in self.tasks.values() if task.overlap > 1] or list(self.tasks.values()):
            self.tasks[task.id] = replace(task, overlap=overlap, is_labeled=len(task.submitted) >= overlap)

    def _labels(self, method: str, path: str, body: Any) -> Any:
        if method == "POST":
            return [self._save_label(body[0]["title"], body[0]["value"])]
        if path == "/api/labels/":
            return {"results": [self.label] if self.label else [], "next": None}
        if not self.label:
            raise LabelStudioError("no such label", 404)
        return self._save_label(self.label["title"], body["value"]) if method == "PATCH" else self.label

    def _save_label(self, title: str, value: Any) -> dict[str, Any]:
        self.label = {"id": 1, "title": title, "value": value, "updated_at": str(time.time_ns()), "links": []}
        return self.label

    def _revision(self) -> Revision:
        found = self.label and unseal(convert(self.label["value"], Sealed), self.label["title"])
        return found or Revision("", 0, 0, Record())

    def _task(self, number: str | int) -> Task:
        if int(number) not in self.tasks:
            raise LabelStudioError("no such task", 404)
        return self.tasks[int(number)]

    def _add(self, body: dict[str, Any], number: int = 0) -> dict[str, Any]:
        task = self._task(body["task"])
        stored = Prediction.of(number or next(self._ids), body["score"], body["result"])
        self.tasks[task.id] = replace(task, ours=(*task.ours, stored))
        return self._raw(task, stored)

    def _remove(self, number: int) -> None:
        for task in self.tasks.values():
            if len(kept := tuple(stored for stored in task.ours if stored.id != number)) < len(task.ours):
                self.tasks[task.id] = replace(task, ours=kept)
                return
        raise LabelStudioError("no such prediction", 404)

    def _raw(self, task: Task, stored: Prediction) -> dict[str, Any]:
        fields = {"id": stored.id, "score": stored.score, "result": stored.result}
        return fields | {"task": task.id, "model_version": MODEL_VERSION}
