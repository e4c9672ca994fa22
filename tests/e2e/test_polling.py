"""Both ways of noticing votes, in a real Label Studio. The poller's pace is in tests/live/test_polling.py."""

import time

from crowdjury.labelstudio.client import LabelStudio
from crowdjury.live.jobs.polling import last_seen, webhook_told
from crowdjury.live.jobs.survey import make_survey
from crowdjury.live.stored.store import Store, known_projects
from crowdjury.settings import Settings
from kit.forms import BINARY, result
from kit.processes import wait_for
from kit.proxy import Proxy
from kit.stack import Stack, serving
from kit.studio import User
from tests.e2e.projects import Project, Projects, run


def test_each_change_shows_in_a_probe(studio, redis_url, tmp_path):
    client = LabelStudio(Settings(label_studio_url=studio.url, label_studio_api_key=studio.token))
    with Projects(Stack(studio, tmp_path, redis_url)) as projects:
        project, other = projects.binary(*["YY"] * 15), projects.binary("Y")
        call, path = project.lead.call, f"/api/projects/{project.id}/"
        first, second = (f"/api/annotations/{row['id']}/" for row in project.task(0)["annotations"])
        task = project.task_ids[1]

        def probes():
            return {"counts": client.outlines([project.id]), "tasks": client.latest_changes(project.id)}

        def shown_by(change, *words, **fields):
            before = probes()
            change(*words, **fields)
            return {name for name, answer in probes().items() if answer != before[name]}

        both, prediction = {"counts", "tasks"}, {"task": task, "result": result("Y"), "model_version": "ours"}
        assert shown_by(other.vote, 0, 2, "Y") == set()
        assert shown_by(project.vote, 0, 2, "Y") == both
        assert shown_by(project.vote, 0, 3, "Y", was_cancelled=True) == both
        assert shown_by(call, "PATCH", first, {"result": result("N")}) == {"tasks"}
        assert shown_by(call, "PATCH", first, {"ground_truth": True}) == both
        assert shown_by(call, "PATCH", second, {"ground_truth": True}) == {"tasks"}  # which takes the mark from `first`
        assert shown_by(call, "DELETE", first) == both
        assert shown_by(call, "POST", f"{path}import/predictions", [prediction]) == {"tasks"}
        assert shown_by(call, "PATCH", f"/api/tasks/{task}/", {"overlap": 3, "is_labeled": False}) == {"tasks"}
        assert shown_by(call, "DELETE", f"/api/tasks/{task}/") == both
        assert shown_by(call, "POST", f"{path}import", [{"text": "new"}]) == both
        assert shown_by(call, "PATCH", path, {"label_config": BINARY.replace("<View>", "<View><View/>")}) == {"counts"}
        assert "counts" in shown_by(call, "PATCH", path, {"maximum_annotations": 5})
        assert shown_by(call, "DELETE", path) == both


def test_a_worker_alone_serves_a_stock_label_studio(stock_studio, redis_url, tmp_path):
    """No server runs, and the timer is too slow to help."""
    with Stack(stock_studio, tmp_path, redis_url, CROWDJURY_INTERVAL="600") as stack, Projects(stack) as projects:
        settings = Settings(
            label_studio_url=stock_studio.url, label_studio_api_key=stock_studio.token, redis_url=redis_url
        )
        findings = make_survey(settings).findings
        assert {finding.level for finding in findings} == {"ok"} and "by polling" in findings[-1].text

        worker = stack.start_worker()
        project = projects.binary("Y", "YYY", "NNN", "YYY")
        project.connect()
        vote = project.vote(0, 1, "Y")
        project.wait_for_meta(0, votes=2)
        project.lead.call("PATCH", f"/api/annotations/{vote['id']}/", {"result": result("N"), "ground_truth": True})
        project.wait_for_meta(0, verdict="No", confidence=1)

        review = Project(stack, int(project.command("review", "--size", 1).rpartition("/projects/")[2].split("/")[0]))
        projects.callback(project.lead.send, "DELETE", f"/api/projects/{review.id}/")
        project.settle()
        original = project.task_ids.index(review.task(0)["meta"]["task"])
        answer = project.lead.submit(review.task_ids[0], result("Y"))
        project.wait_for_meta(original, verdict="Yes", confidence=1)
        project.lead.call("PATCH", f"/api/annotations/{answer['id']}/", {"result": result("N")})
        project.wait_for_meta(original, verdict="No", confidence=1)

        said = run(stack, "doctor").splitlines()
        assert all(line.startswith("ok") for line in said), said
        assert any(f"project {project.id}, votes: noticed by polling" in line for line in said)

        worker.terminate()
        worker.wait(60)
        other = User(stock_studio.url, f"{project.id}-next-lead@example.com", sign_up=True)
        stack.start_worker(LABEL_STUDIO_API_KEY=other.call("POST", "/api/token/")["token"])
        wait_for(lambda: stack.state(project.id).project.own_id == other.id, "the new token to be noticed")

        stack.redis.flushall()
        wait_for(lambda: stack.state(project.id).health.synced_at, "the project to be found by its record")
        project.lead.call("DELETE", f"/api/projects/{project.id}/")
        wait_for(lambda: project.id not in known_projects(stack.redis), "the project to be forgotten")


def test_the_webhook_tells_of_votes_and_polling_takes_over_once_it_no_longer_arrives(studio, redis_url, tmp_path):
    with serving(studio, tmp_path, redis_url, CROWDJURY_INTERVAL="4") as stack, Projects(stack) as projects:
        project = projects.binary("Y", "Y", "Y")
        store = Store(stack.redis, project.id)

        def told_of_vote(index):
            began = time.time()
            wait_for(lambda: last_seen(store).counted_at > began, "a probe")
            before = last_seen(store).changed_before
            project.vote(index, 1, "Y")
            project.wait_for_meta(index, votes=2)
            wait_for(lambda: last_seen(store).changed_before > before, "a probe to see the vote")
            return webhook_told(store, last_seen(store))

        with Proxy(stack.url) as way_in:
            project.command("connect", "--yes", "--backend-url", way_in.url)
            project.settle()
            assert told_of_vote(0)
            way_in.fault = lambda request: 503 if request.path == "/webhook" else None
            assert not told_of_vote(1)
            assert "did not tell of the project's last change" in project.command("doctor")
