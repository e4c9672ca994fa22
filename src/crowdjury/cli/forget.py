"""crowdjury forget"""

from crowdjury.actions import forget as action
from crowdjury.cli.project import ProjectId, Terminal, Yes, confirm
from crowdjury.settings import load_settings


def forget(project_id: ProjectId, yes: Yes = False) -> None:
    """Disconnect a project, and erase its record: the policy, the experts' answers and the log."""
    plan = action.plan_forget(load_settings(), project_id, Terminal())
    if not plan.lines:
        print(f"Project {project_id} has no record. Nothing to do.")
        return
    print(f"Project {project_id}:", *(f"  - {line}" for line in plan.lines), sep="\n")
    confirm(yes)
    print(f"Project {project_id} is forgotten.", *action.forget(plan), sep="\n")
