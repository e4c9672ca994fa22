"""The container's health check: succeeds while a worker on this host keeps its heartbeat in Redis."""

import socket
import sys
from datetime import UTC, datetime, timedelta

from rq import Worker

from crowdjury.live.queue import open_queue
from crowdjury.live.store import connect_redis
from crowdjury.settings import load_settings

# A busy worker beats every 30 s.
recently = datetime.now(UTC) - timedelta(seconds=90)
workers = Worker.all(queue=open_queue(connect_redis(load_settings(), timeout=5)))
beats = [worker.last_heartbeat for worker in workers if worker.hostname == socket.gethostname()]
sys.exit(not any(beat and beat > recently for beat in beats))
