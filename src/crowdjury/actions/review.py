"""Start a project's blind review, mend and refill it, or send chosen tasks to it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from crowdjury.actions.action import Given, Outcome, Preview, counted, whole_number
from crowdjury.actions.copies import set_up
from crowdjury.actions.project import Project
from crowdjury.actions.tasks import chosen_tasks, named, undo_adding, without
from crowdjury.errors import UserError
from crowdjury.labelstudio.copies import REVIEW, read_copies, stream_link
from crowdjury.labelstudio.record import REVIEW_SIZE
from crowdjury.labelstudio.review_copies import add_draws, chosen_code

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
        size = size or record.review_size or REVIEW_SIZE
        if not (found and record.review_size):
            check_reviewable(project.judge(tasks))
        found = set_up(project, REVIEW, found)
        saved = project.save(review=found.id, review_size=size, review_random_only=random_only)
        project = replace(project, stored=saved)
        seen = project.look(tasks, project.policy(), found)
        judgement = project.judge_by(record := project.note(seen), seen)
        plan = plan_queue(record, found, judgement)
        if added := write_queue(client, project.details, found, plan):
            project.note(seen._replace(review=project.read_review()))
    project.tell_workers()
    waiting = {*judgement.review.waiting, *(task for task, _ in plan.copies if added)}
    warnings = [*judgement.warnings, *expert_warnings(record, project.id, seen.people, tasks, found)]
    return Reviewing(judgement, stream_link(project.settings, found.id), len(waiting), warnings)


def preview_review(project: Project, given: Given) -> Preview:
    record, found = project.connected_record("A review"), project.read_review()
    size = whole_number(given, "size", 1, 200) or record.review_size or REVIEW_SIZE
    judgement, started = project.judge(project.read_tasks()), bool(found and record.review_size)
    if not started:
        check_reviewable(judgement)
    left, is_forecast = judgement.review.answers_left, judgement.policy.target_error is not None
    lines = [
        f"Keeps the review, project {found.id}, and mends its settings."
        if found
        else "Makes a second project in Label Studio, with the same labeling config.",
        f"Keeps up to {counted(size, 'task')} waiting there, as copies with no votes.",
        *([f"Asks for {'about ' * is_forecast}{counted(left, 'answer')} from here on, and then ends."] * bool(left)),
        *(["Adds doubtful tasks again, beside the audit's random draws."] if record.review_random_only else []),
        "Answers by an expert, or by the token's owner, settle their tasks and cost none of the budget.",
    ]
    return Preview("Mend the review" if started else "Start the review", lines, {"size": size})


def do_review(project: Project, plan: Mapping[str, Any]) -> Outcome:
    done = review(project, plan["size"])
    said = f"Waiting for the expert: {done.waiting:,}. Answer in order, skip what you cannot tell, and stop anywhere."
    return Outcome([said], link=done.link.removeprefix(project.settings.label_studio_link))


def preview_send(project: Project, given: Given) -> Preview:
    project.connected_record("A review")
    tasks, found = project.read_tasks(), project.read_review()
    chosen, judgement = chosen_tasks(given, tasks), project.judge(tasks)
    left_out = {
        "answered by an expert": set(judgement.tasks.loc[judgement.tasks["gold"], "task"]),
        "already waiting in the review": judgement.review.waiting if found else (),
    }
    chosen, lines = without(chosen, left_out)
    if not chosen:
        return Preview("Send to the review", [*lines, "There is nothing to send."])
    asked, waiting = judgement.review.draws, judgement.review.waiting
    if (most := judgement.policy.reviews) is not None and len(asked) + len(chosen) > most:
        raise UserError(
            f"The policy's `reviews` allows {max(most - len(asked), 0):,} more answers, and this asks for "
            f"{len(chosen):,}. Raise it, or send fewer tasks."
        )
    if not found:
        lines.append("Makes a second project in Label Studio for the review, with the same labeling config.")
    lines.append(f"Adds {counted(len(chosen), 'task')} to the review{', after those that wait' * bool(waiting)}.")
    if skipped := sorted({draw.task for draw in asked if draw.done}.intersection(chosen)):
        lines.append(f"The expert has skipped {named([*map(int, skipped)])} before, and is asked again.")
    if not found:
        again = f", but for {counted(len(waiting), 'task')} that waited in the deleted one" * bool(waiting)
        lines.append(f"No other task is added until you start the review{again}.")
    lines.append("The expert's answers settle them. They are no random sample, so they do not measure the quality.")
    return Preview(f"Send {named(chosen)} to the review", lines, chosen)


def do_send(project: Project, chosen: list[int]) -> Outcome:
    record, found = project.connected_record("A review"), project.read_review()
    earlier_size = None if found else record.review_size
    if not (record.review and found):
        size, found = record.review_size if found else 0, set_up(project, REVIEW, found)
        project.save(review=found.id, review_size=size)
    # The job may have drawn some of these very tasks since the preview.
    done = {each.draw for each in record.answers}
    there = {copy.original for copy in found.copies if copy.code not in done and not copy.task.annotations}
    taken = done | {copy.code for copy in found.copies}
    draws = [(task, chosen_code(task, taken)) for task in chosen if task not in there]
    added = add_draws(project.client, project.id, found, draws)
    after = read_copies(project.client, REVIEW, project.id, found.id) or found
    ours = [copy.task.id for copy in after.copies if (copy.original, copy.code) in draws]
    lines = [f"Added {counted(added, 'task')} to the review."]
    lines += [f"{counted(len(chosen) - len(draws), 'task')} had been drawn already."] * (len(draws) < len(chosen))
    return Outcome(lines, undo_adding(found.id, ours, earlier_size), f"/projects/{found.id}/data?labeling=1")
