"""Fit a large project in full, beside the jobs that judge its votes.

The fit is worked out without the project's lock. Beginning it and writing it need the lock, so each of those steps
runs at the end of an ordinary job.
"""

import logging
import signal
import sys
import time
from collections.abc import Callable
from functools import partial

from redis import Redis, RedisError

from crowdjury.live.jobs.job import log_error, run_job, worker_settings
from crowdjury.live.jobs.queue import ProjectQueue, refit_lease
from crowdjury.live.stored.store import Store, connect_redis
from crowdjury.live.syncing.full_fit import FullFit
from crowdjury.live.syncing.inputs import JobInputs
from crowdjury.live.syncing.sync import RefitStep, Sync, is_large
from crowdjury.settings import Settings

log = logging.getLogger(__name__)

WRITE_TIME_FACTOR = 10  # write for this many times the fit's duration, and leave the rest to the next fit
RETRY_SECONDS = 5  # until the next fit, when an action has kept this one from refilling the review's queue


def exit_on_signals() -> None:
    """In place of RQ's handlers. To exit in this way releases the locks."""
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: sys.exit())


def refit_project(project: int) -> None:
    """The whole life of a process that a worker starts."""
    exit_on_signals()
    settings = worker_settings()
    try:
        refit(settings, connect_redis(settings), project)
    except RedisError:
        log.error("project %d: the full fit lost Redis, and will be started again", project)


def refit(settings: Settings, redis: Redis, project: int) -> None:
    with refit_lease(redis, project, settings.lock_seconds) as ours:
        if ours:
            _Refit(settings, redis, project).run()


class _Refit:
    def __init__(self, settings: Settings, redis: Redis, project: int) -> None:
        self.settings, self.store, self.queue = settings, Store(redis, project), ProjectQueue(redis, project)
        self.make_fit: Callable[[], FullFit] | None = None
        self.rules_digest, self.more_to_write = "", True

    def run(self) -> None:
        if not self._run_in_job(self._begin) or not self.make_fit:
            return
        try:
            fit = self.make_fit()
        except RedisError:
            raise
        except Exception as error:  # the project shows it, and its votes go on under the last fit
            self._run_in_job(partial(self._fail, log_error(error, self.store.project)))
            return
        log.info("project %d: fitted in full; %.2f s", self.store.project, fit.seconds)
        deadline = time.monotonic() + max(self.settings.slice_seconds, WRITE_TIME_FACTOR * fit.seconds)
        while self._run_in_job(partial(self._write, fit)) and self.more_to_write:
            if fit.saved and time.monotonic() > deadline:
                return

    def _run_in_job(self, step: RefitStep) -> bool:
        """False if the project has failed, gone or become small. A job may also end early, in a long read."""
        done = False

        def run_step(sync: Sync, inputs: JobInputs) -> None:
            nonlocal done
            step(sync, inputs)
            done = True

        while not done:
            time.sleep(self.queue.recheck_in() or 0)
            run_job(self.settings, self.store.redis, self.store.project, run_step)
            state = self.store.state()
            if not state or state.health.failures or not is_large(state, self.settings):
                return False
        return True

    def _begin(self, sync: Sync, inputs: JobInputs) -> None:
        if sync.refit_is_due:
            self.rules_digest = inputs.rules_digest
            self.make_fit = partial(FullFit, inputs.frozen(), self.store, large=True)

    def _fail(self, message: str, sync: Sync, inputs: JobInputs) -> None:
        if inputs.rules_digest == self.rules_digest:  # or the next fit may well succeed
            sync.state.judging.refit_error = message
            sync.state.judging.refit_after = time.time() + self.settings.interval

    def _write(self, fit: FullFit, sync: Sync, inputs: JobInputs) -> None:
        same_rules = inputs.rules_digest == self.rules_digest
        self.more_to_write = same_rules and not fit.write(inputs, sync.writer, sync.write_limit(0, patient=True))
        if fit.saved:
            sync.keep_borderline(fit)
        if fit.refill.warnings:  # or it would be fitted again and again, with no pause
            sync.state.judging.refit_after = time.time() + self.settings.interval
        elif fit.refill.unfinished:
            sync.state.judging.refit_after = time.time() + RETRY_SECONDS
