"""What people see in Label Studio's own pages, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from kit.forms import BINARY, PAIRWISE, result
from kit.processes import wait_for
from kit.studio import choice
from tests.e2e.projects import TEAM

AGREED = ["YYYYY", "NNNNN"] * 3

expect.set_options(timeout=60_000)


@pytest.fixture
def log_in(browser, studio):
    contexts = []

    def page_of(user):
        contexts.append(browser.new_context(base_url=studio.url, viewport={"width": 1400, "height": 800}))
        cookies = user.session.cookies.items()
        contexts[-1].add_cookies([{"name": name, "value": value, "url": studio.url} for name, value in cookies])
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        return page

    yield page_of
    for context in contexts:
        context.close()


def open_stream(page, project):
    page.goto(f"/projects/{project.id}/data?labeling=1")
    expect(page.get_by_test_id("bottombar-submit-button")).to_be_visible()


def submitted_untouched(page, project):
    """Submit without a click, and return what the editor had selected."""
    before = {row["id"] for row in project.task(0)["annotations"]}
    page.get_by_test_id("bottombar-submit-button").click()
    (new,) = wait_for(lambda: [row for row in project.task(0)["annotations"] if row["id"] not in before], "the Submit")
    return [value for item in new["result"] for value in item["value"].values() if value not in ([], "none", None)]


def test_the_stream_of_a_reopened_task_is_blind_and_the_lead_sees_verdicts_in_the_tabs(projects, studio, log_in):
    project = projects.binary("YNY", *AGREED)
    project.connect()
    assert (project.meta(0)["verdict"], project.task(0)["is_labeled"]) == ("Yes", False)

    page = log_in(studio.user(TEAM[6]))
    open_stream(page, project)
    expect(page.get_by_role("checkbox", name="Yes")).not_to_be_checked()
    assert "crowdjury" not in page.inner_text("body")
    assert submitted_untouched(page, project) == []

    page = log_in(studio.lead)
    page.goto(f"/projects/{project.id}/data")
    expect(page.get_by_text("private text 6")).to_be_visible()
    assert "votes)" not in page.inner_text("body")
    page.get_by_text("Needs votes").click()
    expect(page.get_by_text("(3 votes)")).to_contain_text("Yes")
    page.get_by_text("Consensus").click()
    expect(page.get_by_text("(5 votes)")).to_have_count(len(AGREED))


def test_a_withheld_comparison_selects_nothing_even_where_predictions_are_shown(projects, studio, log_in):
    project = projects.create(PAIRWISE, [({"a": "oak", "b": "elm"}, "L")])
    project.connect()
    project.lead.call("PATCH", f"/api/projects/{project.id}/", {"show_collab_predictions": True})
    project.settle()
    page = log_in(studio.user(TEAM[6]))
    open_stream(page, project)
    expect(page.get_by_text("elm", exact=True).last).to_be_visible()
    assert submitted_untouched(page, project) == []

    project.settle()
    page = log_in(studio.user(TEAM[7]))
    open_stream(page, project)
    page.get_by_text("elm", exact=True).last.click()
    assert submitted_untouched(page, project) == ["right"]
    project.wait_for_meta(0, votes=2)


def test_an_expert_settles_a_task_with_the_plus_button_and_changes_no_vote(projects, studio, log_in):
    project = projects.binary("YNY", *AGREED)
    expert = studio.user("expert")
    project.connect(max_votes=3, experts=[expert.email])
    votes = {row["id"]: (row["result"], row["updated_at"]) for row in project.task(0)["annotations"]}

    page = log_in(expert)
    page.goto(f"/projects/{project.id}/data")
    page.get_by_text("Doubtful").click()
    expect(page.get_by_text("(3 votes)")).to_be_visible()
    page.get_by_text("private text 0").click()
    page.get_by_label("Create an annotation").click()
    expect(page.get_by_test_id("bottombar-submit-button")).to_be_visible()
    page.get_by_role("checkbox", name="No").click()
    page.get_by_test_id("bottombar-submit-button").click()

    project.wait_for_meta(0, verdict="No", status="settled", confidence=1, votes=3)
    after = {row["id"]: (row["result"], row["updated_at"]) for row in project.task(0)["annotations"]}
    assert len(after) == 4
    assert votes.items() <= after.items()


def test_an_expert_who_updates_somebodys_vote_settles_the_task(projects, studio, log_in):
    project = projects.binary("YNY", *AGREED)
    expert = studio.user("expert")
    project.connect(max_votes=3, experts=[expert.email])

    page = log_in(expert)
    page.goto(f"/projects/{project.id}/data?tab={project.tab('Doubtful')}&task={project.task_ids[0]}")
    expect(page.get_by_role("checkbox", name="Yes")).to_be_checked()
    page.get_by_role("checkbox", name="No").click()
    page.get_by_test_id("bottombar-update-button").click()

    project.wait_for_meta(0, verdict="No", status="settled", confidence=1, votes=2)
    (updated,) = (row for row in project.task(0)["annotations"] if row["updated_by"] == expert.id)
    assert updated["completed_by"] != expert.id
    assert not project.in_tab("Doubtful")


def test_the_verdict_cell_begins_with_every_questions_verdict(projects, studio, log_in):
    tone = '<Choices name="tone" toName="text"><Choice value="Calm"/><Choice value="Angry"/></Choices></View>'
    rows = [({"text": f"text {n}"}, [result("Y") + choice("tone", "text", "Calm")] * 5) for n in range(3)]
    project = projects.create(BINARY.replace("</View>", tone), rows)
    project.connect()

    page = log_in(studio.lead)
    page.goto(f"/projects/{project.id}/data?tab={project.tab('Consensus')}")
    headline = re.compile(r"^\[\{is: label: Yes \d+% \| tone: Calm \d+% \(5 votes\)")
    expect(page.get_by_text(headline)).to_have_count(3)
