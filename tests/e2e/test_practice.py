"""A newcomer practises in a real Label Studio, on last week's tasks, and gets their page."""

import re

import pytest

from crowdjury.errors import UserError
from kit.forms import result
from kit.processes import wait_for
from tests.e2e.projects import TEAM

TRUTH = "YN" * 6
WRONG = {"Y": "N", "N": "Y"}


def practise(person, project, wrong):
    """Through the label stream, to its end. The first answers are `wrong`. Returns the tasks' texts."""
    served = []
    while task := person.next_task(project):
        assert not task["annotations"] and not task["predictions"]
        right = TRUTH[int(task["data"]["text"].split()[-1])]
        person.submit(task["id"], result(WRONG[right] if len(served) < wrong else right))
        served.append(task["data"]["text"])
    return served


def test_newcomers_practise_on_the_earlier_projects_tasks_and_each_gets_a_page(projects, browser, tmp_path):
    projects.use_default_policy()
    stack, good, poor = projects.stack, *(projects.studio.user(name) for name in TEAM[3:5])
    last_week = projects.binary(*(2 * right for right in TRUTH))
    last_week.connect()
    with pytest.raises(UserError, match=r"answered 0 tasks here.*crowdjury audit"):
        last_week.command("practice", "--yes")
    last_week.command("expert", f"{projects.studio.user(TEAM[2]).id}", "--yes")
    for index, right in enumerate(TRUTH):
        last_week.vote(index, 2, right)
    last_week.settle()

    project = projects.binary("", "")
    project.command("connect", "--like", last_week.id, "--yes")
    project.settle()
    annotators = stack.link(f"/projects/{project.id}/annotators")
    page = projects.enter_context(browser.new_context()).new_page()
    page.set_default_timeout(120_000)
    page.goto(annotators)
    page.get_by_role("button", name="Start a practice for newcomers").click()
    page.get_by_role("button", name="Confirm").click()
    said = page.get_by_text("Send each newcomer this link").inner_text()
    beside = int(re.search(r"/projects/(\d+)/data\?labeling=1", said)[1])
    try:
        first, served = practise(good, beside, wrong=0), practise(poor, beside, wrong=6)
        assert len(set(first)) == len(TRUTH) and sorted(first) == sorted(served)
        wait_for(lambda: stack.http.get(annotators).text.count("12 of 12") == 2, "the webhook to bring the answers", 60)
        project.lead.call("PATCH", f"/api/projects/{project.id}/", {"expert_instruction": "Sarcasm is No."})
        project.settle()
        assert project.lead.call("GET", f"/api/projects/{beside}/")["expert_instruction"] == "Sarcasm is No."
        assert "6 of 12 right, and the team gets 100%. Well behind the team." in project.command("practice")
    finally:
        project.lead.send("DELETE", f"/api/projects/{beside}/")
    stack.redis.delete(f"crowdjury:project:{project.id}:state", f"crowdjury:project:{project.id}:result")
    project.settle()
    assert not any(task["annotations"] or task["is_labeled"] for task in project.tasks())

    page.goto(annotators)
    rows = page.locator("#practice tbody tr")
    assert "In line with the team" in rows.nth(0).inner_text()
    assert "Well behind the team" in rows.nth(1).inner_text()
    with page.expect_download() as download:
        rows.nth(1).get_by_text("Their feedback").click()
    sent = download.value.path().read_text()
    assert "6 of 12" in sent and sorted(re.findall(r"private text \d+", sent)) == sorted(served[:6])
    assert set(re.findall(r"annotator-\d", sent)) == {TEAM[4]}

    for _ in range(2):  # the second run replaces its own files
        project.command("feedback", "--out", tmp_path)
    files = {path.name: path.read_text() for path in tmp_path.glob("*.html")}
    assert files.keys() == {f"feedback-{who.id}-{name}.html" for who, name in zip((good, poor), TEAM[3:], strict=False)}
    written = files[download.value.suggested_filename]
    assert written.partition("<main")[2] == sent.partition("<main")[2]
    assert stack.environment["LABEL_STUDIO_API_KEY"] not in written and "127.0.0.1" not in written

    (tmp_path / download.value.suggested_filename).write_text("the lead's own notes")
    with pytest.raises(UserError, match="Nothing was written"):
        project.command("feedback", "--out", tmp_path)
