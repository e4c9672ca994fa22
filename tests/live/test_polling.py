"""The poller's decisions, on a clock of our own. What Label Studio's answers show is in tests/e2e/test_polling.py."""

import math
import time
from itertools import pairwise
from types import SimpleNamespace

import pytest
from msgspec.structs import replace
from redis import Redis

from crowdjury.labelstudio.http import LabelStudioError
from crowdjury.live.jobs import polling, queue
from crowdjury.live.jobs.polling import VOTING_SECONDS, Poller
from crowdjury.live.jobs.queue import ProjectQueue
from crowdjury.live.stored.state import Health, State
from crowdjury.live.stored.store import Store, lock_key
from crowdjury.settings import Settings


class Watched:
    """Project 7 and its review, 8, under a poller. It stands in for Label Studio, for the clock and for the jobs."""

    def __init__(self, redis):
        self.redis, self.store, self.queue = redis, Store(redis, 7), ProjectQueue(redis, 7)
        self.now, self.request_seconds, self.down = time.time(), 0.0, False
        self.votes, self.edits = {7: 0, 8: 0}, {7: 0, 8: 0}
        self.record, self.requests, self.jobs = 0, [], []
        self.pollers = [self.new_poller()]
        self.store.save(State(health=Health(synced_at=self.now)))

    def new_poller(self):
        poller = Poller(Settings(), self.redis)
        poller.client = self
        return poller

    def outlines(self, projects):
        return self._answer([self.votes[project] for project in projects])

    def latest_changes(self, project):
        return self._answer([self.votes[project], self.edits[project]])

    def copy_stamp(self, project):
        return self._answer(self.record)

    def _answer(self, answer):
        self.requests.append(self.now)
        self.now += self.request_seconds
        if self.down:
            raise LabelStudioError("Cannot reach Label Studio.")
        return answer

    def change_state(self, change):
        change(state := self.store.state())
        self.store.save(state)

    def add_review(self):
        self.change_state(lambda state: setattr(state.project, "record", replace(state.project.record, review=8)))
        self.run(400)

    def run(self, seconds):
        """Returns the seconds from now at which jobs were asked for."""
        began, self.requests, self.jobs = self.now, [], []
        while self.now < began + seconds:
            due = self.redis.zscore(queue.PROBES, 7) or math.inf
            self.now = max(self.now + 1, min(due, began + seconds))  # a worker looks every second
            for poller in self.pollers:
                poller.poll()
            if self.redis.delete("crowdjury:hints:7"):
                self.jobs.append(self.now - began)
        return self.jobs


@pytest.fixture
def idle(redis_url, monkeypatch):
    watched = Watched(Redis.from_url(redis_url))
    clock = SimpleNamespace(time=lambda: watched.now, monotonic=lambda: watched.now)
    for module in (polling, queue):
        monkeypatch.setattr(module, "time", clock)
    monkeypatch.setattr(polling, "copy_stamp", Watched.copy_stamp)
    watched.queue.start_probing()
    watched.run(400)
    return watched


def test_an_idle_project_costs_under_three_requests_a_minute_and_no_job_however_many_workers_there_are(idle):
    idle.pollers.append(idle.new_poller())
    assert (idle.run(480), len(idle.requests)) == ([], 18)
    idle.add_review()
    assert (idle.run(480), len(idle.requests)) == ([], 22)


@pytest.mark.parametrize("project", [7, 8])
@pytest.mark.parametrize("delay", [0, 30])
def test_votes_without_a_webhook_make_the_probes_fast_until_the_voting_stops(idle, project, delay):
    idle.add_review()
    idle.run(delay)
    idle.votes[project] += 1
    assert idle.run(30 if project == 7 else 60)
    for _ in range(8):
        idle.votes[project] += 1
        assert idle.run(10)[0] <= 2
    idle.run(VOTING_SECONDS)
    idle.run(240)
    assert len(idle.requests) == 11


def test_probes_stay_slow_while_webhooks_arrive_and_become_fast_once_they_stop(idle):
    def vote_for_a_minute(webhook):
        requests = []
        for _ in range(12):
            idle.votes[7] += 1
            idle.now += 0.01
            if webhook:
                idle.queue.saw_webhook()
            idle.run(5)
            requests += idle.requests
        return requests

    assert len(vote_for_a_minute(webhook=True)) <= 5
    vote_for_a_minute(webhook=False)
    assert max(after - before for before, after in pairwise(vote_for_a_minute(webhook=False))) < 2
    assert len(vote_for_a_minute(webhook=True)) <= 6


@pytest.mark.parametrize(("project", "seconds"), [(7, 60), (8, 120)])
def test_an_edit_that_changes_no_count_gets_one_job(idle, project, seconds):
    idle.add_review()
    idle.edits[project] += 1
    assert len(idle.run(seconds)) == 1
    assert idle.run(240) == []


def test_a_record_that_was_changed_from_elsewhere_gets_one_job(idle):
    idle.record += 1
    assert len(idle.run(240)) == 1


def test_a_job_that_is_writing_is_told_of_votes_but_not_of_its_own_writes(idle):
    idle.redis.set(lock_key(7), "a job's")
    idle.edits[7] += 1
    assert idle.run(120) == []
    idle.votes[7] += 1
    assert len(idle.run(30)) == 1


@pytest.mark.parametrize("text", ["[defaults]\nmax_votes = 4", "not TOML"])
def test_a_changed_config_file_gets_one_job(idle, tmp_path, text):
    (tmp_path / "crowdjury.toml").write_text(text)
    assert len(idle.run(30)) == 1
    assert idle.run(120) == []


def test_a_task_that_has_waited_too_long_gets_a_job_for_its_spare_slot(idle):
    idle.change_state(lambda state: setattr(state.judging, "waiting", {1: (2, idle.now)}))
    (job,) = idle.run(700)
    assert 600 <= job <= 630


def test_a_failed_probe_gets_a_job_and_none_follows_while_the_jobs_fail(idle):
    idle.down, synced_at = True, idle.store.state().health.synced_at
    assert len(idle.run(30)) == 1
    idle.change_state(lambda state: setattr(state.health, "failures", 1))
    assert (idle.run(120), idle.requests, idle.store.state().health.synced_at) == ([], [], synced_at)


def test_a_probe_that_finds_no_change_shows_the_project_as_in_step_unless_it_was_behind(idle):
    idle.run(300)
    assert idle.store.state().health.synced_at == (last := idle.requests[-1])
    idle.change_state(lambda state: setattr(state.health, "behind_since", idle.now))
    idle.run(60)
    assert idle.store.state().health.synced_at == last


def test_a_slow_label_studio_spends_about_a_fifth_of_its_time_on_fast_probes(idle):
    idle.request_seconds = 2.0
    idle.votes[7] += 1
    idle.run(30)
    idle.run(30)
    assert 2 <= len(idle.requests) <= 4


def test_a_forgotten_project_is_no_longer_probed(idle):
    idle.queue.retire()
    idle.run(120)
    assert idle.requests == []
