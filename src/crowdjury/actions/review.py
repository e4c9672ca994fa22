"""Start a project's blind review, or mend and refill it."""

from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from crowdjury.actions.project import Project
from crowdjury.errors import UserError
from crowdjury.labelstudio import review_project

if TYPE_CHECKING:
    from crowdjury.model.judgement import Judgement


class Reviewing(NamedTuple):
    judgement: "Judgement"  # from before the queue was refilled
    link: str  # opens the review's label stream
    waiting: int


def check_reviewable(judgement: "Judgement") -> None:
    if judgement.tasks["verdict"].isna().all():
        raise UserError("No task has a vote yet, so there is nothing to review. Run this again when some have.")
    if judgement.policy.reviews == 0:
        raise UserError("The policy's `reviews` is 0, so no answer may be asked for. Raise it, or remove it.")


def review(project: Project, size: int | None = None) -> Reviewing:
    """From now on the job keeps `size` tasks waiting. A second run, or one after a run that was cut short, is safe."""
    from crowdjury.live.review import plan_queue, write_queue

    with project.turn() as project:
        client, record = project.client, project.connected_record("A review")
        found = project.read_review()
        judgement = project.judge(project.read_tasks(), review=found)
        if not found:
            check_reviewable(judgement)
        found = found or review_project.create_review(client, project.details)
        review_project.mend_settings(client, project.id, found)
        review_project.save_webhook(client, project.settings, project.id, found.id, project.backends[0]["url"])
        wanted = replace(record, review=found.id, review_size=size or record.review_size)
        if wanted != record:
            project.save_params(project.params._replace(record=wanted))
        plan = plan_queue(project.live_review(found), judgement, wanted.review_size)
        added = write_queue(client, project.details, found, plan)
    waiting = {*judgement.review.waiting, *(task for task, _ in plan.copies if added)}
    return Reviewing(judgement, review_project.stream_link(project.settings, found.id), len(waiting))
