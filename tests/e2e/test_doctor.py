"""Break each link in turn: the doctor names it, and its fix."""

from types import SimpleNamespace

import pytest
import trustme
from rq import Worker

from crowdjury.errors import UserError
from crowdjury.labelstudio.registration import refusal
from crowdjury.live.jobs.queue import open_queue
from kit.processes import free_port
from kit.proxy import Proxy
from kit.stack import Stack
from tests.e2e.projects import Projects, run

CREDENTIALS = {"BASIC_AUTH_USER": "lead", "BASIC_AUTH_PASS": "open sesame"}


@pytest.fixture(scope="module")
def stack(studio, redis_server, tmp_path_factory):
    """With credentials, as in a deployment."""
    redis_server.client.flushall()
    folder = tmp_path_factory.mktemp("doctor")
    with Stack(studio, folder, redis_server.url, CROWDJURY_INTERVAL="600", **CREDENTIALS) as running:
        running.start_worker()
        running.start_server()
        yield running


@pytest.fixture(scope="module")
def project(stack):
    with Projects(stack) as projects:
        project = projects.binary("YYY", "")
        project.connect()
        yield project


def failure(project, **variables):
    with pytest.raises(UserError) as raised:
        project.command("doctor", **variables)
    return next(line for line in str(raised.value).splitlines() if line.startswith("FAIL"))


def notes(project):
    """Of a doctor that finds no failure."""
    return "\n".join(line for line in project.command("doctor").splitlines() if line.startswith("note"))


def test_a_healthy_project_passes_and_its_webhook_gets_past_the_secret(project, stack):
    project.vote(1, 0, "N")
    project.wait_for_meta(1, verdict="No")
    lines = run(stack, "doctor").splitlines()
    assert len(lines) == 12
    assert all(line.startswith("ok") for line in lines)
    assert f"ok    project {project.id}, votes: noticed at once, by the webhook" in lines


def test_no_secret_reaches_redis_or_the_logs_and_nothing_is_pickled(project, stack):
    redis = stack.redis
    readers = {b"string": redis.get, b"hash": redis.hgetall, b"set": redis.smembers}
    stored = repr([readers.get(redis.type(key), len)(key) for key in redis.scan_iter()])
    assert "private text" in stored
    for text in (stored, stack.log("worker"), stack.log("server")):
        assert not any(secret in text for secret in (stack.studio.token, "Bearer", "open sesame", r"\x80\x05\x95"))


def test_redis_is_down(project):
    assert "Redis: Cannot reach Redis. Start it" in failure(project, REDIS_URL=f"redis://127.0.0.1:{free_port()}")
    assert "no private Redis runs. Start `crowdjury up`" in failure(project, REDIS_URL="")


def test_no_worker_runs(project, stack):
    elsewhere = stack.environment["REDIS_URL"].replace("/0", "/1")
    assert "worker: None is running. Start `crowdjury up`" in failure(project, REDIS_URL=elsewhere)


def test_a_worker_is_registered_but_dead(project, stack):
    elsewhere = stack.environment["REDIS_URL"].replace("/0", "/2")
    type(stack.redis).from_url(elsewhere).sadd("rq:workers:crowdjury", "rq:worker:killed")
    assert "None is running" in failure(project, REDIS_URL=elsewhere)


def test_a_worker_has_died_since_its_last_heartbeat(project, stack):
    elsewhere = stack.environment["REDIS_URL"].replace("/0", "/3")
    redis = type(stack.redis).from_url(elsewhere)
    Worker([open_queue(redis)], connection=redis).register_birth()
    assert "None took a job" in failure(project, REDIS_URL=elsewhere, CROWDJURY_SLICE_SECONDS="0.1")


@pytest.mark.parametrize(
    ("token", "cause"), [("", "no Label Studio token"), ("a.b.c", "wrong or revoked"), ("abc", "refused the token")]
)
def test_the_token_is_wrong(token, cause, project):
    said = failure(project, LABEL_STUDIO_API_KEY=token)
    assert cause in said
    assert "Set LABEL_STUDIO_API_KEY to a personal access token" in said


def test_a_legacy_token_works_only_where_label_studio_allows_them(project):
    lead = project.lead
    legacy = lead.call("GET", "/api/current-user/token")["token"]
    assert "legacy token, and Label Studio has those switched off" in failure(project, LABEL_STUDIO_API_KEY=legacy)
    lead.call("POST", "/api/jwt/settings", {"api_tokens_enabled": True, "legacy_api_tokens_enabled": True})
    try:
        assert "2 tasks" in project.command("connect", "--dry-run", LABEL_STUDIO_API_KEY=legacy)
    finally:
        lead.call("POST", "/api/jwt/settings", {"api_tokens_enabled": True, "legacy_api_tokens_enabled": False})


