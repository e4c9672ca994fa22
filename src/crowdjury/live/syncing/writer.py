"""Carry out a plan's edits in Label Studio, and note each in the mirror."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from msgspec import json
from msgspec.structs import replace

from crowdjury.labelstudio.http import LabelStudioError
from crowdjury.labelstudio.tasks import read_prediction
from crowdjury.live.syncing.mirror import Mirror
from crowdjury.live.syncing.plan import Edit
from crowdjury.model.tasks import Task

# A bulk import recounts the whole project, which costs as much as one single write for this many tasks.
TASKS_PER_WRITE = 80
BULK_SIZE, BULK_BYTES = 20_000, 30_000_000
IMPORT_PAUSE = 1.0  # seconds before asking how a queued import is doing


class Writer:
    def __init__(self, mirror: Mirror) -> None:
        self.mirror, self.client, self.store = mirror, mirror.client, mirror.store
        self.written: Counter[str] = Counter()

    def apply(self, edits: Sequence[Edit], blind: bool, may_go_on: Callable[[Edit], bool]) -> Sequence[Edit]:
        """Returns the edits that are left."""
        left = self._create_in_bulk(edits, blind)
        if left is None:
            return edits
        for done, edit in enumerate(left):
            if (done or self.written) and not may_go_on(edit):
                return left[done:]
            try:
                self._apply(edit, blind)
            except LabelStudioError as error:
                if error.status in (400, 404, 500) and not self.client.find(f"/api/tasks/{edit.task.id}/"):
                    self.mirror.put(deleted=[edit.task.id])
                elif error.status == 404:  # somebody deleted the prediction
                    self.mirror.read_predictions()
                else:
                    raise
                return left[done:]
        return []

    def close_every_task(self, some_task: Task, min_votes: int) -> None:
        """In three requests, whatever their number. The next pass opens again those that should be open.

        A `maximum_annotations` of 0 closes them all. One over 1 reaches only the tasks whose overlap is over 1, if
        there is any, so one such task lets the setting go back, for later imports, without opening the rest.
        """
        project = f"/api/projects/{self.store.project}/"
        self._send("settings", "PATCH", project, {"maximum_annotations": 0})
        self._send("tasks", "PATCH", f"/api/tasks/{some_task.id}/", {"overlap": 2, "is_labeled": True})
        self._send("settings", "PATCH", project, {"maximum_annotations": max(min_votes, 2)})
        self.mirror.start_full_read()

    def _create_in_bulk(self, edits: Sequence[Edit], blind: bool) -> Sequence[Edit] | None:
        """Returns the edits that remain, or None while Label Studio is still importing."""
        # Where the stream shows predictions, a verdict must wait until its task is closed.
        missing = {
            edit.task.id: edit.write for edit in edits if edit.write and not edit.keep and (blind or not edit.slots)
        }
        if not self.mirror.position.importing:
            if len(missing) <= 2 + self.mirror.tally.tasks / TASKS_PER_WRITE:
                return edits
            self._import([{"task": task, **prediction.body()} for task, prediction in missing.items()])
        if self._still_importing():
            return None
        # Bulk drops what it dislikes without a word. Those stay in the list, and are sent one by one.
        self.mirror.read_predictions(written=True)
        self.mirror.position.importing = None
        created = (edit.task.id for edit in edits if edit.write and not edit.keep)
        stored = {task.id: task for task in self.store.tasks(created) if task.ours}
        edits = [
            edit._replace(task=stored[edit.task.id], write=None) if edit.task.id in stored else edit for edit in edits
        ]
        return [edit for edit in edits if edit.write or edit.slots or edit.delete]

    def _import(self, bodies: list[dict[str, Any]]) -> None:
        path = f"/api/projects/{self.store.project}/import/predictions"
        try:
            size = min(BULK_SIZE, 1 + BULK_BYTES * len(bodies) // sum(len(json.encode(body)) for body in bodies))
            for start in range(0, len(bodies), size):
                self.store.check_lock()
                reply = self.client.call("POST", path, bodies[start : start + size])
                if "import" in reply:  # it is only queued, and the next job must not send it again
                    self.mirror.position.importing = reply["import"]
                    self.store.save(self.mirror.state)
                    return
                self.written["predictions"] += reply["created"]
        except LabelStudioError as error:
            if error.status != 400:  # one deleted task fails them all; the single writes will find it
                raise

    def _still_importing(self) -> bool:
        if not (number := self.mirror.position.importing):
            return False
        time.sleep(IMPORT_PAUSE)
        found = self.client.find(f"/api/projects/{self.store.project}/imports/{number}/")
        return bool(found) and found["status"] in ("created", "in_progress")

    def _apply(self, edit: Edit, blind: bool) -> None:
        # Annotators wait for the slots, so they go first, unless that would serve a task with our answer filled in.
        opens_in_view = not blind and edit.slots is not None and not edit.slots.is_labeled
        steps = (
            (self._write_prediction, self._write_slots)
            if opens_in_view
            else (self._write_slots, self._write_prediction)
        )
        task = edit.task
        for step in steps:
            task = step(task, edit)
        self.mirror.put([task], written=True)

    def _write_slots(self, task: Task, edit: Edit) -> Task:
        if not edit.slots:
            return task
        self._send("tasks", "PATCH", f"/api/tasks/{task.id}/", edit.slots._asdict())
        return replace(task, **edit.slots._asdict())

    def _write_prediction(self, task: Task, edit: Edit) -> Task:
        for duplicate in edit.delete:
            self._send("deletions", "DELETE", f"/api/predictions/{duplicate.id}/")
        ours = [prediction for prediction in task.ours if prediction not in edit.delete]
        if edit.write:
            request = ("PATCH", f"/api/predictions/{edit.keep.id}/") if edit.keep else ("POST", "/api/predictions/")
            # Even a PATCH names its task: where Label Studio validates predictions, it finds the project by it.
            ours = [read_prediction(self._send("predictions", *request, {"task": task.id, **edit.write.body()}))]
        return replace(task, ours=tuple(ours))

    def _send(self, kind: str, method: str, path: str, body: dict | None = None) -> dict:
        self.store.check_lock()
        reply = self.client.call(method, path, body)
        self.written[kind] += 1
        return reply
