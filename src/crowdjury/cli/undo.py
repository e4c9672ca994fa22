"""crowdjury undo"""

from datetime import UTC, datetime
from typing import Annotated

import typer

from crowdjury.actions.table import can_undo
from crowdjury.cli.project import ProjectId, Yes, open_project, run_action
from crowdjury.cli.terminal import printable
from crowdjury.errors import UserError


def undo(
    project_id: ProjectId,
    number: Annotated[int, typer.Argument(min=1, help="Which action, as --list numbers them. 1 is the latest.")] = 1,
    show: Annotated[bool, typer.Option("--list", help="List what can be undone, and stop.")] = False,
    yes: Yes = False,
) -> None:
    """Take back what a command or the dashboard has done."""
    project = open_project(project_id)
    record = project.record
    log = [(entry, entry.undo) for entry in reversed(record.log) if entry.undo and can_undo(entry.undo, record)]
    if not log:
        print("There is nothing to undo.")
    elif show:
        for place, (entry, _) in enumerate(log, 1):
            moment = datetime.fromtimestamp(entry.at, UTC)
            print(printable(f"{place:3}  {moment:%Y-%m-%d %H:%M} UTC  {entry.what}  ({entry.who})"))
    elif number > len(log):
        raise UserError(f"There is no action {number}. `crowdjury undo {project_id} --list` shows them.")
    else:
        run_action(project, "undo", log[number - 1][1], yes)
