from dataclasses import fields, replace

import pandas as pd
import pytest
from redis import Redis

from crowdjury.errors import UserError
from crowdjury.exporters.exports import export_all
from crowdjury.live.stored import results
from crowdjury.live.stored.results import load, read
from crowdjury.live.stored.store import LostLockError, Store
from crowdjury.model.flags import FLAG_COLUMNS
from crowdjury.model.tasks import Task
from crowdjury.readmodel import queries
from crowdjury.readmodel.queries import Query
from crowdjury.readmodel.result import CHANGED, SUMMED_UP
from kit.page_cases import CASES, case, publish

pytestmark = pytest.mark.slow


@pytest.fixture
def redis(redis_url):
    return Redis.from_url(redis_url)


@pytest.mark.parametrize("name", sorted(set(CASES) - {"no questions"}))
def test_a_saved_judgement_comes_back_whole_and_gives_the_same_exports(redis, name):
    original, loaded = case(name)[1], load(publish(redis, name))
    loaded = replace(loaded, workers=loaded.workers.drop(columns=list(FLAG_COLUMNS)))
    for field in fields(original):
        before, after = getattr(original, field.name), getattr(loaded, field.name)
        if isinstance(before, pd.DataFrame):
            before = before.drop(columns=SUMMED_UP if field.name == "answers" else [])
            before, after = (table.where(table.notna(), None) for table in (before, after))
            pd.testing.assert_frame_equal(after, before, check_index_type=False, check_column_type=False)
        elif field.name not in ("probabilities", "fitted", "to_hand_on"):
            assert after == before, field.name
    assert export_all(loaded) == export_all(original)


def first_item(result):
    return [result.rows("ranking", [0])[0][name] for name in ("item", "group")]


def test_long_items_stay_out_of_the_database_and_come_back_whole(redis):
    store = publish(redis, "two questions")
    assert b"at length" not in b"".join(redis.hvals(store.key(results.KEY)))
    with read(store) as result:
        assert first_item(result) == case("two questions")[1].ranking.loc[0, ["item", "group"]].tolist()


def test_a_task_edited_since_it_was_judged_never_passes_for_the_item_that_was(redis):
    store = publish(redis, "preferences")
    store.save(store.state(), [Task(1, {"answer1": "edited", "answer2": "edited"})])
    assert load(store).tasks.loc[0, "left"] == case("preferences")[1].tasks.loc[0, "left"]


def test_a_read_that_a_save_overtakes_sees_one_result_and_exports_no_lost_item(redis):
    store = publish(redis, "two questions")
    with read(store) as result:
        publish(redis, "cycle")
        assert result.size("statuses") == result.summary.tasks > 3
        assert CHANGED in first_item(result)
        with pytest.raises(UserError, match="changed since"):
            result.judgement()
    with read(store) as result:
        assert result.size("statuses") == result.summary.tasks == 3
    assert not redis.exists(store.key(results.ITEMS))


def test_tasks_are_filtered_by_verdict_annotator_and_text(redis):
    judgement = case("labels")[1]
    expected = {
        ("verdict", "Neutral"): set(judgement.tasks.query("verdict == 'Neutral'")["task"]),
        ("worker", 3): set(judgement.answers.query("worker == 3")["task"]),
        ("text", "FAINTLY neg"): {task for task, data in judgement.data.items() if "faintly neg" in data["text"]},
    }
    with read(publish(redis, "labels")) as result:

        def found(**filters):
            tasks = {row["task"] for row in queries.tasks(result, Query(**filters), range(1000))}
            assert sum(count for *_, count in queries.task_counts(result, Query(**filters))) == len(tasks)
            return tasks

        for (name, value), tasks in expected.items():
            assert set() < found(**{name: value}) == tasks
        assert found(verdict="Neutral", worker=3) == expected["verdict", "Neutral"] & expected["worker", 3]
        assert found(text="%") == found(text="text") == found(verdict="' OR 1 --") == set()


def test_the_filter_by_verdict_gives_away_no_verdict_that_waits_for_the_review(redis):
    with read(publish(redis, "reviewed")) as result:
        verdicts = [Query(verdict=verdict) for verdict, _ in result.summary.questions[0].verdicts]
        found = {row["task"] for query in verdicts for row in queries.tasks(result, query, range(1000))}
        assert found
        assert result.summary.review.waiting
        assert not found & set(result.summary.review.waiting)


def test_a_job_that_lost_its_lock_saves_nothing(redis):
    with pytest.raises(LostLockError):
        results.save(Store(redis, 1, "stale token"), case("cycle")[1])
    assert load(Store(redis, 1)) is None


def test_a_result_of_another_format_counts_as_none(redis):
    store = publish(redis, "cycle")
    redis.hset(store.key(results.KEY), "head", '{"summary": 1}')
    with read(store) as result:
        assert result is None
