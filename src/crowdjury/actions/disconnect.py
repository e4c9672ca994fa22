"""Stop judging a project, and put it back as it was."""

import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from crowdjury.actions.action import Given, Outcome, Preview
from crowdjury.actions.project import Project
from crowdjury.errors import UserError
from crowdjury.labelstudio import copies, registration, tabs
from crowdjury.labelstudio.http import LabelStudioError
from crowdjury.labelstudio.log import Call
from crowdjury.labelstudio.overlaps import restored_overlaps
from crowdjury.labelstudio.predictions import metas
from crowdjury.labelstudio.record import Record
from crowdjury.labelstudio.tasks import MODEL_VERSION
from crowdjury.model.tasks import Task

# Long enough for a running job to finish the write in hand and see that it must stop.
HANDOVER_SECONDS = 2
# The fields of the record that end with the connection.
_CONNECTION = ("connected", "leaving", "connected_at", "backend_url", "replaced", "overlaps", "tabs")


def plan_disconnect(project: Project, keeps: bool = True) -> list[str]:
    """What `disconnect` will change. Empty when there is nothing to do. With `keeps`, also what stays."""
    if not _is_ours(project):
        return []
    record = project.record
    lines = [
        f"Removes crowdjury's {'backend, webhook and ' if project.backends else ''}tabs. No annotation changes.",
        "Removes its verdicts on open tasks, and those that it withholds. The other verdicts stay.",
    ]
    if _has_begun(record):
        lines += ["Puts the project's settings back.", *_describe_overlaps(project)]
    if keeps and record.review:
        lines.append(f"Keeps the review, project {record.review}, and stops refilling it.")
    if keeps and (others := [str(each.project) for each in record.copies.values() if each.project]):
        lines.append(f"Keeps the copies of tasks, in project {' and '.join(others)}, and their answers.")
    if keeps:
        lines.append("Keeps the policy, the experts' answers and the log, for `export` and for a later `connect`.")
    return lines


def disconnect(project: Project) -> list[str]:
    """Returns what could not be put back exactly."""
    with project.locked() as current:
        return _disconnect(current) if _is_ours(current) else []


def _disconnect(project: Project) -> list[str]:
    record = project.save(leaving=True)
    time.sleep(HANDOVER_SECONDS)

    shortfalls = list(_restore_settings(project)) if _has_begun(record) else []
    tasks, states = project.read_tasks(), {}
    if _has_begun(record) and _steered(project):
        own = _own_settings(project)
        states = restored_overlaps(tasks, record.overlaps, own, record.connected_at)
        if _cohort_is_unknown(project):
            shortfalls.append("The cohort was drawn again, so some tasks may have another overlap than before.")
    for task in project.observer.track(tasks, "Restoring tasks", len(tasks)):
        _restore_task(project, task, *states.get(task.id, (task.overlap, task.is_labeled)))
    tabs.remove_tabs(project.client, project.id, record.tabs)
    for beside in filter(None, map(project.read_copies, copies.PURPOSES.values())):
        copies.remove_webhook(project.client, beside.id)
    if record.backend_url:  # it stays when somebody deletes the backend
        registration.remove_webhooks(project.client, project.id, record.backend_url)
    registration.remove_backends(project.client, project.id, project.backends)
    # The record goes last, so that a run which is cut short can be repeated.
    replace(project, backends=[]).save(**{name: getattr(Record(), name) for name in _CONNECTION})
    return shortfalls


def _is_ours(project: Project) -> bool:
    return bool(project.backends) or _has_begun(project.record) or project.record.leaving


def _has_begun(record: Record) -> bool:
    """`connect` may have been cut short."""
    return record.connected or bool(record.replaced)


def _steered(project: Project) -> bool:
    """Whether we have been setting the tasks' overlaps."""
    try:
        return "maximum_annotations" in project.record.replaced or project.policy().reopen
    except UserError:  # a broken policy must not stand in the way of leaving
        return True


def _own_settings(project: Project) -> dict[str, Any]:
    return project.details | project.record.replaced


def _cohort_is_unknown(project: Project) -> bool:
    noted, own = project.record.overlaps, _own_settings(project)
    return not (noted and noted.fit(own)) and own["maximum_annotations"] > 1 and own["overlap_cohort_percentage"] < 100


def _describe_overlaps(project: Project) -> Iterator[str]:
    noted, own = project.record.overlaps, _own_settings(project)
    if not _steered(project):
        return
    if noted and noted.fit(own):
        yield "Puts each task's overlap back. Tasks added since `connect` follow the project's settings."
    elif _cohort_is_unknown(project):
        yield (
            f"There is no record of which tasks were in the {own['overlap_cohort_percentage']}% cohort. "
            f"Those with the most votes before `connect` get overlap {own['maximum_annotations']}, and the rest 1."
        )
    else:
        yield f"There is no record of each task's own overlap, so all get the project's: {own['maximum_annotations']}."


def _restore_settings(project: Project) -> Iterator[str]:
    client, path, replaced = project.client, f"/api/projects/{project.id}/", project.record.replaced
    client.call("PATCH", path, replaced | {"model_version": ""})
    if (version := replaced.get("model_version")) and version != MODEL_VERSION:
        try:
            client.call("PATCH", path, {"model_version": version})
        except LabelStudioError as error:
            if error.status != 400:
                raise
            yield f"The model version {version!r} no longer exists, so none is chosen."


def _restore_task(project: Project, task: Task, overlap: int, finished: bool) -> None:
    client = project.client
    if (task.overlap, task.is_labeled) != (overlap, finished):
        client.call("PATCH", f"/api/tasks/{task.id}/", {"overlap": overlap, "is_labeled": finished})
    for prediction in task.ours:
        # A verdict on an open task would be pre-selected for whoever opens its row.
        if finished and all("verdict" in meta for meta in metas(prediction.result).values()):
            continue
        path = f"/api/predictions/{prediction.id}/"
        # Deleting a prediction would alter the annotations that were made from it.
        if any(annotation.parent_prediction == prediction.id for annotation in task.annotations):
            client.call("PATCH", path, {"task": task.id, "result": [], "score": None})
        else:
            client.call("DELETE", path)


def preview_disconnect(project: Project, given: Given) -> Preview:
    title = f"Disconnect {project.details['title']}"
    if not (lines := plan_disconnect(project)):
        return Preview(title, ["The project is not connected. Nothing to do."])
    return Preview(title, lines, {})


def do_disconnect(project: Project, plan: object) -> Outcome:
    undo = Call("reconnect", {"url": project.record.backend_url, "policy": {}}) if project.record.connected else None
    return Outcome(["The project is disconnected.", *disconnect(project)], undo)
