"""Choose tasks by number, ask for one more vote on them, and delete those that an action added."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from crowdjury.actions.action import Given, Outcome, Preview, counted
from crowdjury.actions.project import Project
from crowdjury.errors import UserError
from crowdjury.labelstudio import registration
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.log import Call
from crowdjury.model.tasks import Id, Task

MOST_TASKS = 200


def preview_vote(project: Project, given: Given) -> Preview:
    from crowdjury.live.judgement.judging import controls_overlap, spare_votes
    from crowdjury.live.syncing.plan import slots_wanted

    record, tasks = project.connected_record("Asking for a vote"), project.read_tasks()
    chosen, judgement = chosen_tasks(given, tasks), project.judge(tasks)
    renewed = _renewed(project, tasks)
    if not controls_overlap(parse_config(project.details["label_config"]), judgement.policy, record):
        raise UserError("crowdjury does not open this project's tasks. Set `reopen` to true in the policy.")
    team = set(judgement.answers.loc[(judgement.answers["reason"] == "") & ~judgement.answers["gold"], "worker"])
    left_out = {
        "already open": {task for task, slots in slots_wanted(judgement).items() if slots},
        "answered by an expert": set(judgement.tasks.loc[judgement.tasks["gold"], "task"]),
        "seen by everybody who votes here": {
            task.id for task in renewed if team <= {row.worker for row in task.annotations if not row.replaced}
        },
    }
    chosen, lines = without(chosen, left_out)
    if not chosen:
        return Preview("Ask for one more vote", [*lines, "There is nothing to ask for."])
    if (spare := spare_votes(judgement)) is not None and spare < len(chosen):
        # Open tasks are served first, and a short budget hides what they want. It may also be overspent.
        unlimited = project.judge(tasks, judgement.policy.model_copy(update={"budget": None}))
        needed = judgement.spent + int(unlimited.statuses["wanted"].sum()) + len(chosen)
        raise UserError(
            f"The budget has {counted(spare, 'vote')} to spare, once the open tasks have theirs. "
            f"Raise it by {needed - (judgement.policy.budget or 0):,} first, to {needed:,}."
        )
    lines += [
        f"{counted(len(chosen), 'finished task')} will reopen for one vote, even past max_votes.",
        "Until that vote comes, the project is not finished.",
    ]
    targets = [(task.id, len(task.submitted) + 1) for task in renewed if task.id in chosen]
    return Preview(f"Ask for one more vote on {named(chosen)}", lines, targets)


def do_vote(project: Project, targets: list[tuple[int, int]]) -> Outcome:
    from crowdjury.live.judgement.judging import still_asked

    record = project.connected_record("Asking for a vote")
    asked = still_asked(record.asked | dict(targets), _renewed(project, project.read_tasks()))
    project.save(asked=asked)
    undo = Call("unvote", {"tasks": [task for task, _ in targets]})
    return Outcome([f"The worker is reopening {counted(len(targets), 'task')}."], undo)


def preview_unvote(project: Project, given: Given) -> Preview:
    from crowdjury.live.judgement.judging import still_asked

    asked = still_asked(project.connected_record("Undoing").asked, _renewed(project, project.read_tasks()))
    if not (waiting := [task for task in given["tasks"] if task in asked]):
        return Preview("Undo", ["None of these tasks still waits for its vote. There is nothing to undo."])
    said = f"{counted(len(waiting), 'task')} will close again, unless the policy wants more votes."
    return Preview(f"Stop asking for one more vote on {named(waiting)}", [said], waiting)


def do_unvote(project: Project, tasks: list[int]) -> Outcome:
    record = project.connected_record("Undoing")
    asked = {task: rows for task, rows in record.asked.items() if task not in tasks}
    project.save(asked=asked)
    return Outcome(["The votes are no longer asked for."])


def _renewed(project: Project, tasks: list[Task]) -> Sequence[Task]:
    from crowdjury.live.judgement.again import with_new_answers

    return with_new_answers(tasks, project.record)


def undo_adding(project: int, tasks: Sequence[Id], earlier_size: int | None = None) -> Call | None:
    """`earlier_size` is the record's `review_size` from before, if the review's project was made for these tasks."""
    return Call("withdraw", {"project": project, "tasks": tasks, "earlier_size": earlier_size}) if tasks else None


def preview_delete_added(project: Project, given: Given) -> Preview:
    """Delete the tasks that an action added, to the project or to its review."""
    if not (tasks := list(_untouched(project, given))):
        return Preview("Undo", ["Every task that was added has been answered or deleted. There is nothing to undo."])
    place = "the project" if given["project"] == project.id else "the review"
    lines = [f"Deletes {counted(len(tasks), 'added task')} from {place}. A task that somebody has begun stays."]
    if _leaves_review_unused(project, given, tasks):
        lines.append("Deletes the review's project too, which was made for them and has nothing else.")
    return Preview(f"Remove {counted(len(tasks), 'task')} from {place}", lines, {**given, "tasks": tasks})


def do_delete_added(project: Project, plan: Mapping[str, Any]) -> Outcome:
    deleted = 0
    for task in project.observer.track(plan["tasks"], "Deleting tasks", len(plan["tasks"])):
        # One at a time, so that no answer has long to arrive between the look and the deletion.
        found = project.client.find(f"/api/tasks/{task}/")
        if found and found["project"] == plan["project"] and not (found["annotations"] or found.get("drafts")):
            registration.delete(project.client, f"/api/tasks/{task}/")
            deleted += 1
    if not _leaves_review_unused(project, plan, ()):
        return Outcome([f"Deleted {counted(deleted, 'task')}."])
    registration.delete(project.client, f"/api/projects/{plan['project']}/")
    project.save(review=None, review_size=plan["earlier_size"], sent={})
    return Outcome([f"Deleted {counted(deleted, 'task')}, and the review's project."])


def _leaves_review_unused(project: Project, given: Given, deleted: Collection[Id]) -> bool:
    """Whether the review's project was made for these tasks, has no others, and nobody has started the review since."""
    if given.get("earlier_size") is None or project.record.review != given["project"] or project.record.reviewing:
        return False
    return all(task.id in deleted for page in project.client.pages(given["project"]) for task in page.tasks)


