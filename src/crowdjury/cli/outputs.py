"""How `infer` and `export` end: with a summary for a person, or with JSON for a script."""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING

import typer

from crowdjury.actions.export import Written
from crowdjury.cli.summary import summary
from crowdjury.cli.terminal import printable
from crowdjury.exporters.exports import MANIFEST
from crowdjury.readmodel.status import progress_of

if TYPE_CHECKING:
    from crowdjury.actions.project import Project


def sum_up(written: Written, as_json: bool, more: Iterable[str] = (), project: "Project | None" = None) -> None:
    """`more` are lines to print after it, which JSON leaves to stderr. Votes from files have no `project`."""
    judgement, _, title, out, files = written
    manifest = json.loads(files[MANIFEST])
    if as_json:
        status = progress_of(written.summary, *((project.record, project.id) if project else ()))
        typer.echo(json.dumps(manifest | {"out": str(out), "written": list(files), "status": status}, indent=2))
    else:
        typer.echo(summary(judgement, title, manifest, out, list(files), from_files=project is None))
    if judgement.tasks["confidence"].isna().all():  # a pipeline must not go on to train on nothing
        typer.echo("Error: No task has a verdict, so there is nothing to train on.", err=True)
        raise typer.Exit(1)
    for line in more:
        typer.echo(printable(line), err=as_json)
