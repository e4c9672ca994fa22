"""A team's second week, in a real Label Studio and Chromium.

The project starts from the first, newcomers practise and get their pages, a class is split and the same three people
answer its tasks again, and one message says that it is finished.
"""

import json
import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from crowdjury.errors import UserError
from crowdjury.live.messages.outbox import Outbox
from kit.forms import BINARY, result
from kit.processes import wait_for
from kit.receivers import receiving
from kit.stack import serving
from kit.studio import choice
from tests.e2e.projects import TEAM, Project, Projects, run

expect.set_options(timeout=60_000)

TRUTH = "YN" * 6
WRONG = {"Y": "N", "N": "Y"}
NEWCOMERS, EXPERT = TEAM[3:5], 5


def test_a_second_week_from_its_start_to_the_message(studio, redis_url, browser, tmp_path):
    with (
        receiving() as hook,
        serving(
            studio,
            tmp_path / "stack",
            redis_url,
            CROWDJURY_INTERVAL="600",  # too slow to help, so it is webhooks that drive the test
            CROWDJURY_NOTIFY_URL=f"json://{hook.address}/?rto=600",
        ) as stack,
        Projects(stack) as projects,
        browser.new_context(viewport={"width": 1300, "height": 800}) as context,
    ):
        projects.use_default_policy()
        context.set_default_timeout(120_000)
        page = context.new_page()
        project = start_from(first_week(projects), projects, page)
        newcomers_practise(project, page, tmp_path / "feedback")
        classes = split_a_class(project, projects, page)
        finish(project, hook)
        compare_files(project, classes, tmp_path)


def with_classes(*names):
    return BINARY.replace("</Choices>", "".join(f'<Choice value="{name}"/>' for name in names) + "</Choices>")


def first_week(projects):
    rows = [({"text": f"private text {n}"}, "") for n in range(len(TRUTH))]
    project = projects.create(with_classes("Pet"), rows)
    for index, right in enumerate(TRUTH):  # one by one, because imported labels say nothing of anybody
        project.vote(index, 0, right)
        project.vote(index, 1, right)
    project.connect()
    with pytest.raises(UserError, match=r"answered 0 tasks here.*crowdjury audit"):
        project.command("practice", "--yes")
    project.command("expert", f"{projects.studio.user(TEAM[EXPERT]).id}", "--yes")
    for index, right in enumerate(TRUTH):
        project.vote(index, EXPERT, right)
    project.settle()
    return project


def start_from(last_week, projects, page):
    pet = [choice("label", "text", "Pet")] * 3
    rows = [({"text": f"text {n}"}, row) for n, row in enumerate([pet, pet, pet, *["YYY", "NNN"] * 4])]
    project = projects.create(with_classes("Pet"), rows)
    page.goto(projects.stack.link())
    page.goto(f"{projects.stack.url}/projects/{project.id}/do/connect?like={last_week.id}")
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Confirm").wait_for()
    assert f"(project {last_week.id}), and what 12 tasks show" in page.inner_text("main")
    page.get_by_role("button", name="Confirm").click()
    page.get_by_text("The project is connected").wait_for()
    project.settle()
    return project


def practise(person, project, wrong):
    """Through the label stream, to its end. The first answers are `wrong`. Returns the tasks' texts."""
    served = []
    while task := person.next_task(project):
        assert not task["annotations"] and not task["predictions"]
        right = TRUTH[int(task["data"]["text"].split()[-1])]
        person.submit(task["id"], result(WRONG[right] if len(served) < wrong else right))
        served.append(task["data"]["text"])
    return served


def newcomers_practise(project, page, out):
    stack, good, poor = project.stack, *map(project.studio.user, NEWCOMERS)
    annotators = stack.link(f"/projects/{project.id}/annotators")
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
    assert {len(task["annotations"]) for task in project.tasks()} == {3}

    page.goto(annotators)
    rows = page.locator("#practice tbody tr")
    assert "In line with the team" in rows.nth(0).inner_text()
    assert "Well behind the team" in rows.nth(1).inner_text()
    with page.expect_download() as download:
        rows.nth(1).get_by_text("Their feedback").click()
    sent = download.value.path().read_text()
    assert "6 of 12" in sent and sorted(re.findall(r"private text \d+", sent)) == sorted(served[:6])
    assert set(re.findall(r"annotator-\d", sent)) == {NEWCOMERS[1]}

    for _ in range(2):  # the second run replaces its own files
        project.command("feedback", "--out", out)
    files = {path.name: path.read_text() for path in out.glob("*.html")}
    assert files.keys() == {f"feedback-{project.studio.user(name).id}-{name}.html" for name in TEAM[:5]}
    written = files[download.value.suggested_filename]
    assert written.partition("<main")[2] == sent.partition("<main")[2]
    assert stack.environment["LABEL_STUDIO_API_KEY"] not in written and "127.0.0.1" not in written

    (out / download.value.suggested_filename).write_text("the lead's own notes")
    with pytest.raises(UserError, match="Nothing was written"):
        project.command("feedback", "--out", out)