def _untouched(project: Project, given: Given) -> Iterator[Id]:
    pages = project.client.pages(given["project"], after=min(given["tasks"]) - 1)
    return (task.id for page in pages for task in page.tasks if task.id in given["tasks"] and not task.annotations)


def task_numbers(given: Given) -> list[int]:
    words = re.findall(r"[^\s,;#]+", given.get("tasks", ""))
    if bad := [word for word in words if not (word.isdecimal() and len(word) < 19)]:
        raise UserError(f"This project has no task {bad[0][:40]}. Give task numbers, with commas between.")
    return list(dict.fromkeys(map(int, words)))


def chosen_tasks(given: Given, tasks: list[Task]) -> list[int]:
    if not 1 <= len(chosen := task_numbers(given)) <= MOST_TASKS:
        raise UserError(f"Name from 1 to {MOST_TASKS} tasks.")
    if unknown := set(chosen) - {task.id for task in tasks}:
        raise UserError(f"This project has no task {min(unknown)}. Give task numbers, with commas between.")
    return chosen


def without(chosen: list[int], left_out: Mapping[str, Collection[Id]]) -> tuple[list[int], list[str]]:
    lines = []
    for why, tasks in left_out.items():
        if these := [task for task in chosen if task in tasks]:
            lines.append(f"Leaves out {named(these)}: {why}.")
            chosen = [task for task in chosen if task not in tasks]
    return chosen, lines


def named(tasks: list[int]) -> str:
    return f"task {tasks[0]}" if len(tasks) == 1 else counted(len(tasks), "task")
