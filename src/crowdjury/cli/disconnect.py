"""crowdjury disconnect"""

import time
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from crowdjury.cli.project import LiveProject, ProjectId, Yes, confirm, progress
from crowdjury.errors import UserError
from crowdjury.labelstudio import registration, tabs
from crowdjury.labelstudio.http import LabelStudioError
from crowdjury.labelstudio.tasks import MODEL_VERSION

# Long enough for a running job to finish the write in hand and see that it must stop.
HANDOVER_SECONDS = 2


def disconnect(project_id: ProjectId, yes: Yes = False) -> None:
    """Stop judging a project, and put its settings back. Verdicts on finished tasks stay."""
    project = LiveProject.open(project_id)
    client, backend = project.client, project.backend
    if backend is None:
        print(f"Project {project_id} has no crowdjury backend. Nothing to do.")
        return
    params = project.params
    print(
        f"Project {project_id}, {project.details['title']!r}: crowdjury's backend, webhook and tabs are removed, "
        "with its verdicts on open tasks. No annotation changes."
    )
    if params.policy or params.record.audit:  # they live nowhere else
        print(
            "These extra parameters go with the backend. To have them back after another `connect`, "
            f"paste them into its form under Settings > Model:\n{params.dumps()}"
        )
    confirm(yes)
    leaving = params._replace(record=replace(params.record, leaving=True))
    with suppress(UserError):  # our server may be gone for good, and then no job needs telling
        registration.save_backend(client, project.settings, project_id, backend, backend["url"], leaving)
        time.sleep(HANDOVER_SECONDS)

    if params.record.connected or params.record.replaced:  # `connect` may have been cut short
        steered = True
        with suppress(UserError):  # a broken policy must not stand in the way of leaving
            steered = "maximum_annotations" in params.record.replaced or project.policy().reopen
        _restore(project, params.record.replaced, steered)
    for tab in tabs.our_tabs(client, project_id).values():
        client.call("DELETE", f"/api/dm/views/{tab}/")
    # The backend goes last: it holds the record, so a run that is cut short can be repeated.
    registration.remove_backend(client, project_id, backend)
    print(f"Project {project_id} is disconnected, and its settings are as before. Verdicts on finished tasks stay.")


def _restore(project: LiveProject, replaced: dict[str, Any], steered: bool) -> None:
    client, path = project.client, f"/api/projects/{project.id}/"
    settings = {key: value for key, value in replaced.items() if key != "model_version"}
    overlap = replaced.get("maximum_annotations", project.details["maximum_annotations"])
    cohort = replaced.get("overlap_cohort_percentage", project.details["overlap_cohort_percentage"])
    client.call("PATCH", path, settings | {"model_version": ""})
    if (version := replaced.get("model_version")) and version != MODEL_VERSION:
        try:
            client.call("PATCH", path, {"model_version": version})
        except LabelStudioError as error:
            if error.status != 400:
                raise
            print(f"The model version {version!r} no longer exists, so none is chosen.")

    with progress() as bar:
        for task in bar.track(project.read_tasks(), description="Restoring tasks"):
            finished = task.is_labeled
            if steered and cohort == 100:  # Label Studio's own reset passes over some tasks
                finished = len({annotation.worker for annotation in task.submitted}) >= overlap
                if (task.overlap, task.is_labeled) != (overlap, finished):
                    client.call("PATCH", f"/api/tasks/{task.id}/", {"overlap": overlap, "is_labeled": finished})
            # A verdict on an open task would be pre-selected for whoever opens its row.
            for prediction in () if finished else task.ours:
                if any(annotation.parent_prediction == prediction.id for annotation in task.annotations):
                    client.call("PATCH", f"/api/predictions/{prediction.id}/", {"result": [], "score": None})
                else:
                    client.call("DELETE", f"/api/predictions/{prediction.id}/")
