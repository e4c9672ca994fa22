"""`connect` asks whether a Ranker's buckets are ordered, in the terminal and on the dashboard."""

from unittest.mock import patch

import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from crowdjury.cli import app
from tests.kinds.order.example import BUCKETS, data, ranked

ASKED = "Do the buckets of 'rank' go from best to worst: 'good', 'bad'?"


@pytest.fixture
def project(projects):
    return projects.create(BUCKETS, [(data(number), [ranked(_="", good="ba", bad="dc")] * 4) for number in range(8)])


def ranking(project):
    project.settle()
    rows = project.stack.http.get(f"{project.stack.url}/api/v1/projects/{project.id}/ranking").json()["rows"]
    return "".join(row["item"] for row in rows)


def test_in_the_terminal_no_answer_leaves_them_unordered_and_a_yes_is_kept(project):
    def connect(typed):
        with patch.dict("os.environ", project.stack.environment):
            return CliRunner().invoke(app, ["connect", str(project.id)], typed, catch_exceptions=False).output

    assert ASKED in connect("y\n")
    assert ranking(project) == ""
    assert ASKED in connect("y\ny\n")
    assert ranking(project) == "badc"
    assert ASKED not in connect("y\n")


def test_the_dashboard_asks_in_the_preview(project, browser, tmp_path):
    with browser.new_context(viewport={"width": 1200, "height": 900}) as context:
        page = context.new_page()
        page.set_default_timeout(90_000)
        page.goto(project.stack.link(f"/projects/{project.id}/do/connect"))
        page.get_by_role("button", name="Preview").click()
        page.get_by_role("group", name=ASKED).get_by_label("Yes").check()
        page.screenshot(path=tmp_path / "asked.png")
        page.get_by_role("button", name="Confirm").click()
        expect(page.locator("main")).to_contain_text("The project is connected", timeout=90_000)
    assert ranking(project) == "badc"
