"""The lead's work outlasts whatever is done in a stock Label Studio, which calls neither a backend nor a webhook."""

import json
import shutil
import time
from itertools import count

import pytest

from crowdjury.live.stored.store import known_projects
from kit.forms import result
from kit.processes import free_port, wait_for
from kit.stack import Stack
from kit.studio import User, label_studio
from tests.e2e.projects import TEAM, Project, Projects

VOTES = ["YYYYN", "NNNNY"] * 6
SETTINGS = ("show_collab_predictions", "maximum_annotations", "skip_queue")


@pytest.fixture(scope="module")
def stack(stock_studio, redis_server, tmp_path_factory):
    redis_server.client.flushall()
    with Stack(stock_studio, tmp_path_factory.mktemp("stack"), redis_server.url) as running:
        running.worker = running.start_worker()
        running.start_server()
        yield running


def token_of(user):
    return user.call("POST", "/api/token/")["token"]


class Worked:
    """A project with somebody set aside, and a named expert who has corrected verdicts there and in the review."""

    def __init__(self, projects, folder):
        self.folder, self.exports, self.studio = folder, count(), projects.studio
        self.project = project = projects.binary(*VOTES)
        self.settings = {key: project.details()[key] for key in SETTINGS}
        self.expert = User(self.studio.url, f"expert-{time.time_ns()}@example.com", sign_up=True)
        self.member = self.studio.user(TEAM[7])
        project.set_policy(exclude_annotators=[self.studio.user(TEAM[4]).email])
        self.said = project.command("connect", "--yes", "--expert", self.expert.email, "--target-error", 0.3)
        self.in_project = self.expert.submit(project.task_ids[0], result("N"))
        project.settle()
        self.start_review(projects)
        self.in_review = [self.contradict(user) for user in (self.expert, project.lead, self.expert, self.member)]
        project.settle()
        self.expected = self.export()
        assert self.expected["manifest.json"]["gold"] == 4

    def start_review(self, projects):
        said = self.project.command("review", "--size", 4)
        self.review = Project(self.project.stack, int(said.rpartition("/projects/")[2].partition("/")[0]))
        projects.callback(self.project.lead.send, "DELETE", f"/api/projects/{self.review.id}/")

    def contradict(self, user):
        copy = user.next_task(self.review.id)
        answer = user.submit(copy["id"], result(VOTES[self.project.task_ids.index(copy["meta"]["task"])][-1]))
        return answer | {"original": copy["meta"]["task"]}

    def export(self, **variables):
        """Every file but the report. The manifest's warnings tell of the present, such as who is still served."""
        out = self.folder / f"export-{next(self.exports)}"
        self.project.command("export", "--out", out, **variables)
        files = {path.name: path.read_text() for path in out.iterdir() if path.suffix != ".html"}
        return files | {"manifest.json": json.loads(files["manifest.json"]) | {"warnings": None}}

    def gold_on_dashboard(self):
        rows = self.project.stack.http.get(f"{self.project.stack.url}/api/v1/projects/{self.project.id}/tasks").json()
        return {row["task"] for row in rows["rows"] if row["gold"]}

    def assert_unchanged(self, **variables):
        """Before the worker has seen what happened, and after."""
        assert self.export(**variables) == self.expected
        self.project.stack.redis.set(f"crowdjury:recheck:{self.project.id}", 0)
        assert not self.project.settle().health.error
        assert self.export(**variables) == self.expected
        assert len(self.gold_on_dashboard()) == 4

    def label(self):
        labels = self.member.call("GET", "/api/labels/")["results"]
        (ours,) = [label for label in labels if f"project {self.project.id}," in label["title"]]
        return ours

    def lose_our_store(self):
        shutil.rmtree(self.project.stack.folder / "state" / "records")
        self.project.stack.redis.flushall()


@pytest.fixture
def worked(projects, tmp_path):
    return Worked(projects, tmp_path)


