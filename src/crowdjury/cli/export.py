"""`crowdjury export`: write a live project's verdicts to files."""

from crowdjury.cli import file_flags as flags
from crowdjury.cli.project import ProjectId, open_project
from crowdjury.cli.terminal import printable_errors


@printable_errors()
def export(
    project_id: ProjectId,
    out: flags.Out,
    min_confidence: flags.MinConfidence = 0.0,
    include_unsettled: flags.IncludeUnsettled = True,
    media: flags.MediaFolder = None,
    as_json: flags.Json = False,
) -> None:
    """Write a project's tables, training files and report. Changes no task."""
    from crowdjury.actions import export as action
    from crowdjury.cli.outputs import sum_up
    from crowdjury.exporters.exports import ExportOptions
    from crowdjury.kinds.media import Media

    options = ExportOptions(min_confidence, include_unsettled, Media.in_folder(media) if media else Media())
    project = open_project(project_id)
    sum_up(action.export(project, out, options), as_json, project=project)
