"""Eight simulated annotators label at once, through the real label stream."""

import random
import time
from statistics import mean

import pytest

from kit.crowd import label_until_done
from kit.forms import BINARY, result
from kit.stack import serving
from tests.e2e.projects import TEAM, assert_not_stranded, meta

pytestmark = pytest.mark.longest

TASKS = 60  # for the label stream
# Tasks with seven votes already. From 60 alone, the engine does not always learn that some are hard.
EARLIER = 60


@pytest.fixture(scope="module")
def stack(studio, redis_server, tmp_path_factory):
    redis_server.client.flushall()
    timing = {"CROWDJURY_INTERVAL": "5", "CROWDJURY_ABANDONED_AFTER": "15"}
    with serving(studio, tmp_path_factory.mktemp("crowd"), redis_server.url, **timing) as running:
        yield running


def answer(annotator, task, chance):
    if chance.random() < 0.03:
        return None
    return result(letter(int(task["data"]["text"]), chance))


def letter(number, chance):
    right = chance.random() < (0.55 if is_hard(number) else 0.97)
    return "YN"[(number % 2) ^ (not right)]


def earlier_votes(number):
    chance = random.Random(number)
    return ["." if who == number % len(TEAM) else letter(number, chance) for who in range(len(TEAM))]


def is_hard(number):
    return number % 5 == 4


def test_every_task_ends_closed_with_a_verdict_and_hard_ones_get_more_votes(projects, stack):
    rows = [""] * TASKS + [earlier_votes(number) for number in range(TASKS, TASKS + EARLIER)]
    project = projects.create(BINARY, [({"text": str(number)}, row) for number, row in enumerate(rows)])
    projects.use_default_policy()
    project.connect()
    # Somebody opens a task and walks away, holding one of its two slots for a day.
    abandoned = project.studio.user("walked-away").next_task(project.id)["id"]
    deadline = time.monotonic() + 900

    def finished():
        assert time.monotonic() < deadline, stack.log("worker")[-2000:]
        return stack.wants_no_votes(project.id)

    crowd = [project.studio.user(name) for name in TEAM]
    while not finished():
        label_until_done(crowd, project.id, answer, finished)
        project.settle()

    assert_not_stranded(everything := project.tasks())
    tasks = everything[:TASKS]
    assert {meta(task)["status"] for task in tasks} == {"settled", "doubtful"}
    assert any(annotation["was_cancelled"] for task in tasks for annotation in task["annotations"])
    assert next(meta(task)["votes"] for task in tasks if task["id"] == abandoned) >= 2
    votes = [meta(task)["votes"] for task in tasks]
    hard, easy = ([count for number, count in enumerate(votes) if is_hard(number) == kind] for kind in (True, False))
    assert mean(hard) > mean(easy)

    doubtful = next(index for index, task in enumerate(tasks) if meta(task)["status"] == "doubtful")
    overruled = "N" if project.meta(doubtful)["verdict"] == "Yes" else "Y"
    project.lead.submit(project.task_ids[doubtful], result(overruled), ground_truth=True)
    project.wait_for_meta(doubtful, status="settled", confidence=1, verdict={"Y": "Yes", "N": "No"}[overruled])
    project.settle()
    assert project.task(doubtful)["is_labeled"]

    writes = stack.counter("writes")
    project.settle()
    assert stack.counter("writes") == writes