def test_no_deletion_edit_or_departure_and_no_loss_of_our_store_changes_an_export(worked, projects, stack):
    project, member = worked.project, worked.member
    assert "Votes are noticed by polling" in worked.said.splitlines()[-3]
    assert [project.listed(path) for path in ("/api/ml/", "/api/webhooks/")] == [[], []]
    assert project.details()["model_version"] == "crowdjury"
    assert not member.call("GET", "/api/label_links/", project=project.id)["results"]

    for answer in (worked.in_review[1], worked.in_project):
        flipped = "N" if answer["result"] == result("Y") else "Y"
        member.call("PATCH", f"/api/annotations/{answer['id']}/", {"result": result(flipped)})
    worked.assert_unchanged()
    assert any("deleted or edited in Label Studio: 2" in text for text in project.settle().health.warnings)

    member.call("DELETE", f"/api/annotations/{worked.in_project['id']}/")
    member.call("DELETE", f"/api/tasks/{worked.review.tasks()[-1]['id']}/")
    worked.assert_unchanged()

    # The member's own answer in the review was no expert's when they gave it.
    stack.worker.terminate()
    stack.worker.wait()
    stack.worker = stack.start_worker(LABEL_STUDIO_API_KEY=(token := token_of(member)))
    stack.redis.flushall()
    worked.assert_unchanged(LABEL_STUDIO_API_KEY=token)
    assert member.id in project.settle().project.record.leads

    organisation = project.details()["organization"]
    project.lead.call("DELETE", f"/api/organizations/{organisation}/memberships/{worked.expert.id}/")
    worked.assert_unchanged()

    waiting = {copy["meta"]["draw"] for copy in worked.review.tasks() if not copy["is_labeled"]}
    member.call("DELETE", f"/api/projects/{worked.review.id}/")
    worked.assert_unchanged()
    page = project.stack.http.get(f"{project.stack.url}/projects/{project.id}/review").text
    assert "Start the review" in page and f"/projects/{worked.review.id}/data" not in page
    worked.start_review(projects)
    assert {copy["meta"]["draw"] for copy in worked.review.tasks()} == waiting

    whole = worked.label()
    member.call("PATCH", f"/api/labels/{whole['id']}/", {"value": whole["value"] | {"data": "e30="}})
    worked.assert_unchanged()
    assert worked.label()["value"]["data"] != "e30="
    member.call("DELETE", f"/api/labels/{whole['id']}/")
    worked.assert_unchanged()

    worked.lose_our_store()
    assert worked.export(CROWDJURY_CONFIG="") == worked.expected
    worked.assert_unchanged()

    project.command("disconnect", "--yes")
    wait_for(lambda: project.id not in known_projects(project.stack.redis), "the worker to leave the project")
    assert {key: project.details()[key] for key in SETTINGS} == worked.settings
    assert worked.export() == worked.expected
    project.command("connect", "--yes")
    worked.assert_unchanged()

    # Only the lead's own word takes an answer back.
    assert "The verdict changes on 1 task." in project.command("withdraw", "--task", project.task_ids[0], "--yes")
    assert "Withdraws 2 answers" in project.command("withdraw", "--expert", worked.expert.email, "--yes")
    assert worked.export()["manifest.json"]["gold"] == 1
    project.command("forget", "--yes")
    assert {key: project.details()[key] for key in SETTINGS} == worked.settings
    manifest = worked.export()["manifest.json"]
    assert (manifest["gold"], manifest["policy"]["experts"]) == (0, [])
    assert "Nothing to do" in project.command("forget")
    project.lead.call("DELETE", f"/api/projects/{project.id}/")
    project.command("forget", "--yes")
    titles = [label["title"] for label in member.call("GET", "/api/labels/")["results"]]  # other tests leave theirs
    assert not [title for title in titles if f"project {project.id}," in title]
    assert not list(stack.folder.glob("state/records/*/*"))


def test_where_only_the_backend_is_allowed_connect_leaves_none_behind(stack, tmp_path):
    half = {"LABEL_STUDIO_ML_BLOCK_LOCAL_IP": "false"}
    with label_studio(tmp_path / "half", stock=True, environment=half) as studio:
        here = Stack(studio, tmp_path, f"redis://127.0.0.1:{free_port()}", CROWDJURY_PORT=str(stack.port))
        project = Projects(here).binary("Y")
        assert "Votes are noticed by polling" in project.command("connect", "--yes")
        assert [project.listed(path) for path in ("/api/ml/", "/api/webhooks/")] == [[], []]

        refused = project.lead.send("POST", "/api/ml/", {"project": project.id, "url": stack.url, "title": "jury"})
        assert (refused.status_code, len(project.listed("/api/ml/"))) == (403, 1)  # as an older `connect` left it
        project.command("connect", "--yes")
        assert project.listed("/api/ml/") == []
