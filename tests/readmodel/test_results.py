import json
from dataclasses import fields

import pandas as pd
import pytest
from redis import Redis

from crowdjury.errors import UserError
from crowdjury.exporters.exports import export_all
from crowdjury.live import results
from crowdjury.live.results_reader import CHANGED, load, read
from crowdjury.live.store import LostLockError, Store
from crowdjury.model.tasks import Task
from kit.page_cases import CASES, case, publish


@pytest.fixture
def redis(redis_url):
    return Redis.from_url(redis_url)


@pytest.mark.parametrize("name", sorted(set(CASES) - {"no questions"}))
def test_a_saved_judgement_comes_back_whole_and_gives_the_same_exports(redis, name):
    original, loaded = case(name)[1], load(publish(redis, name))
    for field in fields(original):
        before, after = getattr(original, field.name), getattr(loaded, field.name)
        if isinstance(before, pd.DataFrame):
            before, after = (table.where(table.notna(), None) for table in (before, after))
            pd.testing.assert_frame_equal(after, before, check_index_type=False, check_column_type=False)
        elif field.name != "probabilities":
            assert after == before, field.name
    assert export_all(loaded) == export_all(original)


def test_the_result_is_json_and_holds_no_second_copy_of_long_items_or_prompts(redis):
    store = publish(redis, "two questions")
    saved = [json.loads(value) for value in redis.hvals(store.key(results.KEY))]
    assert "at length" not in json.dumps(saved)
    [row] = read(store, lambda result: result.rows("ranking", [0]))
    assert [row["item"], row["group"]] == case("two questions")[1].ranking.loc[0, ["item", "group"]].tolist()


def test_a_task_edited_since_it_was_judged_never_passes_for_the_item_that_was(redis):
    store = publish(redis, "preferences")
    store.save(store.state(), [Task(1, {"answer1": "edited", "answer2": "edited"})])
    assert read(store, lambda result: result.rows("tasks", [0]))[0]["left"] == CHANGED
    with pytest.raises(UserError, match="changed since"):
        load(store)


def test_a_smaller_result_leaves_nothing_of_the_one_before(redis):
    publish(redis, "labels", 1)
    replaced, fresh = publish(redis, "cycle", 1), publish(redis, "cycle", 2)
    assert sorted(redis.hkeys(replaced.key(results.KEY))) == sorted(redis.hkeys(fresh.key(results.KEY)))


def test_a_read_that_every_save_overtakes_still_sees_one_result(redis):
    store = publish(redis, "majority")
    names = iter(["cycle", "majority"] * 10)

    def use(result):
        publish(redis, next(names))
        return result.summary.tasks, len(result.rows("statuses", range(result.summary.tasks)))

    assert read(store, use) in [(3, 3), (30, 30)]


def test_a_job_that_lost_its_lock_saves_nothing(redis):
    with pytest.raises(LostLockError):
        results.save(Store(redis, 1, "stale token"), case("cycle")[1])
    assert load(Store(redis, 1)) is None


def test_a_result_of_another_format_counts_as_none(redis):
    store = publish(redis, "cycle")
    redis.hset(store.key(results.KEY), "head", '{"summary": 1}')
    assert read(store, lambda result: result) is None
