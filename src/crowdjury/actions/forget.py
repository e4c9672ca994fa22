"""Erase a project's record, which `disconnect` keeps."""

from typing import NamedTuple

from crowdjury.actions.disconnect import disconnect, plan_disconnect
from crowdjury.actions.project import Observer, Project, check_allowed
from crowdjury.labelstudio import copies
from crowdjury.labelstudio.answer_store import erase_answers
from crowdjury.labelstudio.client import LabelStudio
from crowdjury.labelstudio.record_store import DamagedError, RecordStore, left_behind
from crowdjury.settings import Settings


class ForgetPlan(NamedTuple):
    settings: Settings
    id: int
    project: Project | None  # None if it has been deleted, or its record cannot be read
    lines: list[str]  # what will change, for people. Empty when there is nothing to do


def plan_forget(settings: Settings, number: int, observer: Observer) -> ForgetPlan:
    check_allowed(settings, number)
    client = LabelStudio(settings)
    if not client.find(f"/api/projects/{number}/"):
        lines = (
            ["The project has been deleted. Erases its record."] if any(left_behind(settings, client, number)) else []
        )
        return ForgetPlan(settings, number, None, lines)
    try:
        project = Project.read(settings, number, observer)
    except DamagedError:
        return ForgetPlan(
            settings, number, None, ["Erases the damaged record. The project's settings stay as they are."]
        )
    lines, record = plan_disconnect(project, keeps=False), project.record
    if (review := project.read_review()) or lines or project.stored:
        lines.append(
            f"Erases the record, for good: the policy, the log, and the {len(record.counted):,} experts' "
            "answers that it holds. No annotation is deleted."
        )
    if record.evaluation:
        lines.append("Erases the models' answers that no task shows yet.")
    if answers := sum(len(rows) for each in record.copies.values() for rows in each.answers.values()):
        lines.append(f"The {answers:,} answers that annotators gave to copies of tasks stop counting.")
    if review:
        lines.append(f"Project {review.id} stops being its review, and becomes an ordinary project.")
    return ForgetPlan(settings, number, project, lines)


def forget(plan: ForgetPlan) -> list[str]:
    """Returns what could not be put back exactly."""
    client, shortfalls = LabelStudio(plan.settings), []
    if plan.project:
        shortfalls = disconnect(plan.project)
    copies.release_projects(client, plan.id)
    if details := client.find(f"/api/projects/{plan.id}/"):
        (records := RecordStore(plan.settings, client, details)).clear()
        erase_answers(records)
    else:
        files, labels = left_behind(plan.settings, client, plan.id)
        for label in labels:
            client.call("DELETE", f"/api/labels/{label}/")
        for file in files:
            file.unlink()
    return shortfalls
