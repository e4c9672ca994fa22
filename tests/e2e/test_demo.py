"""`make demo`, at a smaller size."""

import re
import signal
import sys

import pytest
import requests

from kit.processes import ROOT, running, wait_for
from kit.studio import LEAD, User
from kit.walk import walk_every_page


@pytest.mark.longest
def test_the_demo_finishes_its_projects_ends_on_the_dashboard_and_stops_on_ctrl_c(browser, tmp_path):
    log = tmp_path / "demo.log"
    command = [sys.executable, "-m", "demo", "--folder", tmp_path, "--tasks", "18"]
    with running(command, log, {"PYTHONPATH": str(ROOT)}) as process:
        wait_for(lambda: log.read_text().count("Dashboard:") == 2 or process.poll() is not None, "the crowd", 600)
        said = log.read_text()
        assert len(re.findall(r"is finished: \d+ tasks, \d+ votes; ", said)) == 4, said
        assert "birch wins. Its win rate against" in said
        assert said.strip().splitlines()[-1].startswith("Dashboard:")
        studio, dashboard = (re.findall(rf"{name}: +(http://[\d.:]+)", said)[-1] for name in ("Studio", "Dashboard"))
        link = re.findall(r"Dashboard: +(\S+)", said)[-1]
        visited = " ".join(walk_every_page(browser, link))
        assert all(f"/projects/{number}/" in visited for number in range(1, 5))

        lead = User(studio, LEAD)
        assert [lead.call("GET", path, project=1) for path in ("/api/ml/", "/api/webhooks/")] == [[], []]
        # A review starts with ten tasks, so this one was refilled with no webhook.
        assert lead.call("GET", "/api/projects/5/")["task_number"] == 18

        process.send_signal(signal.SIGINT)
        assert process.wait(90) == 0
    for url in (studio, dashboard):
        with pytest.raises(requests.ConnectionError):
            requests.get(f"{url}/health")
