"""Make a project of copies, or mend it."""

from contextlib import suppress

from msgspec.structs import replace

from crowdjury.actions.project import Project
from crowdjury.labelstudio import copies
from crowdjury.labelstudio.copies import CopyProject, Purpose
from crowdjury.labelstudio.http import LabelStudioError
from crowdjury.labelstudio.record import Copies, Record


def set_up(project: Project, purpose: Purpose, found: CopyProject | None) -> CopyProject:
    """Its settings, guideline and webhook. `found` is from `Project.read_copies`. The record is left as it is."""
    client, url = project.client, project.record.backend_url
    found = found or copies.create_project(client, purpose, project.details)
    copies.mend_settings(client, project.details, found)
    if url:
        with suppress(LabelStudioError):  # it may refuse the address by now, and then the copies are polled
            copies.save_webhook(client, project.settings, project.id, found.id, url)
    return found


def open_copies(project: Project, purpose: Purpose, tasks: dict[str, int]) -> CopyProject:
    """Set up a project for any purpose but the review, and record it with these further tasks, each under its code.

    From then on every job records the answers to their copies, which `copies.add_copies` makes. Needs the lock.
    """
    found = set_up(project, purpose, project.read_copies(purpose))
    copies.copy_config(project.client, project.details, found)

    def opened(record: Record) -> Record:
        kept = record.copies.get(purpose.name, Copies())
        return record.with_copies(purpose.name, replace(kept, project=found.id, tasks=kept.tasks | tasks))

    project.change(opened)
    return found
