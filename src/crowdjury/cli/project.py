"""What the commands about one live project share: opening it, showing progress, and asking before a change."""

import sys
from collections.abc import Iterable
from typing import Annotated

import typer

from crowdjury.actions.project import Item, Observer, Project
from crowdjury.actions.table import EVERY, perform
from crowdjury.cli.terminal import printable, printable_errors, progress
from crowdjury.labelstudio.log import Call
from crowdjury.settings import Settings, load_settings

ProjectId = Annotated[int, typer.Argument(min=1, help="The number in the project's address: /projects/7/data.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]


class Terminal(Observer):
    def track(self, items: Iterable[Item], doing: str, total: int) -> Iterable[Item]:
        with progress() as bar:
            yield from bar.track(items, total=total, description=doing)

    def warn(self, text: str) -> None:
        print(text, file=sys.stderr)


def command_settings() -> Settings:
    from crowdjury.live.stored.shared_config import with_workers_port

    return with_workers_port(load_settings())


def open_project(project: int) -> Project:
    return Project.read(command_settings(), project, Terminal())


def print_plan(project: Project, lines: list[str], title: str = "") -> None:
    print(f"Project {project.id}, {project.details['title']!r}: {project.details['task_number'] or 0:,} tasks.")
    if title:
        print(f"{title}:")
    for line in lines:
        print(f"  - {line}")


def run_action(project: Project, command: str, call: Call, yes: bool) -> None:
    """Preview an action of the table, ask, and do it."""
    with printable_errors():
        preview = EVERY[call.action].preview(project, call.given)
        if preview.plan is None:
            print(*map(printable, preview.lines), sep="\n")
            return
        print_plan(project, list(map(printable, preview.lines)), printable(preview.title))
        confirm(yes)
        outcome = perform(project, call, preview, _who(command))
    print(*map(printable, outcome.lines), sep="\n")
    if outcome.link:
        print(f"Review: {project.settings.label_studio_link}{outcome.link}")
    if outcome.undo:
        print(f"To take it back, run `crowdjury undo {project.id}`.")


def log_command(project: Project, command: str, what: str, undo: Call | None) -> None:
    """For a command that shows more than its action's preview, and so does not use `run_action`."""
    project.read_again().log(_who(command), what, undo)


def _who(command: str) -> str:
    return f"The command `crowdjury {command}`"


def confirm(yes: bool) -> None:
    if yes:
        return
    try:
        agreed = typer.confirm("Go ahead?")
    except typer.Abort:
        agreed = False
    if not agreed:
        sys.exit("Nothing was changed. To skip the question, pass --yes.")
