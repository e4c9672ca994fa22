"""One live project, as actions and commands see it: read all of it, judge it, and lock it for a change."""

import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self, TypeVar

import msgspec

from crowdjury.errors import UserError
from crowdjury.labelstudio import registration
from crowdjury.labelstudio.answer_store import load_answers
from crowdjury.labelstudio.client import LabelStudio
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.copies import REVIEW, CopyProject, Purpose, check_not_copies, read_copies, search_project
from crowdjury.labelstudio.log import Call, Entry, with_entry
from crowdjury.labelstudio.params import take_edits
from crowdjury.labelstudio.record import Record
from crowdjury.labelstudio.record_store import RecordStore
from crowdjury.model.policy import Policy
from crowdjury.model.tasks import Task
from crowdjury.settings import Settings

if TYPE_CHECKING:
    from crowdjury.live.judgement.recording import Observation
    from crowdjury.model.judgement import Judgement

Item = TypeVar("Item")
LOCK_PATIENCE = 600  # seconds


class Observer:
    """Hears how an action is going. This one shows nothing."""

    def track(self, items: Iterable[Item], doing: str, total: int) -> Iterable[Item]:
        return items

    def warn(self, text: str) -> None:
        pass


def check_allowed(settings: Settings, project: int) -> None:
    if not settings.allows(project):
        raise UserError(f"Project {project} is not in CROWDJURY_ALLOWED_PROJECTS. Add it there.")


