"""Fit a large project in full, beside the jobs that judge its votes.

The fit is worked out without the project's lock. To begin it and to write it, the refit takes turns at the lock,
and each turn is an ordinary job that ends with one step of the refit.
"""

import logging
import signal
import sys
import time
from collections.abc import Callable
from functools import partial

from redis import Redis, RedisError

from crowdjury.live.jobs.job import describe, run_job, worker_settings
from crowdjury.live.jobs.queue import ProjectQueue, refit_lease
from crowdjury.live.stored.store import Store, connect_redis
from crowdjury.live.syncing.full_fit import FullFit
from crowdjury.live.syncing.inputs import JobInputs
from crowdjury.live.syncing.sync import Step, Sync, is_large
from crowdjury.settings import Settings

log = logging.getLogger(__name__)

WRITING = 10  # times the fit's own time, after which the next fit takes over what is left to write
HELD_UP = 5  # seconds until the next fit, when an action has kept this one from refilling the review's queue


def refit_project(project: int) -> None:
    """The whole life of a process that a worker starts."""
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: sys.exit())  # which releases the locks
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
        self.settings, self.store, self.hints = settings, Store(redis, project), ProjectQueue(redis, project)
        self.start: Callable[[], FullFit] | None = None
        self.rules, self.goes_on = "", True

    def run(self) -> None:
        if not self._take_turn(self._begin) or not self.start:
            return
        try:
            fit = self.start()
        except RedisError:
            raise
        except Exception as error:  # the project shows it, and its votes go on under the last fit
            self._take_turn(partial(self._fail, describe(error, self.store.project)))
            return
        log.info("project %d: fitted in full; %.2f s", self.store.project, fit.seconds)
        deadline = time.monotonic() + max(self.settings.slice_seconds, WRITING * fit.seconds)
        while self._take_turn(partial(self._write, fit)) and self.goes_on:
            if fit.saved and time.monotonic() > deadline:
                return

    def _take_turn(self, step: Step) -> bool:
        """False if the project has failed, gone or become small. A job may also end early, in a long read."""
        taken = False

        def noted(sync: Sync, basis: JobInputs) -> None:
            nonlocal taken
            step(sync, basis)
            taken = True

        while not taken:
            time.sleep(self.hints.recheck_in() or 0)
            run_job(self.settings, self.store.redis, self.store.project, noted)
            state = self.store.state()
            if not state or state.health.failures or not is_large(state, self.settings):
                return False
        return True

    def _begin(self, sync: Sync, basis: JobInputs) -> None:
        if sync.refit_is_due:
            self.rules = basis.rules_digest
            self.start = partial(FullFit, basis.frozen(), self.store, large=True)

    def _fail(self, message: str, sync: Sync, basis: JobInputs) -> None:
        if basis.rules_digest == self.rules:  # or the next fit may well succeed
            sync.last.refit_error, sync.last.refit_after = message, time.time() + self.settings.interval

    def _write(self, fit: FullFit, sync: Sync, basis: JobInputs) -> None:
        self.goes_on = basis.rules_digest == self.rules and not fit.write(
            basis, sync.writer, sync.pace(0, patient=True)
        )
        if fit.saved:
            sync.keep_borderline(fit)
        if fit.refill.warnings:  # or it would be fitted again and again, with no pause
            sync.last.refit_after = time.time() + self.settings.interval
        elif fit.refill.unfinished:
            sync.last.refit_after = time.time() + HELD_UP
