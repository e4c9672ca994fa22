"""The command line: a module for each command. Each imports what is heavy only when it runs."""

import sys
from importlib import import_module
from importlib.metadata import version
from typing import Annotated

import typer

from crowdjury.errors import UserError

COMMANDS = (
    "up",
    "serve",
    "worker",
    "connect",
    "disconnect",
    "doctor",
    "suggest",
    "review",
    "audit",
    "infer",
    "replay",
    "export",
)

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for _name in COMMANDS:
    app.command(_name)(getattr(import_module(f"crowdjury.cli.{_name}"), _name))


def _show_version(asked: bool) -> None:
    if asked:
        print(f"crowdjury {version('crowdjury')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Consensus labels, rankings and hard-task flags for Label Studio."""


def main() -> None:
    try:
        app(prog_name="crowdjury")
    except UserError as error:
        sys.exit(f"Error: {error}")
