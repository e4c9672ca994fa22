"""Queue a project's jobs. A notice is any sign that it changed, such as a webhook; many notices make one job.

Adding a notice raises a counter, and queues a job unless one holds the lock. A job releases the lock, and queues
another if the counter is not zero. In either order one of the two queues the job, so no notice is lost.
"""

import math
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from redis import Redis
from rq import Queue, Worker
from rq.serializers import JSONSerializer
from rq.worker import BaseWorker, WorkerStatus

from crowdjury.live.stored.locks import holding
from crowdjury.live.stored.store import lock_key
from crowdjury.settings import Settings

QUEUE = "crowdjury"
DUE = "crowdjury:due"  # project -> when the timer next queues it
PROBES = "crowdjury:probes"  # project -> when a worker next asks Label Studio whether it has changed
REFITS = "crowdjury:refits"  # large project -> when it is next to be fitted in full
_DISCOVERY = "crowdjury:discovery"

# Label Studio calls /setup just before it saves a backend, and reading the backend then would undo the save.
SETTLE_SECONDS = 1.5
# A job that finds this many notices waits until they pause, so that a burst costs one job.
BURST, BURST_PAUSE, BURST_PATIENCE = 5, 0.25, 5.0
# A killed worker stays registered for minutes. An idle one reports every second, and a busy one every 30.
IDLE_SECONDS, BUSY_SECONDS = 15, 45
_JOB_OPTIONS: dict[str, Any] = {"job_timeout": 6 * 3600, "result_ttl": 0, "failure_ttl": 3600}


def open_queue(redis: Redis) -> Queue:
    return Queue(QUEUE, connection=redis, serializer=JSONSerializer)


def live_workers(redis: Redis) -> list[BaseWorker]:
    """Those with a recent heartbeat."""
    return [
        worker
        for worker in Worker.all(queue=open_queue(redis))
        if worker.last_heartbeat
        and time.time() - worker.last_heartbeat.timestamp()
        < (BUSY_SECONDS if worker.get_state() == WorkerStatus.BUSY else IDLE_SECONDS)
    ]


class ProjectQueue:
    """One project's notices, timers and lock."""

    def __init__(self, redis: Redis, project: int) -> None:
        self.redis: Any = redis
        self.project = project
        self._count, self._queued, self._setup, self._recheck, self._webhook, self._began = (
            f"crowdjury:{name}:{project}" for name in ("hints", "queued", "setup", "recheck", "webhook", "began")
        )

    def add(self) -> None:
        *_, running = (
            self.redis.pipeline().incr(self._count).expire(self._count, 86400).exists(lock_key(self.project)).execute()
        )
        if not running:
            self._enqueue()

    def saw_webhook(self) -> None:
        self.redis.set(self._webhook, time.time(), ex=30 * 86400)
        self.add()

    def webhook_at(self) -> float:
        """When the last webhook arrived, from the project or its review; 0 if none has."""
        return float(self.redis.get(self._webhook) or 0)

    def pending(self) -> int:
        return int(self.redis.get(self._count) or 0)

    def job_began(self, now: float) -> float:
        """Returns the seconds since the job before it began; 0 if there was none."""
        return now - float(self.redis.set(self._began, now, get=True, ex=86400) or now)

    def come_back_in(self, seconds: float) -> None:
        self.redis.zadd(DUE, {self.project: time.time() + seconds})

    def start_probing(self, *, at_once: bool = False) -> None:
        self.redis.zadd(PROBES, {self.project: time.time()}, nx=not at_once)

    def claim_probe(self, seconds: float) -> bool:
        """Put a due probe off by `seconds`, so that no other worker makes it too. False if one already has."""
        now = time.time()
        if (self.redis.zscore(PROBES, self.project) or math.inf) > now:
            return False
        self.redis.zadd(PROBES, {self.project: now + seconds}, xx=True)
        return True

    def probe_within(self, seconds: float) -> None:
        self.redis.zadd(PROBES, {self.project: time.time() + seconds}, xx=True, lt=True)

    def refit_at(self, due: float | None) -> None:
        if due is None:
            self.redis.zrem(REFITS, self.project)
        else:
            self.redis.zadd(REFITS, {self.project: max(due, time.time())})

    def saw_setup(self, digest: str) -> None:
        """Label Studio calls /setup constantly. Only a new config or new extra parameters count as a change."""
        if self.redis.set(self._setup, digest, get=True, keepttl=True) != digest.encode():
            self.backend_changed()

    def backend_changed(self) -> None:
        self.redis.set(self._recheck, time.time() + SETTLE_SECONDS, ex=86400)
        self.come_back_in(SETTLE_SECONDS)

    def recheck_in(self) -> float | None:
        """Seconds until a changed backend may be read, or None when it has not changed."""
        at = self.redis.get(self._recheck)
        return None if at is None else min(max(float(at) - time.time(), 0), SETTLE_SECONDS)

    def rechecked(self) -> None:
        self.redis.delete(self._recheck)

    def retire(self) -> None:
        """Take the project off the timer, unless its backend has changed again."""
        self.redis.expire(self._setup, 1)
        self.refit_at(None)
        self.redis.zrem(PROBES, self.project)
        if self.recheck_in() is None:
            self.redis.zrem(DUE, self.project)

    @contextmanager
    def job_lock(self, lock_seconds: float, wait: bool = False) -> Iterator[str | None]:
        """Hold the project and clear its notices. Yields the lock's token, or None if another job holds it."""
        token = secrets.token_hex(16)
        lock = self.redis.lock(lock_key(self.project), timeout=lock_seconds, sleep=0.01, thread_local=False)
        self.redis.delete(self._queued)
        if not lock.acquire(blocking=wait, token=token):
            yield None
            return
        try:
            with holding(lock, lock_seconds):
                self._wait_out_burst()
                self.redis.delete(self._count)
                yield token
        finally:
            if self.pending():
                self._enqueue()

    def _wait_out_burst(self) -> None:
        deadline, before = time.monotonic() + BURST_PATIENCE, 0
        while (now := self.pending()) - before >= BURST and time.monotonic() < deadline:
            before = now
            time.sleep(BURST_PAUSE)

    def _enqueue(self) -> None:
        # The marker only covers the moment of queueing, so a worker that dies with the job blocks nothing for long.
        if self.redis.set(self._queued, 1, nx=True, ex=5):
            _enqueue_once(self.redis, f"project-{self.project}-", "sync_project", self.project)


