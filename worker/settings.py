"""RQ's settings, for teams that start workers with RQ's own command. From the repository's root:

    rq worker --config worker.settings --worker-class crowdjury.live.worker.Worker

`crowdjury worker` is the same worker, and also outlives a restart of Redis.
"""

from crowdjury.live.jobs.queue import QUEUE
from crowdjury.settings import load_settings

_settings = load_settings()

REDIS_URL = _settings.redis_address
QUEUES = [QUEUE]
DICT_CONFIG = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "loggers": {
        "crowdjury": {"level": _settings.log_level.upper(), "handlers": ["stderr"]},
        "urllib3": {"level": "ERROR"},
    },
}
