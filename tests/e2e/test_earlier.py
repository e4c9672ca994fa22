"""One project starts from another: a real Label Studio, a worker, and Chromium."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from crowdjury.errors import UserError
from kit.forms import BINARY, PAIRWISE
from kit.processes import wait_for
from tests.e2e.projects import TEAM, run

# The third annotator is wrong half the time.
LAST_WEEK = ["YYY", "NNN", "YYN", "NNY"] * 6
TIES = ["Y.N", "N.Y"]
PATIENCE = 90_000


def week(projects, title, size):
    project = projects.binary(*[""] * size)
    project.lead.call("PATCH", f"/api/projects/{project.id}/", {"title": title})
    return project


def cast(project, rows):
    """One by one, because imported labels say nothing of anybody."""
    for task, row in enumerate(rows):
        for annotator, letter in enumerate(row):
            if letter != ".":
                project.vote(task, annotator, letter)


def said(project):
    return [(project.meta(task)["verdict"], project.meta(task)["confidence"]) for task in range(len(TIES))]


def assert_sides_with_the_first(project):
    project.settle()
    assert [(verdict, confidence > 0.6) for verdict, confidence in said(project)] == [("Yes", True), ("No", True)]


def test_a_chain_of_projects_keeps_its_policy_and_people_through_a_deletion_and_an_empty_redis(
    projects, browser, tmp_path
):
    projects.use_default_policy()
    stack, expert = projects.stack, projects.studio.user(TEAM[5]).email
    first, second, third = week(projects, "Week 1", 24), week(projects, "Week 2", 2), week(projects, "Week 3", 2)
    cast(first, LAST_WEEK)
    first.command("connect", "--yes", "--expert", expert, "--max-votes", 4)
    first.settle()
    first.command("export", "--out", tmp_path / "first")

    context = browser.new_context(viewport={"width": 1200, "height": 800})
    projects.callback(context.close)
    context.set_default_timeout(PATIENCE)
    page = context.new_page()
    page.goto(stack.link())
    page.get_by_role("listitem").filter(has_text=f"Week 2 #{second.id} ").get_by_text("Start from Week 1").click()
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("main")).to_contain_text(f"policy of 'Week 1' (project {first.id})", timeout=PATIENCE)
    expect(page.locator("main")).to_contain_text(f"what 24 tasks show of {TEAM[0]}@example.com, {TEAM[1]}@example.com")
    page.get_by_role("button", name="Confirm").click()
    expect(page.locator("main")).to_contain_text("The project is connected", timeout=PATIENCE)
    cast(second, TIES)
    assert_sides_with_the_first(second)

    export = second.lead.send("GET", f"/api/projects/{second.id}/export", exportType="JSON")
    (tmp_path / "second.json").write_bytes(export.content)
    run(stack, "infer", tmp_path / "second.json", "--out", tmp_path / "second", "--earlier", tmp_path / "first")
    inferred = pd.read_csv(tmp_path / "second" / "tasks.csv", index_col="task").loc[second.task_ids]
    assert [confidence for _, confidence in said(second)] == pytest.approx(inferred["confidence"].tolist(), abs=0.03)

    first.lead.call("DELETE", f"/api/projects/{first.id}/")
    stack.redis.delete(*stack.redis.scan_iter("crowdjury:*"))
    assert_sides_with_the_first(second)
    printed = third.command("connect", "--like", second.id, "--yes", "--max-votes", 5)
    assert "what 26 tasks show of" in printed and "Tasks get 2 to 5 votes" in printed
    cast(third, TIES)
    assert_sides_with_the_first(third)
    assert wait_for(lambda: stack.state(third.id).project.record.policy, "its record")["experts"] == [expert]

    page.goto(stack.link())
    page.get_by_role("link", name="People").click()
    rows = page.locator("section").filter(has_text=TEAM[2]).locator("tbody th")
    expect(rows).to_have_text(
        [f"Week 3 #{third.id}", f"Week 2 #{second.id}", f"Week 1 #{first.id} · no longer connected"]
    )


def test_a_project_with_another_form_is_refused_and_nothing_changes(projects):
    project = projects.binary("")
    others = {
        PAIRWISE: "its questions .'pw'. are none of these",
        BINARY.replace("Yes", "Cat").replace("No", "Dog"): "its classes .'Cat', 'Dog'. are none of these",
        BINARY.replace("<Choices ", '<Choices choice="multiple" '): "of the kind 'multilabel' there",
    }
    for config, why in others.items():
        other = projects.create(config, [])
        with pytest.raises(UserError, match=why):
            project.command("connect", "--like", other.id, "--yes")
    with pytest.raises(UserError, match="cannot start from itself"):
        project.command("connect", "--like", project.id, "--yes")
    assert project.listed("/api/ml/") == []
