"""Try the flags that may settle what is unclear, and show what the files hold under each."""

import shlex
from collections.abc import Callable, Iterator

import pandas as pd

from crowdjury.errors import UserError
from crowdjury.model.ballots import GOLD_WORKER, Ballots
from crowdjury.sheets.options import InputOptions
from crowdjury.sheets.unclear import Flags, ProposalError, Reading, UnclearError

Reader = Callable[[InputOptions], Ballots]

MOST_READINGS = 3
_MOST_TRIES = 8  # each reads the files again
_MOST_STEPS = 3  # one answer may bring up another question
_ROWS, _WIDTH, _NOTES = 4, 28, 3  # of a preview


def propose(unclear: UnclearError, read: Reader, options: InputOptions) -> UserError:
    """The readings that pass every check; or else what is unclear, and why the likeliest answer failed."""
    readings: list[Reading] = []
    failures, tries = [], 0
    waiting: list[tuple[Flags, int]] = [(flags, 1) for flags in unclear.answers]
    while waiting and tries < _MOST_TRIES and len(readings) < MOST_READINGS:
        (flags, step), tries = waiting.pop(0), tries + 1
        try:
            readings.append(Reading(flags, list(_preview(read(options.with_flags(flags)), flags))))
        except UserError as error:
            failures.append(f"With {shlex.join(flags)}, it is refused too: {error}")
            if isinstance(error, UnclearError) and step < _MOST_STEPS:
                waiting[:0] = [([*flags, *more], step + 1) for more in error.answers if not {*more} <= {*flags}]
    if readings:
        return ProposalError(unclear.cause, readings)
    return UserError("\n".join([str(unclear), *failures[:1]]))


def _preview(ballots: Ballots, flags: Flags) -> Iterator[str]:
    answers = ballots.answers
    votes, gold = (
        answers[(answers["reason"] == "") & (own == (answers["worker"] == GOLD_WORKER))] for own in (False, True)
    )
    rows, noun, who = votes.drop_duplicates(["task", "worker", "question"], keep="last"), "vote", "annotator"
    if "--model-column" in flags:
        rows, noun, who = ballots.models.rename(columns={"model": "worker"}), "answer", "model"
    elif "--gold-column" in flags:
        rows, noun, who = gold, "known answer", "expert"
    if rows.empty:
        raise UserError("That gives no votes.")
    kinds = ", ".join(dict.fromkeys(question.kind for question in ballots.form.questions))
    yield (
        f"{_count(len(rows), noun)} by {_count(rows['worker'].nunique(), who)} on "
        f"{_count(rows['task'].nunique(), 'task')}, for {_count(rows['question'].nunique(), 'question')} ({kinds})"
    )
    table = [["task", who, "question", "answer"], *_sample(rows).map(_short).to_numpy().tolist()]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    yield from ("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in table)
    yield from (f"Note: {note}" for note in ballots.notes[:_NOTES])


def _sample(rows: pd.DataFrame) -> pd.DataFrame:
    """Two votes on the first task, and the last rows: enough to see which is which."""
    rows = rows[["task", "worker", "question", "answer"]].reset_index(drop=True)
    first = rows[rows["task"] == rows["task"].iloc[0]].head(_ROWS // 2)
    return pd.concat([first, rows.drop(index=first.index).tail(_ROWS - len(first))])


def _short(value: object) -> str:
    """Names of tasks often differ only at their end."""
    text = " ".join(str(value).split())
    return text if len(text) <= _WIDTH else f"{text[: _WIDTH // 2 - 2]}...{text[1 - _WIDTH // 2 :]}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
