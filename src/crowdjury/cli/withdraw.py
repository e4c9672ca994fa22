"""crowdjury withdraw"""

from typing import Annotated

import typer

from crowdjury.actions import withdraw as action
from crowdjury.cli.printable import printable, printable_errors
from crowdjury.cli.project import ProjectId, Yes, confirm, open_project, print_plan


@printable_errors()
def withdraw(
    project_id: ProjectId,
    task: Annotated[list[int] | None, typer.Option(help="A task's number in the project. Repeat it for more.")] = None,
    expert: Annotated[str, typer.Option(help="An expert's email or id. Alone, it means all their answers.")] = "",
    yes: Yes = False,
) -> None:
    """Take an expert's answers back, in the project and in its review. Deleting them in Label Studio does not."""
    project = open_project(project_id)
    plan = action.plan_withdrawal(project, task or [], expert)
    print_plan(project, list(map(printable, plan.lines)))
    confirm(yes)
    project.log("The command `crowdjury withdraw`", plan.title, action.withdraw(project, plan.keys))
    print("Withdrawn. The log on the dashboard, under Manage, can undo it.")
