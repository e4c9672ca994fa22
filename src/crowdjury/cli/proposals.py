"""Show the readings that fit a file, and at a terminal ask which one to go on with."""

import sys
from collections.abc import Sequence

import typer

from crowdjury.cli.terminal import printable
from crowdjury.errors import UserError
from crowdjury.sheets.unclear import Flags, ProposalError


def at_a_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def choose(proposal: ProposalError, command: Sequence[str]) -> Flags:
    """The flags of the reading that the user takes. With nobody to ask, the proposal is the error."""
    text = "\n".join(map(printable, proposal.lines(command)))
    if not at_a_terminal():
        raise UserError(text) from None
    print(text, end="\n\n")
    readings = proposal.readings
    if len(readings) == 1:
        number = int(typer.confirm("Go on with this reading?"))
    else:
        number = typer.prompt("Go on with which reading? 0 stops", default=0, type=int)
    if not 1 <= number <= len(readings):
        raise typer.Exit(1)
    return readings[number - 1].flags
