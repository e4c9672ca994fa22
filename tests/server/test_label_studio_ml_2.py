"""backend/ under label-studio-ml 2.x. No release of it can be installed, so a stand-in has the ways that matter."""

import runpy
import sys
from types import ModuleType

import pytest
from flask import Flask, abort, request
from redis import Redis
from werkzeug.test import Client

from crowdjury.live.queue import open_queue
from crowdjury.settings import WEBHOOK_HEADER, load_settings
from kit.processes import ROOT


class Base:
    def __init__(self, project_id=None, label_config=None):
        self.stored = {}
        self.setup()

    def set(self, key, value):
        self.stored[key] = value


def init_app(model_class):
    """It has no manager, makes a model for each request, wants the login on every route, and drops deletions."""
    app = Flask(__name__)
    app.before_request(lambda: None if request.authorization else abort(401))
    app.add_url_rule("/webhook", "webhook", dict, methods=["POST"])

    @app.post("/predict")
    def predict():
        return {"results": model_class(project_id="7", label_config="").predict(request.json["tasks"], context={})}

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
    assert client.post("/predict", json=asked, auth=("lead", "pass")).json == {"results": [[]]}


def test_the_model_has_our_version_and_takes_its_event_by_position(backend, redis_url):
    model = backend["CrowdJury"]("7", label_config="")
    model.fit("ANNOTATION_CREATED", {"project": {"id": 7}})
    assert (model.stored["model_version"], len(open_queue(Redis.from_url(redis_url)))) == ("crowdjury", 1)
