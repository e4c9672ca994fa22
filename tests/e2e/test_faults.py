"""Whatever goes wrong, the project ends as an undisturbed run leaves it."""

import itertools
import os
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from rq import Worker

from crowdjury.live.jobs.queue import open_queue
from crowdjury.live.stored.store import known_projects
from kit.forms import BINARY
from kit.processes import wait_for
from kit.proxy import Proxy
from kit.stack import Stack
from tests.e2e.projects import Projects, assert_not_stranded, meta, ours

pytestmark = pytest.mark.longest

VOTES = ["YYYYY", "NNNNN"] * 3 + ["YYN", "NYN", "YNY"]


@pytest.fixture(scope="module")
def proxy(studio):
    with Proxy(studio.url) as running:
        yield running


@pytest.fixture(scope="module")
def stack(studio, redis_server, proxy, tmp_path_factory):
    """Only the workers go through the proxy."""
    redis_server.client.flushall()
    timing = {"CROWDJURY_INTERVAL": "3", "CROWDJURY_LOCK_SECONDS": "2", "CROWDJURY_TIMEOUT": "8"}
    with Stack(studio, tmp_path_factory.mktemp("faults"), redis_server.url, **timing) as running:
        running.start_worker(LABEL_STUDIO_URL=proxy.url)
        running.start_server()
        yield running


@pytest.fixture(scope="module")
def undisturbed(stack):
    with Projects(stack) as projects:
        project = projects.binary(*VOTES)
        project.connect()
        expected = outcome(project)
    assert {is_labeled for *_, is_labeled in expected} == {True, False}
    return expected


@pytest.fixture
def project(projects, proxy, undisturbed):
    """Not yet connected. After the test it must match the undisturbed run, with the users' own rows untouched."""
    project = projects.binary(*VOTES)
    theirs = users_rows(project)
    yield project
    proxy.fault = None
    project.settle()
    assert outcome(project) == undisturbed
    assert users_rows(project) == theirs
    assert_not_stranded(project.tasks())


def outcome(project):
    return [(meta(t)["verdict"], meta(t)["status"], t["overlap"], t["is_labeled"]) for t in project.tasks()]


def users_rows(project):
    return [
        (task["data"], sorted((row["id"], row["updated_at"], str(row["result"])) for row in task["annotations"]))
        for task in project.tasks()
    ]


def at_write(number, proxy, action):
    """Do something at the worker's `number`th write of tasks or predictions. Returns the event that says it has."""
    writes, happened = itertools.count(1), threading.Event()

    def fault(request):
        if request.is_write and "/api/labels/" not in request.path and next(writes) == number:
            try:
                return action(request)
            finally:
                happened.set()
        return None

    proxy.fault = fault
    return happened


def connect_until(project, happened):
    project.command("connect", "--yes")
    assert happened.wait(90)


def busy_worker(stack):
    """The ids of the worker that is running a job, and of the process that it forked for it."""
    (worker,) = [worker for worker in Worker.all(queue=open_queue(stack.redis)) if worker.get_state() == "busy"]
    return worker.pid, int(subprocess.check_output(["pgrep", "-P", str(worker.pid)]))


def test_redis_is_flushed_between_writes(project, proxy, stack):
    connect_until(project, at_write(2, proxy, lambda _: stack.redis.flushall() and None))
    wait_for(lambda: stack.state(project.id).health.synced_at, "the project to be found again with no hint")


def test_redis_is_restarted_between_writes(project, proxy, stack, redis_server):
    connect_until(project, at_write(2, proxy, lambda _: redis_server.__exit__()))
    assert stack.send_webhook(project.id).status_code == 503
    wait_for(lambda: "Cannot reach Redis" in stack.log("worker"), "the worker to miss Redis")
    redis_server.__enter__()
    wait_for(lambda: stack.state(project.id).health.synced_at, "the project to be found again with no hint")


def test_redis_state_of_an_unknown_format_is_rebuilt(project, stack):
    project.connect()
    stack.redis.set(f"crowdjury:project:{project.id}:state", '{"format": 999}')
    stack.redis.hset(f"crowdjury:project:{project.id}:tasks", project.task_ids[0], "not a task of ours")


@pytest.mark.parametrize("status", [0, 429, 500], ids=["down", "429", "500"])
def test_label_studio_fails_from_the_second_write_on(status, project, proxy, stack):
    def start_failing(_):
        proxy.fault = lambda _: status
        return status

    connect_until(project, at_write(2, proxy, start_failing))
    error = wait_for(lambda: stack.state(project.id).health.error, "the error to be shown")
    assert (str(status) if status else "Cannot reach Label Studio") in error
    proxy.fault = None
    wait_for(lambda: not stack.state(project.id).health.error, "a retry with no hint")


def test_label_studio_stores_a_write_only_after_we_gave_up_on_it(project, proxy, stack):
    def stall(_):
        wait_for(lambda: "did not answer within" in stack.state(project.id).health.error, "the timeout", every=0.02)
        wait_for(lambda: stack.state(project.id).health.synced_at, "a later job to do the work")

    connect_until(project, at_write(1, proxy, stall))
    wait_for(lambda: f"project {project.id}: read" in deletions(stack), "the late duplicates to go")


