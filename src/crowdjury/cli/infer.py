"""`crowdjury infer`: judge the votes in files, with no services."""

from crowdjury.cli import file_flags as flags
from crowdjury.cli.printable import printable_errors
from crowdjury.cli.project import progress


@printable_errors()
def infer(
    files: flags.Files,
    out: flags.Out,
    engine: flags.Engine = None,
    gold: flags.Gold = None,
    config: flags.Config = None,
    label_config: flags.LabelConfig = None,
    left: flags.Left = None,
    right: flags.Right = None,
    columns: flags.Columns = None,
    key: flags.Key = None,
    same_annotators: flags.SameAnnotators = False,
    sheet: flags.SheetName = None,
    encoding: flags.Encoding = None,
    min_confidence: flags.MinConfidence = 0.0,
    include_unsettled: flags.IncludeUnsettled = False,
) -> None:
    """Judge an export or a table of votes. Write tables, training files and a report."""
    from crowdjury.actions.export import check_out
    from crowdjury.cli.outputs import deliver
    from crowdjury.exporters.exports import ExportOptions
    from crowdjury.importers.options import InputOptions
    from crowdjury.importers.reading import read_votes
    from crowdjury.judge.project import judge

    options = InputOptions(
        engine=engine,
        label_config=label_config,
        left=left,
        right=right,
        gold=gold,
        key=key,
        config=config,
        columns=columns or (),
        same_annotators=same_annotators,
        sheet=sheet,
        encoding=encoding,
    )
    wanted = ExportOptions(min_confidence, include_unsettled)
    check_out(out, [*files, *filter(None, (gold, config, label_config))])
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
