"""What the commands about one live project share: reading all of it, judging it, and asking before a change."""

import sys
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from crowdjury.errors import UserError
from crowdjury.labelstudio.client import LabelStudio
from crowdjury.labelstudio.params import Params, read_params
from crowdjury.labelstudio.questions import parse_config
from crowdjury.labelstudio.tasks import Task
from crowdjury.settings import Policy, Settings, load_settings

if TYPE_CHECKING:
    from crowdjury.judge.judgement import Judgement

ProjectId = Annotated[int, typer.Argument(min=1, help="The number in the project's address: /projects/7/data.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]


@dataclass(frozen=True)
class LiveProject:
    settings: Settings
    client: LabelStudio
    id: int
    details: dict[str, Any]  # as the API gives the project
    backend: dict[str, Any] | None  # ours, if it has one

    @classmethod
    def open(cls, project: int) -> "LiveProject":
        settings = load_settings()
        if not settings.allows(project):
            raise UserError(f"Project {project} is not in CROWDJURY_ALLOWED_PROJECTS. Add it there.")
        client = LabelStudio(settings)
        return cls(settings, client, project, client.project(project), client.backend(project))

    @property
    def params(self) -> Params:
        return read_params(self.backend and self.backend["extra_params"])

    def policy(self) -> Policy:
        from crowdjury.live.shared_config import command_policy
        from crowdjury.live.store import connect_redis

        policy, warning = command_policy(connect_redis(self.settings, timeout=2), self.id, self.params.policy)
        if warning:
            print(warning, file=sys.stderr)
        return policy

    def read_tasks(self) -> list[Task]:
        tasks: list[Task] = []
        with progress() as bar:
            reading = bar.add_task("Reading tasks", total=self.details["task_number"])
            for page in self.client.pages(self.id):
                tasks += page.tasks
                bar.update(reading, completed=len(tasks))
        return tasks

    def judge(self, tasks: list[Task], policy: Policy | None = None) -> "Judgement":
        from crowdjury.live.snapshot import judge_tasks
        from crowdjury.live.team import find_team, name_leavers

        policy, people = policy or self.policy(), name_leavers(self.client, self.client.people(), tasks)
        team = find_team(tasks, people, self.client.own_id(), policy.min_votes)
        waited = time.time() - team.joined_at > self.settings.abandoned_after
        form = parse_config(self.details["label_config"])
        return judge_tasks(tasks, form, policy, record=self.params.record, people=people, team=team, waited=waited)


def progress() -> Progress:
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)


def confirm(yes: bool) -> None:
    if yes:
        return
    try:
        agreed = typer.confirm("Go ahead?")
    except typer.Abort:
        agreed = False
    if not agreed:
        sys.exit("Nothing was changed. To skip the question, pass --yes.")
