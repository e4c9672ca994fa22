"""A connection that people and accidents have damaged, and the project that is left after `disconnect`."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import pytest

from crowdjury.actions.connect import connect, plan_connect
from crowdjury.actions.project import Project
from crowdjury.errors import UserError
from crowdjury.labelstudio.params import read_params
from crowdjury.labelstudio.tabs import STANDARD
from crowdjury.settings import load_settings
from kit.processes import free_port
from tests.e2e.projects import TEAM, ours

AGREED = ["YYY", "NNN"] * 3
BACKENDS, WEBHOOKS, TABS = "/api/ml/", "/api/webhooks/", "/api/dm/views/"


def titles(project):
    return [view["data"]["title"] for view in project.listed(TABS)]


def record(project):
    with patch.dict("os.environ", project.stack.environment):
        return Project.read(load_settings(), project.id).record


def without_verdicts(everything):
    """Verdicts stay on finished tasks, and Label Studio has no way to set a model version back to null."""

    def others(row):
        return {key: value or None for key, value in row.items() if "prediction" not in key or "show" in key}

    return everything | {"project": others(everything["project"]), "tasks": list(map(others, everything["tasks"]))}


def save_form(project, backend, **fields):
    """Send what Settings > Model sends for a form that was filled from `backend`."""
    form = {key: backend[key] for key in ("project", "title", "url", "auth_method", "extra_params", "is_interactive")}
    if backend["auth_method"] == "BASIC_AUTH":
        form |= {"basic_auth_user": backend["basic_auth_user"], "basic_auth_pass": ""}
    project.lead.call("PATCH", f"{BACKENDS}{backend['id']}", form | fields)


def test_disconnect_leaves_a_project_with_a_cohort_as_it_was(projects):
    project = projects.binary(*AGREED, *["Y"] * 6, *[""] * 18, maximum_annotations=2)
    project.lead.call("PATCH", f"/api/projects/{project.id}/", {"overlap_cohort_percentage": 30})
    project.lead.call("PATCH", f"/api/tasks/{project.task_ids[-1]}/", {"overlap": 5})
    before = project.everything()
    assert sorted(task["overlap"] for task in before["tasks"]) == [1] * 20 + [2] * 9 + [5]

    project.connect()
    project.command("connect", "--yes")  # must not take our overlaps for the project's own

    assert "Puts each task's overlap back" in project.command("disconnect", "--yes")
    after = project.everything()
    assert without_verdicts(after) == without_verdicts(before)
    assert all(task["is_labeled"] for task in after["tasks"] if ours(task))
    assert sum(bool(ours(task)) for task in after["tasks"][:6]) == 6


@pytest.mark.parametrize("with_redis", [True, False])
def test_two_connects_at_once_leave_one_of_everything(with_redis, projects, stack):
    project = projects.binary(*AGREED, "")
    before = project.everything()
    away = {} if with_redis else {"REDIS_URL": f"redis://127.0.0.1:{free_port()}"}
    with patch.dict("os.environ", stack.environment | away), ThreadPoolExecutor() as pool:
        plans = [plan_connect(Project.read(load_settings(), project.id)) for _ in range(2)]
        list(pool.map(connect, plans))
    assert ("Cannot reach Redis" in str(plans[0].lines)) != with_redis
    assert (len(project.listed(BACKENDS)), len(project.listed(WEBHOOKS)), titles(project)) == (1, 1, list(STANDARD))
    project.settle()
    project.command("disconnect", "--yes")
    assert without_verdicts(project.everything()) == without_verdicts(before)


def damage(project):
    """A second backend, webhook and tab, and one tab after Clear Filters."""
    (hook,) = project.listed(WEBHOOKS)
    project.watch(title="crowdjury", extra_params='{"max_votes": 6}')
    project.lead.call("POST", WEBHOOKS, {"project": project.id, "url": hook["url"]})
    views = {view["data"]["title"]: view for view in project.listed(TABS)}
    project.lead.call("POST", TABS, {"project": project.id, "data": views["Hard tasks"]["data"]})
    cleared = {"title": "Needs votes", "filters": {"conjunction": "and", "items": []}}
    project.lead.call("PATCH", f"{TABS}{views['Needs votes']['id']}/", {"project": project.id, "data": cleared})


def test_doctor_sees_copies_and_a_cleared_tab_connect_mends_them_and_disconnect_removes_them(projects, stack):
    project = projects.binary("YNY", *["YYYYY", "NNNNN"] * 4)
    before = project.everything()
    project.connect()
    assert project.in_tab("Needs votes") == {project.task_ids[0]}
    damage(project)
    with pytest.raises(UserError) as raised:
        project.command("doctor")
    failures = "\n".join(line for line in str(raised.value).splitlines() if line.startswith("FAIL"))
    for fault in ("2 crowdjury backends", "more than once: Hard tasks", "tasks: Needs votes"):
        assert fault in failures
    assert "There are 2" in str(raised.value)  # webhooks

    # Each read of two backends used to look like a change, and so asked for the next read.
    project.settle()
    jobs = stack.counter("jobs")
    time.sleep(4)
    assert stack.counter("jobs") <= jobs + 1

    assert "Merges our 2 backends" in project.connect()
    assert (len(project.listed(BACKENDS)), len(project.listed(WEBHOOKS)), titles(project)) == (1, 1, list(STANDARD))
    assert project.in_tab("Needs votes") == {project.task_ids[0]}
    assert project.details()["model_version"] == "crowdjury"
    assert "3 to 6 votes" in project.command("doctor")

    damage(project)
    project.command("disconnect", "--yes")
    assert without_verdicts(project.everything()) == without_verdicts(before)


def test_the_record_survives_a_stale_form_and_an_emptied_redis(projects, stack):
    project = projects.binary(*AGREED, "")
    stale = project.watch()
    project.connect()
    kept = record(project)

    save_form(project, stale, extra_params='{"max_votes": 5}')
    stack.redis.flushall()
    state = project.settle()
    assert (record(project).replaced, record(project).tabs) == (kept.replaced, kept.tabs)
    assert (state.project.record.connected, state.judging.policy["max_votes"]) == (True, 5)
    assert "no longer exists" not in project.command("disconnect", "--yes")
    assert project.details()["maximum_annotations"] == 1


def test_a_stale_form_and_a_deleted_backend_undo_nothing(projects):
    project = projects.binary(*AGREED, "")
    before, careless = project.details(), project.studio.user(TEAM[2]).email
    project.command("connect", "--yes", "--budget", 50)
    (stale,) = project.listed(BACKENDS)
    project.command("set-aside", careless, "--yes")

    save_form(project, stale, extra_params=stale["extra_params"].replace('"budget": 50', '"budget": 60', 1))
    wanted = {"budget": 60, "exclude_annotators": [careless]}
    assert project.settle().project.record.policy == wanted
    assert read_params(project.listed(BACKENDS)[0]["extra_params"]).policy == wanted

    project.lead.call("DELETE", f"{BACKENDS}{stale['id']}")
    project.vote(-1, 0, "Y")
    project.wait_for_meta(-1, votes=1)
    assert (project.meta(0)["votes"], record(project).policy) == (2, wanted)
    assert "Votes are noticed at once" in project.command("connect", "--yes")
    project.command("disconnect", "--yes")
    settings = ("show_collab_predictions", "maximum_annotations", "skip_queue")
    assert [project.details()[key] for key in settings] == [before[key] for key in settings]
    assert (project.listed(BACKENDS), project.listed(WEBHOOKS)) == ([], [])


def test_a_label_studio_that_cannot_reach_us_is_polled(projects):
    project = projects.binary(*AGREED, "")
    said = project.command("connect", "--yes", "--backend-url", f"http://127.0.0.1:{free_port()}")
    assert "Connected. Votes are noticed by polling" in said and "cannot reach crowdjury" in said
    assert (project.listed(BACKENDS), project.listed(WEBHOOKS)) == ([], [])
    project.wait_for_meta(0, status="settled")


def test_a_record_that_is_only_in_the_form_is_moved_to_safety_and_its_cohort_is_drawn_again(projects):
    project = projects.binary("", "YY", "", "", "N", "", maximum_annotations=3, show_collab_predictions=False)
    replaced = {"maximum_annotations": 2, "overlap_cohort_percentage": 30, "show_collab_predictions": True}
    old = {"format": 1, "connected": True, "leaving": False, "replaced": replaced, "audit": []}
    backend = project.watch(title="crowdjury", extra_params=json.dumps({"crowdjury": old}))
    for annotator in range(3):
        project.vote(0, annotator, "Y")
    project.settle()
    save_form(project, backend, extra_params="")

    said = project.command("disconnect", "--yes")
    assert "no record of which tasks were in the 30% cohort" in said
    assert "some tasks may have another overlap" in said
    assert [task["overlap"] for task in project.tasks()] == [1, 2, 1, 1, 2, 1]
    assert [task["is_labeled"] for task in project.tasks()] == [True, True, False, False, False, False]
