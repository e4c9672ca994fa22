"""A real worker on a real Redis that is restricted or emptied, or on a system where it may not fork."""

import re
import subprocess
import sys

import pytest
from redis import Redis, RedisError

from crowdjury.errors import UserError
from crowdjury.live.jobs.queue import open_queue
from crowdjury.live.stored.redis_faults import check_redis, explain
from crowdjury.live.stored.shared_config import with_workers_port
from crowdjury.live.stored.store import connect_redis
from crowdjury.settings import Settings
from kit.dashboard import logged_in
from kit.processes import ROOT, free_port, plain_environment, running, wait_for

pytestmark = pytest.mark.slow

ADVISED = "~crowdjury:* ~rq:* &rq:* +@all -@dangerous +info"
AS_ON_MACOS = """
import os, sys, crowdjury.live.jobs.job, crowdjury.live.stored.shared_config
system, sys.platform = sys.platform, "darwin"
import crowdjury.live.worker
sys.platform = system
del os.fork
crowdjury.live.worker.work()
"""
TOLD_TO_STOP = """
import signal
from unittest.mock import Mock
from redis import TimeoutError
from crowdjury.live import worker
from crowdjury.live.jobs.polling import Poller
from crowdjury.live.stored.state import State
from crowdjury.live.stored.store import Store

signals = [signal.SIGTERM]  # a second would force it

def stop(*_):
    if signals:
        signal.raise_signal(signals.pop())

{when}
worker.work()
"""
AWKWARD_MOMENTS = {
    "in a probe": "Store.state, Poller._ask, Poller.poll = lambda _: State(), stop, lambda poller: poller.probe(7)",
    "waiting for Redis": "Poller.poll, worker.time = Mock(side_effect=TimeoutError), Mock(sleep=stop)",
}


@pytest.fixture
def user_with(redis_url):
    """Gives the address of a user with these access rules."""
    admin = Redis.from_url(redis_url)

    def make(rules):
        admin.execute_command("ACL", "SETUSER", "limited", "reset", "resetchannels", "on", ">secret", *rules.split())
        return redis_url.replace("//", "//limited:secret@")

    yield make
    admin.acl_deluser("limited")
    admin.acl_log_reset()


def check(url):
    settings = Settings(redis_url=url)
    return check_redis(settings, connect_redis(settings))


@pytest.mark.parametrize(
    "rules",
    [
        "~other:* &* +@all",
        "~crowdjury:* &* +@all",
        *(f"~* &* +@all -{no}" for no in ("evalsha", "multi")),
    ],
)
def test_an_acl_refusal_is_named_with_the_rules_to_give(rules, user_with):
    with pytest.raises(UserError, match=re.escape(ADVISED)):
        check(user_with(rules))


def test_a_redis_that_keeps_its_version_to_itself_is_accepted(user_with):
    assert check(user_with("~* &* +@all -info")) == "answers"


def test_the_server_names_an_acl_refusal_too(user_with):
    reply = logged_in(Settings(redis_url=user_with("+@all"))).post("/setup", json={"project": "7.1"})
    assert (reply.status_code, "ACL" in reply.json["error"]) == (503, True)


def test_a_wrong_password_and_a_wrong_database_are_named(user_with, redis_url):
    with pytest.raises(UserError, match="refused the login"):
        check(user_with(ADVISED).replace("secret", "wrong"))
    with pytest.raises(UserError, match="no database of that number"):
        check(redis_url.removesuffix("0") + "99")


def test_a_server_that_is_too_old_is_named(redis_url):
    with pytest.raises(RedisError) as unknown_option:
        Redis.from_url(redis_url).execute_command("SET", "key", 1, "AN-OPTION-OF-A-LATER-VERSION")
    assert "too old" in explain(unknown_option.value, Settings())


@pytest.mark.parametrize("start", [("-m", "crowdjury", "worker"), ("-c", AS_ON_MACOS)], ids=["forking", "unforked"])
def test_a_worker_with_the_advised_rules_takes_jobs_and_is_healthy_after_a_flush(start, user_with, redis_url, tmp_path):
    url, admin = user_with(ADVISED), Redis.from_url(redis_url)
    variables = {"REDIS_URL": url, "LABEL_STUDIO_API_KEY": "x", "LABEL_STUDIO_URL": f"http://127.0.0.1:{free_port()}"}

    variables["CROWDJURY_PORT"] = "9191"

    def healthy():
        command = [sys.executable, ROOT / "worker" / "health.py"]
        return subprocess.run(command, env=plain_environment() | variables, check=False).returncode == 0

    def takes_a_job():
        queue = open_queue(admin)
        job = queue.enqueue("crowdjury.live.jobs.job.probe", result_ttl=60)
        assert "Cannot reach Label Studio" in wait_for(job.latest_result, "the job's result").return_value

    with running([sys.executable, *start], tmp_path / "worker.log", variables):
        takes_a_job()
        admin.flushall()
        wait_for(healthy, "the worker to be healthy again", 30)
        takes_a_job()
        assert with_workers_port(Settings(redis_url=url)).own_url == "http://127.0.0.1:9191"
        assert with_workers_port(Settings(redis_url=url, port=9090)).port == 9090
        assert {refused["object"] for refused in admin.acl_log()} <= {"client|list"}  # which RQ does without
    assert not healthy()


@pytest.mark.parametrize("when", AWKWARD_MOMENTS.values(), ids=AWKWARD_MOMENTS)
def test_a_worker_stops_cleanly_whenever_it_is_told_to(when, redis_url, tmp_path):
    variables = {"REDIS_URL": redis_url, "LABEL_STUDIO_API_KEY": "x"}
    variables["LABEL_STUDIO_URL"] = f"http://127.0.0.1:{free_port()}"
    with running([sys.executable, "-c", TOLD_TO_STOP.format(when=when)], tmp_path / "worker.log", variables) as worker:
        assert worker.wait(60) == 0
