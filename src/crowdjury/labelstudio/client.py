"""The Label Studio endpoints that more than one part of crowdjury uses."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from itertools import count
from typing import Any, NamedTuple

from msgspec import Struct

from crowdjury.errors import UserError
from crowdjury.labelstudio.http import Connection, LabelStudioError, UnknownPathError
from crowdjury.labelstudio.tasks import read_task
from crowdjury.model.tasks import Id, Task

PAGE_SIZE = 1000
# A task with masks has hundreds of kilobytes. So the first page is short, and shows how long the next may be.
FIRST_PAGE, PAGE_BYTES = 100, 30_000_000
IDS_PER_QUERY = 20  # more would make an address too long for some proxies
CLOCK_MARGIN = 60  # how far our clock may be ahead of a Label Studio that does not tell its time
# `include` trims the fields of annotations and predictions too, so theirs are named as well.
# `drafts` would cost a query a task, and list only our own user's.
_TASK_FIELDS = (
    "id,data,overlap,is_labeled,total_annotations,annotations,predictions,draft_exists,"
    "result,completed_by,was_cancelled,ground_truth,parent_prediction,lead_time,updated_at,score,model_version,"
    "updated_by,created_at,last_action,import_id"
)
# Of a project: its settings, and the counts that people change. Those that our own writes change are left out.
_OUTLINE_FIELDS = (
    "id,created_at,title,description,label_config,expert_instruction,show_instruction,maximum_annotations,"
    "overlap_cohort_percentage,show_collab_predictions,model_version,sampling,skip_queue,"
    "task_number,total_annotations_number,skipped_annotations_number,ground_truth_number"
)


class Counts(NamedTuple):
    """Rows that Label Studio counts afresh on every request."""

    tasks: int
    finished: int
    submitted: int
    skipped: int
    predictions: int


class TaskBatch(NamedTuple):
    tasks: list[Task]
    remaining: int
    asked_at: float  # when the request began, by Label Studio's clock


class Person(Struct, frozen=True):
    id: int
    name: str
    email: str
    last_active: str


class LabelStudio(Connection):
    _has_counts = True

    def find(self, path: str, **params: Any) -> Any:
        """GET something that may have been deleted. None if it is not there."""
        try:
            return self.call("GET", path, **params)
        except LabelStudioError as error:
            if error.status != 404:
                raise
            return None

    def project(self, project: int) -> dict[str, Any]:
        if found := self.find(f"/api/projects/{project}/"):
            return found
        raise UserError(
            f"Label Studio has no project {project}. The number is in the project's address: /projects/7/data."
        )

    def projects(self, *fields: str) -> Iterator[dict[str, Any]]:
        """The id and description of each, and any other fields that are named."""
        include = ",".join(("id", "description", *fields))
        for page in count(1):
            reply = self.call("GET", "/api/projects/", page=page, page_size=100, include=include)
            yield from reply["results"]
            if not reply["next"]:
                return

    def project_ids(self) -> list[int]:
        return [project["id"] for project in self.projects()]

    def counts(self, project: int) -> Counts:
        """The project itself has them too, but costs Label Studio more."""
        found = None
        if self._has_counts:
            with suppress(UnknownPathError):
                found = (self.find("/api/projects/counts/", ids=project) or {}).get("results")
            self._has_counts = found is not None  # the endpoint is new in 1.16
        return counts_of(found[0] if found else self.project(project))

    def outlines(self, projects: Sequence[int]) -> list[list[Any]]:
        """Values that change with a new or deleted annotation or task, or with a project's settings."""
        reply = self.call("GET", "/api/projects/", ids=",".join(map(str, projects)), include=_OUTLINE_FIELDS)
        return [[project.get(key) for key in _OUTLINE_FIELDS.split(",")] for project in reply["results"]]

    def latest_changes(self, project: int) -> Any:
        """A project's totals and its last updated tasks, which change with an edit too. None if it is gone.

        A task is stamped before its write commits, so a change need not be the very last.
        """
        query = json.dumps({"ordering": ["-tasks:updated_at"]})
        return self.find("/api/tasks/", project=project, page_size=10, include="id,updated_at", query=query)

    def webhooks(self, project: int, backend_url: str) -> list[dict[str, Any]]:
        hooks = self.call("GET", "/api/webhooks/", project=project)
        return [hook for hook in hooks if hook["project"] == project and hook["url"] == webhook_url(backend_url)]

    def people(self) -> list[Person]:
        return [
            Person(
                user["id"],
                f"{user.get('first_name') or ''} {user.get('last_name') or ''}".strip() or user["email"],
                user["email"],
                user.get("last_activity") or "",
            )
            for user in self.call("GET", "/api/users/")
        ]

    def own_id(self) -> int:
        return self.call("GET", "/api/current-user/whoami")["id"]

    def pages(
        self,
        project: int,
        *,
        after: int = 0,
        since: float | None = None,
        ids_only: bool = False,
        meta_as_data: bool = False,
    ) -> Iterator[TaskBatch]:
        """Tasks in order of id. Paging by id misses nothing when tasks are deleted meanwhile."""
        fields = _TASK_FIELDS.replace("data,", "meta,", 1) if meta_as_data else _TASK_FIELDS
        size = FIRST_PAGE
        while True:
            filters = [task_filter("id", "greater", "Number", after)]
            if since is not None:
                stamp = datetime.fromtimestamp(since, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")  # any other form is a 500
                filters.append(task_filter("updated_at", "greater", "Datetime", stamp))
            began = time.monotonic()
            response = self.send(
                "GET",
                "/api/tasks/",
                project=project,
                page_size=10 * PAGE_SIZE if ids_only else min(size, PAGE_SIZE),
                resolve_uri="false",
                query=json.dumps({"filters": {"conjunction": "and", "items": filters}, "ordering": ["tasks:id"]}),
                **({"include": "id"} if ids_only else {"fields": "all", "include": fields}),
            )
            asked_at = _their_time(response.headers.get("Date")) - (time.monotonic() - began)
            reply = self.decode(response)
            remaining = reply["total"] - len(reply["tasks"]) if reply["tasks"] else 0
            rows = [raw | {"data": raw.get("meta")} for raw in reply["tasks"]] if meta_as_data else reply["tasks"]
            yield TaskBatch(list(map(read_task, rows)), remaining, asked_at)
            if remaining <= 0:
                return
            after, size = reply["tasks"][-1]["id"], max(PAGE_BYTES * len(rows) // len(response.content), 1)

    def shown_data(self, project: int, tasks: Sequence[Id]) -> dict[Id, dict[str, Any]]:
        """Tasks' data as the editor gets it.

        An address such as s3://... opens only in the project that owns the storage. Label Studio replaces it with
        one of its own, which does not expire and opens from any project.
        """
        return {task["id"]: task["data"] for task in self._by_id(project, tasks, include="id,data")}

    def our_results(self, project: int, tasks: Sequence[Id]) -> dict[Id, Any]:
        """The result of our prediction, for those of the tasks that have one."""
        found = map(read_task, self._by_id(project, tasks, fields="all", include="id,predictions"))
        return {task.id: task.ours[0].result for task in found if task.ours}

    def _by_id(self, project: int, tasks: Sequence[Id], **params: str) -> Iterator[dict[str, Any]]:
        for start in range(0, len(tasks), IDS_PER_QUERY):
            filters = [task_filter("id", "equal", "Number", task) for task in tasks[start : start + IDS_PER_QUERY]]
            query = json.dumps({"filters": {"conjunction": "or", "items": filters}})
            yield from self.call("GET", "/api/tasks/", project=project, query=query, **params)["tasks"]

    def import_tasks(self, project: int, tasks: list[dict[str, Any]]) -> list[int]:
        """Add tasks in one request, and return their ids."""
        reply = self.call("POST", f"/api/projects/{project}/import", tasks, return_task_ids="true")
        return self.finish_import(project, reply)["task_ids"]

    def finish_import(self, project: int, reply: dict[str, Any]) -> dict[str, Any]:
        """An import's outcome. Community replies with it; Enterprise replies with the number of a background job."""
        if "import" not in reply:
            return reply
        path, deadline = f"/api/projects/{project}/imports/{reply['import']}/", time.monotonic() + self.timeout
        while (outcome := self.call("GET", path))["status"] != "completed":
            if outcome["status"] == "failed":  # the reason may quote task data
                raise LabelStudioError(f"Label Studio's import failed. It gives the reason at {self.url}{path}.")
            if time.monotonic() > deadline:
                raise LabelStudioError(
                    f"Label Studio has not finished the import after {self.timeout:g} s, but may yet. "
                    f"See {self.url}{path} before you try again."
                )
            time.sleep(0.5)
        return outcome


def _their_time(date: str | None) -> float:
    """Label Studio's clock, from a Date header. uWSGI sends none, and then we err on the early side."""
    try:
        return parsedate_to_datetime(date or "").timestamp()
    except ValueError:
        return time.time() - CLOCK_MARGIN


def counts_of(project: dict[str, Any]) -> Counts:
    keys = (
        "task_number finished_task_number total_annotations_number skipped_annotations_number total_predictions_number"
    )
    return Counts(*(project[key] or 0 for key in keys.split()))


def task_filter(column: str, operator: str, kind: str, value: Any) -> dict[str, Any]:
    return {"filter": f"filter:tasks:{column}", "operator": operator, "type": kind, "value": value}


def webhook_url(backend_url: str) -> str:
    return backend_url.rstrip("/") + "/webhook"
