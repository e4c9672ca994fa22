"""An RQ worker that also keeps the timer, polls Label Studio, and starts the full fits of large projects."""

import gc
import logging
import sys
import time
from multiprocessing import Process
from typing import Any

import rq
from redis import RedisError
from rq.serializers import JSONSerializer
from rq.worker_registration import register

from crowdjury import kinds
from crowdjury.errors import UserError
from crowdjury.live.jobs.job import worker_settings
from crowdjury.live.jobs.polling import Poller
from crowdjury.live.jobs.queue import ProjectQueue, claim_refit, discover_soon, open_queue, tick
from crowdjury.live.jobs.refit import exit_on_signals, refit_project
from crowdjury.live.messages.outbox import Outbox
from crowdjury.live.messages.sending import run_sender
from crowdjury.live.stored.locks import repeating
from crowdjury.live.stored.redis_faults import check_redis, explain
from crowdjury.live.stored.shared_config import publish, publish_port
from crowdjury.live.stored.store import connect_redis, known_projects

log = logging.getLogger(__name__)


class _UnforkedWorker(rq.SimpleWorker):
    """Runs each job in the worker's own process, and keeps up the heartbeat meanwhile, as a forking worker does."""

    def execute_job(self, job: Any, queue: Any) -> None:
        with repeating(self.heartbeat, self.job_monitoring_interval):
            super().execute_job(job, queue)


# macOS kills a forked process that calls its system libraries, as any HTTP request does (rq/rq#1418).
# RQ's SpawnWorker would import the engines anew for each job, and put Redis's password on a command line.
if sys.platform == "darwin":
    _Base = _UnforkedWorker
else:
    _Base = rq.Worker


class Worker(_Base):
    """For `rq worker --worker-class`. It reads only JSON jobs."""

    stopping = False
    refitting: Process | None = None  # RQ runs one job at a time, and votes must not wait for this one
    sending: Process | None = None  # votes must not wait for a message's receiver either

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        kwargs.update(serializer=JSONSerializer, log_job_description=False)
        super().__init__(*args, **kwargs)
        self.settings = worker_settings()
        self.poller = Poller(self.settings, self.connection)
        self.outbox = Outbox(self.settings)
        self.outbox.start()
        kinds.every()  # each job is a fork, and would otherwise import the engines anew
        gc.freeze()

    def register_birth(self) -> None:
        super().register_birth()
        discover_soon(self.connection)
        for project in known_projects(self.connection):  # no probe shows that our token, settings or version are new
            ProjectQueue(self.connection, project).backend_changed()

    def dequeue_job_and_maintain_ttl(self, timeout: int | None, max_idle_time: int | None = None) -> Any:
        while True:
            self._register_again()
            publish(self.connection)
            publish_port(self.connection, self.settings)
            tick(self.connection, self.settings)
            self.poller.poll()
            if self.stopping:  # RQ's signal handler raises an exception, which a probe takes for a fault of its own
                return None
            self._start_refit()
            self._start_sending()
            if timeout is None:  # burst mode
                for process in filter(None, (self.refitting, self.sending)):
                    process.join()
                return super().dequeue_job_and_maintain_ttl(None)
            if found := super().dequeue_job_and_maintain_ttl(1, max_idle_time=1):
                return found

    def _start_refit(self) -> None:
        if self.refitting and self.refitting.is_alive():
            return
        if self.refitting and self.refitting.exitcode:
            log.error("%s ended with status %d. Is there memory enough?", self.refitting.name, self.refitting.exitcode)
        self.refitting = None
        if (project := claim_refit(self.connection, self.settings)) is not None:
            name = f"The full fit of project {project}"
            self.refitting = Process(target=refit_project, args=[project], name=name, daemon=True)
            self.refitting.start()

    def _start_sending(self) -> None:
        if not (self.sending and self.sending.is_alive()) and self.outbox.has_due():
            self.sending = Process(target=run_sender, args=[self.settings], daemon=True)
            self.sending.start()

    def _register_again(self) -> None:
        """In an emptied Redis a heartbeat alone names no host, and the container's health check looks for that."""
        register(self)
        self.connection.hset(self.key, mapping={"hostname": self.hostname or "", "pid": self.pid or 0})

    def request_stop(self, signum: int, frame: Any) -> None:
        self.stopping = True
        super().request_stop(signum, frame)


def work() -> None:
    """Work until told to stop. RQ gives up when Redis goes away at a bad moment, so start it again."""
    pause = 1
    while True:
        worker = None
        try:
            redis = connect_redis(worker_settings())
            check_redis(worker_settings(), redis)
            worker = Worker([open_queue(redis)], connection=redis)
            log.info("worker ready")
            pause = 1
            worker.work(logging_level="WARNING")
        except (RedisError, UserError) as error:
            fault = explain(error, worker_settings()) if isinstance(error, RedisError) else error
            log.error("%s Trying again in %d s.", fault, pause)
        exit_on_signals()
        if worker and (worker.stopping or worker._stop_requested):
            return
        time.sleep(pause)
        pause = min(2 * pause, 10)
