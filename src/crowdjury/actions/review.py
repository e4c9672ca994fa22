"""Start a project's blind review, or mend and refill it."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from crowdjury.actions.project import Project
from crowdjury.errors import UserError
from crowdjury.labelstudio import review_project
from crowdjury.labelstudio.http import LabelStudioError

if TYPE_CHECKING:
    from crowdjury.model.judgement import Judgement


class Reviewing(NamedTuple):
    judgement: "Judgement"  # from before the queue was refilled
    link: str  # opens the review's label stream
    waiting: int
    warnings: list[str]


def check_reviewable(judgement: "Judgement") -> None:
    if judgement.tasks["verdict"].isna().all():
        raise UserError("No task has a vote yet, so there is nothing to review. Run this again when some have.")
    if judgement.policy.reviews == 0:
        raise UserError("The policy's `reviews` is 0, so no answer may be asked for. Raise it, or remove it.")


def review(project: Project, size: int | None = None, random_only: bool = False) -> Reviewing:
    """From now on the job keeps `size` tasks waiting. A second run, or one after a run that was cut short, is safe."""
    from crowdjury.live.judgement.recording import expert_warnings
    from crowdjury.live.judgement.review import plan_queue, write_queue

    with project.turn() as project:
        client, record = project.client, project.connected_record("A review")
        tasks, found = project.read_tasks(), project.read_review()
        if not found:
            check_reviewable(project.judge(tasks))
        found = found or review_project.create_review(client, project.details)
        review_project.mend_settings(client, project.details, found)
        if record.backend_url:
            with suppress(LabelStudioError):  # it may refuse the address by now, and then the review is polled
                review_project.save_webhook(client, project.settings, project.id, found.id, record.backend_url)
        saved = project.save(review=found.id, review_size=size or record.review_size, review_random_only=random_only)
        project = replace(project, stored=saved)
        seen = project.look(tasks, project.policy(), found)
        judgement = project.judge_by(record := project.note(seen), seen)
        plan = plan_queue(record, found, judgement)
        if added := write_queue(client, project.details, found, plan):
            project.note(seen._replace(review=project.read_review()))
    project.tell_workers()
    waiting = {*judgement.review.waiting, *(task for task, _ in plan.copies if added)}
    warnings = [*judgement.warnings, *expert_warnings(record, project.id, seen.people, tasks, found)]
    return Reviewing(judgement, review_project.stream_link(project.settings, found.id), len(waiting), warnings)
