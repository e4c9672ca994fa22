"""What the commands about one live project share: opening it, showing progress, and asking before a change."""

import sys
from collections.abc import Iterable
from typing import Annotated

import typer

from crowdjury.actions.project import Item, Observer, Project
from crowdjury.cli.progress import progress
from crowdjury.settings import load_settings

ProjectId = Annotated[int, typer.Argument(min=1, help="The number in the project's address: /projects/7/data.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]


class Terminal(Observer):
    def track(self, items: Iterable[Item], doing: str, total: int) -> Iterable[Item]:
        with progress() as bar:
            yield from bar.track(items, total=total, description=doing)

    def warn(self, text: str) -> None:
        print(text, file=sys.stderr)


def open_project(project: int) -> Project:
    return Project.read(load_settings(), project, Terminal())


def print_plan(project: Project, lines: list[str]) -> None:
    print(f"Project {project.id}, {project.details['title']!r}: {project.details['task_number'] or 0:,} tasks.")
    for line in lines:
        print(f"  - {line}")


def confirm(yes: bool) -> None:
    if yes:
        return
    try:
        agreed = typer.confirm("Go ahead?")
    except typer.Abort:
        agreed = False
    if not agreed:
        sys.exit("Nothing was changed. To skip the question, pass --yes.")
