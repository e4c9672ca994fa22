"""crowdjury connect"""

from typing import Annotated

import typer

from crowdjury.actions import connect as action
from crowdjury.cli.project import ProjectId, Yes, confirm, open_project, print_plan


def connect(
    project_id: ProjectId,
    backend_url: Annotated[str | None, typer.Option(help="Where Label Studio reaches crowdjury.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would change, and stop.")] = False,
    yes: Yes = False,
) -> None:
    """Hand a project to crowdjury: blind voting, tabs, and as many votes as each task needs."""
    project = open_project(project_id)
    plan = action.plan_connect(project, backend_url)
    print_plan(project, plan.lines)
    if dry_run:
        print("This was a dry run: nothing was changed.")
        return
    confirm(yes)
    action.connect(plan)
    settings = project.settings
    # A container's name means nothing to a browser, but a loopback address does.
    browsable = plan.url if plan.url.startswith(("http://127.", "http://localhost")) else settings.own_url
    print(f"Connected. Label Studio: {project.link}")
    print(f"Dashboard: {settings.public_url or browsable}/projects/{project_id}/")
