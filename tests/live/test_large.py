"""A large project: votes are judged with the last fit's parameters, and full fits run beside them."""

import dataclasses
import random
import sqlite3
import time

import pandas as pd
import pytest
from msgspec.structs import replace
from redis import Redis
from rq import Worker

from crowdjury.errors import UserError
from crowdjury.judge.ballots import collect_ballots
from crowdjury.judge.pipeline import judge
from crowdjury.labelstudio.client import Person
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.copies import Copy, CopyProject
from crowdjury.labelstudio.predictions import metas
from crowdjury.live.jobs.job import run_job
from crowdjury.live.jobs.queue import REFITS, ProjectQueue, claim_refit, open_queue, refit_lease
from crowdjury.live.jobs.refit import RETRY_SECONDS, refit
from crowdjury.live.judgement.judging import judge_tasks
from crowdjury.live.stored import results
from crowdjury.live.stored.last_fit import LastFit
from crowdjury.live.stored.locks import action_lock
from crowdjury.live.stored.store import Store
from crowdjury.live.syncing import full_fit, inputs
from crowdjury.live.syncing.plan import MOST_EXCESS_SLOTS
from crowdjury.model.policy import make_policy
from crowdjury.model.tasks import Task
from crowdjury.settings import Settings
from kit.builders import annotation, judged, task
from kit.dashboard import logged_in
from kit.memory_studio import MemoryStudio

pytestmark = pytest.mark.slow

SIZE = 60
THREE_VOTES = {"min_votes": 3, "confidence": 0.86}  # no task is so near it that a refit changes its status


class Large:
    """Five annotators. Tasks 1 to 5 have one vote each, and the others three."""

    def __init__(self, redis_url, monkeypatch):
        chance = random.Random(0)
        rows = [
            [
                annotation(worker, "YN"[(number % 2) ^ (chance.random() < 0.1)])
                for worker in (chance.sample(range(1, 6), 3) if number > 5 else [1])
            ]
            for number in range(1, SIZE + 1)
        ]
        self.studio = MemoryStudio([task(number, votes, overlap=3) for number, votes in enumerate(rows, 1)])
        self.studio.policy = THREE_VOTES
        self.settings, self.redis = Settings(small_project=10, redis_url=redis_url), Redis.from_url(redis_url)
        self.store, self.judged, self.full_fits = Store(self.redis, 7), [], 0
        monkeypatch.setattr("crowdjury.live.jobs.job.LabelStudio", lambda _: self.studio)
        monkeypatch.setattr(inputs, "judge_tasks", self._judge)

    def _judge(self, tasks, *arguments, **named):
        self.judged.append([each.id for each in tasks])
        self.full_fits += len(tasks) >= SIZE
        return judge_tasks(tasks, *arguments, **named)

    def job(self):
        self.judged.clear()
        self.studio.sent.clear()
        run_job(self.settings, self.redis, 7)
        assert not self.store.state().health.failures, self.store.state().health.error

    def refit(self):
        refit(self.settings, self.redis, 7)

    def settle(self):
        """As a worker does, with no wait for the project to be quiet."""
        settings, self.settings = self.settings, self.settings.model_copy(update={"interval": 1e-9})
        for _ in range(5):
            state = self.store.state()
            if state:
                self.store.save(replace(state, judging=replace(state.judging, fit_seconds=0)))
            self.job()
            if self.due_in() is None:
                self.settings = settings
                return self
            self.refit()
        raise AssertionError("it does not come to rest")

    def due_in(self):
        due = self.redis.zscore(REFITS, 7)
        return due and due - time.time()

    def vote(self, number, worker, answer, **fields):
        now = self.studio.tasks[number]
        added = task(number, [annotation(worker, answer, updated_by=worker, **fields)]).annotations
        self.studio.put(replace(now, annotations=now.annotations + added, total_annotations=now.total_annotations + 1))

    def set_policy(self, **policy):
        self.studio.policy, state = THREE_VOTES | policy, self.store.state()
        if state:
            self.store.save(replace(state, project=replace(state.project, backend_read_at=0)))

    def meta(self, number):
        return metas(self.studio.tasks[number].ours[0].result)["label"]

    def open_slots(self):
        return sum(each.overlap - len(each.submitted) for each in self.studio.tasks.values() if not each.is_labeled)


