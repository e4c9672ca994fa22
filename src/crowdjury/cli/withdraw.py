"""crowdjury withdraw"""

from typing import Annotated

import typer

from crowdjury.cli.project import ProjectId, Yes, open_project, run_action
from crowdjury.labelstudio.log import Call


def withdraw(
    project_id: ProjectId,
    task: Annotated[list[int] | None, typer.Option(help="A task's number in the project. Repeat it for more.")] = None,
    expert: Annotated[str, typer.Option(help="An expert's email or id. Alone, it means all their answers.")] = "",
    yes: Yes = False,
) -> None:
    """Take an expert's answers back, in the project and in its review. Deleting them in Label Studio does not."""
    given = {"tasks": ", ".join(map(str, task or ())), "expert": expert}
    run_action(open_project(project_id), "withdraw", Call("withdraw-answers", given), yes)
