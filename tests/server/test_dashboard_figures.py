import csv
import io
import re
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from redis import Redis
from rq import Worker
from rq.utils import utcformat

from crowdjury.live.jobs.queue import open_queue
from crowdjury.model.tasks import Annotation, Task
from crowdjury.settings import Settings
from kit.dashboard import logged_in
from kit.page_cases import EXPERT, case, publish, vote, with_votes, words
from kit.projects import LABEL_CONFIG, ONE_ANSWER, Project

pytestmark = pytest.mark.slow


@pytest.fixture
def redis(redis_url):
    return Redis.from_url(redis_url)


@pytest.fixture
def client(redis_url):
    return logged_in(Settings(redis_url=redis_url))


def agreed(tasks, voters, **policy):
    made = [Task(n, {}, tuple(vote(w, ("Positive", "Neutral")[n % 2]) for w in voters)) for n in range(1, tasks + 1)]
    return Project("", LABEL_CONFIG, made, {}, policy)


@pytest.mark.parametrize(
    ("extra", "policy"),
    [
        (vote(EXPERT, "Neutral"), {"experts": [str(EXPERT)]}),
        (vote(EXPERT, "Neutral", flagged=True), {}),
        (vote(9, "Neutral"), {"exclude_annotators": ["9"]}),
        (Annotation(0, 9, "", (), skipped=True), {}),
    ],
)
def test_three_people_who_vote_on_everything_save_nothing_whoever_else_drops_in(redis, client, extra, policy):
    project = agreed(30, (1, 2, 3), **policy)
    replace(project, tasks=[with_votes(project.tasks[0], extra), *project.tasks[1:]]).publish(redis, 1, fixed_overlap=7)
    said = "took 30 more (50%) than two votes and a third on a tie, and as many as the former overlap of 3."
    assert said in words(client.get("/projects/1/details"))


def test_a_skip_is_no_saving(redis, client):
    project, skip = agreed(30, (1, 2), min_votes=2), Annotation(0, 3, "", (), skipped=True)
    tasks = [with_votes(task, skip if task.id > 10 else vote(3, "Neutral")) for task in project.tasks]
    replace(project, tasks=tasks).publish(redis, 1, fixed_overlap=3)
    assert "as many as the former overlap of 3." in words(client.get("/projects/1/details"))


def test_the_votes_to_go_are_what_finishing_takes_and_the_budget_is_told_apart(redis, client):
    project = agreed(10, (1, 2, 3), min_votes=3, budget=45)
    replace(project, tasks=[*project.tasks, *(Task(n, {}) for n in range(11, 31))]).publish(redis, 1)
    page = words(client.get("/projects/1/"))
    assert (votes := int(re.search(r"20 tasks take about (\d+) more votes", page)[1])) >= 20 * 3
    assert f"The budget is {votes - 15} votes short" in page


def test_a_settled_task_shows_no_open_question_and_agrees_with_the_table(redis, client):
    publish(redis, "two questions")
    page = words(client.get("/projects/1/tasks/1"))  # nobody answered its second question
    assert "Task 1 Settled" in page
    assert "Collecting" not in page
    rows = csv.DictReader(io.StringIO(client.get("/projects/1/downloads/tasks.csv").text))
    assert [row["status"] for row in rows if row["task"] == "1"] == ["settled", "settled"]


def test_namesakes_are_shown_with_their_ids(redis, client):
    replace(agreed(4, (1, 2, 3)), names={1: "Sam", 2: "sam", 3: "Kim"}).publish(redis, 1)
    for address in ("annotators", "tasks/1"):
        page = words(client.get(f"/projects/1/{address}"))
        assert ("Sam (id 1)" in page, "sam (id 2)" in page, "Kim (id" in page) == (True, True, False)


def test_an_excluded_person_keeps_their_votes_and_evidence_but_asks_for_nothing(redis, client):
    project, before = case("labels")
    votes = len(before.answers.query(f"worker == {ONE_ANSWER} and reason == ''"))
    replace(project, policy={"exclude_annotators": [str(ONE_ANSWER)]}).publish(redis, 1)
    page = words(client.get(f"/projects/1/annotators/{ONE_ANSWER}"))
    for expected in (f"Votes {votes} All set aside", "Favours one answer", "Confusion", "Against the surest verdicts"):
        assert expected in page
    assert "2 annotators are flagged" in words(client.get("/projects/1/"))


@pytest.mark.parametrize("error", ["", "Start Label Studio."])
@pytest.mark.parametrize(
    ("state", "seconds", "dead"), [("idle", 2, False), ("idle", 20, True), ("busy", 35, False), ("busy", 50, True)]
)
def test_a_dead_worker_is_reported_within_a_minute_whatever_its_last_job_did(
    redis, client, error, state, seconds, dead
):
    publish(redis, "cycle", error=error)
    worker = Worker([open_queue(redis)], connection=redis)
    worker.register_birth()
    worker.set_state(state)
    redis.hset(worker.key, "last_heartbeat", utcformat(datetime.now(UTC) - timedelta(seconds=seconds)))
    for address in ("/", "/projects/1/tasks"):
        page = words(client.get(address))
        assert ("No worker is running" in page) == dead
        assert ("In step with" in page) == (not dead and not error)


@pytest.mark.parametrize("address", ["tasks/", "tasks/3/", "annotators/", "annotators/1/", "ranking/", "downloads/"])
def test_a_trailing_slash_leads_to_the_same_page(redis, client, address):
    publish(redis, "cycle")
    pages = [client.get(f"/projects/1/{end}", follow_redirects=True) for end in (address, address[:-1])]
    assert words(pages[0]).partition("Downloads")[2] == words(pages[1]).partition("Downloads")[2]


def test_a_project_that_a_living_worker_passes_over_says_so(redis, client):
    publish(redis, "cycle", synced_at=time.time() - 3 * 3600)
    Worker([open_queue(redis)], connection=redis).register_birth()
    assert "Nothing has looked at this project for 3 h" in words(client.get("/projects/1/"))