@pytest.fixture
def project(redis_url, monkeypatch):
    return Large(redis_url, monkeypatch)


class Review:
    """The review project of a `Large`. The token's owner answers in it."""

    def __init__(self, project, monkeypatch):
        self.studio, self.copies = project.studio, []
        self.studio.record = replace(self.studio.record, review=8, review_size=4)
        monkeypatch.setattr("crowdjury.live.syncing.sync.read_copies", self._read)
        monkeypatch.setattr(full_fit, "write_queue", self._write)

    def _read(self, *_):
        return CopyProject({"id": 8, "label_config": self.studio.details["label_config"]}, list(self.copies))

    def _write(self, client, original, review, plan, before_write):
        assert not plan.slots
        self.copies += [Copy(Task(1000 + at, {}), *new) for at, new in enumerate(plan.copies, len(self.copies))]
        client.writes += 1

    def answer(self):
        at, copy = next((at, copy) for at, copy in enumerate(self.copies) if not copy.task.annotations)
        given = task(copy.task.id, [annotation(self.studio.own_id(), "Y")], overlap=1)
        self.copies[at] = copy._replace(task=replace(given, is_labeled=True))

    def waiting(self):
        return tuple(copy.original for copy in self.copies if not copy.task.annotations)


@pytest.fixture
def review(project, monkeypatch):
    return Review(project, monkeypatch)


@pytest.fixture
def during_fit(monkeypatch):
    """Have something happen once, after the next full fit has read its tasks."""

    def arrange(event):
        plan, events = full_fit.plan, [event]
        monkeypatch.setattr(full_fit, "plan", lambda *given: (events and events.pop()(), plan(*given))[1])

    return arrange


def test_the_first_fit_is_no_job_of_the_queue_and_the_project_says_that_it_waits(project):
    project.job()
    health = project.store.state().health
    assert (project.judged, project.studio.sent, health.synced_at) == ([], [], None)
    assert health.progress == "judging all 60 tasks" and project.due_in() <= 0
    project.settle()
    health = project.store.state().health
    assert all(each.ours for each in project.studio.tasks.values()) and health.confirmed_at and not health.progress


def test_a_vote_is_judged_alone_and_only_its_task_is_written(project):
    project.settle().vote(2, 2, "Y")
    project.vote(2, 3, "Y")
    project.job()
    assert project.judged == [[2]] and len(project.studio.sent) == 2  # the prediction, and the task's slots
    assert (project.meta(2)["votes"], project.meta(2)["status"]) == (3, "settled")
    assert project.studio.tasks[2].is_labeled and 25 < project.due_in() <= 30
    project.job()
    assert (project.judged, project.studio.sent) == ([], [])


def test_pages_and_downloads_show_a_vote_at_once_and_much_as_a_full_fit_will(project):
    client = logged_in(project.settle().settings)
    assert client.get("/projects/7/").status_code == 200
    with results.read(project.store) as result:
        copy = result.database
    for worker in (2, 3):
        project.vote(2, worker, "Y")
        project.job()
    disputed = next(each for each in project.studio.tasks.values() if len({row.items for row in each.annotations}) > 1)
    project.studio.put(replace(disputed, annotations=disputed.annotations[:1], total_annotations=1))
    project.job()
    for page in ("", "tasks", "tasks/2", f"tasks/{disputed.id}", *(f"annotators/{worker}" for worker in range(1, 6))):
        assert client.get(f"/projects/7/{page}").status_code == 200
    with results.read(project.store) as result:
        assert result.database is copy
    soon, summary = results.load(project.store), results.summary(project.store)
    later, final = results.load(project.settle().store), results.summary(project.store)
    exact = ["task", "verdict", "votes", "status"]
    pd.testing.assert_frame_equal(soon.tasks[exact], later.tasks[exact])
    pd.testing.assert_series_equal(*(each.probabilities["label"].loc[2] for each in (soon, later)), atol=0.02)
    votes = (sorted(each.answers[["task", "worker", "value"]].to_numpy().tolist()) for each in (soon, later))
    assert next(votes) == next(votes)
    assert (summary.spent, summary.statuses, summary.by_votes) == (final.spent, final.statuses, final.by_votes)


