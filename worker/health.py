"""The container's health check: succeeds while a worker on this host keeps its heartbeat in Redis."""

import socket
import sys

from redis import RedisError

from crowdjury.live.jobs.queue import live_workers
from crowdjury.live.stored.redis_faults import explain
from crowdjury.live.stored.store import connect_redis
from crowdjury.settings import load_settings

settings = load_settings()
try:
    workers = live_workers(connect_redis(settings, timeout=5))
except RedisError as error:
    sys.exit(explain(error, settings))
sys.exit(not any(worker.hostname == socket.gethostname() for worker in workers))
