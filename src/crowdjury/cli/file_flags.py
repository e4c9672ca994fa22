"""The flags of the commands that read or write files."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

_VOTES, _SAVED, _TRAINING = "What the votes mean", "How the file was saved", "Training exports"

Files = Annotated[
    list[Path],
    Argument(metavar="FILE", help="Label Studio exports, or CSV, Excel or JSON Lines tables with a row a vote."),
]
Out = Annotated[Path, Option("--out", metavar="DIR", help="The folder to write to.")]
Engine = Annotated[str | None, Option(metavar="NAME", help="By default hard-easy for labels, cgem for comparisons.")]
Config = Annotated[
    Path | None, Option(metavar="FILE", help="The policy. By default ./crowdjury.toml, if there is one.")
]
Gold = Annotated[Path | None, Option(metavar="FILE", help="Known answers: a table of task and label, or an export.")]

LabelConfig = Annotated[
    Path | None, Option(metavar="FILE", help="The project's labeling config (XML).", rich_help_panel=_VOTES)
]
Left = Annotated[str | None, Option(metavar="FIELD", help="The item on the left side.", rich_help_panel=_VOTES)]
Right = Annotated[str | None, Option(metavar="FIELD", help="The item on the right side.", rich_help_panel=_VOTES)]
Key = Annotated[
    str | None, Option(metavar="FIELD", help="Tasks with the same value here are one task.", rich_help_panel=_VOTES)
]
SameAnnotators = Annotated[
    bool, Option("--same-annotators", help="One id in several files is one person.", rich_help_panel=_VOTES)
]
Columns = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="ROLE=NAME",
        help="The column that is the task, worker, label, left, right, winner, group or prompt. Repeatable.",
        rich_help_panel=_VOTES,
    ),
]

SheetName = Annotated[
    str | None, Option("--sheet", metavar="NAME", help="A workbook's sheet of votes.", rich_help_panel=_SAVED)
]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="Such as cp1252, for text that is not Unicode.", rich_help_panel=_SAVED)
]

MinConfidence = Annotated[
    float, Option(metavar="P", help="Leave out verdicts with a lower confidence.", rich_help_panel=_TRAINING)
]
IncludeUnsettled = Annotated[
    bool, Option("--include-unsettled", help="Also take tasks that are not settled.", rich_help_panel=_TRAINING)
]
