"""The functions that RQ runs. Their arguments are project numbers: never a token, never task data."""

import logging
import time
import traceback
from functools import cache
from typing import Any

from redis import Redis, RedisError

from crowdjury.errors import UserError
from crowdjury.labelstudio.client import LabelStudio
from crowdjury.labelstudio.http import LabelStudioError
from crowdjury.labelstudio.record_store import record_stamps
from crowdjury.live.jobs.queue import DUE, ProjectQueue, discovered
from crowdjury.live.messages.outbox import Outbox
from crowdjury.live.stored import last_fit, metrics
from crowdjury.live.stored.state import State
from crowdjury.live.stored.store import DISCOVERY_ERROR, LostLockError, Store, connect_redis, known_projects
from crowdjury.live.syncing.mirror import DRIFT_PATIENCE
from crowdjury.live.syncing.sync import NotOursError, RefitStep, Sync
from crowdjury.settings import Settings, load_settings

log = logging.getLogger(__name__)

# Probes watch an idle project. For what they cannot see, such as a new member, it gets a job every so many intervals.
ROUTINE_INTERVALS = 60
_RECORD_STAMPS = "crowdjury:looked_at"

# Read once, before the worker forks: a config file broken in mid-project must not stop the jobs.
worker_settings = cache(load_settings)


def sync_project(project: int) -> None:
    settings = worker_settings()
    run_job(settings, connect_redis(settings), project)


def run_job(settings: Settings, redis: Redis, project: int, step: RefitStep | None = None) -> None:
    """With a `step` of a refit, it waits for the lock. Otherwise the job that has the lock will see the notices."""
    queue = ProjectQueue(redis, project)
    with queue.job_lock(settings.lock_seconds, wait=step is not None) as token:
        if token is None:
            return
        if wait := queue.recheck_in():
            queue.come_back_in(wait)
            return
        store = Store(redis, project, token)
        try:
            _run(settings, store, queue, step)
        except LostLockError:
            log.warning("project %d: the job lost its lock and stopped; the next one finishes the work", project)
            queue.add()


def discover() -> None:
    """Put our projects on the timer. This is how Redis is rebuilt from nothing.

    Only a job can tell whether a project is ours. Each gets one when it is first seen, and when its record changes.
    """
    settings = worker_settings()
    redis = connect_redis(settings)
    try:
        stamps = record_stamps(LabelStudio(settings))
        before: Any = redis.hgetall(_RECORD_STAMPS)
        stamps = {project: stamp for project, stamp in stamps.items() if settings.allows(project)}
        fresh = {project: stamp for project, stamp in stamps.items() if before.get(b"%d" % project) != stamp.encode()}
        for project in {*known_projects(redis), *fresh}:
            if redis.zscore(DUE, project) is None:
                ProjectQueue(redis, project).add()
        if fresh:
            redis.hset(_RECORD_STAMPS, mapping={str(project): stamp for project, stamp in fresh.items()})
    except UserError as error:
        log.error("cannot look for projects: %s", error)
        redis.set(DISCOVERY_ERROR, str(error))
    else:
        redis.delete(DISCOVERY_ERROR)
        discovered(redis, settings)


def probe() -> str:
    """For `crowdjury doctor`: why this worker cannot use Label Studio, or ""."""
    try:
        LabelStudio(worker_settings()).own_id()
    except UserError as error:
        return str(error)
    return ""


def _run(settings: Settings, store: Store, queue: ProjectQueue, step: RefitStep | None) -> None:
    began, state = time.time(), store.state() or State()
    queue.come_back_in(min(settings.interval, settings.lock_seconds))  # in case this job is killed
    sync, copies, quiet = None, state.project.record.copy_projects, queue.job_began(began) >= settings.interval
    try:
        if not settings.allows(store.project):
            raise NotOursError
        sync = Sync(settings, LabelStudio(settings), store, state, queue)
        in_step = sync.run(step)
    except NotOursError:
        if store.project in known_projects(store.redis):
            log.info("project %d: deleted, disconnected or not allowed, so it is forgotten", store.project)
        Outbox(settings).note(store, None)
        store.forget()
        queue.retire()
        return
    except (LostLockError, RedisError):
        raise
    except Exception as error:  # one broken project must not stop the worker
        state.health.error, state.health.progress = log_error(error, store.project), ""
        state.health.failures += 1
        state.health.behind_since = state.health.behind_since or began
        if not isinstance(error, LabelStudioError):  # if the last fit is the cause, it must not bar the next
            store.write(last_fit.removing(store))
        longest = settings.interval * (1 if isinstance(error, LabelStudioError) else 4)
        queue.come_back_in(min(2 ** min(state.health.failures - 1, 20), longest))
    else:
        state.health.error, state.health.failures = state.judging.refit_error, 0
        if sync.wrote_all:
            state.health.synced_at, state.health.behind_since = began, None
        else:
            state.health.behind_since = state.health.behind_since or began
        if in_step:
            if not state.mirror.stale:  # or a full fit is yet to come
                state.health.confirmed_at = began
            queue.come_back_in(_next_job_in(settings, state, quiet))
            if (wait := queue.recheck_in()) is not None:  # the backend changed while this job ran
                queue.come_back_in(wait)
        else:
            queue.add()
    store.save(state)
    Outbox(settings).note(store, state)
    # A new project of copies is about to get answers, so it is probed at once.
    queue.start_probing(at_once=state.project.record.copy_projects != copies)
    _log_and_count(store, sync, time.time() - began, failed=bool(state.health.failures))


def _next_job_in(settings: Settings, state: State, quiet: bool) -> float:
    """Seconds until the timer's next job, for a project that is in step.

    Unless it was `quiet` before this job, one more follows: a probe cannot see a change that was undone at once.
    """
    mirror = state.mirror
    if mirror.drift and mirror.full_read_at < mirror.drift_since:
        return DRIFT_PATIENCE
    if not quiet or mirror.stale or not state.judging.inputs:
        return settings.interval
    return max(min(ROUTINE_INTERVALS * settings.interval, settings.full_read_interval), settings.interval)


def log_error(error: Exception, project: int) -> str:
    """Returns the message for the dashboard."""
    if isinstance(error, UserError):
        log.error("project %d: %s", project, error)
        return str(error)
    # The exception's own text may quote task data, so only its type and place are told.
    log.error("project %d: %s at\n%s", project, type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return f"An unexpected {type(error).__name__}, which is a fault in crowdjury. The worker's log shows where."


def _log_and_count(store: Store, sync: Sync | None, seconds: float, failed: bool) -> None:
    amounts: dict[str, float] = {"jobs": 1, "failures": failed, "job_seconds": seconds}
    if sync:
        written = sync.writer.written
        amounts |= {"reads": sync.client.reads, "writes": sync.client.writes, "tasks_read": sync.mirror.tasks_read}
        log.log(
            logging.INFO if written or sync.mirror.tasks_read else logging.DEBUG,
            "project %d: read %d tasks in %d requests; wrote %s; %.2f s",
            store.project,
            sync.mirror.tasks_read,
            sync.client.reads,
            ", ".join(f"{kind}: {number}" for kind, number in sorted(written.items())) or "nothing",
            seconds,
        )
    metrics.count(store.redis, {name: float(amount) for name, amount in amounts.items()})