def test_the_address_of_label_studio_is_wrong(project, studio):
    said = failure(project, LABEL_STUDIO_URL=f"http://127.0.0.1:{free_port()}")
    assert "correct LABEL_STUDIO_URL. Inside a container, localhost is the container itself" in said
    assert "is not Label Studio's API" in failure(project, LABEL_STUDIO_URL=f"{studio.url}/projects/1")
    with Proxy(studio.url) as elsewhere:
        elsewhere.fault = lambda _: 404
        assert "is not Label Studio's API" in failure(project, LABEL_STUDIO_URL=elsewhere.url)


def test_the_token_follows_no_redirect(project, studio):
    with Proxy(studio.url) as elsewhere, Proxy(elsewhere.url) as front:
        front.fault = lambda _: 307
        assert "redirects elsewhere" in failure(project, LABEL_STUDIO_URL=front.url)
        assert elsewhere.seen == []


def test_a_path_prefix_and_a_private_certificate_authority_work(project, studio, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    with Proxy(studio.url, "/tools/labels", tmp_path / "server.pem") as proxy:
        assert "set REQUESTS_CA_BUNDLE" in failure(project, LABEL_STUDIO_URL=proxy.url)
        assert "not there" in failure(project, LABEL_STUDIO_URL=proxy.url, REQUESTS_CA_BUNDLE="absent.pem")
        behind = {"LABEL_STUDIO_URL": f"{proxy.url}/", "REQUESTS_CA_BUNDLE": str(tmp_path / "ca.pem")}
        said = project.command(
            "connect", "--yes", CROWDJURY_LABEL_STUDIO_PUBLIC_URL="https://labels.example/x", **behind
        )
    assert f"https://labels.example/x/projects/{project.id}/data" in said
    assert ("POST", "/tools/labels/api/token/refresh/") in proxy.seen


def test_label_studio_cannot_reach_us(projects, stack):
    project = projects.binary("Y")
    assert f"not connected. Run `crowdjury connect {project.id}`" in failure(project)
    with Proxy(stack.url) as way_in:
        project.command("connect", "--yes", "--backend-url", way_in.url)
    connected = project.command("connect", "--yes")
    for said in (doctor := project.command("doctor"), connected):
        assert f"Label Studio cannot reach crowdjury at {way_in.url}" in said
        assert "localhost is that container itself" in said
        assert "noticed by polling" in said
    assert "noticed at once" not in doctor


def test_connect_names_a_wrong_password_and_a_project_that_is_not_allowed(projects):
    project = projects.binary("Y")
    with pytest.raises(UserError, match="CROWDJURY_ALLOWED_PROJECTS"):
        project.command("connect", "--yes", CROWDJURY_ALLOWED_PROJECTS=str(project.id + 1))
    assert project.details()["show_collab_predictions"]
    assert "BASIC_AUTH_USER and BASIC_AUTH_PASS" in project.command("connect", "--yes", BASIC_AUTH_PASS="wrong")
    assert project.lead.call("GET", "/api/ml/", project=project.id) == []


def test_a_host_without_a_dot_gets_no_webhook():
    permissive = SimpleNamespace(call=lambda *_: None)
    assert "no dot" in refusal(permissive, "http://backend:9090")
    assert refusal(permissive, "http://backend.internal:9090") == ""


@pytest.mark.parametrize(
    ("damage", "cause"),
    [({"is_active": False}, "switched off"), ({"headers": {}}, "lacks our secret"), (None, "is missing")],
)
def test_the_webhook_is_broken_and_connect_mends_it(damage, cause, project):
    (hook,) = project.lead.call("GET", "/api/webhooks/", project=project.id)
    project.lead.call("DELETE" if damage is None else "PATCH", f"/api/webhooks/{hook['id']}/", damage)
    said = notes(project)
    assert cause in said and "noticed by polling" in said
    assert f"`crowdjury connect {project.id}` mends it" in said
    project.command("connect", "--yes")
    assert "noticed at once" in project.command("doctor")


def test_the_labeling_config_has_no_question(projects):
    project = projects.create('<View><Text name="t" value="$t"/><DateTime name="notes" toName="t"/></View>', [])
    assert "such as Choices or Pairwise. Cannot judge notes" in failure(project)
