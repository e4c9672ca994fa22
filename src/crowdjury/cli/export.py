"""`crowdjury export`: write a live project's verdicts to files."""

from crowdjury.cli import file_flags as flags
from crowdjury.cli.printable import printable_errors
from crowdjury.cli.project import LiveProject, ProjectId, progress


@printable_errors()
def export(
    project_id: ProjectId,
    out: flags.Out,
    min_confidence: flags.MinConfidence = 0.0,
    include_unsettled: flags.IncludeUnsettled = False,
) -> None:
    """Write a project's tables, training files and report. Changes nothing in Label Studio."""
    from crowdjury.cli.outputs import check_out, deliver
    from crowdjury.exporters.exports import ExportOptions

    wanted = ExportOptions(min_confidence, include_unsettled)
    check_out(out)
    project = LiveProject.open(project_id)
    tasks = project.read_tasks()
    with progress() as bar:
        bar.add_task("Judging", total=None)
        judgement = project.judge(tasks)
    page = f"{project.settings.label_studio_link}/projects/{project.id}/data"
    deliver(judgement, project.details["title"], out, wanted, lambda task: f"{page}?task={task}")