@dataclass(frozen=True)
class Project:
    settings: Settings
    client: LabelStudio
    id: int
    details: dict[str, Any]  # as the API gives the project
    backends: list[dict[str, Any]]  # ours, the oldest first; more than one is a fault
    stored: Record | None  # None until `connect` or a worker has made one
    observer: Observer
    mirrored: bool = False  # take the tasks from the worker's mirror, if that is whole
    has_lock: bool = False

    @classmethod
    def read(cls, settings: Settings, project: int, observer: Observer | None = None) -> Self:
        check_allowed(settings, project)
        client = LabelStudio(settings)
        # In this order: `connect` saves its record before it changes a setting.
        details = client.project(project)
        check_not_copies(details)
        stored = RecordStore(settings, client, details).read()
        backends = registration.our_backends(client, project)
        return cls(settings, client, project, details, backends, stored, observer or Observer())

    @contextmanager
    def locked(self) -> Iterator[Self]:
        """Wait for any other action on this project to end. Yields the project as that action left it."""
        from crowdjury.live.stored.locks import action_lock

        if self.has_lock:
            yield self.read_again()
            return
        with action_lock(self.redis, self.id, LOCK_PATIENCE) as ours:
            if not ours:
                raise UserError(f"Another command is still changing project {self.id}. Try again when it has ended.")
            yield replace(self.read_again(), has_lock=True)

    def read_again(self) -> Self:
        fresh = self.read(self.settings, self.id, self.observer)
        return replace(fresh, mirrored=self.mirrored, has_lock=self.has_lock)

    @property
    def redis(self) -> Any:
        from crowdjury.live.stored.store import connect_redis

        return connect_redis(self.settings, timeout=2)

    @property
    def backend(self) -> dict[str, Any] | None:
        return self.backends[0] if self.backends else None

    @property
    def record(self) -> Record:
        """As it was when the project was read, with any edits from our backend's form."""
        return take_edits(self.stored, self.backends, self.id)[0]

    @property
    def records(self) -> RecordStore:
        return RecordStore(self.settings, self.client, self.details)

    @property
    def link(self) -> str:
        return f"{self.settings.label_studio_link}/projects/{self.id}/data"

    def connected_record(self, doing: str) -> Record:
        if not (record := self.record).connected:
            raise UserError(f"{doing} needs a connected project. Run `crowdjury connect {self.id}` first.")
        return record

    def save(self, **fields: Any) -> Record:
        return self.change(lambda record: msgspec.structs.replace(record, **fields))

    def change(self, change: Callable[[Record], Record]) -> Record:
        """Change the record as it is by now, and tell the workers."""
        record = self._store(change)
        if self.backend and (record.policy, record.leaving) != (self.record.policy, self.record.leaving):
            with suppress(UserError):  # Label Studio may not reach the backend, and the record does without it
                registration.show_policy(self.client, self.backend, record)
        self.tell_workers()
        return record

    def log(self, who: str, what: str, undo: Call | None, done: Call | None = None, entry: str = "") -> None:
        new = Entry(entry or secrets.token_hex(12), time.time(), who, what, undo)
        self.change(lambda record: msgspec.structs.replace(record, log=with_entry(record.log, new, done)))

    def tell_workers(self) -> None:
        """Where Redis is out of reach, they find a change at their next routine job."""
        from redis import RedisError

        from crowdjury.live.jobs.queue import ProjectQueue

        with suppress(RedisError):
            hints = ProjectQueue(self.redis, self.id)
            hints.backend_changed()
            hints.add()

    def _store(self, change: Callable[[Record], Record]) -> Record:
        store = self.records
        record = store.change(lambda kept: change(take_edits(kept, self.backends, self.id)[0]))
        if store.warning:
            self.observer.warn(store.warning)
        return record

    def policy(self, overrides: dict[str, Any] | None = None, warn: bool = True) -> Policy:
        """The policy in force, or the one that would be with `overrides` as the project's own keys."""
        from crowdjury.live.stored.shared_config import command_policy

        record, refusal = take_edits(self.stored, self.backends, self.id)
        overrides = record.policy if overrides is None else overrides
        policy, warning = command_policy(self.redis, self.id, overrides, record.config)
        for text in filter(None, (refusal and f"{refusal} The last good policy stays in force.", warning)):
            if warn:
                self.observer.warn(text)
        return policy

    def read_tasks(self) -> list[Task]:
        if self.mirrored:
            from crowdjury.live.stored.store import Store

            store = Store(self.redis, self.id)
            state = store.state()
            if state and state.project.origin == self.details["created_at"] and state.health.synced_at:
                return store.tasks()
        tasks = (task for page in self.client.pages(self.id) for task in page.tasks)
        return list(self.observer.track(tasks, "Reading tasks", self.details["task_number"] or 0))

    def read_review(self) -> CopyProject | None:
        return self.read_copies(REVIEW)

    def read_copies(self, purpose: Purpose) -> CopyProject | None:
        record = self.record
        if recorded := read_copies(self.client, purpose, self.id, record.copy_projects.get(purpose.name)):
            return recorded
        found = read_copies(self.client, purpose, self.id, search_project(self.client, purpose, self.id))
        # Any member can give a project that description.
        return found if found and (not record.leads or found.creator in record.leads) else None

    def look(self, tasks: list[Task], policy: Policy, review: CopyProject | None) -> "Observation":
        from crowdjury.live.judgement.recording import Observation, read_others
        from crowdjury.live.judgement.team import read_people

        record, others = self.record, read_others(self.client, self.id, self.record)
        people = read_people(self.client, self.client.people(), record, policy, tasks, review, *others.values())
        # Whoever only judges the project, as `export` does, does not become its lead by that.
        lead = self.client.own_id() if self.has_lock or not record.leads else next(iter(record.leads))
        return Observation(self.details, time.time(), policy, people, lead, tasks, record.review, review, others)

    def note(self, seen: "Observation") -> Record:
        """Save what is new. A project that has no record is not given one."""
        from crowdjury.live.judgement.recording import note

        if (record := note(self.record, seen)) != self.record and self.stored:
            return self._store(lambda kept: note(kept, seen))
        return record

    def judge(self, tasks: list[Task], policy: Policy | None = None) -> "Judgement":
        """As the job does. Another `policy` is only tried out, so nothing is noted under it."""
        from crowdjury.live.judgement.recording import note

        seen = self.look(tasks, policy or self.policy(), self.read_review())
        return self.judge_by(note(self.record, seen) if policy else self.note(seen), seen)

    def judge_by(self, record: Record, seen: "Observation") -> "Judgement":
        from crowdjury.live.judgement.evaluation import evaluate
        from crowdjury.live.judgement.judging import judge_tasks
        from crowdjury.live.judgement.team import find_team

        team = find_team(seen.tasks, seen.people, record.leads, seen.policy.people_wanted)
        judgement = judge_tasks(
            seen.tasks,
            parse_config(self.details["label_config"]),
            seen.policy,
            record=record,
            people=seen.people,
            team=team,
            waited=time.time() - team.joined_at > self.settings.abandoned_after,
        )
        prompts = []
        try:
            prompts = load_answers(self.records, record.evaluation.answers) if record.evaluation else []
        except UserError as error:
            self.observer.warn(str(error))
        return evaluate(judgement, seen.tasks, record, prompts, team)[0]
