"""`crowdjury up` with its private Redis, and what the other services share with it."""

import socket
import stat
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
import requests
from redis import Redis
from typer.testing import CliRunner

from crowdjury.cli import app
from crowdjury.cli.services import check_port, print_dashboard, service_settings
from crowdjury.errors import UserError
from crowdjury.settings import Settings
from kit.processes import free_port, running, wait_until_healthy
from kit.stack import CROWDJURY


@pytest.fixture
def state(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("s")  # a Unix socket needs a short path
    folder.chmod(0o755)
    monkeypatch.setenv("CROWDJURY_STATE_DIR", str(folder))
    return folder


@contextmanager
def up(state):
    port, log = free_port(), Path("up.log").absolute()
    with running([*CROWDJURY, "up", "--port", str(port)], log, {"CROWDJURY_STATE_DIR": str(state)}) as process:
        wait_until_healthy(f"http://127.0.0.1:{port}", process, log)
        yield f"http://127.0.0.1:{port}", Redis.from_url(f"unix://{state}/redis.sock")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.slow
def test_up_keeps_its_redis_and_its_secret_across_a_restart_where_only_its_owner_can_read_them(state):
    with up(state) as (_, redis):
        redis.set("crowdjury:kept", "yes")
        secret = (state / "secret").read_text()
        other = subprocess.run([*CROWDJURY, "up", "--port", str(free_port())], capture_output=True, timeout=90)
        assert b"Another `crowdjury up`" in other.stderr
    with up(state) as (url, redis):
        assert redis.get("crowdjury:kept") == b"yes"
        assert requests.get(f"{url}/metrics").status_code == 401
        assert requests.get(f"{url}/metrics", headers={"Authorization": f"Bearer {secret}"}).ok
        assert requests.get(f"{url}/?secret={secret}").ok
        assert [mode(state / name) for name in ("", "dump.rdb", "redis.sock", "secret")] == [0o700, *[0o600] * 3]
    assert secret not in Path("up.log").read_text() + (state / "redis.log").read_text()


@pytest.mark.slow
def test_up_starts_afresh_when_its_snapshot_is_damaged(state):
    (state / "dump.rdb").write_bytes(b"REDIS0099 from a later version")
    with up(state) as (_, redis):
        assert redis.ping()
    assert "projects are read from Label Studio again" in Path("up.log").read_text()


@pytest.mark.parametrize("terminal", [True, False])
def test_the_link_goes_to_a_terminal_but_to_no_log(terminal, capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    print_dashboard(Settings(port=9191))
    said = capsys.readouterr().out
    assert (Settings().secret in said, "`crowdjury dashboard --port 9191`" in said) == (terminal, not terminal)


def test_the_dashboard_command_prints_the_link():
    assert CliRunner().invoke(app, ["dashboard"]).output == f"http://127.0.0.1:9090/?secret={Settings().secret}\n"


@pytest.mark.parametrize(
    ("name", "text", "wanted"),
    [
        (".env", "export LABEL_STUDIO_API_KEY=token", 0o600),
        ("crowdjury.toml", 'label-studio-api-key = "token"', 0o600),
        ("crowdjury.toml", '# label_studio_api_key = "token"\n[defaults]\nmin_votes = 3', 0o644),
    ],
)
def test_a_settings_file_with_a_secret_is_closed_to_other_accounts(name, text, wanted):
    Path(name).write_text(text)
    Path(name).chmod(0o644)
    service_settings()
    assert mode(Path(name)) == wanted


def test_nobody_else_can_stand_in_for_us_at_localhost():
    try:
        other = socket.create_server(("::1", 0), family=socket.AF_INET6)
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    settings = Settings(port=other.getsockname()[1])
    with other, pytest.raises(UserError, match="Cannot listen on ::1"):
        check_port(settings)
    assert check_port(settings) == ["127.0.0.1", "::1"]
