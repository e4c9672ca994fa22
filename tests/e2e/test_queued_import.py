"""Label Studio Community imports at once, so a proxy stands in for an edition that queues an import."""

import json

from kit.processes import wait_for
from kit.proxy import Proxy
from kit.stack import serving
from tests.e2e.projects import Projects, ours


def test_predictions_in_a_queued_import_are_not_sent_again(studio, redis_url, tmp_path):
    queued, status = [], {"status": "created"}

    def queue(request):
        if request.path.endswith("/import/predictions"):
            queued.append(json.loads(request.body))
            reply = {"import": 7}
        elif request.path.endswith("/imports/7/"):
            reply = status
        else:
            return None
        request.answer(200, {"Content-Type": "application/json"}, json.dumps(reply).encode())
        return request.HANG_UP

    with (
        Proxy(studio.url) as proxy,
        serving(studio, tmp_path, redis_url, LABEL_STUDIO_URL=proxy.url) as stack,
        Projects(stack) as projects,
    ):
        proxy.fault = queue
        project = projects.binary(*["YYYYY", "NNNNN"] * 3)
        project.command("connect", "--yes")
        wait_for(lambda: sum("/imports/7/" in path for _, path in proxy.seen) >= 3, "three jobs to ask about it")
        assert not any(ours(task) for task in project.tasks())

        (predictions,) = queued
        studio.lead.call("POST", f"/api/projects/{project.id}/import/predictions", predictions)
        status["status"] = "completed"
        project.settle()
        assert [len(ours(task)) for task in project.tasks()] == [1] * 6
        assert len(queued) == 1
        assert ("POST", "/api/predictions/") not in proxy.seen
