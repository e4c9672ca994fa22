"""One live project, as actions and commands see it: read all of it, judge it, and take a turn at changing it."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self, TypeVar

from crowdjury.errors import UserError
from crowdjury.labelstudio import registration
from crowdjury.labelstudio.client import LabelStudio
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.params import Params, Record, read_backends
from crowdjury.labelstudio.review_project import ReviewProject, check_not_review, read_review, search_review
from crowdjury.model.policy import Policy
from crowdjury.model.tasks import Task
from crowdjury.settings import Settings

if TYPE_CHECKING:
    from crowdjury.live.review import LiveReview
    from crowdjury.model.judgement import Judgement

Item = TypeVar("Item")
TURN_PATIENCE = 600  # seconds


class Observer:
    """Hears how an action is going. This one shows nothing."""

    def track(self, items: Iterable[Item], doing: str, total: int) -> Iterable[Item]:
        return items

    def warn(self, text: str) -> None:
        pass


@dataclass(frozen=True)
class Project:
    settings: Settings
    client: LabelStudio
    id: int
    details: dict[str, Any]  # as the API gives the project
    backends: list[dict[str, Any]]  # ours, the oldest first; more than one is a fault
    observer: Observer
    mirrored: bool = False  # take the tasks from the worker's mirror, if that is whole
    has_turn: bool = False

    @classmethod
    def read(cls, settings: Settings, project: int, observer: Observer | None = None) -> Self:
        if not settings.allows(project):
            raise UserError(f"Project {project} is not in CROWDJURY_ALLOWED_PROJECTS. Add it there.")
        client = LabelStudio(settings)
        # In this order: `connect` saves its record before it changes a setting.
        details = client.project(project)
        check_not_review(details)
        backends = registration.our_backends(client, project)
        return cls(settings, client, project, details, backends, observer or Observer())

    @contextmanager
    def turn(self) -> Iterator[Self]:
        """Wait for any other action on this project to end. Yields the project as that action left it."""
        from crowdjury.live.turns import turn

        if self.has_turn:
            yield self.read_again()
            return
        with turn(self.redis, self.id, TURN_PATIENCE) as ours:
            if not ours:
                raise UserError(f"Another command is still changing project {self.id}. Try again when it has ended.")
            yield replace(self.read_again(), has_turn=True)

    def read_again(self) -> Self:
        fresh = self.read(self.settings, self.id, self.observer)
        return replace(fresh, mirrored=self.mirrored, has_turn=self.has_turn)

    @property
    def redis(self) -> Any:
        from crowdjury.live.store import connect_redis

        return connect_redis(self.settings, timeout=2)

    @property
    def backend(self) -> dict[str, Any] | None:
        return self.backends[0] if self.backends else None

    @property
    def params(self) -> Params:
        return read_backends(self.backends)

    @property
    def link(self) -> str:
        return f"{self.settings.label_studio_link}/projects/{self.id}/data"

    def connected_record(self, doing: str) -> Record:
        if not (record := self.params.record).connected:
            raise UserError(f"{doing} needs a connected project. Run `crowdjury connect {self.id}` first.")
        return record

    def save_params(self, params: Params) -> None:
        """For a project that has our backend."""
        backend = self.backends[0]
        registration.save_backend(self.client, self.settings, self.id, backend, backend["url"], params)

    def policy(self, overrides: dict[str, Any] | None = None, warn: bool = True) -> Policy:
        """The policy in force, or the one that would be with `overrides` as the extra parameters."""
        from crowdjury.live.shared_config import command_policy

        overrides = self.params.policy if overrides is None else overrides
        policy, warning = command_policy(self.redis, self.id, overrides)
        if warning and warn:
            self.observer.warn(warning)
        return policy

    def read_tasks(self) -> list[Task]:
        if self.mirrored:
            from crowdjury.live.store import Store

            store = Store(self.redis, self.id)
            state = store.state()
            if state and state.project.origin == self.details["created_at"] and state.health.synced_at:
                return store.tasks()
        tasks = (task for page in self.client.pages(self.id) for task in page.tasks)
        return list(self.observer.track(tasks, "Reading tasks", self.details["task_number"] or 0))

    def read_review(self) -> ReviewProject | None:
        recorded = read_review(self.client, self.id, self.params.record.review)
        return recorded or read_review(self.client, self.id, search_review(self.client, self.id))

    def live_review(self, review: ReviewProject) -> "LiveReview":
        from crowdjury.live.review import LiveReview

        return LiveReview(review, self.client.people(), self.client.own_id())

    def judge(
        self,
        tasks: list[Task],
        policy: Policy | None = None,
        record: Record | None = None,
        review: ReviewProject | None = None,
    ) -> "Judgement":
        """As the job does. What is not given is read from Label Studio."""
        from crowdjury.live.judging import judge_tasks
        from crowdjury.live.team import find_team, name_leavers

        policy, people = policy or self.policy(), name_leavers(self.client, self.client.people(), tasks)
        team = find_team(tasks, people, self.client.own_id(), policy.min_votes)
        review = review or self.read_review()
        return judge_tasks(
            tasks,
            parse_config(self.details["label_config"]),
            policy,
            record=record or self.params.record,
            people=people,
            team=team,
            waited=time.time() - team.joined_at > self.settings.abandoned_after,
            review=self.live_review(review) if review else None,
        )
