"""The flags of the commands that read or write files."""

import inspect
from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from crowdjury import kinds
from crowdjury.cli.terminal import printable_errors
from crowdjury.sheets.options import InputOptions

_meaning = partial(Option, rich_help_panel="What the votes mean")
_saved = partial(Option, rich_help_panel="How the file was saved")
_policy = partial(Option, rich_help_panel="Policy, in place of the config file's")
_review = partial(Option, rich_help_panel="An expert's review")
_training = partial(Option, rich_help_panel="Training exports")

Files = Annotated[
    list[Path],
    Argument(metavar="FILE", help="Label Studio exports, or CSV, Excel or JSON Lines tables with a row a vote."),
]
Out = Annotated[Path, Option("--out", metavar="DIR", help="The folder to write to.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object, for a script, in place of the summary.")]
Gold = Annotated[Path | None, Option(metavar="FILE", help="Known answers: a table of task and label, or an export.")]
MinConfidence = Annotated[float, _training(metavar="P", help="Leave out verdicts with a lower confidence.")]
IncludeUnsettled = Annotated[
    bool, _training("--include-unsettled/--settled-only", help="Take every task with a verdict, or the settled ones.")
]
MediaFolder = Annotated[
    Path | None,
    _training(
        "--media", metavar="DIR", exists=True, file_okay=False, help="Where the tasks' images and text files are."
    ),
]
MinVotes = Annotated[int | None, _policy(metavar="N", help="The fewest votes that settle a task.")]
MaxVotes = Annotated[int | None, _policy(metavar="N", help="The most votes that a task gets.")]
Confidence = Annotated[float | None, _policy(metavar="P", help="How sure a verdict must be to settle, as in 0.9.")]
TargetError = Annotated[float | None, _policy(metavar="P", help="The share of verdicts that may be wrong, as in 0.05.")]
DrawReview = Annotated[int | None, _review(min=1, metavar="N", help="Also write review.csv, a blind sheet of N tasks.")]
Show = Annotated[list[str] | None, _review(metavar="FIELD", help="A field for the sheet to show. Repeat it for each.")]
Reviews = Annotated[
    list[Path] | None, _review(metavar="FILE", help="Such a sheet, filled in. Repeat it for each sheet.")
]

_COLUMN = "The column that is the task, worker, label, left, right, winner, group or prompt. Repeatable."
# The flag for each field of InputOptions.
_INPUT = {
    "engine": Annotated[
        str | None, Option(metavar="NAME", help="By default hard-easy for labels, cgem for comparisons.")
    ],
    "config": Annotated[Path | None, Option(metavar="FILE", help="The policy. By default ./crowdjury.toml, if any.")],
    "label_config": Annotated[Path | None, _meaning(metavar="FILE", help="The project's labeling config (XML).")],
    "models": Annotated[Path | None, Option(metavar="FILE", help="Models' answers: task, model, label and score.")],
    "kind": Annotated[str | None, _meaning(metavar="NAME", help=f"What a table holds: {', '.join(kinds.NAMES)}.")],
    "left": Annotated[str | None, _meaning(metavar="FIELD", help="The item on the left side.")],
    "right": Annotated[str | None, _meaning(metavar="FIELD", help="The item on the right side.")],
    "columns": Annotated[list[str], _meaning("--column", metavar="ROLE=NAME", help=_COLUMN, show_default=False)],
    "key": Annotated[str | None, _meaning(metavar="FIELD", help="Tasks with the same value here are one task.")],
    "same_annotators": Annotated[bool, _meaning("--same-annotators", help="One id in several files is one person.")],
    "sheet": Annotated[str | None, _saved(metavar="NAME", help="A workbook's sheet of votes.")],
    "encoding": Annotated[str | None, _saved(metavar="NAME", help="Such as cp1252, for text that is not Unicode.")],
}


def reads_votes(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the flags that say how to read its files. It gets them together, as its first argument."""

    @wraps(command)
    @printable_errors()
    def run(**flags: Any) -> None:
        command(InputOptions(**{name: flags.pop(name) for name in _INPUT}), **flags)

    _, *own = inspect.signature(command).parameters.values()
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=getattr(InputOptions, name), annotation=flag)
        for name, flag in _INPUT.items()
    ]
    run.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]  # Typer reads its flags here
    return run