def test_a_server_frees_its_copy_of_the_result_as_soon_as_a_full_fit_replaces_it(project):
    with results.read(project.settle().store) as result:
        old = result.database
    project.vote(2, 2, "Y")
    with results.read(project.settle().store), pytest.raises(sqlite3.ProgrammingError, match="closed"):
        old.execute("SELECT 1")


def test_a_quiet_project_has_the_verdicts_of_one_fit_of_all_its_votes(project):
    project.settle()
    for number in range(1, 6):
        project.vote(number, 2, "N")
        project.job()
    whole = judged(list(project.settle().studio.tasks.values())).tasks
    assert results.load(project.store).tasks["confidence"].tolist() == whole["confidence"].tolist()
    assert [project.meta(number)["verdict"] for number in whole["task"]] == whole["label"].tolist()
    assert project.store.changed_count() == 0


CAUSES = {
    "policy": lambda project: project.set_policy(confidence=0.8),
    "gold": lambda project: project.vote(9, 2, "Y", ground_truth=True),
    "newcomer": lambda project: project.vote(2, 6, "Y"),
    "new task": lambda project: project.studio.put(task(SIZE + 1, "")),
    "deleted task": lambda project: project.studio.tasks.pop(9),
    "enough": lambda project: [project.vote(number, 1, "Y") for number in range(6, 16)],
    "config": lambda project: project.studio.details.update(
        label_config=project.studio.details["label_config"].replace("</View>", '<Header value="Hi"/></View>')
    ),
}


@pytest.mark.parametrize("cause", CAUSES)
def test_a_full_fit_is_due_at_once_for(cause, project):
    CAUSES[cause](project.settle())
    project.job()
    assert project.due_in() <= 0 and all(len(tasks) < SIZE / 2 for tasks in project.judged)
    project.settle()


def test_an_answer_in_the_review_costs_one_full_fit_with_the_result_that_a_second_would_have(project, review):
    project.settle().full_fits = 0
    review.answer()
    assert (project.settle().full_fits, len(review.copies)) == (1, 5)
    first = results.load(project.store)
    assert (first.review.answered, first.review.waiting) == (1, review.waiting())

    state = project.store.state()
    state.judging.inputs = ""
    project.store.save(state)
    second = results.load(project.settle().store)
    assert (project.full_fits, second.review) == (2, first.review)
    pd.testing.assert_frame_equal(second.tasks, first.tasks)


@pytest.mark.parametrize("how", ["listed", "ground truth"])
@pytest.mark.parametrize("reviewed", [False, True], ids=["alone", "beside a review"])
def test_an_experts_answer_in_the_project_costs_one_full_fit(how, reviewed, project, request, monkeypatch):
    if reviewed:
        request.getfixturevalue("review")
    monkeypatch.setattr(
        project.studio, "people", lambda: [Person(n, f"P{n}", f"{n}@example.com", "") for n in range(1, 7)]
    )
    project.set_policy(experts=["6@example.com"] if how == "listed" else [])
    project.settle().full_fits = 0
    project.vote(9, 6, "Y", ground_truth=how == "ground truth")
    assert (project.settle().full_fits, project.meta(9)["confidence"]) == (1, 1)


def test_an_answer_during_a_full_fit_is_made_up_for_at_once_and_gets_a_fit_of_its_own(project, review, during_fit):
    project.settle().full_fits = 0
    review.answer()
    during_fit(review.answer)
    project.refit()
    assert len(review.waiting()) == 4
    found = results.summary(project.settle().store).review
    assert (project.full_fits, found.answered, found.waiting) == (2, 2, review.waiting())


def test_draws_that_the_review_refused_are_not_shown_as_waiting(project, review, monkeypatch):
    def refuse(*_):
        raise UserError("No.")

    project.settle()
    review.answer()
    monkeypatch.setattr(full_fit, "write_queue", refuse)
    project.refit()
    assert results.summary(project.store).review.waiting == review.waiting()
    assert "The review's queue was not refilled. No." in project.store.state().health.warnings


