"""Make a command of an action in the table: a field that is required is an argument, and any other an option."""

from collections.abc import Callable, Sequence
from inspect import Parameter, Signature
from typing import Annotated

import typer

from crowdjury.actions.action import Field
from crowdjury.actions.table import ACTIONS
from crowdjury.cli.project import ProjectId, Yes, open_project, run_action
from crowdjury.labelstudio.log import Call


def table_command(name: str) -> Callable[..., None]:
    action = ACTIONS[name]
    assert isinstance(action.fields, Sequence), "a command's options cannot depend on the project"

    def command(project_id: int, yes: bool, **given: str) -> None:
        run_action(open_project(project_id), name, Call(name, given), yes)

    parameters = [
        Parameter("project_id", Parameter.KEYWORD_ONLY, annotation=ProjectId),
        *map(_parameter, action.fields),
        Parameter("yes", Parameter.KEYWORD_ONLY, annotation=Yes, default=False),
    ]
    vars(command).update(__signature__=Signature(parameters))
    command.__annotations__, command.__doc__ = {}, action.about
    return command


def _parameter(field: Field) -> Parameter:
    if field.required:
        argument = Annotated[str, typer.Argument(help=field.help)]
        return Parameter(field.name, Parameter.KEYWORD_ONLY, annotation=argument)
    option = Annotated[str, typer.Option(help=field.help)]
    return Parameter(field.name, Parameter.KEYWORD_ONLY, annotation=option, default="")
