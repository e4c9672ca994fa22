"""Who gets in."""

import re
import stat
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from crowdjury.errors import UserError
from crowdjury.server.app import create_app
from crowdjury.settings import BACKEND_USER, WEBHOOK_HEADER, Settings

CHOSEN = {"basic_auth_user": "lead", "basic_auth_pass": "pass wörd", "webhook_secret": "hook"}
BODY = {"project": "7.1", "tasks": []}
BROWSER = {"Accept": "text/html,*/*;q=0.8"}


@pytest.fixture
def settings(request, redis_url):
    return Settings(redis_url=redis_url, **getattr(request, "param", {}))


@pytest.fixture
def stranger(settings):
    return create_app(settings).test_client()


either_login = pytest.mark.parametrize("settings", [{}, CHOSEN], ids=["secret", "password"], indirect=True)


def every_route(client):
    for rule in client.application.url_map.iter_rules():
        path = re.sub(r"<[^>]+>", "7", re.sub(r"<any\('?([\w.]+)[^>]*>", r"\1", rule.rule))
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            yield method, path


def opened(client, **login):
    """The routes that do not answer 401, less those that hold nothing of anybody's."""
    replies = {route: client.open(route[1], method=route[0], json=BODY, **login) for route in every_route(client)}
    paths = {path for (_, path), reply in replies.items() if reply.status_code != 401}
    return {path for path in paths if not path.startswith(("/health", "/assets/"))}


@either_login
def test_each_credential_opens_its_own_routes_and_no_other(settings, stranger):
    password = settings.backend_login["basic_auth_pass"]
    assert opened(stranger) == (set() if settings.basic_auth_user else {"/setup"})
    assert opened(stranger, auth=(BACKEND_USER, password)) == {"/setup", "/predict"}
    hook = {WEBHOOK_HEADER: settings.hook_secret}
    assert opened(stranger, headers=hook, auth=(BACKEND_USER, settings.hook_secret)) == {"/webhook"}
    owner = opened(stranger, headers=settings.login_headers)
    assert {"/", "/metrics", "/predict", "/api/v1/projects/7/tasks", "/projects/7/downloads/7"} <= owner
    assert "/webhook" not in owner
    for known in (password, settings.hook_secret, "", "wröng"):
        assert not opened(stranger, auth=("lead", known), headers={WEBHOOK_HEADER: password})
        assert not opened(stranger, headers={"Authorization": f"Bearer {known}"}) - {"/setup"}
        assert stranger.get("/", query_string={"secret": known}, follow_redirects=True).status_code == 401


def test_the_link_logs_a_browser_in_and_leaves_the_address(settings, stranger):
    reply = stranger.get(f"/metrics?a=1&secret={settings.secret}&a=%26")
    assert (reply.status_code, reply.location) == (303, "/metrics?a=1&a=%26")
    cookie = stranger.get_cookie("crowdjury-login-9090")
    assert (cookie.http_only, cookie.same_site, cookie.secure) == (True, "Lax", False)
    assert settings.secret not in f"{reply.headers}{reply.text}"
    assert stranger.get("/metrics").status_code == 200


@pytest.mark.parametrize("settings", [{"public_url": "https://example.com/jury"}], indirect=True)
def test_behind_a_proxy_the_cookie_keeps_to_our_path_and_to_https(settings, stranger):
    reply = stranger.get(settings.login_link().replace("https", "http"), headers={"X-Forwarded-Proto": "https"})
    cookie = stranger.get_cookie("crowdjury-login-9090", "example.com", "/jury")
    assert (reply.location, cookie.secure) == ("/jury/", True)


def test_a_link_leads_to_no_other_host(settings, stranger):
    for path in ("/%2Fother.example/", "/%5Cother.example/"):
        assert re.match(r"/[\w%]", stranger.get(f"{path}?secret=x").location)
    assert stranger.get("/metrics?host=other.example", headers=settings.login_headers).status_code == 200