def answer_all(studio, name, copies, classes):
    """Whatever the stream serves this person. Returns the original tasks."""
    served = []
    while task := studio.user(name).next_task(copies):
        assert not task["predictions"] and all(row["was_cancelled"] for row in task["annotations"])
        served.append(task["meta"]["task"])
        studio.user(name).submit(task["id"], choice("label", "text", classes[served[-1]]))
    return served


def split_a_class(project, projects, page):
    """Returns the new class of each task that had the old one."""
    stack, studio = project.stack, project.studio
    one, two, three = project.task_ids[:3]
    changes = {"label_config": with_classes("Cat", "Dog"), "expert_instruction": "A pet is a cat or a dog."}
    project.lead.call("PATCH", f"/api/projects/{project.id}/", changes)
    project.settle()

    page.goto(f"{stack.url}/projects/{project.id}")
    page.get_by_role("button", name="Ask 3 tasks again").click()
    expect(page.get_by_text("Their 9 answers so far stop counting")).to_be_visible()
    page.get_by_role("button", name="Confirm").click()
    expect(page.get_by_text("Send your annotators this link")).to_be_visible()
    copies = project.settle().project.record.copy_projects["again"]
    projects.callback(studio.lead.send, "DELETE", f"/api/projects/{copies}/")
    page.goto(f"{stack.url}/projects/{project.id}")
    expect(page.locator("#address")).to_have_text(f"{studio.url}/projects/{copies}/data?labeling=1")
    page.close()
    assert Project(stack, copies).details()["expert_instruction"] == "A pet is a cat or a dog."
    assert studio.user(TEAM[6]).next_task(project.id) is None

    classes = {one: "Cat", two: "Dog", three: "Cat"}
    assert answer_all(studio, TEAM[0], copies, classes) == [one, two, three]
    project.wait_for_meta(2, verdict="Cat", votes=1, status="collecting")
    project.settle()

    # The answers outlive their project and Redis, and nobody is asked twice.
    studio.user(TEAM[1]).call("DELETE", f"/api/projects/{copies}/")
    stack.redis.delete(*stack.redis.scan_iter(f"crowdjury:project:{project.id}:*"))
    project.settle()
    assert "Go on asking again" in project.command("status")
    project.command("again", "--yes")
    copies = project.settle().project.record.copy_projects["again"]
    projects.callback(studio.lead.send, "DELETE", f"/api/projects/{copies}/")
    assert answer_all(studio, TEAM[0], copies, classes) == []
    assert answer_all(studio, TEAM[1], copies, classes | {three: "Dog"}) == [one, two, three]
    project.wait_for_meta(2, votes=2)
    project.settle()
    third = answer_all(studio, TEAM[2], copies, classes)
    project.wait_for_meta(2, verdict="Cat", votes=3)  # the tie has bought one more
    project.settle()
    third += answer_all(studio, TEAM[2], copies, classes)
    status = json.loads(project.command("status", "--json"))
    assert (status["open"], status["spent"]) == (0, 33 + 6 + len(third))

    project.command("again", "--verdict", "Dog", "--yes")
    project.settle()
    assert project.meta(1) == {}
    project.command("undo", "--yes")
    project.settle()
    assert project.meta(1)["verdict"] == "Dog" and studio.user(TEAM[2]).next_task(copies) is None
    return classes


def finish(project, hook):
    """Only the review is left, and the lead does without one."""

    def told():
        title = f"Project {project.id}, “Test project”, is finished"
        return [message for message in hook.taken if message["title"] == title]

    assert not told()
    project.connect(reviews=0)
    wait_for(told, "the message", 120)
    project.settle()
    waiting = Outbox(project.stack.settings).claim()
    assert not waiting or waiting.project != project.id
    [message] = told()
    assert message["message"].startswith("All 11 tasks have a verdict.")


def compare_files(project, classes, folder):
    project.command("disconnect", "--yes")
    project.command("export", "--out", folder / "live")
    assert json.loads((folder / "live" / "votes.json").read_text())["earlier"]
    run(project.stack, "infer", folder / "live" / "votes.json", "--out", folder / "file")
    live, inferred = (pd.read_csv(folder / name / "tasks.csv", index_col="task") for name in ("live", "file"))
    assert live["label"][:3].to_dict() == classes
    assert live[["label", "confidence", "votes"]].equals(inferred[["label", "confidence", "votes"]])
