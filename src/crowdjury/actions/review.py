"""Start a project's blind review, mend and refill it, or send chosen tasks to it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from crowdjury.actions.action import Given, Outcome, Preview, counted, whole_number
from crowdjury.actions.project import Project
from crowdjury.actions.tasks import chosen_tasks, named, undo_adding, without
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

    with project.locked() as project:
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


def preview_review(project: Project, given: Given) -> Preview:
    record, found = project.connected_record("A review"), project.read_review()
    size = whole_number(given, "size", 1, 200) or record.review_size
    if not found:
        check_reviewable(project.judge(project.read_tasks()))
    lines = [
        f"Keeps the review, project {found.id}, and mends its settings."
        if found
        else "Makes a second project in Label Studio, with the same labeling config. crowdjury never deletes it.",
        f"Keeps up to {counted(size, 'task')} waiting there, as copies with no votes.",
        *(["Adds doubtful tasks again, beside the audit's random draws."] if record.review_random_only else []),
        "Answers by an expert, or by the token's owner, settle their tasks and cost none of the budget.",
    ]
    return Preview("Mend the review" if found else "Start the review", lines, {"size": size})


def do_review(project: Project, plan: Mapping[str, Any]) -> Outcome:
    done = review(project, plan["size"])
    said = f"Waiting for the expert: {done.waiting:,}. Answer in order, skip what you cannot tell, and stop anywhere."
    return Outcome([said], link=done.link.removeprefix(project.settings.label_studio_link))


def preview_send(project: Project, given: Given) -> Preview:
    project.connected_record("A review")
    tasks, found = project.read_tasks(), project.read_review()
    chosen, judgement = chosen_tasks(given, tasks), project.judge(tasks)
    copies = found.copies if found else []
    if not found:
        check_reviewable(judgement)
    left_out = {
        "already in the review": {copy.original for copy in copies},
        "answered by an expert": set(judgement.tasks.loc[judgement.tasks["gold"], "task"]),
    }
    chosen, lines = without(chosen, left_out)
    if not chosen:
        return Preview("Send to the review", [*lines, "There is nothing to send."])
    if (most := judgement.policy.reviews) is not None and len(copies) + len(chosen) > most:
        raise UserError(
            f"The policy's `reviews` allows {max(most - len(copies), 0):,} more answers, and this asks for "
            f"{len(chosen):,}. Raise it, or send fewer tasks."
        )
    lines += [
        *([] if found else ["Starts the review: a second project in Label Studio, which crowdjury never deletes."]),
        f"Adds {counted(len(chosen), 'task')} to the review, after those that already wait.",
        "The expert's answers settle them. They are no random sample, so they do not help to measure the error.",
    ]
    return Preview(f"Send {named(chosen)} to the review", lines, chosen)


def do_send(project: Project, chosen: list[int]) -> Outcome:
    # Starting the review fills its queue, which may draw some of these very tasks.
    if not (project.connected_record("A review").review and (found := project.read_review())):
        review(project, random_only=project.record.review_random_only)
        found = (project := project.read_again()).read_review()
    if not found:
        raise UserError("The review has just been deleted. Try again.")
    there = {copy.original for copy in found.copies}
    draws = [(task, review_project.chosen_code(task)) for task in chosen if task not in there]
    added = review_project.add_copies(project.client, project.id, found, draws)
    after = project.read_review() or found
    ours = [copy.task.id for copy in after.copies if (copy.original, copy.draw) in draws]
    lines = [f"Added {counted(added, 'task')} to the review."]
    lines += [f"{counted(len(chosen) - len(draws), 'task')} had been drawn already."] * (len(draws) < len(chosen))
    return Outcome(lines, undo_adding(found.id, ours), f"/projects/{found.id}/data?labeling=1")
