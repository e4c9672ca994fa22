"""crowdjury replay"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crowdjury.cli import file_flags as flags
from crowdjury.cli.terminal import progress
from crowdjury.model.policy import Policy, make_policy
from crowdjury.sheets.options import InputOptions

if TYPE_CHECKING:
    import pandas as pd

TABLE, PLOT = "replay.csv", "replay.png"
_NAMES = {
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
    """Show what adaptive overlap would have saved on votes that you already have."""
    from crowdjury.cli.file_policy import fitted, with_flags
    from crowdjury.cli.terminal import printable
    from crowdjury.exporters.folder import check_folder, write_folder
    from crowdjury.exporters.tables import csv_bytes
    from crowdjury.importers.gold import read_truth
    from crowdjury.importers.reading import read_votes
    from crowdjury.judge.replay import CONFIDENCES, Replay, mean_table
    from crowdjury.report.replay_plot import replay_plot

    stated = {"min_votes": min_votes, "max_votes": max_votes, "confidence": confidence, "target_error": target_error}
    with_flags(make_policy({}), stated)  # refuses a wrong flag before the long read
    check_folder(out, [TABLE, PLOT], [*files, *filter(None, (truth, options.config, options.label_config))])
    ballots, policy = read_votes(files, replace(options, gold_columns=("label=",)))  # no expert takes part
    ballots, policy = fitted(ballots, with_flags(policy, stated))
    known, notes = read_truth(truth, ballots, policy, options) if truth else (None, ())
    for note in (*ballots.notes, *notes):
        print(printable(note))

    # No expert takes part, so `target_error` only sets the confidence of the policy's own row.
    dealt, rows = Replay(ballots, policy.model_copy(update={"target_error": None}), known), []
    with progress() as bar:
        step = bar.add_task("Replaying", total=None)
        for seed in range(orders):
            dealt.deal(seed)
            for row in dealt.rows(sorted({*CONFIDENCES, policy.settles_at})):
                rows.append(row)
                bar.advance(step)
            bar.update(step, total=len(rows) // (seed + 1) * orders)
    table = mean_table(rows).round({"votes_per_task": 3, "error_pct": 3, "settled_error_pct": 3, "expert_pct": 3})
    measure = "wrong verdicts, %" if truth else "verdicts that differ from those of all the votes, %"
    write_folder(out, {TABLE: csv_bytes(table), PLOT: replay_plot(table, measure)})
    if truth:
        print(f"Verdicts scored against the truth file: {dealt.scored:,}.")
    else:
        print("There is no truth file, so error means a verdict that differs from the verdict of all the votes.")
        print("That flatters us, and cannot show a crowd that is wrong together. Pass --truth for the real error.")
    _report(table, policy)
    print(f"The table and the plot: {out / TABLE}, {out / PLOT}")


def _report(table: "pd.DataFrame", policy: Policy) -> None:
    fixed = table[table["policy"].isin(["majority", "fixed"])].iloc[-1]
    print(f"\n{'':<24}  votes a task  saved   error  error if settled  need an expert")
    shown = table[table["policy"].isin(["crowdjury", "lead"]) | (table["setting"] == fixed["setting"])]
    for row in shown.itertuples():
        name = _NAMES[row.policy].format(row.setting)
        line = f"{name:<24}  {row.votes_per_task:>12.1f}  {1 - row.votes_per_task / fixed['votes_per_task']:>5.0%}"
        line += f"  {row.error_pct:>5.1f}%"
        if row.policy == "crowdjury":
            settled = f"{row.settled_error_pct:.1f}%" if row.settled_error_pct >= 0 else "-"
            line += f"  {settled:>16}  {row.expert_pct:>13.1f}%"
        print(line + ("  <- your policy" if row.setting == policy.settles_at else ""))
    print()
