"""Start the review, send tasks to it, ask for one more vote, and add suggested comparisons."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from msgspec import convert, to_builtins

from crowdjury.actions.desk.action import Given, Outcome, Preview, counted, whole_number
from crowdjury.actions.project import Project
from crowdjury.actions.review import check_reviewable, review
from crowdjury.actions.suggest import SuggestPlan, create_tasks, plan_suggest
from crowdjury.actions.withdraw import Keys, plan_withdrawal, reinstate, withdraw
from crowdjury.errors import UserError
from crowdjury.kinds.kind import Suggestion
from crowdjury.labelstudio import registration, review_project
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.log import Call
from crowdjury.model.tasks import Id, Task

MOST_TASKS = 200
LISTED = 20  # suggestions in a preview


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
    chosen, judgement = _chosen(given, tasks), project.judge(tasks)
    copies = found.copies if found else []
    if not found:
        check_reviewable(judgement)
    left_out = {
        "already in the review": {copy.original for copy in copies},
        "answered by an expert": set(judgement.tasks.loc[judgement.tasks["gold"], "task"]),
    }
    chosen, lines = _without(chosen, left_out)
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
    return Preview(f"Send {_named(chosen)} to the review", lines, chosen)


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
    undo = Call("withdraw", {"project": found.id, "tasks": ours}) if ours else None
    return Outcome(lines, undo, f"/projects/{found.id}/data?labeling=1")


def preview_withdraw_answers(project: Project, given: Given) -> Preview:
    tasks = _chosen(given, project.read_tasks()) if given.get("tasks", "").strip() else []
    return Preview(*plan_withdrawal(project, tasks, given.get("expert", "").strip()))


def do_withdraw_answers(project: Project, keys: Keys) -> Outcome:
    return Outcome([f"Withdrew {counted(len(keys), 'answer')}."], withdraw(project, keys))


def preview_reinstate(project: Project, given: Given) -> Preview:
    withdrawn = {each.key for each in project.record.answers if each.withdrawn}
    if not (keys := [key for key in given["keys"] if tuple(key) in withdrawn]):
        return Preview("Undo", ["None of these answers is still withdrawn. There is nothing to undo."])
    what = counted(len(keys), "withdrawn answer")
    return Preview(f"Reinstate {what}", [f"{what} will count as an expert's again."], keys)


def do_reinstate(project: Project, keys: Keys) -> Outcome:
    reinstate(project, keys)
    return Outcome([f"Reinstated {counted(len(keys), 'answer')}."])


def preview_vote(project: Project, given: Given) -> Preview:
    from crowdjury.live.judgement.judging import controls_overlap, spare_votes
    from crowdjury.live.syncing.plan import slots_wanted

    record, tasks = project.connected_record("Asking for a vote"), project.read_tasks()
    chosen, judgement = _chosen(given, tasks), project.judge(tasks)
    if not controls_overlap(parse_config(project.details["label_config"]), judgement.policy, record):
        raise UserError("crowdjury does not open this project's tasks. Set `reopen` to true in the policy.")
    team = set(judgement.answers.loc[(judgement.answers["reason"] == "") & ~judgement.answers["gold"], "worker"])
    left_out = {
        "already open": {task for task, slots in slots_wanted(judgement).items() if slots},
        "answered by an expert": set(judgement.tasks.loc[judgement.tasks["gold"], "task"]),
        "seen by everybody who votes here": {
            task.id for task in tasks if team <= {row.worker for row in task.annotations}
        },
    }
    chosen, lines = _without(chosen, left_out)
    if not chosen:
        return Preview("Ask for one more vote", [*lines, "There is nothing to ask for."])
    if (spare := spare_votes(judgement)) is not None and spare < len(chosen):
        raise UserError(f"The budget has {counted(spare, 'vote')} to spare. Raise it by {len(chosen) - spare:,} first.")
    lines += [
        f"{counted(len(chosen), 'finished task')} will reopen for one vote, even past max_votes.",
        "Until that vote comes a task is not settled, and so is left out of training files.",
    ]
    targets = [(task.id, len(task.submitted) + 1) for task in tasks if task.id in chosen]
    return Preview(f"Ask for one more vote on {_named(chosen)}", lines, targets)


def do_vote(project: Project, targets: list[tuple[int, int]]) -> Outcome:
    from crowdjury.live.judgement.judging import still_asked

    record = project.connected_record("Asking for a vote")
    asked = still_asked(record.asked | dict(targets), project.read_tasks())
    project.save(asked=asked)
    undo = Call("unvote", {"tasks": [task for task, _ in targets]})
    return Outcome([f"The worker is reopening {counted(len(targets), 'task')}."], undo)


def preview_unvote(project: Project, given: Given) -> Preview:
    from crowdjury.live.judgement.judging import still_asked

    asked = still_asked(project.connected_record("Undoing").asked, project.read_tasks())
    if not (waiting := [task for task in given["tasks"] if task in asked]):
        return Preview("Undo", ["None of these tasks still waits for its vote. There is nothing to undo."])
    said = f"{counted(len(waiting), 'task')} will close again, unless the policy wants more votes."
    return Preview(f"Stop asking for one more vote on {_named(waiting)}", [said], waiting)


def do_unvote(project: Project, tasks: list[int]) -> Outcome:
    record = project.connected_record("Undoing")
    asked = {task: rows for task, rows in record.asked.items() if task not in tasks}
    project.save(asked=asked)
    return Outcome(["The votes are no longer asked for."])


def preview_suggest(project: Project, given: Given) -> Preview:
    project.connected_record("Adding comparisons from the dashboard")
    count, top = whole_number(given, "count", 1, MOST_TASKS) or 20, whole_number(given, "top", 1, 10**6)
    plan = plan_suggest(project, count, top, question=given.get("question", "").strip() or None)
    usable = [each for each in plan.suggestions if each.data]
    lines = [f"{each.left[:80]} against {each.right[:80]}" for each in usable[:LISTED]]
    lines += [f"And {len(usable) - LISTED:,} more."] * (len(usable) > LISTED)
    if empty := len(plan.suggestions) - len(usable):
        lines.append(f"Leaves out {counted(empty, 'pair')} with no prompt that both items have answered.")
    if not usable:
        return Preview("Add suggested comparisons", lines or ["Every pair has an open task already."])
    later = {"suggestions": to_builtins(usable), "last_task": plan.last_task}
    return Preview(f"Add {counted(len(usable), 'suggested comparison')}", lines, later)


def do_suggest(project: Project, plan: Mapping[str, Any]) -> Outcome:
    added = create_tasks(SuggestPlan(project, convert(plan["suggestions"], list[Suggestion]), plan["last_task"]))
    undo = Call("withdraw", {"project": project.id, "tasks": added}) if added else None
    return Outcome([f"Added {counted(len(added), 'task')} to the project."], undo)


def preview_withdraw(project: Project, given: Given) -> Preview:
    """Delete the tasks that an action added, to the project or to its review."""
    if not (tasks := list(_untouched(project, given))):
        return Preview("Undo", ["Every task that was added has been answered or deleted. There is nothing to undo."])
    place = "the project" if given["project"] == project.id else "the review"
    lines = [f"Deletes {counted(len(tasks), 'added task')} from {place}. A task that somebody has begun stays."]
    return Preview(f"Withdraw {counted(len(tasks), 'task')} from {place}", lines, {**given, "tasks": tasks})


def do_withdraw(project: Project, plan: Mapping[str, Any]) -> Outcome:
    deleted = 0
    for task in project.observer.track(plan["tasks"], "Deleting tasks", len(plan["tasks"])):
        # One at a time, so that no answer has long to arrive between the look and the deletion.
        found = project.client.find(f"/api/tasks/{task}/")
        if found and found["project"] == plan["project"] and not (found["annotations"] or found.get("drafts")):
            registration.delete(project.client, f"/api/tasks/{task}/")
            deleted += 1
    return Outcome([f"Deleted {counted(deleted, 'task')}."])


def _untouched(project: Project, given: Given) -> Iterator[Id]:
    pages = project.client.pages(given["project"], after=min(given["tasks"]) - 1)
    return (task.id for page in pages for task in page.tasks if task.id in given["tasks"] and not task.annotations)


def _chosen(given: Given, tasks: list[Task]) -> list[int]:
    words = list(dict.fromkeys(re.findall(r"[^\s,;#]+", given.get("tasks", ""))))
    if not 1 <= len(words) <= MOST_TASKS:
        raise UserError(f"Name from 1 to {MOST_TASKS} tasks.")
    known = {str(task.id) for task in tasks}
    if unknown := [word for word in words if word not in known]:
        raise UserError(f"This project has no task {unknown[0][:40]}. Give task numbers, with commas between.")
    return list(map(int, words))


def _without(chosen: list[int], left_out: Mapping[str, Collection[Id]]) -> tuple[list[int], list[str]]:
    lines = []
    for why, tasks in left_out.items():
        if these := [task for task in chosen if task in tasks]:
            lines.append(f"Leaves out {_named(these)}: {why}.")
            chosen = [task for task in chosen if task not in tasks]
    return chosen, lines


def _named(tasks: list[int]) -> str:
    return f"task {tasks[0]}" if len(tasks) == 1 else counted(len(tasks), "task")
