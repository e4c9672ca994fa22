"""Label Studio ends up with a login of its own, whatever it held before."""

import sqlite3
from contextlib import closing

import pytest
import requests

from crowdjury.settings import BACKEND_USER, WEBHOOK_HEADER
from kit.processes import wait_for
from kit.stack import serving
from tests.e2e.projects import Projects

CHOSEN = {"BASIC_AUTH_USER": "lead", "BASIC_AUTH_PASS": "open sesame"}
# What a person types under Settings > Model, and what earlier versions stored there.
TYPED = {"auth_method": "BASIC_AUTH", "basic_auth_user": "lead", "basic_auth_pass": "open sesame"}
STORED_LOGIN = "SELECT basic_auth_user, basic_auth_pass FROM ml_mlbackend WHERE project_id = ?"


@pytest.fixture
def sql(pytestconfig):
    """Runs a statement in the database of a project's Label Studio, whose API never shows a backend's password."""
    if pytestconfig.getoption("--postgres-port"):
        pytest.skip("it opens Label Studio's SQLite file")

    def run(project, statement):
        with closing(sqlite3.connect(project.studio.database, timeout=60)) as db, db:
            return db.execute(statement, [project.id]).fetchone()

    return run


@pytest.mark.parametrize(("variables", "typed"), [({}, {}), (CHOSEN, TYPED)], ids=["secret", "password"])
def test_a_worker_gives_a_backend_its_own_login(variables, typed, studio, redis_url, tmp_path, sql):
    with serving(studio, tmp_path, redis_url, CROWDJURY_INTERVAL="2", **variables) as stack, Projects(stack) as made:
        project = made.binary("YYY", maximum_annotations=3)
        project.watch(**typed)

        def renewed():
            secrets = [(hook["headers"] or {}).get(WEBHOOK_HEADER) for hook in project.listed("/api/webhooks/")]
            own = (BACKEND_USER, stack.settings.backend_login["basic_auth_pass"])
            return (sql(project, STORED_LOGIN), secrets) == (own, [stack.settings.hook_secret])

        wait_for(renewed, "Label Studio's own login", every=0.5)
        project.wait_for_meta(0, verdict="Yes")
        login = sql(project, STORED_LOGIN)
        assert requests.post(f"{stack.url}/predict", json={"project": project.id, "tasks": []}, auth=login).ok
        assert requests.get(f"{stack.url}/api/v1/projects/{project.id}/workers", auth=login).status_code == 401

        if not variables:
            (stack.settings.state_dir / "secret").unlink()
            wait_for(renewed, "the login to follow a new secret", every=0.5)
            assert sql(project, STORED_LOGIN) != login
        assert project.listed("/api/ml/")[0]["state"] == "CO"


def test_a_backend_that_holds_the_dashboards_password_and_can_no_longer_be_edited_is_deleted(
    stock_studio, redis_url, tmp_path, sql
):
    """As when Label Studio's protection is switched back on."""
    with serving(stock_studio, tmp_path, redis_url, CROWDJURY_INTERVAL="2", **CHOSEN) as stack, Projects(stack) as made:
        project = made.binary("YY")
        project.connect()
        row = {"url": stack.url, "title": "crowdjury", "model_version": "crowdjury", "state": "CO", **TYPED}
        row |= {"is_interactive": 0, "timeout": 100, "auto_update": 1, "created_at": "2026-01-01 00:00:00"}
        columns, values = ", ".join(row), ", ".join(map(repr, row.values()))
        insert = f"INSERT INTO ml_mlbackend (project_id, updated_at, {columns}) VALUES (?, datetime(), {values})"
        assert sql(project, f"{insert} RETURNING id")
        project.settle()
        wait_for(lambda: not sql(project, STORED_LOGIN), "the password to leave Label Studio", every=0.5)
        project.vote(0, 2, "Y")
        project.wait_for_meta(0, votes=3)
