"""An RQ worker that also keeps the timer."""

import gc
import logging
import time
from importlib import import_module
from typing import Any

import rq
from redis import RedisError
from rq.serializers import JSONSerializer
from rq.worker_registration import register

from crowdjury.live.job import worker_settings
from crowdjury.live.queue import discover_soon, open_queue, tick
from crowdjury.live.shared_config import publish
from crowdjury.live.store import connect_redis

log = logging.getLogger(__name__)

# Each job is a fork, and would otherwise import these anew.
_PRELOADED = ("networkx", "scipy.optimize", "scipy.sparse.csgraph", "scipy.sparse.linalg", "scipy.stats")


class Worker(rq.Worker):
    """For `rq worker --worker-class`. It reads only JSON jobs."""

    stopping = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        kwargs.update(serializer=JSONSerializer, log_job_description=False)
        super().__init__(*args, **kwargs)
        self.settings = worker_settings()
        for module in _PRELOADED:
            import_module(module)
        gc.freeze()

    def register_birth(self) -> None:
        super().register_birth()
        discover_soon(self.connection)

    def dequeue_job_and_maintain_ttl(self, timeout: int | None, max_idle_time: int | None = None) -> Any:
        while True:
            register(self)  # again, in case Redis was emptied
            publish(self.connection)
            tick(self.connection, self.settings)
            if timeout is None:  # burst mode
                return super().dequeue_job_and_maintain_ttl(None)
            if found := super().dequeue_job_and_maintain_ttl(1, max_idle_time=1):
                return found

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
            worker = Worker([open_queue(redis)], connection=redis)
            log.info("worker ready")
            pause = 1
            worker.work(logging_level="WARNING")
        except RedisError:
            log.error("cannot reach Redis; trying again in %d s", pause)
        if worker and (worker.stopping or worker._stop_requested):
            return
        time.sleep(pause)
        pause = min(2 * pause, 10)
