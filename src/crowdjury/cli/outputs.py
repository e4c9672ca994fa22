"""How `infer` and `export` end: the files are written, and the terminal sums up."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path

import typer

from crowdjury.cli.project import progress
from crowdjury.cli.summary import summary
from crowdjury.exporters.exports import EXPORTS, MANIFEST, ExportOptions, export_all
from crowdjury.exporters.folder import check_folder, write_folder
from crowdjury.model.judgement import Judgement
from crowdjury.model.tasks import Id
from crowdjury.report.offline import render_report

REPORT = "report.html"


def check_out(out: Path, inputs: Iterable[Path] = ()) -> None:
    check_folder(out, [*EXPORTS, REPORT], inputs)


def deliver(
    judgement: Judgement, title: str, out: Path, options: ExportOptions, task_link: Callable[[Id], str] | None = None
) -> None:
    with progress() as bar:
        bar.add_task("Writing", total=None)
        files = {REPORT: render_report(judgement, title, task_link).encode(errors="replace")}
        files |= export_all(judgement, options)
        write_folder(out, files)
    typer.echo(summary(judgement, title, json.loads(files[MANIFEST]), out, list(files)))
