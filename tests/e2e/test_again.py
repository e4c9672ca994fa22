"""A class is split, and the same three people answer its tasks again."""

import json

import pandas as pd
from playwright.sync_api import expect

from kit.forms import BINARY
from kit.studio import choice
from tests.e2e.projects import TEAM, Project, run

expect.set_options(timeout=60_000)


def with_classes(*names):
    return BINARY.replace("</Choices>", "".join(f'<Choice value="{name}"/>' for name in names) + "</Choices>")


def answer_all(studio, name, copies, classes):
    """Whatever the stream serves this person. Returns the original tasks."""
    served = []
    while task := studio.user(name).next_task(copies):
        assert not task["predictions"] and all(row["was_cancelled"] for row in task["annotations"])
        served.append(task["meta"]["task"])
        studio.user(name).submit(task["id"], choice("label", "text", classes[served[-1]]))
    return served


def test_a_split_class_is_answered_again_by_the_same_people(projects, studio, browser, tmp_path):
    projects.use_default_policy()
    pet = [choice("label", "text", "Pet")] * 3
    rows = [({"text": f"text {n}"}, row) for n, row in enumerate([pet, pet, pet, *["YYY", "NNN"] * 4])]
    project, stack = projects.create(with_classes("Pet"), rows), projects.stack
    project.connect(reviews=0)
    one, two, three = project.task_ids[:3]
    changes = {"label_config": with_classes("Cat", "Dog"), "expert_instruction": "A pet is a cat or a dog."}
    project.lead.call("PATCH", f"/api/projects/{project.id}/", changes)
    project.settle()

    with browser.new_context(viewport={"width": 1300, "height": 800}) as context:
        page = context.new_page()
        page.goto(stack.link())
        page.goto(f"{stack.url}/projects/{project.id}")
        page.get_by_role("button", name="Ask 3 tasks again").click()
        expect(page.get_by_text("Their 9 answers so far stop counting")).to_be_visible()
        page.get_by_role("button", name="Confirm").click()
        expect(page.get_by_text("Send your annotators this link")).to_be_visible()
        copies = project.settle().project.record.copy_projects["again"]
        projects.callback(studio.lead.send, "DELETE", f"/api/projects/{copies}/")
        page.goto(f"{stack.url}/projects/{project.id}")
        expect(page.locator("#address")).to_have_text(f"{studio.url}/projects/{copies}/data?labeling=1")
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
    assert (status["finished"], status["spent"]) == (True, 33 + 6 + len(third))

    project.command("again", "--verdict", "Dog", "--yes")
    project.settle()
    assert project.meta(1) == {}
    project.command("undo", "--yes")
    project.settle()
    assert project.meta(1)["verdict"] == "Dog" and studio.user(TEAM[2]).next_task(copies) is None

    project.command("disconnect", "--yes")
    project.command("export", "--out", tmp_path / "live")
    run(stack, "infer", tmp_path / "live" / "votes.json", "--out", tmp_path / "file")
    live, inferred = (pd.read_csv(tmp_path / name / "tasks.csv", index_col="task") for name in ("live", "file"))
    assert live["label"][:3].to_dict() == classes
    assert live[["label", "confidence", "votes"]].equals(inferred[["label", "confidence", "votes"]])