def deletions(stack):
    return "\n".join(line for line in stack.log("worker").splitlines() if "deletions" in line)


def test_an_access_token_expires_inside_a_job(project, proxy, stack):
    def expire(request):
        request.headers.replace_header("Authorization", request.headers["Authorization"][:-6] + "AAAAAA")

    failures = stack.counter("failures")
    connect_until(project, at_write(2, proxy, expire))
    project.settle()
    assert stack.counter("failures") == failures


def test_every_webhook_is_lost(project, stack):
    project.connect()
    for hook in project.lead.call("GET", "/api/webhooks/", project=project.id):
        project.lead.call("DELETE", f"/api/webhooks/{hook['id']}/")
    vote = project.vote(6, 3, "Y")
    project.wait_for_meta(6, votes=4)
    project.lead.call("DELETE", f"/api/annotations/{vote['id']}/")
    project.wait_for_meta(6, votes=3)


@pytest.mark.parametrize("write", [1, 2], ids=["bulk predictions", "overlap"])
def test_a_task_is_deleted_between_read_and_write(write, projects, proxy, undisturbed):
    project = projects.binary("YNY", *VOTES)  # its first task is the first to be reopened
    path = f"/api/tasks/{project.task_ids[0]}/"
    proxy.seen = []
    connect_until(project, at_write(write, proxy, lambda _: project.lead.call("DELETE", path)))
    assert not project.settle().health.error
    assert outcome(project) == undisturbed
    assert ("GET", path) in proxy.seen  # which the worker asks only after a write to the task has failed


def test_the_labeling_config_changes_between_writes(project, proxy):
    def change(_):
        config = BINARY.replace("</View>", '<TextArea name="note" toName="text"/></View>')
        project.lead.call("PATCH", f"/api/projects/{project.id}/", {"label_config": config})

    connect_until(project, at_write(2, proxy, change))


def test_a_broken_project_holds_up_no_other_and_a_deleted_one_is_forgotten(project, projects, stack):
    broken = projects.binary(*VOTES)
    broken.watch(extra_params='{"confidence": 90}')
    wait_for(lambda: "confidence must be a probability" in stack.state(broken.id).health.error, "the refusal")
    project.connect()
    broken.lead.call("DELETE", f"/api/projects/{broken.id}/")
    wait_for(lambda: broken.id not in known_projects(stack.redis), "the project to be forgotten")
    assert not list(stack.redis.scan_iter(f"crowdjury:project:{broken.id}:*"))


@pytest.mark.parametrize("write", [1, 3])
def test_the_worker_is_killed_between_writes(write, project, proxy, stack):
    def kill(_):
        for process in busy_worker(stack):
            os.kill(process, signal.SIGKILL)

    connect_until(project, at_write(write, proxy, kill))
    stack.redis.delete(*stack.redis.smembers("rq:workers"))  # or it would pass for busy in the next test
    stack.start_worker(LABEL_STUDIO_URL=proxy.url)
    wait_for(lambda: stack.state(project.id).health.synced_at, "the timer to finish the work")


@pytest.fixture(scope="module")
def three_workers(stack, proxy):
    for _ in range(2):
        stack.start_worker(LABEL_STUDIO_URL=proxy.url)
    wait_for(lambda: len(Worker.all(queue=open_queue(stack.redis))) == 3, "three workers")


def test_a_job_outlives_its_lock(three_workers, project, proxy, stack):
    frozen = []

    def freeze(_):
        frozen.append(busy_worker(stack)[1])
        os.kill(frozen[0], signal.SIGSTOP)
        wait_for(lambda: stack.state(project.id).health.synced_at, "another worker to take over")

    try:
        connect_until(project, at_write(1, proxy, freeze))
    finally:
        os.kill(frozen[0], signal.SIGCONT)
    wait_for(lambda: f"project {project.id}: the job lost its lock" in stack.log("worker"), "the old job to stop")


def test_three_workers_and_webhooks_that_are_doubled_and_out_of_order(three_workers, project, proxy, stack):
    def linger(request):  # long enough for a second job to overlap, if one could
        time.sleep(0.1 if request.is_write else 0)

    proxy.fault, proxy.seen = linger, []
    project.command("connect", "--yes")
    actions = ["TASKS_DELETED", "ANNOTATION_UPDATED", "ANNOTATIONS_DELETED", "ANNOTATION_CREATED"] * 2
    with ThreadPoolExecutor(4) as pool:
        while not all(map(ours, project.tasks())):
            assert all(reply.ok for reply in pool.map(lambda action: stack.send_webhook(project.id, action), actions))
    project.settle()
    writes = [request for request in proxy.seen if request[0] != "GET" and "/token/" not in request[1]]
    assert writes
    assert len(writes) == len(set(writes))