def test_a_newcomers_vote_does_not_wait_for_that_fit(project):
    project.settle().vote(2, 6, "Y")
    project.job()
    assert project.meta(2)["votes"] == 2
    assert logged_in(project.settings).get("/projects/7/tasks/2").status_code == 200


def test_an_engine_without_parameters_is_fitted_in_full_for_every_vote(project):
    project.set_policy(questions={"label": {"engine": "majority"}})
    project.settle().vote(2, 2, "Y")
    project.job()
    assert not project.judged and project.due_in() <= 0
    assert project.settle().meta(2)["votes"] == 2


def test_a_vote_during_a_full_fit_is_judged_meanwhile_and_is_not_undone(project, during_fit):
    def vote():
        project.vote(2, 2, "Y")
        project.job()
        assert project.meta(2)["votes"] == 2

    project.settle().set_policy(min_votes=4)  # which gives the fit something to write to every task
    during_fit(vote)
    project.refit()
    project.job()
    assert (project.meta(2)["votes"], project.studio.tasks[2].overlap, project.studio.tasks[3].overlap) == (2, 4, 4)
    assert results.load(project.store).statuses.at[2, "votes"] == 2


@pytest.mark.parametrize("event", ["disconnect", "policy", "flush"])
def test_a_fit_is_not_written_after_a(event, project, during_fit):
    def happen():
        project.studio.record = replace(project.studio.record, leaving=event == "disconnect")
        project.set_policy(min_votes=2 if event == "policy" else 4)
        if event == "flush":
            project.redis.flushall()

    project.settle().set_policy(min_votes=4)
    during_fit(happen)
    project.refit()
    assert project.studio.sent == []


def test_the_budget_holds_between_full_fits(project):
    budget = 3 * SIZE - 4  # six more than are spent
    project.set_policy(budget=budget)
    project.settle()
    for _ in range(6):
        assert project.open_slots() == budget - results.summary(project.store).spent
        served = next(each for each in project.studio.tasks.values() if not each.is_labeled)
        project.vote(served.id, min({*range(1, 6)} - {row.worker for row in served.annotations}), "YN"[served.id % 2])
        project.job()
        assert project.open_slots() <= budget - results.summary(project.store).spent
        if not project.open_slots():
            break
    assert project.open_slots() == 0


def test_tasks_that_were_all_closed_for_a_new_budget_are_not_reopened_under_the_old_policy(project):
    for number in range(SIZE + 1, SIZE + 81):
        project.studio.put(task(number, "", overlap=3))
    assert project.settle().open_slots() > MOST_EXCESS_SLOTS + 6
    project.set_policy(budget=3 * SIZE - 4)
    project.refit()
    project.job()
    assert project.open_slots() <= 6
    assert project.settle().open_slots() == 6


def test_a_task_that_gets_a_vote_at_last_is_not_given_up_as_abandoned(project):
    project.vote(2, 2, "N")
    project.vote(2, 3, "Y", was_cancelled=True)
    state = project.settle().store.state()
    state.judging.waiting[2] = (3, time.time() - 1.5 * project.settings.abandoned_after)
    project.store.save(state)
    project.settle().vote(2, 4, "Y", was_cancelled=True)
    project.job()
    assert (project.meta(2)["status"], project.studio.tasks[2].overlap) == ("collecting", 3)


def test_a_last_fit_that_cannot_judge_a_vote_gives_way_to_a_full_fit(project, monkeypatch):
    monkeypatch.setattr(LastFit, "context", lambda *_: 1 / 0)
    project.settle().vote(2, 2, "Y")
    run_job(project.settings, project.redis, 7)
    assert "ZeroDivisionError" in project.store.state().health.error
    assert project.settle().meta(2)["votes"] == 2


