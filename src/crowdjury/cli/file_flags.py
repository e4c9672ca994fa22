"""The flags of the commands that read or write files."""

import inspect
from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from crowdjury import kinds
from crowdjury.cli.proposals import choose
from crowdjury.cli.terminal import printable_errors
from crowdjury.sheets.options import LAYOUTS, ROLES, InputOptions
from crowdjury.sheets.unclear import ProposalError

_meaning = partial(Option, rich_help_panel="What the votes mean")
_saved = partial(Option, rich_help_panel="How the file was saved")
_policy = partial(Option, rich_help_panel="Policy, in place of the config file's")
_review = partial(Option, rich_help_panel="An expert's review")
_training = partial(Option, rich_help_panel="Training exports")

Files = Annotated[
    list[Path],
    Argument(metavar="FILE", help="Label Studio exports, or CSV, Excel or JSON Lines tables of votes."),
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
Earlier = Annotated[
    Path | None, _policy(metavar="DIR", help="An earlier run's --out. Start from what it learnt of people and models.")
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

_COLUMN = f"The column that plays a role: {', '.join(ROLES)}. Repeatable."
_roles = partial(_meaning, metavar="ROLE=NAME", show_default=False)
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
    "layout": Annotated[str | None, _meaning(metavar="NAME", help=f"A table's shape: {', '.join(LAYOUTS)}.")],
    "columns": Annotated[list[str], _roles("--column", help=_COLUMN)],
    "model_columns": Annotated[list[str], _roles("--model-column", help="The same in --models, with model and score.")],
    "gold_columns": Annotated[list[str], _roles("--gold-column", help="The same in the file of known answers.")],
    "choices": Annotated[
        str | None, _meaning(metavar="A;B;C", help="A table's options, or its scale from low to high.")
    ],
    "key": Annotated[str | None, _meaning(metavar="FIELD", help="Tasks with the same value here are one task.")],
    "same_annotators": Annotated[bool, _meaning("--same-annotators", help="One id in several files is one person.")],
    "same_questions": Annotated[
        list[str], _roles("--same-question", metavar="OLD=NEW", help="Two files' names for one question. Repeatable.")
    ],
    "decimal": Annotated[str | None, _saved(metavar="MARK", help="point or comma, where 1.150 may be either.")],
    "dates": Annotated[
        str | None, _saved(metavar="ORDER", help="day-first or month-first, where 3/4/26 may be either.")
    ],
    "sheet": Annotated[str | None, _saved(metavar="NAME", help="A workbook's sheet of votes.")],
    "encoding": Annotated[str | None, _saved(metavar="NAME", help="Such as cp1252, for text that is not Unicode.")],
}


def reads_votes(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the flags that say how to read its files. It gets them together, as its first argument."""

    @wraps(command)
    @printable_errors()
    def run(context: Context, **flags: Any) -> None:
        options = InputOptions(**{name: flags.pop(name) for name in _INPUT})
        try:
            command(options, **flags)
        except ProposalError as proposal:
            command(options.with_flags(choose(proposal, context.meta.get("words", ()))), **flags)

    _, *own = inspect.signature(command).parameters.values()
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=getattr(InputOptions, name), annotation=flag)
        for name, flag in _INPUT.items()
    ]
    context = inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY, annotation=Context)
    run.__signature__ = inspect.Signature([*own, *shared, context])  # type: ignore[attr-defined]  # Typer's flags
    return run
