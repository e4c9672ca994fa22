"""crowdjury replay"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crowdjury.cli import file_flags as flags
from crowdjury.cli.terminal import progress
from crowdjury.model.policy import make_policy
from crowdjury.sheets.options import InputOptions

if TYPE_CHECKING:
    import pandas as pd

    from crowdjury.kinds.measure import Measure

TABLE, PLOT = "replay.csv", "replay.png"
_NAMES = {
    "yours": "your policy",
    "tie-break": "two, and a third on a tie",
    "crowdjury": "confidence {:g}",
    "lead": "stop at a lead of {:g}",
    "majority": "majority, overlap {:g}",
    "fixed": "crowdjury, overlap {:g}",
    "dawid-skene": "Dawid-Skene, overlap {:g}",
}


@flags.reads_votes
def replay(
    options: InputOptions,
    files: flags.Files,
    out: flags.Out,
    truth: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The right answers, as for infer's --gold.")
    ] = None,
    min_votes: flags.MinVotes = None,
    max_votes: flags.MaxVotes = None,
    confidence: flags.Confidence = None,
    target_error: flags.TargetError = None,
    orders: Annotated[int, typer.Option(min=1, max=1000, metavar="N", help="Random vote orders to average.")] = 3,
) -> None:
    """Show what each way of spending would have cost, and gained, on votes that you already have."""
    from crowdjury.cli.file_policy import with_flags
    from crowdjury.cli.terminal import printable
    from crowdjury.exporters.folder import check_folder, write_folder
    from crowdjury.exporters.tables import csv_bytes
    from crowdjury.importers.gold import read_truth
    from crowdjury.importers.reading import read_votes
    from crowdjury.judge.replay import COLUMNS, CONFIDENCES, Replay, mean_table
    from crowdjury.report.replay_plot import replay_plot

    stated = {"min_votes": min_votes, "max_votes": max_votes, "confidence": confidence, "target_error": target_error}
    with_flags(make_policy({}), stated)  # refuses a wrong flag before the long read
    check_folder(out, [TABLE, PLOT], [*files, *filter(None, (truth, options.config, options.label_config))])
    ballots, policy = read_votes(files, replace(options, gold_columns=("label=",)))  # no expert takes part
    policy = with_flags(policy, stated)
    known, notes = read_truth(truth, ballots, policy, options) if truth else (None, ())
    for note in (*ballots.notes, *notes):
        print(printable(note))

    dealt, rows = Replay(ballots, policy, known), []
    seeds: Sequence[int | None] = range(orders)
    if dealt.gathered_by_need():
        seeds = [None]
        print("Tasks got more votes where the first ones differed, so the votes are replayed in their own order.")
    with progress() as bar:
        step = bar.add_task("Replaying", total=None)
        for done, seed in enumerate(seeds, 1):
            dealt.deal(seed)
            for row in dealt.rows(sorted({*CONFIDENCES, policy.settles_at})):
                rows.append(row)
                bar.advance(step)
            bar.update(step, total=len(rows) // done * len(seeds))
    table = mean_table(rows).round(dict.fromkeys(COLUMNS[2:], 3))
    measure = "wrong verdicts, %" if truth else "verdicts that differ from those of all the votes, %"
    write_folder(out, {TABLE: csv_bytes(table), PLOT: replay_plot(table, measure)})
    if truth:
        print(f"Verdicts scored against the truth file: {dealt.scored:,}.")
    else:
        print("There is no truth file, so error means a verdict that differs from the verdict of all the votes.")
        print("That flatters us, and cannot show a crowd that is wrong together. Pass --truth for the real error.")
    _report(table, dealt.measure)
    print(f"The table and the plot: {out / TABLE}, {out / PLOT}")


def _report(table: "pd.DataFrame", measure: "Measure | None") -> None:
    rule = table.loc[table["policy"] == "tie-break", "votes_per_task"].item()
    most = table.loc[table["policy"].isin(["majority", "fixed"]), "setting"].max()
    is_fixed, scored = table["policy"].isin(["majority", "fixed", "dawid-skene"]), table["score"].notna().any()
    heading = f"  {measure.name:>6}" if measure and scored else ""
    print(f"\n{'':<26}  votes a task  against tie-break   error{heading}  error if settled  doubtful")
    for row in table[~is_fixed | (table["setting"] == most)].itertuples():
        line = f"{_NAMES.get(row.policy, row.policy).format(row.setting):<26}  {row.votes_per_task:>12.2f}"
        line += f"  {row.votes_per_task / rule - 1:>+17.0%}  {row.error_pct:>5.1f}%"
        if measure and scored:
            line += f"  {measure.text(row.score) if row.score >= 0 else '':>{len(heading) - 2}}"
        if row.doubtful_pct >= 0:
            settled = f"{row.settled_error_pct:.1f}%" if row.settled_error_pct >= 0 else "-"
            line += f"  {settled:>16}  {row.doubtful_pct:>7.0f}%"
        print(line)
    print()
