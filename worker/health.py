"""The container's health check: succeeds while a worker on this host keeps its heartbeat in Redis."""

import socket
import sys
from datetime import UTC, datetime, timedelta

from redis import RedisError
from rq import Worker

from crowdjury.live.jobs.queue import open_queue
from crowdjury.live.stored.redis_faults import explain
from crowdjury.live.stored.store import connect_redis
from crowdjury.settings import load_settings

# A busy worker beats every 30 s.
recently = datetime.now(UTC) - timedelta(seconds=90)
settings = load_settings()
try:
    workers = Worker.all(queue=open_queue(connect_redis(settings, timeout=5)))
except RedisError as error:
    sys.exit(explain(error, settings))
beats = [worker.last_heartbeat for worker in workers if worker.hostname == socket.gethostname()]
sys.exit(not any(beat and beat > recently for beat in beats))