def test_the_login_comes_along_from_one_loopback_name_to_the_other_but_only_for_its_owner(settings, stranger):
    address = "http://localhost:9090/metrics?host=127.0.0.1"
    assert stranger.get(address).status_code == 401
    onward = stranger.get(address, headers=settings.login_headers).location
    assert (urlsplit(onward).netloc, settings.secret in onward) == ("127.0.0.1:9090", False)
    assert stranger.get(onward, follow_redirects=True).status_code == 200


@pytest.mark.parametrize("path", ["/", "/projects/7", "/projects/7/downloads/tasks.csv", "/nothing"])
def test_a_person_and_a_script_are_each_told_how_to_get_in(path, stranger):
    page, answer = stranger.get(path, headers=BROWSER), stranger.get(path)
    assert (page.status_code, answer.status_code) == (401, 401)
    assert "<pre>crowdjury dashboard</pre>" in page.text
    assert "Authorization: Bearer" in answer.json["error"]


def test_a_login_outlasts_a_restart_and_ends_when_the_secret_is_deleted(settings, stranger):
    stranger.get(f"/?secret={settings.secret}")
    later = create_app(Settings(redis_url=settings.redis_url)).test_client()
    later.set_cookie("crowdjury-login-9090", stranger.get_cookie("crowdjury-login-9090").value)
    assert later.get("/metrics").status_code == 200
    (settings.state_dir / "secret").unlink()
    assert later.get("/metrics").status_code == 401


@pytest.mark.parametrize("settings", [CHOSEN], indirect=True)
def test_with_a_chosen_password_there_is_no_secret_and_machines_agree_on_label_studios(settings, stranger, monkeypatch):
    assert stranger.get("/", headers=BROWSER).www_authenticate.type == "basic"
    assert (settings.login_link(), settings.state_dir.exists()) == ("http://127.0.0.1:9090/", False)
    monkeypatch.setenv("CROWDJURY_STATE_DIR", "elsewhere")
    assert Settings(**CHOSEN, label_studio_api_key="token").backend_login == settings.backend_login
    for changed in ("basic_auth_pass", "webhook_secret"):
        assert Settings(**CHOSEN | {changed: "new"}).backend_login != settings.backend_login


def test_processes_that_start_together_get_one_secret_which_only_its_owner_can_read(settings):
    settings.state_dir.mkdir(mode=0o755)
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(lambda _: settings.secret, range(8)))) == 1
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (settings.state_dir, *settings.state_dir.iterdir())]
    assert modes == [0o700, 0o600]


@pytest.mark.parametrize("text", ["", "short", "two words " * 9])
def test_a_damaged_secret_is_refused(text, settings):
    settings.state_dir.mkdir()
    (settings.state_dir / "secret").write_text(text)
    with pytest.raises(UserError, match="Delete it"):
        create_app(settings)


def test_a_folder_that_everybody_shares_is_refused_and_left_as_it_is(settings):
    settings.state_dir.mkdir()
    settings.state_dir.chmod(0o1777)
    with pytest.raises(UserError, match="a folder of your own"):
        create_app(settings)
    assert stat.S_IMODE(settings.state_dir.stat().st_mode) == 0o1777


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"host": "0.0.0.0"}, "Set BASIC_AUTH_USER and BASIC_AUTH_PASS"),
        ({"host": "crowdjury.example"}, "Set BASIC_AUTH_USER and BASIC_AUTH_PASS"),
        (CHOSEN | {"webhook_secret": ""}, "CROWDJURY_WEBHOOK_SECRET"),
        (CHOSEN | {"webhook_secret": "pass wörd"}, "Annotators can read"),
        (CHOSEN | {"basic_auth_user": BACKEND_USER}, "another BASIC_AUTH_USER"),
    ],
)
def test_an_exposed_server_refuses_to_start(given, message):
    with pytest.raises(UserError, match=message):
        create_app(Settings(**given))
