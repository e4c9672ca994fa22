"""How `infer` and `export` end: the files are written, and the terminal sums up."""

import json
from pathlib import Path

import typer

from crowdjury.actions.export import write_files
from crowdjury.cli.summary import summary
from crowdjury.cli.terminal import progress
from crowdjury.exporters.exports import MANIFEST, ExportOptions
from crowdjury.model.judgement import Judgement


def deliver(judgement: Judgement, title: str, out: Path, options: ExportOptions) -> None:
    with progress() as bar:
        bar.add_task("Writing", total=None)
        files = write_files(judgement, title, out, options)
    sum_up(judgement, files, title, out, from_files=True)


def sum_up(judgement: Judgement, files: dict[str, bytes], title: str, out: Path, from_files: bool = False) -> None:
    typer.echo(summary(judgement, title, json.loads(files[MANIFEST]), out, list(files), from_files))
    if judgement.tasks["confidence"].isna().all():  # a pipeline must not go on to train on nothing
        typer.echo("Error: No task has a verdict, so there is nothing to train on.", err=True)
        raise typer.Exit(1)
