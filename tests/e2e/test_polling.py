"""Both ways of noticing votes, in a real Label Studio. The poller's pace is in tests/live/test_polling.py."""

from crowdjury.labelstudio.client import LabelStudio
from crowdjury.live.polling import last_seen, webhook_told
from crowdjury.live.store import Store
from crowdjury.settings import Settings
from kit.forms import BINARY, result
from kit.processes import wait_for
from kit.stack import Stack, serving
from tests.e2e.projects import Projects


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


def test_the_webhook_tells_of_votes_and_polling_takes_over_once_it_is_deleted(studio, redis_url, tmp_path):
    with serving(studio, tmp_path, redis_url, CROWDJURY_INTERVAL="4") as stack, Projects(stack) as projects:
        project = projects.binary("Y", "Y", "Y")
        project.connect()
        store = Store(stack.redis, project.id)

        def told_of_vote(index):
            before = last_seen(store).counted_at
            wait_for(lambda: last_seen(store).counted_at > before, "a probe")
            before = last_seen(store).changed_before
            project.vote(index, 1, "Y")
            project.wait_for_meta(index, votes=2)
            wait_for(lambda: last_seen(store).changed_before > before, "a probe to see the vote")
            return webhook_told(store, last_seen(store))

        assert told_of_vote(0)
        project.lead.call("DELETE", f"/api/webhooks/{project.listed('/api/webhooks/')[0]['id']}/")
        assert not told_of_vote(1)
