"""crowdjury disconnect"""

from crowdjury.actions import disconnect as action
from crowdjury.cli.project import ProjectId, Yes, confirm, open_project, print_plan


def disconnect(project_id: ProjectId, yes: Yes = False) -> None:
    """Stop judging a project, and put its settings and overlaps back. Verdicts on finished tasks stay."""
    project = open_project(project_id)
    if not (lines := action.plan_disconnect(project)):
        print(f"Project {project_id} is not connected. Nothing to do.")
        return
    print_plan(project, lines)
    confirm(yes)
    shortfalls = action.disconnect(project)
    print(f"Project {project_id} is disconnected. Verdicts on finished tasks stay.", *shortfalls, sep="\n")
