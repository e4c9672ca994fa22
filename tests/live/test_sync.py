import pytest
from redis import Redis

from crowdjury.errors import UserError
from crowdjury.labelstudio.record import Record
from crowdjury.live.jobs.queue import ProjectQueue
from crowdjury.live.judgement.judging import judge_tasks
from crowdjury.live.stored.state import State
from crowdjury.live.stored.store import Store
from crowdjury.live.syncing.sync import NotOursError, Sync
from crowdjury.settings import Settings
from kit.builders import AGREED, task
from kit.memory_studio import MemoryStudio


@pytest.fixture
def sync(redis_url):
    rows = enumerate(["YN", *AGREED], 1)
    studio = MemoryStudio([task(number, votes, overlap=len(votes), is_labeled=True) for number, votes in rows])
    redis = Redis.from_url(redis_url)
    return Sync(Settings(), studio, Store(redis, 7), State(), ProjectQueue(redis, 7))


def with_policy(sync, **policy):
    sync.client.policy, sync.state.project.backend_read_at = policy, 0
    return sync.run()


def test_a_project_is_in_step_only_once_a_pass_writes_nothing(sync):
    assert not sync.run()
    assert not sync.client.tasks[1].is_labeled and all(each.ours for each in sync.client.tasks.values())
    sync.client.sent.clear()
    assert sync.run() and sync.client.sent == []


def test_nothing_is_judged_again_until_something_changes(sync, monkeypatch):
    sync.run(), sync.run()
    judged = []
    monkeypatch.setattr(
        "crowdjury.live.syncing.inputs.judge_tasks",
        lambda *args, **more: judged.append(args) or judge_tasks(*args, **more),
    )
    assert sync.run() and not judged
    with_policy(sync, confidence=0.8)
    assert len(judged) == 1


def test_a_project_that_is_only_watched_has_no_task_reopened(sync):
    sync.client.label = None
    sync.client.add_backend()
    sync.run()
    assert sync.client.tasks[1].is_labeled and sync.client.tasks[1].ours


@pytest.mark.parametrize("record", [Record(), Record(connected=True, leaving=True)])
def test_a_project_that_is_disconnected_or_on_its_way_out_is_left_alone(sync, record):
    sync.client.record = record
    with pytest.raises(NotOursError):
        sync.run()
    assert sync.client.sent == []


@pytest.mark.parametrize("bad", [{"min_votes": 9}, {"questions": {"label": {"engine": "none"}}}])
def test_a_bad_policy_stops_a_new_project_but_a_known_one_keeps_its_last_good_policy(sync, bad):
    with pytest.raises(UserError):
        with_policy(sync, **bad)
    with_policy(sync, max_votes=5)
    with_policy(sync, **bad)
    assert sync.state.judging.policy["max_votes"] == 5 and "last good policy" in sync.state.health.policy_error
    with_policy(sync, max_votes=5)
    assert not sync.state.health.policy_error


def test_a_review_project_is_left_alone_even_with_our_backend(sync):
    sync.client.details["description"] = "crowdjury's blind review of project 3."
    with pytest.raises(NotOursError):
        sync.run()


def test_a_new_project_with_an_old_ones_number_inherits_nothing(sync):
    sync.run()
    sync.client.details["created_at"], sync.client.tasks = "2026-02-02", {1: task(1, "")}
    sync.client.updated_at.clear()
    with pytest.raises(NotOursError):
        sync.run()
    sync.client.add_backend()
    sync.run()
    assert [each.annotations for each in sync.store.tasks()] == [()]
