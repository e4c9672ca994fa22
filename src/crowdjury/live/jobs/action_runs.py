"""A run is an action that the dashboard has asked a worker to preview and, once it is confirmed, to do.

Whatever a worker owes on a run is covered by a lease. The server grants it, the worker renews it while it works,
and no worker begins without it. So once a page has said that a run lapsed, nothing more happens.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import msgspec
from msgspec import Struct, field

from crowdjury.labelstudio.log import Call
from crowdjury.live.jobs.queue import open_queue
from crowdjury.live.stored.locks import LEASE_SECONDS, repeating
from crowdjury.settings import Settings

KEPT_SECONDS = 3600  # after which a preview is too old to confirm
NEW_PROJECT = 0  # in place of a project's number, for a run that makes one

Stage = Literal["previewing", "ready", "queued", "running", "done", "refused", "failed", "lapsed", "broken"]
# What each stage turns into when its lease runs out: nothing was begun, or the worker died at it.
_WITHOUT_LEASE: dict[Stage, Stage] = {"previewing": "lapsed", "queued": "lapsed", "running": "broken"}


class ActionRun(Struct):
    project: int
    call: Call
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    stage: Stage = "previewing"
    who: str = ""  # confirmed it
    title: str = ""  # what it does, in a few words, once the preview knows
    lines: list[str] = []  # the preview, and then the result
    plan: Any = None  # what the preview hands on to the action; None if there is nothing to do
    progress: str = ""
    error: str = ""
    link: str = ""  # a path in Label Studio to go on at
    undo: Call | None = None
    made: int = 0  # the project that it has made

    @property
    def pending(self) -> bool:
        return self.stage in _WITHOUT_LEASE


class ActionRuns:
    def __init__(self, redis: Any, settings: Settings) -> None:
        self.redis = redis
        self.patience = round(2 * settings.slice_seconds) + 40  # a worker first ends the job in hand

    def get(self, run: str) -> ActionRun | None:
        stored, leased = self.redis.mget(_key(run), _key(run, "lease"))
        try:
            found = msgspec.json.decode(stored or b"", type=ActionRun)
        except msgspec.DecodeError:
            return None
        if not leased:
            found.stage = _WITHOUT_LEASE.get(found.stage, found.stage)
        return found

    def is_recent(self, run: ActionRun) -> bool:
        """Whether a worker had it in hand within the last few seconds."""
        return bool(self.redis.exists(_key(run.id, "lease")))

    def save(self, run: ActionRun) -> None:
        self.redis.set(_key(run.id), msgspec.json.encode(run), ex=KEPT_SECONDS)

    def submit(self, run: ActionRun) -> None:
        """Have a worker take it from its present stage to the next."""
        self.redis.set(_key(run.id, "lease"), 1, ex=self.patience)
        self.save(run)
        options: dict[str, Any] = {"ttl": self.patience, "job_timeout": 6 * 3600, "result_ttl": 0, "failure_ttl": 60}
        open_queue(self.redis).enqueue("crowdjury.actions.job.work_on", run.id, at_front=True, **options)

    def confirm(self, run: ActionRun, who: str) -> None:
        """Of any number of calls, the first acts."""
        first = run.stage == "ready" and run.plan is not None
        if first and self.redis.set(_key(run.id, "confirmed"), 1, nx=True, ex=2 * KEPT_SECONDS):
            run.stage, run.who = "queued", who
            self.submit(run)

    @contextmanager
    def take(self, run: str) -> Iterator[ActionRun | None]:
        """For a worker. Yields None if it comes too late."""
        lease = _key(run, "lease")
        if not self.redis.expire(lease, LEASE_SECONDS):
            yield None
            return
        with repeating(lambda: self.redis.expire(lease, LEASE_SECONDS), LEASE_SECONDS / 4):
            yield self.get(run)


def _key(run: str, part: str = "run") -> str:
    return f"crowdjury:run:{run}:{part}"
