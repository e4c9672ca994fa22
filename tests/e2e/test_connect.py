"""connect, disconnect, and the policy of a live project."""

import json

import pytest
from playwright.sync_api import expect

from crowdjury.errors import UserError
from crowdjury.labelstudio.record_store import all_labels
from crowdjury.labelstudio.tabs import FIRST
from crowdjury.live.stored.store import known_projects
from kit.forms import BINARY, result
from kit.processes import wait_for
from tests.e2e.projects import ours

AGREED = ["YYYYY", "NNNNN"] * 4
SETTINGS = ("show_collab_predictions", "model_version", "maximum_annotations", "skip_queue")


def installed(project):
    lists = (
        project.lead.call("GET", path, project=project.id) for path in ("/api/ml/", "/api/webhooks/", "/api/dm/views/")
    )
    return [[row["id"] for row in rows] for rows in lists]


def test_connect_says_what_will_change_does_it_once_and_disconnect_undoes_it(projects, stack):
    config = BINARY.replace("</View>", '<TextArea name="notes" toName="text"/></View>')
    rows = [({"text": "t"}, votes) for votes in ("Y", "YNY", *AGREED)]
    project = projects.create(config, rows, skip_queue="IGNORE_SKIPPED")
    project.lead.call(
        "POST", "/api/predictions/", {"task": project.task_ids[0], "model_version": "llm", "result": result("N")}
    )
    project.lead.call("PATCH", f"/api/projects/{project.id}/", {"model_version": "llm"})
    project.lead.call("POST", "/api/dm/views/", {"project": project.id, "data": {"title": "Consensus"}})
    before, theirs = project.details(), installed(project)

    said = project.command("connect", "--dry-run")
    assert "2 finished tasks reopen, and 0 open tasks close early" in said
    assert "Pre-filling by the model 'llm' stops" in said
    assert "cannot judge notes" in said
    assert "Only the label stream" in said
    with pytest.raises(UserError, match="Nothing was changed"):
        project.command("connect")
    assert (project.details(), installed(project)) == (before, theirs)

    assert f"{stack.url}/projects/{project.id}/" in project.connect()
    titles = [view["data"]["title"] for view in project.lead.call("GET", "/api/dm/views/", project=project.id)]
    assert titles == [FIRST, "Consensus", "Needs votes", "Needs expert", "Doubtful", "Hard tasks", "Consensus"]
    assert [(task["overlap"], task["is_labeled"]) for task in project.tasks()[:2]] == [(3, False), (4, False)]
    assert project.in_tab("Needs votes") == {project.task_ids[1]}
    once, tasks = installed(project), project.tasks()
    project.connect()
    assert installed(project) == once
    assert [task["updated_at"] for task in project.tasks()] == [task["updated_at"] for task in tasks]

    with pytest.raises(UserError, match="Nothing was changed"):
        project.command("disconnect")
    assert installed(project) == once
    project.command("disconnect", "--yes")
    wait_for(lambda: project.id not in known_projects(stack.redis), "the project to be forgotten")
    assert {key: project.details()[key] for key in SETTINGS} == {key: before[key] for key in SETTINGS}
    assert installed(project) == theirs
    assert {(task["overlap"], task["is_labeled"]) for task in project.tasks()} == {(1, True)}
    assert "Nothing to do" in project.command("disconnect")


def test_a_confident_task_closes_early_and_reopens_when_its_voters_are_excluded(projects):
    project = projects.binary("YYY", *AGREED, maximum_annotations=5)
    assert "1 open task closes early" in project.connect()
    assert project.task(0)["is_labeled"]

    project.set_policy(exclude_annotators=["Annotator-1@example.com"])
    project.settle()
    task = project.task(0)
    assert (project.meta(0)["votes"], task["is_labeled"], task["overlap"], len(task["annotations"])) == (2, False, 4, 3)


