import gc
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from kit.processes import ROOT, plain_environment
from kit.redis_server import RedisServer
from kit.studio import PROGRAM, label_studio

pytest.register_assert_rewrite("tests.e2e.loops", "tests.e2e.projects")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=25, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

END_TO_END = ROOT / "tests" / "e2e"
# A test that uses one of these is marked `slow`.
SLOW_FIXTURES = {"studio", "stock_studio", "browser", "public_data"}
# The first is Chromium without a window's machinery, and loads a page for half the work.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")


def pytest_configure(config):
    gc.set_threshold(50_000)  # at the usual 700, a twelfth of the run goes on finding no garbage
    config.addinivalue_line("markers", "slow: needs more time or more programs than `make test-fast` has")
    config.addinivalue_line("markers", "longest: in a file that takes minutes, and so must start first")


def pytest_collection_finish():
    gc.freeze()  # the libraries and the collected tests stay to the end


def pytest_addoption(parser):
    parser.addoption("--fast", action="store_true", help="leave out tests/e2e and every test marked slow")
    parser.addoption("--postgres-port", help="run Label Studio on the empty PostgreSQL at this loopback port")
    parser.addoption("--label-studio", help="the `label-studio` program of another version to test against")


@pytest.fixture(scope="session")
def public_data():
    """The folder of public vote sets, which is not part of the repository (docs/benchmarks.md)."""
    folder = ROOT / (os.environ.get("DATA") or "../shared/data")
    if not (folder / "labels").is_dir():
        pytest.skip("the public vote sets are absent: set DATA to their folder")
    return folder


@pytest.fixture(autouse=True)
def _own_settings(monkeypatch, tmp_path):
    """No test reads the developer's settings, and none reaches their services."""
    for name in os.environ.keys() - plain_environment().keys():
        monkeypatch.delenv(name)
    monkeypatch.setenv("CROWDJURY_STATE_DIR", str(tmp_path / "state"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    server = RedisServer(tmp_path_factory.mktemp("redis"))
    with server:
        yield server


@pytest.fixture
def redis_url(redis_server):
    """A real Redis, emptied."""
    redis_server.client.flushall()
    return redis_server.url


@pytest.fixture(scope="session")
def studio(tmp_path_factory, pytestconfig):
    """A real Label Studio that will call a backend and a webhook on this machine, shared by the whole run."""
    port = pytestconfig.getoption("--postgres-port")
    database = {"DJANGO_DB": "default", "POSTGRE_HOST": "127.0.0.1", "POSTGRE_PORT": port} if port else {}
    with _label_studio(tmp_path_factory, pytestconfig, database, stock=False) as running:
        yield running


@pytest.fixture(scope="session")
def stock_studio(tmp_path_factory, pytestconfig):
    """One that refuses local addresses, as it does by default. Each process that uses it pays for a second start."""
    with _label_studio(tmp_path_factory, pytestconfig, {}, stock=True) as running:
        yield running


def _label_studio(folders, config, database, *, stock):
    other = config.getoption("--label-studio")
    program = Path(config.invocation_params.dir, other) if other else PROGRAM
    hurry = {} if other else {"DJANGO_SETTINGS_MODULE": "hurried_settings"}  # which needs Django 5.1
    media = {
        "LOCAL_FILES_SERVING_ENABLED": "true",
        "LOCAL_FILES_DOCUMENT_ROOT": str(folders.getbasetemp()),
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    return label_studio(folders.mktemp("label-studio"), 0, hurry | database | media, program, stock=stock)


@pytest.fixture(scope="session")
def chromium():
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    assert program, "Chromium is not on PATH; `make test` installs it"
    return program


@pytest.fixture(scope="session")
def browser(chromium):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        # No name resolves, so a page can reach nothing but the servers under test.
        flags = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


def pytest_ignore_collect(collection_path, config):
    return (config.getoption("--fast") and collection_path == END_TO_END) or None


@pytest.hookimpl(tryfirst=True)  # so that `-m slow` sees the marks
def pytest_collection_modifyitems(config, items):
    for item in items:
        if END_TO_END in item.path.parents or SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker("slow")
    if config.getoption("--fast"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]
    # Files with slow tests go first, so that parallel processes finish together.
    longest, slow = ({item.path for item in items if item.get_closest_marker(mark)} for mark in ("longest", "slow"))
    items.sort(key=lambda item: (item.path not in longest, END_TO_END not in item.path.parents, item.path not in slow))
