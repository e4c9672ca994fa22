import json
import zlib

import pytest
from redis import Redis

from crowdjury.live.jobs.queue import ProjectQueue, open_queue, tick
from crowdjury.live.stored.state import ProjectState, State
from crowdjury.live.stored.store import LostLockError, Store, lock_key
from crowdjury.settings import Settings


@pytest.fixture
def redis(redis_url):
    return Redis.from_url(redis_url)


def take_job(redis):
    return redis.lpop(open_queue(redis).key)


def test_many_hints_queue_one_json_job_for_each_project(redis):
    for project in [7, 8] * 50:
        ProjectQueue(redis, project).add()
    stored = [json.loads(zlib.decompress(redis.hget(job.key, "data"))) for job in open_queue(redis).jobs]
    assert stored == [["crowdjury.live.jobs.job.sync_project", None, [project], {}] for project in (7, 8)]


def test_hints_during_a_job_cause_exactly_one_more_and_only_after_it(redis):
    queue = ProjectQueue(redis, 7)
    queue.add()
    take_job(redis)
    with queue.job_lock(30) as token, queue.job_lock(30) as rival:
        assert (bool(token), rival) == (True, None)
        queue.add()
        queue.add()
        assert take_job(redis) is None
    assert take_job(redis)
    with queue.job_lock(30):
        pass
    assert take_job(redis) is None


def test_a_job_without_its_lock_writes_nothing_to_redis(redis):
    with ProjectQueue(redis, 7).job_lock(30) as token:
        store = Store(redis, 7, token)
        store.save(State(project=ProjectState(title="kept")))
        redis.set(lock_key(7), "another job's")
        with pytest.raises(LostLockError):
            store.save(State(project=ProjectState(title="stale")))
    assert (store.state().project.title, redis.get(lock_key(7))) == ("kept", b"another job's")


def test_the_timer_queues_what_is_due_once_and_looks_for_projects_in_an_empty_redis(redis):
    ProjectQueue(redis, 7).come_back_in(-1)
    ProjectQueue(redis, 8).come_back_in(60)
    for _ in range(3):
        tick(redis, Settings())
    assert [job.rpartition("-")[0] for job in open_queue(redis).job_ids] == ["project-7", "discover"]
