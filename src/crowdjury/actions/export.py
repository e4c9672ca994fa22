"""Write a judgement's tables, training files and report to a folder."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from crowdjury.exporters.exports import EXPORTS, MANIFEST, ExportOptions, export_all
from crowdjury.exporters.folder import REPORT, check_folder, write_folder
from crowdjury.model.judgement import Judgement
from crowdjury.model.tasks import Id
from crowdjury.readmodel.result import build
from crowdjury.readmodel.summary import Summary
from crowdjury.report.offline import render_report

if TYPE_CHECKING:
    from crowdjury.actions.project import Project


class Written(NamedTuple):
    judgement: Judgement
    summary: Summary
    title: str
    out: Path
    files: dict[str, bytes]  # by name


def export(project: "Project", out: Path, options: ExportOptions) -> Written:
    from crowdjury.actions.media import studio_media  # it brings `requests`, which `infer` starts without

    check_out(out)
    judgement = project.judge(project.read_tasks())
    options = replace(options, media=studio_media(project.client, options.media))
    title = project.details["title"]
    return write_files(judgement, title, out, options, lambda task: f"{project.link}?task={task}")


def check_out(out: Path, inputs: Iterable[Path] = ()) -> None:
    check_folder(out, [*EXPORTS, REPORT], inputs)


def write_files(
    judgement: Judgement, title: str, out: Path, options: ExportOptions, task_link: Callable[[Id], str] | None = None
) -> Written:
    result, _ = build(judgement)
    files = export_all(replace(judgement, workers=result.workers()), options)
    files = {
        REPORT: render_report(judgement, title, task_link, files[MANIFEST], result).encode(errors="replace")
    } | files
    write_folder(out, files)
    return Written(judgement, result.summary, title, out, files)
