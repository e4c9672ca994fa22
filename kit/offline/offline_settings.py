"""Django settings for a Label Studio that calls nobody. Some of its calls have no environment switch."""

# ruff: noqa: E402, F403, F405
import gc
from collections.abc import Callable
from socketserver import StreamRequestHandler
from typing import Any

from core.settings import base

base.LATEST_VERSION_CHECK = False  # older versions ignore the environment's switch

from core.settings.base import *  # first, because the next module reads Django's settings as it loads
from label_studio.core.settings.label_studio import *

# It pings a Redis on localhost as it starts, and would hand its background work to any that answered.
RQ_QUEUES = {queue: {"UNIX_SOCKET_PATH": f"{BASE_DATA_DIR}/absent.sock", "DB": 0} for queue in RQ_QUEUES}
MIDDLEWARE = ["offline_settings.without_tips", *MIDDLEWARE]
# The accounts are throwaway, and a crowd of them signs up at once.
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Django makes objects by the thousand for each query, and collects garbage far more often than it needs to.
gc.set_threshold(100_000)
# Django's server sends a reply in pieces, and each reply would wait 40 ms for the first piece to be acknowledged.
StreamRequestHandler.disable_nagle_algorithm = True


def without_tips(inner: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """The pages ask for tips, which the server would fetch from GitHub."""
    from django.http import HttpResponseNotFound

    return lambda request: HttpResponseNotFound() if request.path.startswith("/heidi-tips") else inner(request)
