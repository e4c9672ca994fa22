"""crowdjury suggest"""

from pathlib import Path
from typing import Annotated

import typer

from crowdjury.actions.action import counted
from crowdjury.actions.suggest import create_tasks, plan_suggest
from crowdjury.actions.tasks import undo_adding
from crowdjury.cli.project import ProjectId, log_command, open_project


def suggest(
    project_id: ProjectId,
    create: Annotated[bool, typer.Option("--create", help="Add them to the project as tasks.")] = False,
    count: Annotated[int, typer.Option(min=1, max=10_000, help="How many comparisons.")] = 20,
    top: Annotated[int | None, typer.Option(min=1, help="Aim at the best K items.", metavar="K")] = None,
    items: Annotated[Path | None, typer.Option(help="New items: one a line, or a table, or a JSON list.")] = None,
    question: Annotated[str | None, typer.Option(help="The control, where several compare items.")] = None,
) -> None:
    """List the comparisons that would tell most about the ranking. None repeats a task that is still open."""
    from crowdjury.importers.items import read_items

    new_items = read_items(items) if items else []
    plan = plan_suggest(open_project(project_id), count, top, new_items, question)
    found = plan.suggestions
    if found:
        print("   gain  comparison")
    for suggestion in found:
        group = f"  in {_short(suggestion.group)}" if suggestion.group else ""
        print(f"{suggestion.gain:7.3f}  {_short(suggestion.left)}  vs  {_short(suggestion.right)}{group}")
    if not found:
        print("Every pair has an open task already.")
    elif create:
        if empty := sum(not suggestion.data for suggestion in found):
            print(f"{empty} pairs need new answers: no prompt that they have not met on has one from both.")
        added = create_tasks(plan)
        print(f"Created {counted(len(added), 'task')}.")
        if added and plan.project.record.connected:
            title = f"Add {counted(len(added), 'suggested comparison')}"
            log_command(plan.project, "suggest", title, undo_adding(project_id, added))
    else:
        print(f"{len(found)} comparisons, the most useful first. Pass --create to add them as tasks.")


def _short(text: str) -> str:
    """Quoted, so that no control code in an item reaches the terminal."""
    return repr(text if len(text) <= 40 else f"{text[:18]}...{text[-19:]}")
