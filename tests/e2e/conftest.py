import sys
from pathlib import Path

import pytest

from kit.processes import ROOT
from kit.stack import Stack
from tests.e2e.projects import Projects

RQ_WORKER = [str(Path(sys.executable).with_name("rq")), "worker", "--path", str(ROOT), "--config", "worker.settings"]
RQ_WORKER += ["--worker-class", "crowdjury.live.worker.Worker"]


@pytest.fixture(scope="module")
def stack(studio, redis_server, tmp_path_factory):
    """Our server and a real `rq worker`. The timer is too slow to help, so it is webhooks that drive the tests."""
    redis_server.client.flushall()
    with Stack(studio, tmp_path_factory.mktemp("stack"), redis_server.url, CROWDJURY_INTERVAL="600") as running:
        running.start_worker(RQ_WORKER)
        running.start_server()
        yield running


@pytest.fixture
def projects(stack):
    """Makes projects, and deletes them afterwards so that no later worker finds them."""
    with Projects(stack) as made:
        yield made
