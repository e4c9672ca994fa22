import math

import pytest
from redis import Redis

from crowdjury.labelstudio.predictions import Change, NewPrediction
from crowdjury.live.stored.state import State
from crowdjury.live.stored.store import LostLockError, Store, lock_key
from crowdjury.live.syncing.mirror import Mirror
from crowdjury.live.syncing.plan import Edit, Slots
from crowdjury.live.syncing.writer import Writer
from crowdjury.model.tasks import Prediction
from kit.builders import task
from kit.memory_studio import MemoryStudio

TASKS = [task(number, "Y") for number in range(1, 7)]
NEW, OPEN = NewPrediction(0.5, []), Slots(3, False, 1)
SLOTS, PREDICTION = ("PATCH", "/api/tasks/1/"), ("POST", "/api/predictions/")


@pytest.fixture
def writer(redis_url):
    redis = Redis.from_url(redis_url)
    redis.set(lock_key(7), "ours")
    mirror = Mirror(MemoryStudio(TASKS), Store(redis, 7, "ours"), State())
    mirror.catch_up(mirror.client.counts(7), math.inf)
    return Writer(mirror)


def apply(writer, tasks, blind=True, may_go_on=True, **writes):
    return len(writer.apply([Edit(Change.VOTES, each, **writes) for each in tasks], blind, lambda edit: may_go_on))


@pytest.mark.parametrize(("blind", "order"), [(True, [SLOTS, PREDICTION]), (False, [PREDICTION, SLOTS])])
def test_a_task_is_reopened_first_unless_that_would_show_its_verdict(writer, blind, order):
    assert apply(writer, TASKS[:1], blind, slots=OPEN, write=NEW) == 0
    assert writer.client.sent == order
    assert writer.store.tasks() == list(writer.client.tasks.values())


def test_many_new_predictions_go_in_bulk_and_those_that_it_drops_one_by_one(writer):
    writer.client.dropped_in_bulk = {4}
    assert apply(writer, TASKS, write=NEW) == 0
    assert writer.client.sent == [("POST", "/api/projects/7/import/predictions"), PREDICTION]
    assert [len(each.ours) for each in writer.store.tasks()] == [1] * 6


def test_a_job_that_is_out_of_time_still_makes_one_edit(writer):
    assert apply(writer, TASKS, may_go_on=False, slots=OPEN) == 5
    assert writer.client.sent == [SLOTS]


def test_a_task_deleted_meanwhile_leaves_the_mirror(writer):
    del writer.client.tasks[1]
    assert apply(writer, TASKS[:2], slots=OPEN) == 2
    assert 1 not in writer.store.task_ids()


def test_a_prediction_deleted_meanwhile_leaves_the_mirror_and_its_task_stays(writer):
    writer.mirror.put(
        [task(1, "Y", predictions=[{"id": 5, "model_version": "crowdjury"}])],
    )
    assert apply(writer, TASKS[:1], keep=Prediction.of(5, None, None), write=NEW) == 1
    assert writer.store.tasks([1])[0].ours == ()


def test_a_job_that_lost_its_lock_writes_nothing(writer):
    writer.store.redis.set(lock_key(7), "another job's")
    with pytest.raises(LostLockError):
        apply(writer, TASKS[:1], slots=OPEN)
    assert writer.client.sent == []
