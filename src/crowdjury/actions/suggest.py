"""Find the new tasks that would tell most, and add them to the project."""

import json
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec import convert, to_builtins

from crowdjury import kinds
from crowdjury.actions.action import Given, Outcome, Preview, counted, whole_number
from crowdjury.actions.project import Project
from crowdjury.actions.tasks import MOST_TASKS, undo_adding
from crowdjury.errors import UserError
from crowdjury.labelstudio.tasks import MODEL_VERSION

if TYPE_CHECKING:
    from crowdjury.kinds.kind import Suggestion

LISTED = 20  # suggestions in a preview


class SuggestPlan(NamedTuple):
    project: Project
    suggestions: list["Suggestion"]  # the most useful first
    last_task: int  # the highest id when the plan was made


def plan_suggest(
    project: Project,
    count: int,
    top: int | None = None,
    new_items: Iterable[str | Mapping[str, Any]] = (),
    question: str | None = None,
) -> SuggestPlan:
    tasks = project.read_tasks()
    judgement = project.judge(tasks)
    able = {each.name: (each, hook) for each in judgement.questions if (hook := kinds.of(each).suggest)}
    if not able:
        raise UserError("This project compares nothing. It needs a Pairwise control, or Choices mapped to sides.")
    if (question is None and len(able) > 1) or (question is not None and question not in able):
        raise UserError(f"Choose a control with --question, or under Question: {', '.join(able)}.")
    chosen, hook = able[question or min(able)]
    open_tasks = {task.id for task in tasks if not task.is_labeled}
    found = hook(judgement, chosen, open_tasks, count, top=top, new_items=new_items)
    return SuggestPlan(project, found, int(tasks[-1].id) if tasks else 0)


def create_tasks(plan: SuggestPlan) -> list[int]:
    """Add the suggestions that have data. Returns the ids of the tasks that made."""
    client, project = plan.project.client, plan.project.id
    new = [{"data": each.data, "meta": {"by": MODEL_VERSION}} for each in plan.suggestions if each.data]
    # One request, so that a run which is killed leaves all of its tasks or none.
    ours = set(client.import_tasks(project, new) if new else ())
    # A killed run's import may have landed only after we read the project. Then we delete our duplicates of it.
    seen = set()
    for task in (task for page in client.pages(project, after=plan.last_task) for task in page.tasks):
        content = frozenset(json.dumps(value, sort_keys=True) for value in task.data.values())
        if content in seen and task.id in ours and not task.annotations:
            client.call("DELETE", f"/api/tasks/{task.id}/")
            ours.remove(task.id)
        seen.add(content)
    return sorted(ours)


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
    from crowdjury.kinds.kind import Suggestion

    added = create_tasks(SuggestPlan(project, convert(plan["suggestions"], list[Suggestion]), plan["last_task"]))
    return Outcome([f"Added {counted(len(added), 'task')} to the project."], undo_adding(project.id, added))
