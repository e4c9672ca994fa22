"""The same loop, served by the published label-studio-ml."""

import os

import pytest
import requests

from crowdjury.live.stored.store import PROJECTS
from crowdjury.server.routes import PIECE_BYTES
from kit.processes import ROOT, wait_for
from kit.stack import Stack
from tests.e2e.conftest import RQ_WORKER
from tests.e2e.loops import binary_loop, pairwise_loop

BIN = ROOT / ".tools" / "label-studio-ml" / "bin"


@pytest.fixture(scope="module")
def stack(studio, redis_server, tmp_path_factory):
    redis_server.client.flushall()
    with Stack(studio, tmp_path_factory.mktemp("ml"), redis_server.url, CROWDJURY_INTERVAL="600") as running:
        running.start_worker(RQ_WORKER)
        command = [str(BIN / "label-studio-ml"), "start", str(ROOT / "backend"), "--port", str(running.port)]
        running.start_server(command, PATH=f"{BIN}{os.pathsep}{os.environ['PATH']}")
        yield running


@pytest.mark.parametrize("loop", [binary_loop, pairwise_loop])
def test_the_loop_runs_under_label_studio_ml(loop, projects, tmp_path):
    loop(projects, tmp_path)


def test_an_import_too_long_to_be_read_whole_is_noticed_through_its_webhook(projects, stack):
    project = projects.binary("YYY")
    project.connect()
    stack.redis.srem(PROJECTS, project.id)  # so that only the webhook's own words can name it
    project.lead.call("POST", f"/api/projects/{project.id}/import", [{"text": "x" * PIECE_BYTES}] * 2)
    wait_for(lambda: stack.state(project.id).mirror.tally[0] == 3, "the import to be seen", 30)


def test_its_predict_route_answers_through_our_model(projects, stack):
    project = projects.binary("YYY", "", maximum_annotations=3)
    project.watch()
    project.wait_for_meta(0, verdict="Yes")
    project.settle()
    reply = stack.http.post(
        f"{stack.url}/predict", json={"project": f"{project.id}.1", "tasks": project.tasks()}
    ).json()
    finished, untouched = reply["results"]
    assert (reply["model_version"], finished["result"][0]["value"], untouched) == (
        "crowdjury",
        {"choices": ["Yes"]},
        [],
    )
    assert stack.http.post(f"{stack.url}/predict", data="{").status_code == 400
    refused = {"project": "seven", "tasks": [{"id": 1, "project": "seven"}]}
    assert stack.http.post(f"{stack.url}/predict", json=refused).status_code == 400
    assert requests.post(f"{stack.url}/predict", json=refused).status_code == 401
