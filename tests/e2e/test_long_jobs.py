"""A project with much to read or write gives way, and the next job carries on. The jobs run in this process."""

import time
from unittest.mock import patch

import pytest
from msgspec.structs import replace

from crowdjury.labelstudio import client, tabs
from crowdjury.live.jobs.job import run_job
from crowdjury.live.jobs.queue import ProjectQueue
from crowdjury.live.stored.metrics import counters
from crowdjury.live.stored.store import Store
from crowdjury.live.syncing.sync import Sync
from crowdjury.settings import load_settings
from kit.builders import AGREED
from kit.stack import serving
from tests.e2e.projects import assert_not_stranded, meta


@pytest.fixture(scope="module")
def stack(studio, redis_server, tmp_path_factory):
    redis_server.client.flushall()
    with serving(studio, tmp_path_factory.mktemp("long"), redis_server.url, workers=0) as running:
        yield running


def jobs_until_in_step(stack, project, **variables):
    """The progress that each job left behind."""
    with patch.dict("os.environ", stack.environment | variables):
        hints, reports = ProjectQueue(stack.redis, project), []
        hints.rechecked()
        while not reports or hints.pending():
            run_job(load_settings(), stack.redis, project)
            reports.append(stack.state(project).health.progress)
            assert len(reports) < 200
    return reports


def test_long_reads_and_writes_are_cut_into_jobs_that_show_their_progress(projects, stack, monkeypatch):
    monkeypatch.setattr(client, "PAGE_SIZE", 10)
    project = projects.binary(*["YNY", "NYN"] * 2, "..YNYY", *["YYYYY", "NNNNN"] * 10)
    project.command("connect", "--yes")
    reports = jobs_until_in_step(stack, project.id, CROWDJURY_SLICE_SECONDS="0.001")
    assert reports[:2] == ["read 10 of 25 tasks", "read 20 of 25 tasks"]
    assert "15 changed tasks still to read" in reports
    assert reports[-1] == ""
    assert all(meta(task) for task in project.tasks())
    assert_not_stranded(project.tasks())


def test_a_change_that_moves_no_stamp_is_found_by_the_counts(projects, stack, monkeypatch):
    project = projects.binary("YYY", "NNN")
    project.command("connect", "--yes")
    jobs_until_in_step(stack, project.id)
    monkeypatch.setattr("crowdjury.live.syncing.mirror.LOOK_BACK", -3600)  # as if every stamp lay behind the cursor
    monkeypatch.setattr("crowdjury.live.syncing.mirror.DRIFT_PATIENCE", 0)
    project.vote(0, 3, "Y")
    jobs_until_in_step(stack, project.id)
    assert stack.state(project.id).mirror.drift
    jobs_until_in_step(stack, project.id)
    assert project.meta(0)["votes"] == 4


def test_the_routine_read_holds_up_no_vote_and_finds_what_stamps_and_counts_miss(projects, stack, monkeypatch):
    project = projects.binary(*["YYY", "NNN"] * 12, "YYY")
    project.command("connect", "--yes")
    jobs_until_in_step(stack, project.id)
    monkeypatch.setattr(client, "PAGE_SIZE", 10)
    monkeypatch.setattr("crowdjury.live.syncing.mirror.LOOK_BACK", 0)
    time.sleep(2)  # the cursor is good to a second
    jobs_until_in_step(stack, project.id)
    store = Store(stack.redis, project.id)
    (forgotten,) = store.tasks([project.task_ids[20]])
    store.save(store.state(), [replace(forgotten, data={"text": "out of date"})])

    project.vote(24, 3, "Y")
    hurried = {"CROWDJURY_SLICE_SECONDS": "0.001", "CROWDJURY_FULL_READ_INTERVAL": "0.001"}
    with patch.dict("os.environ", stack.environment | hurried):
        run_job(load_settings(), stack.redis, project.id)
    assert stack.state(project.id).mirror.full_read_after == project.task_ids[9]
    assert store.tasks([forgotten.id])[0].data != forgotten.data
    assert project.meta(24)["votes"] == 4

    jobs_until_in_step(stack, project.id)
    assert store.tasks([forgotten.id])[0].data == forgotten.data


