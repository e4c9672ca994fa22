"""crowdjury evaluate"""

from pathlib import Path
from typing import Annotated

import typer

from crowdjury.actions import evaluate as action
from crowdjury.actions.table import MARGIN, QUESTION
from crowdjury.cli.project import Yes, command_settings, confirm, log_command, open_project
from crowdjury.cli.terminal import printable, printable_errors
from crowdjury.live.stored.uploads import Upload
from crowdjury.sheets.limits import MAX_ANSWER_BYTES


def evaluate(
    answers_file: Annotated[
        Path | None, typer.Argument(help="A row for each answer: prompt, model, answer and, optionally, category.")
    ] = None,
    project: Annotated[int | None, typer.Option(min=1, help="Add to this evaluation, or change its question.")] = None,
    question: Annotated[str, typer.Option(help=QUESTION.help)] = "",
    margin: Annotated[str, typer.Option(help=MARGIN.help)] = "",
    title: Annotated[str, typer.Option(help="Of a new project.")] = "",
    encoding: Annotated[str, typer.Option(help="Of the file, if it is not UTF-8.")] = "",
    yes: Yes = False,
) -> None:
    """Make and connect a project that compares models' answers, and asks only for the votes that decide it."""
    from crowdjury.importers.formats import read_bytes

    settings = command_settings()
    given = {"question": question, "margin": margin, "title": title, "encoding": encoding}
    with printable_errors():
        file = Upload(answers_file.name, read_bytes(answers_file, MAX_ANSWER_BYTES)) if answers_file else None
        found = open_project(project) if project else None
        plan = action.plan_change(found, file, given) if found else action.plan_new(settings, file, given)
    for line in plan.lines:
        print(f"  - {printable(line)}")
    if not plan.changes:
        return
    confirm(yes)
    if found:
        print(action.change(found, plan))
        log_command(found, "evaluate", plan.title, None)
    else:
        found, noticing = action.create(settings, plan)
        log_command(found, "evaluate", action.STARTED, None)
        print(f"Project {found.id} is ready. {noticing}")
    print(f"For annotators: {found.link}?labeling=1")
    print(f"Dashboard: {settings.public_url or settings.own_url}/projects/{found.id}/")
