"""backend/ under label-studio-ml 2.x. No release of it can be installed, so a stand-in has the ways that matter."""

import runpy
import sys
from types import ModuleType

import pytest
from flask import Flask, abort, request
from redis import Redis
from werkzeug.test import Client

from crowdjury.live.jobs.queue import open_queue
from crowdjury.settings import BACKEND_USER, WEBHOOK_HEADER, load_settings
from kit.processes import ROOT, free_port


class Base:
    def __init__(self, project_id=None, label_config=None):
        self.stored = {}
        self.setup()

    def set(self, key, value):
        self.stored[key] = value


def init_app(model_class):
    """It has no manager, wants the login on every route, drops deletions, and answers any exception with 500."""
    app = Flask(__name__)
    app.before_request(lambda: None if request.authorization else abort(401))
    app.add_url_rule("/webhook", "webhook", dict, methods=["POST"])

    @app.post("/predict")
    def _predict():
        try:
            return {"results": model_class(project_id="7", label_config="").predict(request.json["tasks"], context={})}
        except Exception as error:
            return {"detail": str(error)}, 500

    return app


@pytest.fixture
def backend(monkeypatch, redis_url):
    package, api, model = (ModuleType(f"label_studio_ml{name}") for name in ("", ".api", ".model"))
    package.model, api.init_app, model.LabelStudioMLBase = model, init_app, Base
    for module in (package, api, model):
        monkeypatch.setitem(sys.modules, module.__name__, module)
    variables = {"BASIC_AUTH_USER": "lead", "BASIC_AUTH_PASS": "pass", "CROWDJURY_WEBHOOK_SECRET": "hook"}
    for name, value in (variables | {"REDIS_URL": redis_url, "LABEL_STUDIO_ML_BACKEND_V2": ""}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.syspath_prepend(ROOT / "backend")
    yield runpy.run_path(str(ROOT / "backend" / "_wsgi.py"))
    del sys.modules["model"]


def test_it_starts_and_takes_deletions_without_a_login_and_predictions_only_with_one(backend, redis_url):
    client = Client(backend["build"](load_settings()))
    event = {"action": "ANNOTATIONS_DELETED", "project": {"id": 7}}
    assert client.post("/webhook", json=event).status_code == 401
    assert client.post("/webhook", json=event, headers={WEBHOOK_HEADER: "hook"}).status_code == 200
    assert [list(job.args) for job in open_queue(Redis.from_url(redis_url)).jobs] == [[7]]
    asked = {"project": "7.1", "tasks": [{"id": 1, "project": 7}]}
    assert client.post("/predict", json=asked, auth=("lead", "wrong")).status_code == 401
    assert client.post("/predict", json=asked, auth=("lead", "pass")).json["results"] == [[]]


def test_with_no_credentials_the_secret_and_label_studios_password_open_what_they_do_elsewhere(backend, monkeypatch):
    for name in ("BASIC_AUTH_USER", "BASIC_AUTH_PASS", "CROWDJURY_WEBHOOK_SECRET"):
        monkeypatch.delenv(name)
    client, asked = Client(backend["build"](settings := load_settings())), {"project": "7.1", "tasks": []}
    studio = {"auth": (BACKEND_USER, settings.backend_login["basic_auth_pass"])}
    statuses = [
        (client.post("/predict", json=asked, **login).status_code, client.get("/metrics", **login).status_code)
        for login in ({}, studio, {"headers": settings.login_headers})
    ]
    assert statuses == [(401, 401), (200, 401), (200, 200)]


@pytest.mark.parametrize(
    ("project", "status", "cause"),
    [
        ("8.1", 403, "CROWDJURY_ALLOWED_PROJECTS"),
        ("seven", 400, "project's number"),
        ("7.1", 503, "Cannot reach Redis"),
    ],
)
def test_a_refused_prediction_keeps_its_status_and_its_cause(project, status, cause, backend, monkeypatch):
    monkeypatch.setenv("CROWDJURY_ALLOWED_PROJECTS", "7")
    monkeypatch.setenv("REDIS_URL", f"redis://127.0.0.1:{free_port()}")
    asked = {"project": project, "tasks": [{"id": 1, "project": project}]}
    reply = Client(backend["build"](load_settings())).post("/predict", json=asked, auth=("lead", "pass"))
    assert reply.status_code == status
    assert cause in reply.json["error"]


def test_the_model_has_our_version_and_takes_its_event_by_position(backend, redis_url):
    model = backend["CrowdJury"]("7", label_config="")
    model.fit("ANNOTATION_CREATED", {"project": {"id": 7}})
    assert (model.stored["model_version"], len(open_queue(Redis.from_url(redis_url)))) == ("crowdjury", 1)
