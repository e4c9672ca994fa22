"""`crowdjury status`: is a project finished, how good is its file, and what is the next step."""

import json
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import typer

from crowdjury.actions.project import Project
from crowdjury.cli import file_flags as flags
from crowdjury.cli.project import Terminal, open_project
from crowdjury.cli.terminal import printable, printable_errors
from crowdjury.labelstudio.client import LabelStudio
from crowdjury.labelstudio.record_store import recorded_projects
from crowdjury.settings import load_settings

UNFINISHED = 3  # the exit code; 1 and 2 are for errors


@printable_errors()
def status(
    project_id: Annotated[
        int | None,
        typer.Argument(min=1, help="The number in the project's address. By default, all of ours."),
    ] = None,
    as_json: flags.Json = False,
    check: Annotated[bool, typer.Option("--check", help=f"Exit with {UNFINISHED} until it is finished.")] = False,
) -> None:
    """Say whether a project is finished, how good its file is, and what to do next."""
    found = [_status_of(project) for project in ([open_project(project_id)] if project_id else _our_projects())]
    if as_json:
        print(json.dumps(found[0] if project_id else {"projects": found}, indent=2))
    elif found:
        print("\n\n".join("\n".join(map(printable, _lines(each))) for each in found))
    else:
        print("No project is connected. Run `crowdjury connect PROJECT_ID`.")
    if check and not (found and all(each["finished"] for each in found)):
        raise typer.Exit(UNFINISHED)


def _our_projects() -> Iterator[Project]:
    settings = load_settings()
    for number in filter(settings.allows, recorded_projects(LabelStudio(settings))):
        project = Project.read(settings, number, Terminal())
        if project.record.connected or project.backend:
            yield project


def _status_of(project: Project) -> dict[str, Any]:
    """From Label Studio, as `export` is. The workers' last result could call a project finished after an import."""
    from crowdjury.readmodel.result import build
    from crowdjury.readmodel.status import project_status

    seen = project.look(project.read_tasks(), project.policy(), project.read_review())
    result, _ = build(project.judge_by(record := project.note(seen), seen))
    return project_status(project.id, project.details["title"], record, result.summary)


def _lines(found: Mapping[str, Any]) -> Iterator[str]:
    step = found["next_step"]
    yield f"Project {found['id']}, {found['title']!r}: {'finished' if found['finished'] else 'not finished'}."
    yield f"  {found['text']}"
    if (evaluation := found.get("evaluation")) and evaluation["headline"]:
        yield f"  {evaluation['headline']}. {' '.join(evaluation['words'])}"
    if found["tasks"]:
        yield "  Tasks: " + ", ".join(f"{count:,} {name}" for name, count in found["statuses"].items() if count) + "."
    to_come = f", about {found['votes_to_come']:,} to come" if found["votes_to_come"] else ""
    yield f"  Votes: {found['spent']:,} spent{to_come}."
    for each in found["quality"]:
        named = f" of {', '.join(each['questions'])}" if len(found["quality"]) > 1 else ""
        yield f"  Quality{named}: {each['text']}."
    yield from (f"  Changed: {text}" for text in found["changes"])
    yield f"  Next: {step['title']}. {step['why']}"
    if step["command"]:
        yield f"    {step['command']}"
