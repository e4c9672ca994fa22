"""A run loads only what it uses."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from crowdjury.cli import COMMANDS, TABLE_COMMANDS, app

pytestmark = pytest.mark.slow

SERVICES = {"flask", "werkzeug", "gunicorn", "redis", "rq", "requests", "urllib3", "prometheus_client"}
SELDOM_USED = {"apprise", "matplotlib", "cvxpy", "networkx", "openpyxl", "scipy.stats"}
INFER = ("infer", "votes.csv", "--out", "out")


def imported_by(*words, **environment):
    code = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); from crowdjury.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", code, *words], capture_output=True, text=True, env=os.environ | environment
    )
    assert done.returncode == 0, done.stderr
    return set(done.stdout.splitlines()[-1].split())


@pytest.fixture
def votes():
    rows = [f"{task},{worker},{task % 2 or task == worker:d}" for task in range(10) for worker in range(3)]
    Path("votes.csv").write_text("\n".join(["task,worker,label", *rows]))


def test_help_lists_every_command_and_imports_no_solver():
    imported = imported_by("--help")
    assert {f"crowdjury.cli.{name}" for name in {*COMMANDS, "table_commands"} - {*TABLE_COMMANDS}} <= imported
    assert not imported & {"scipy", "numpy", "pandas", *SELDOM_USED}


def test_a_mistyped_command_is_refused_with_the_nearest_name():
    result = CliRunner().invoke(app, ["infre"])
    assert result.exit_code == 2
    assert "'infer'" in result.output


def test_infer_imports_no_service_and_compiles_its_templates_once(votes, tmp_path):
    imported = imported_by(*INFER, TMPDIR=str(tmp_path))
    assert {"pandas", "crowdjury.report.offline"} <= imported
    assert not imported & {*SERVICES, *SELDOM_USED, "crowdjury.cli.connect", "crowdjury.live"}

    report = Path("out/report.html").read_bytes()
    compiled = {path: path.stat().st_mtime_ns for path in tmp_path.glob("_jinja2-cache-*/crowdjury-*")}
    imported_by(*INFER, TMPDIR=str(tmp_path))
    assert compiled
    assert compiled == {path: path.stat().st_mtime_ns for path in compiled}
    assert Path("out/report.html").read_bytes() == report


def test_infer_works_where_compiled_templates_cannot_be_kept(votes, tmp_path):
    (tmp_path / f"_jinja2-cache-{os.getuid()}").write_text("a file, where Jinja wants its folder")
    imported_by(*INFER, TMPDIR=str(tmp_path))
    assert "<svg" in Path("out/report.html").read_text()
