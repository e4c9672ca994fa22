"""crowdjury as a user installs it: away from the checkout, with nothing but its declared dependencies."""

import os
import signal
import subprocess
import sys

import pytest
import requests

from kit.processes import ROOT, free_port, running, wait_for, wait_until_healthy

UV = ROOT / ".tools" / "uv" / "bin" / "uv"


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """One for both ways to install, so that the dependencies are installed and compiled once."""
    folder = tmp_path_factory.mktemp("venv")
    subprocess.run([UV, "venv", "--quiet", "--python", sys.executable, folder], check=True)
    return folder


@pytest.fixture(params=["wheel", "git"])
def program(request, venv, tmp_path):
    if request.param == "wheel":
        subprocess.run([UV, "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    elif not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    source = next(tmp_path.glob("*.whl"), f"git+{ROOT.as_uri()}")
    subprocess.run([UV, "pip", "install", "--quiet", "--exact", "--python", venv, source], check=True)
    yield venv / "bin" / "crowdjury"
    subprocess.run([UV, "pip", "uninstall", "--quiet", "--python", venv, "crowdjury"], check=True)


@pytest.mark.slow
def test_infer_and_up_work_when_installed(program, tmp_path, tmp_path_factory):
    rows = [
        f"{task},{worker},{'yes' if task % 2 or task == worker else 'no'}" for task in range(20) for worker in range(4)
    ]
    (tmp_path / "votes.csv").write_text("\n".join(["task,worker,label", *rows]))
    subprocess.run([program, "infer", "votes.csv", "--out", "out"], check=True)
    assert "<svg" in (tmp_path / "out" / "report.html").read_text()

    port, log, state = free_port(), tmp_path / "up.log", tmp_path_factory.mktemp("s")
    absent = {"LABEL_STUDIO_URL": f"http://127.0.0.1:{free_port()}", "LABEL_STUDIO_API_KEY": "token"}
    with running([program, "up", "--port", str(port)], log, absent | {"CROWDJURY_STATE_DIR": str(state)}) as process:
        wait_until_healthy(f"http://127.0.0.1:{port}", process, log)
        # The worker has run its first job, and the page shows what it found.
        link = f"http://127.0.0.1:{port}/?secret={(state / 'secret').read_text()}"
        wait_for(lambda: "Cannot reach Label Studio" in requests.get(link).text, "the page")
        children = subprocess.check_output(["pgrep", "-P", str(process.pid)]).split()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    assert len(children) == 3
    for child in children:
        with pytest.raises(ProcessLookupError):
            os.kill(int(child), 0)
