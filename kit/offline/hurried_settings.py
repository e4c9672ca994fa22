"""Django settings for the tests' Label Studio, which is quicker under a crowd and may lose data in a crash.

The demo and the benchmarks do without them, and so meet the SQLite locking that users have.
"""

# ruff: noqa: F403, F405
import os

from core.settings.base import *  # first, because the next module reads Django's settings as it loads
from offline_settings import *

if DJANGO_DB == DJANGO_DB_SQLITE:
    DATABASES["default"]["OPTIONS"]["init_command"] = "PRAGMA synchronous=OFF; PRAGMA journal_mode=WAL"
# Each new connection parses the whole schema, and the last one to close writes the journal back.
DATABASES["default"]["CONN_MAX_AGE"] = None
LOGGING["loggers"]["django"]["handlers"] = []  # the root's handler writes each line already

# Only one of its threads runs at a time, and passing the interpreter's lock between cores is slow.
if hasattr(os, "sched_setaffinity"):
    _cores = sorted(os.sched_getaffinity(0))
    _number = int(os.environ.get("PYTEST_XDIST_WORKER", "0").removeprefix("gw"))
    os.sched_setaffinity(0, {_cores[min(_number, len(_cores) - 1)]})
