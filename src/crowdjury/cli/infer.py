"""`crowdjury infer`: judge the votes in files, with no services."""

from dataclasses import replace

from crowdjury.cli import file_flags as flags
from crowdjury.cli.project import progress
from crowdjury.sheets.options import InputOptions


@flags.reads_votes
def infer(
    options: InputOptions,
    files: flags.Files,
    out: flags.Out,
    gold: flags.Gold = None,
    min_confidence: flags.MinConfidence = 0.0,
    include_unsettled: flags.IncludeUnsettled = False,
) -> None:
    """Judge an export or a table of votes. Write tables, training files and a report."""
    from crowdjury.actions.export import check_out
    from crowdjury.cli.outputs import deliver
    from crowdjury.exporters.exports import ExportOptions
    from crowdjury.importers.reading import read_votes
    from crowdjury.judge.project import judge

    options = replace(options, gold=gold)
    wanted = ExportOptions(min_confidence, include_unsettled)
    check_out(out, [*files, *filter(None, (gold, options.config, options.label_config))])
    with progress() as bar:
        step = bar.add_task("Reading", total=None)
        ballots, policy = read_votes(
            files, options, lambda _, done, total: bar.update(step, completed=done, total=total or None)
        )
        bar.remove_task(step)
        bar.add_task("Judging", total=None)
        judgement = judge(ballots, policy)
    title = f"{len(files):,} files" if len(files) > 5 else ", ".join(path.name for path in files)
    deliver(judgement, title, out, wanted)
