import math

import pytest
from msgspec.structs import replace
from redis import Redis

from crowdjury.live.stored.state import State
from crowdjury.live.stored.store import Store
from crowdjury.live.syncing.mirror import DRIFT_PATIENCE, LOOK_BACK, Mirror
from crowdjury.model.tasks import Prediction
from kit.builders import task
from kit.memory_studio import MemoryStudio


@pytest.fixture
def mirror(redis_url):
    studio = MemoryStudio([task(number, "Y") for number in range(1, 6)], page_size=2)
    return Mirror(studio, Store(Redis.from_url(redis_url), 7), State())


def catch_up(mirror, deadline=math.inf):
    return mirror.catch_up(mirror.client.counts(7), deadline)


def is_true(mirror):
    return mirror.store.tasks() == list(mirror.client.tasks.values()) and mirror.tally == mirror.client.counts(7)


def test_a_first_read_that_runs_out_of_time_goes_on_where_it_stopped(mirror):
    assert not catch_up(mirror, deadline=0)
    assert mirror.state.health.progress == "read 2 of 5 tasks"
    assert catch_up(mirror)
    assert is_true(mirror) and mirror.tasks_read == 5


def test_only_changed_tasks_are_read_again_even_those_stamped_just_behind_the_cursor(mirror):
    catch_up(mirror)
    mirror.client.put(task(3, "N"), seconds_ago=LOOK_BACK / 2)
    assert catch_up(mirror)
    assert is_true(mirror) and mirror.tasks_read == 6


def test_reading_an_unchanged_task_again_asks_for_no_new_judgement(mirror):
    catch_up(mirror)
    mirror.position.stale = False
    mirror.client.put(mirror.client.tasks[3])
    catch_up(mirror)
    assert not mirror.position.stale


def test_deleted_tasks_and_bulk_predictions_are_found_by_the_counts(mirror):
    catch_up(mirror)
    tasks = mirror.client.tasks
    del tasks[2]
    tasks[4] = replace(tasks[4], ours=(Prediction.of(1, 0.5, []),))
    assert catch_up(mirror)
    assert is_true(mirror) and mirror.tasks_read == 5


def test_counts_that_stay_wrong_start_a_full_read_but_not_at_once(mirror):
    catch_up(mirror)
    mirror.client.tasks[3] = task(3, "YN")
    assert catch_up(mirror) and catch_up(mirror) and not is_true(mirror)
    mirror.position.drift_since -= 2 * DRIFT_PATIENCE
    mirror.position.full_read_at -= 2 * DRIFT_PATIENCE
    assert not catch_up(mirror)
    assert catch_up(mirror) and is_true(mirror)


def test_a_routine_read_holds_nothing_up_and_finds_what_no_count_shows(mirror):
    catch_up(mirror)
    mirror.client.tasks[3] = task(3, "N")
    mirror.check_every(0)
    assert catch_up(mirror, deadline=0) and not is_true(mirror)
    assert mirror.continue_full_read(mirror.tally, lambda: False) and is_true(mirror)
