"""The command line: a module for each command, but for those that the table of actions describes in full.

A run loads only its own command. A command imports what is heavy when it runs, so that `--help` stays quick.
"""

import gc
import sys
from importlib import import_module
from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.core import TyperGroup
from typer.main import get_command

from crowdjury.errors import UserError

COMMANDS = (
    "up",
    "serve",
    "worker",
    "dashboard",
    "connect",
    "evaluate",
    "disconnect",
    "forget",
    "doctor",
    "status",
    "suggest",
    "review",
    "audit",
    "send",
    "vote",
    "again",
    "practice",
    "expert",
    "set-aside",
    "restore",
    "withdraw",
    "undo",
    "infer",
    "replay",
    "export",
    "feedback",
)
TABLE_COMMANDS = ("disconnect", "send", "vote", "practice", "again", "expert", "set-aside", "restore")
SERVICES = ("up", "serve", "worker")  # they run for weeks


def _function(command: str) -> Any:
    if command in TABLE_COMMANDS:
        return import_module(f"{__name__}.table_commands").table_command(command)
    return getattr(import_module(f"{__name__}.{command}"), command)


class _LazyCommands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta["words"] = ["crowdjury", *args]  # for a hint that repeats the command
        return super().parse_args(ctx, args)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        for name in [cmd_name] if cmd_name in COMMANDS else COMMANDS:  # a mistyped name is compared with them all
            alone = typer.Typer(add_completion=False)
            alone.command(name)(_function(name))
            self.commands[name] = get_command(alone)
        return self.commands.get(cmd_name)


app = typer.Typer(cls=_LazyCommands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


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
    if not set(sys.argv[1:2]) & set(SERVICES):
        gc.set_threshold(100_000)  # at the usual 700, a short run spends a tenth of its time on finding no garbage
    try:
        app(prog_name="crowdjury")
    except UserError as error:
        sys.exit(f"Error: {error}")
    finally:
        gc.freeze()  # Python need not search the libraries for garbage as it exits