def test_without_reopen_tasks_are_flagged_and_no_overlap_moves(projects):
    project = projects.binary("YNY", *AGREED)
    project.connect(reopen=False)
    assert project.meta(0)["status"] == "needs_votes"
    assert {(task["overlap"], task["is_labeled"]) for task in project.tasks()} == {(1, True)}


def test_a_budget_opens_only_as_many_slots_as_are_left(projects):
    project = projects.binary("", "YNY", "YNN", *AGREED)
    project.connect(budget=6 + 5 * len(AGREED) + 2)
    assert sum(task["overlap"] - len(task["annotations"]) for task in project.tasks() if not task["is_labeled"]) == 2


def test_open_tasks_lose_their_answer_when_someone_shows_predictions_again(projects):
    project = projects.binary("YNY", *AGREED)
    project.connect()
    project.lead.call("PATCH", f"/api/projects/{project.id}/", {"show_collab_predictions": True})
    wait_for(lambda: "verdict" not in project.meta(0), "the verdict to be withheld", every=0.3)
    assert ours(project.task(0))[0]["result"][0]["value"] == {"choices": []}
    assert project.meta(1)["verdict"] == "Yes"
    with pytest.raises(UserError, match=r"FAIL .*blind voting: Annotators can see predictions.*crowdjury connect"):
        project.command("doctor")


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"min_votes": 9}, "min_votes is 9, over max_votes"),
        ({"questions": {"label": {"engine": "magic"}}}, "hard-easy"),
    ],
)
def test_a_bad_policy_is_shown_and_the_last_good_one_stays(bad, message, projects, stack):
    project = projects.binary("YNY", *AGREED)
    project.connect(max_votes=4)
    (backend,) = project.lead.call("GET", "/api/ml/", project=project.id)
    params = json.dumps(json.loads(backend["extra_params"]) | bad)
    project.lead.call(
        "PATCH", f"/api/ml/{backend['id']}", {"project": project.id, "url": stack.url, "extra_params": params}
    )
    wait_for(lambda: message in stack.state(project.id).health.policy_error, "the refusal")
    assert message in stack.log("worker")

    project.vote(0, 3, "N")
    project.wait_for_meta(0, votes=4, status="doubtful")


def test_a_lead_chooses_how_much_to_spend_by_its_forecast(projects, stack, browser):
    projects.use_default_policy()
    project = projects.binary(*[""] * 10, "YN", *AGREED)
    said = project.command("connect", "--dry-run", "--spending", "thrifty")
    assert "* thrifty: about 2" in said and "  careful: about " in said and "a third on a tie, would take" in said
    with pytest.raises(UserError, match="spending must be thrifty, usual or careful"):
        project.command("connect", "--dry-run", "--spending", "lavish")

    with browser.new_context() as context:
        page = context.new_page()
        page.goto(stack.link(f"/projects/{project.id}/do/connect"))
        page.get_by_role("button", name="Preview").click()
        expect(page.get_by_role("radio", name="Usual: about")).to_be_checked(timeout=60_000)
        page.get_by_role("radio", name="Careful: about").check()
        page.get_by_role("button", name="Confirm").click()
        expect(page.get_by_role("heading", name="Done")).to_be_visible(timeout=60_000)
    assert "* careful: " in project.command("connect", "--dry-run")
    assert project.details()["maximum_annotations"] == 2


def test_the_record_is_copied_though_the_project_has_another_programs_webhook(projects, stack):
    project = projects.binary(*AGREED)
    project.lead.call("POST", "/api/webhooks/", {"project": project.id, "url": f"{stack.studio.url}/health"})
    before = project.lead.call("GET", "/api/projects/")["count"]
    assert "is behind" not in project.command("connect", "--yes")
    (copy,) = [label for label in all_labels(project.lead) if f"record of project {project.id}," in label["title"]]
    assert project.lead.call("GET", f"/api/labels/{copy['id']}/")["links"] == []
    assert project.lead.call("GET", "/api/projects/")["count"] == before