def tick(redis: Any, settings: Settings) -> None:
    """The timer: queue what is due. Any number of workers may call it, as often as they like."""
    for project in map(int, redis.zrangebyscore(DUE, 0, time.time())):
        queue = ProjectQueue(redis, project)
        queue.come_back_in(settings.interval)
        queue.add()
    if redis.set(_DISCOVERY, 1, nx=True, px=round(settings.interval * 1000)):
        _enqueue_once(redis, "discover-", "discover")


def claim_refit(redis: Any, settings: Settings) -> int | None:
    """The project whose full fit is the most overdue, and not under way. In case that fails, it stays due."""
    for project in map(int, redis.zrangebyscore(REFITS, 0, time.time())):
        if not redis.exists(_lease_key(project)):
            ProjectQueue(redis, project).refit_at(time.time() + settings.interval)
            return project
    return None


@contextmanager
def refit_lease(redis: Redis, project: int, seconds: float) -> Iterator[bool]:
    """One full fit of a project at a time. Yields False if another is under way."""
    lease = redis.lock(_lease_key(project), timeout=seconds, thread_local=False)
    if not lease.acquire(blocking=False):
        yield False
        return
    with holding(lease, seconds):
        yield True


def _lease_key(project: int) -> str:
    return f"crowdjury:refitting:{project}"


def discover_soon(redis: Redis) -> None:
    redis.delete(_DISCOVERY)


def discovered(redis: Redis, settings: Settings) -> None:
    """A search makes Label Studio call every project's backends, so a successful one is repeated seldom."""
    redis.set(_DISCOVERY, 1, px=round(settings.interval * 20_000))


def queue_media(redis: Redis, project: int) -> None:
    """Have a worker read the files that the project's downloads want."""
    _enqueue_once(redis, f"media-{project}-", "read_for_downloads", project, module="actions.media")


def _enqueue_once(redis: Redis, prefix: str, function: str, *args: int, module: str = "live.jobs.job") -> None:
    queue = open_queue(redis)
    if not any(job.startswith(prefix) for job in queue.get_job_ids()):
        queue.enqueue(f"crowdjury.{module}.{function}", *args, job_id=prefix + secrets.token_hex(6), **_JOB_OPTIONS)