def test_steady_votes_do_not_keep_tasks_open_past_the_budget(projects, stack, monkeypatch):
    project = projects.binary(*[""] * 40)
    project.command("connect", "--yes")
    jobs_until_in_step(stack, project.id)
    project.set_policy(budget=6)
    monkeypatch.setattr(ProjectQueue, "pending", lambda _: 1)  # as if another vote had always just come in
    with patch.dict("os.environ", stack.environment | {"CROWDJURY_SLICE_SECONDS": "600"}):
        run_job(load_settings(), stack.redis, project.id)
    assert sum(task["overlap"] for task in project.tasks() if not task["is_labeled"]) == 6


def test_a_backlog_of_writes_stays_on_show_while_the_next_job_reads(projects, stack, monkeypatch):
    project = projects.binary(*[""] * 6)
    project.command("connect", "--yes")
    project.set_policy(budget=0)
    shown, save = [], Store.save
    monkeypatch.setattr(Store, "save", lambda *args: shown.append(args[1].health.progress) or save(*args))
    monkeypatch.setattr(Sync, "write_limit", lambda *_: lambda edit: False)
    jobs_until_in_step(stack, project.id)
    backlog = [at for at, progress in enumerate(shown) if "still to write" in progress]
    assert len({shown[at] for at in backlog}) > 1
    assert all(shown[backlog[0] : backlog[-1]])


def test_a_job_in_the_middle_of_connect_does_not_make_each_task_cost_a_write(projects, stack, monkeypatch):
    projects.use_default_policy()  # the job would copy a config file's keys into the record, which is a write
    project = projects.binary(*[""] * 6)
    add_tabs = tabs.add_tabs

    def add_tabs_after_a_job(*args, **keywords):
        jobs_until_in_step(stack, project.id)
        return add_tabs(*args, **keywords)

    monkeypatch.setattr(tabs, "add_tabs", add_tabs_after_a_job)
    writes = stack.counter("writes")
    project.command("connect", "--yes")
    jobs_until_in_step(stack, project.id)
    assert stack.state(project.id).project.record.connected
    assert {task["overlap"] for task in project.tasks()} == {2}
    assert stack.counter("writes") == writes


def test_a_large_import_is_closed_at_once_and_only_what_the_budget_covers_reopens(projects, stack):
    project = projects.binary("")
    project.command("connect", "--yes", "--budget", 4)
    jobs_until_in_step(stack, project.id)
    stack.studio.lead.call("POST", f"/api/projects/{project.id}/import", [{"text": f"new {n}"} for n in range(150)])
    before = counters(stack.redis)["writes"]
    jobs_until_in_step(stack, project.id)
    assert [task["overlap"] for task in project.tasks() if not task["is_labeled"]] == [1] * 4
    assert counters(stack.redis)["writes"] - before < 10
    assert stack.studio.lead.call("GET", f"/api/projects/{project.id}/")["maximum_annotations"] == 3


def test_a_worker_fits_a_large_project_beside_its_votes_and_again_when_it_is_quiet(projects, stack, tmp_path):
    worker = stack.start_worker(CROWDJURY_SMALL_PROJECT="5", CROWDJURY_INTERVAL="2")
    try:
        project = projects.binary("Y", *AGREED)
        project.connect()
        fits = stack.log("worker").count("fitted in full")
        for annotator in (1, 2):
            project.vote(0, annotator, "Y")
        project.wait_for_meta(0, votes=3, status="settled")
        project.settle()
        assert 0 < fits < stack.log("worker").count("fitted in full")
        project.assert_matches_infer(tmp_path)
        assert_not_stranded(project.tasks())
    finally:
        worker.terminate()
    assert worker.wait(60) == 0
