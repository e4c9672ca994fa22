"""`make bench-live`: python -m benchmarks.live [latency] [join] [projects]. Give it an idle machine."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.live import load
from kit.redis_server import RedisServer
from kit.stack import serving
from kit.studio import label_studio

LOADS = {"latency": load.latency, "join": load.join, "projects": load.many_projects}

if __name__ == "__main__":
    for name in sys.argv[1:] or LOADS:
        with TemporaryDirectory() as scratch, RedisServer(folder := Path(scratch)) as redis:
            # Counting a vote's requests and a burst's jobs needs the timer out of the way.
            timer = {"CROWDJURY_INTERVAL": "3600"} if name == "join" else {}
            with label_studio(folder) as studio, serving(studio, folder, redis.url, **timer) as stack:
                LOADS[name](stack)
