"""`crowdjury infer`: judge the votes in files, with no services."""

from dataclasses import replace
from itertools import chain

from crowdjury.cli import file_flags as flags
from crowdjury.cli.terminal import progress
from crowdjury.model.policy import make_policy
from crowdjury.sheets.options import InputOptions


@flags.reads_votes
def infer(
    options: InputOptions,
    files: flags.Files,
    out: flags.Out,
    gold: flags.Gold = None,
    min_confidence: flags.MinConfidence = 0.0,
    include_unsettled: flags.IncludeUnsettled = True,
    media: flags.MediaFolder = None,
    draw_review: flags.DrawReview = None,
    show: flags.Show = None,
    review: flags.Reviews = None,
    earlier: flags.Earlier = None,
    min_votes: flags.MinVotes = None,
    max_votes: flags.MaxVotes = None,
    confidence: flags.Confidence = None,
    target_error: flags.TargetError = None,
    as_json: flags.Json = False,
) -> None:
    """Judge an export or a table of votes. Write tables, training files and a report."""
    from crowdjury.actions.export import check_out, write_files
    from crowdjury.cli.file_policy import with_flags
    from crowdjury.cli.outputs import sum_up
    from crowdjury.cli.sheets import check_shown, unread_sheets, write_sheet
    from crowdjury.exporters.exports import ExportOptions
    from crowdjury.importers.earlier import read_carry_over, start_from
    from crowdjury.importers.reading import read_votes
    from crowdjury.importers.review_sheet import add_sheets
    from crowdjury.judge.pipeline import judge
    from crowdjury.kinds.media import Media

    options, sheets = replace(options, gold=gold), review or []
    stated = {"min_votes": min_votes, "max_votes": max_votes, "confidence": confidence, "target_error": target_error}
    with_flags(make_policy({}), stated)  # refuses a wrong flag before the long read
    wanted = ExportOptions(min_confidence, include_unsettled, Media.in_folder(media or files[0].parent))
    check_out(out, [*files, *sheets, *filter(None, (gold, options.models, options.config, options.label_config))])
    carried = read_carry_over(earlier) if earlier else None
    with progress() as bar:
        step = bar.add_task("Reading", total=None)
        ballots, policy = read_votes(
            files, options, lambda _, done, total: bar.update(step, completed=done, total=total or None)
        )
        policy = with_flags(policy, stated)
        check_shown(ballots, show or ())
        if sheets:
            ballots = add_sheets(ballots, policy, sheets)
        if earlier and carried:
            ballots = start_from(ballots, policy, carried, earlier)
        bar.remove_task(step)
        bar.add_task("Judging", total=None)
        judgement = judge(ballots, policy)
    title = f"{len(files):,} files" if len(files) > 5 else ", ".join(path.name for path in files)
    with progress() as bar:
        bar.add_task("Writing", total=None)
        written = write_files(judgement, title, out, wanted)
    drawn = write_sheet(judgement, ballots, draw_review, out, sheets, show or ()) if draw_review else ()
    sum_up(written, as_json, chain(unread_sheets(ballots, out, sheets), drawn))