def test_a_review_that_cannot_be_refilled_yet_does_not_set_off_one_fit_after_another(project, monkeypatch):
    review = CopyProject({"id": 8, "label_config": project.studio.details["label_config"], "task_number": 0}, [])
    project.settle()
    monkeypatch.setattr("crowdjury.live.syncing.sync.read_copies", lambda *_: review)
    with action_lock(project.redis, 7, patience=0):  # an action is under way
        project.refit()
        project.job()
    assert 0 < project.due_in() <= RETRY_SECONDS


def test_a_fit_that_fails_because_redis_was_emptied_leaves_no_error(project, during_fit):
    project.settle().set_policy(confidence=0.8)
    during_fit(lambda: (project.redis.flushall(), 1 / 0))
    project.refit()
    assert not project.store.state().health.error and project.due_in() <= 0


def test_a_fit_that_fails_is_shown_and_paused_while_votes_go_on(project, during_fit):
    project.settle().set_policy(confidence=0.8)
    during_fit(lambda: 1 / 0)
    project.refit()
    project.vote(2, 2, "Y")
    project.job()
    assert "ZeroDivisionError" in project.store.state().health.error and project.due_in() > 25
    assert project.meta(2)["votes"] == 2


def test_a_fit_is_claimed_once_and_not_while_one_is_under_way(project):
    ProjectQueue(project.redis, 7).refit_at(0)
    with refit_lease(project.redis, 7, 30) as ours, refit_lease(project.redis, 7, 30) as theirs:
        assert (ours, theirs, claim_refit(project.redis, project.settings)) == (True, False, None)
    assert [claim_refit(project.redis, project.settings) for _ in range(2)] == [7, None]
    assert project.due_in() > 25


def test_a_slow_timer_does_not_put_off_the_fit_of_a_quiet_project(project):
    project.settle().settings = project.settings.model_copy(update={"interval": 3600})
    project.vote(2, 2, "Y")
    project.job()
    assert project.due_in() <= 30


def test_a_task_that_keeps_changing_does_not_put_off_the_fit_for_ever(project, monkeypatch):
    project.settle()
    now, began = time.time, time.time()
    for worker, later in ((2, 0), (3, 280)):
        monkeypatch.setattr(time, "time", lambda later=later: now() + later)
        project.vote(2, worker, "Y")
        project.job()
    assert project.redis.zscore(REFITS, 7) - began == pytest.approx(300, abs=5)

    project.settle().vote(3, 2, "Y")
    project.job()
    assert 25 < project.due_in() <= 30


def test_pages_say_when_their_summaries_are_behind_the_votes(project):
    def header():
        return logged_in(project.settings).get("/projects/7/").text

    Worker([open_queue(project.redis)], connection=project.redis).register_birth()
    project.settle().vote(2, 2, "Y")
    project.job()
    assert "summaries await the next full fit" in header()
    project.settle()
    assert "In step with Label Studio" in header() and "full fit" not in header()


def test_a_project_that_started_from_another_judges_a_vote_as_its_refit_and_infer_do(project):
    """Annotators 6 and 7 are known only from the earlier project, where 7 was wrong half the time."""
    rows = [{1: right, 6: right, 7: said} for right, said in ["YY", "NN", "YN", "NY"] * 15]
    earlier = judged([task(-n, [annotation(*vote) for vote in row.items()]) for n, row in enumerate(rows, 1)])
    project.studio.record = replace(project.studio.record, earlier=dict(earlier.to_hand_on))
    project.studio.put(task(SIZE + 1, [], overlap=3))
    project.settle()
    project.vote(SIZE + 1, 6, "N")
    project.vote(SIZE + 1, 7, "Y")
    project.job()
    assert project.judged == [[SIZE + 1]]
    at_once, refitted = project.meta(SIZE + 1), project.settle().meta(SIZE + 1)

    ballots = collect_ballots(project.studio.tasks.values(), parse_config(project.studio.details["label_config"]))
    inferred = judge(dataclasses.replace(ballots, earlier=earlier.to_hand_on), make_policy(THREE_VOTES)).tasks.iloc[-1]
    assert at_once["verdict"] == refitted["verdict"] == inferred["verdict"] == "No"
    assert [at_once["confidence"], refitted["confidence"]] == pytest.approx([inferred["confidence"]] * 2, abs=0.05)
    assert inferred["confidence"] > 0.7
