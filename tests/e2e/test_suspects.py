"""Imported labels and a model's predictions, checked in a real Label Studio."""

import json

import numpy as np
import pandas as pd

from kit.crowds import suspects as cases
from kit.studio import choice
from tests.e2e.projects import TEAM, Project, run

DATA = cases.simulate(150, classes=3, skill=2.8, noise=0.08, seed=1)
CHOICES = "".join(f'<Choice value="{name}"/>' for name in DATA.classes)
CONFIG = f'<View><Text name="text" value="$text"/><Choices name="label" toName="text">{CHOICES}</Choices></View>'
BUDGET = 30


def answer(label):
    return choice("label", "text", DATA.classes[label])


def imported(number, chances):
    (said,) = answer(chances.argmax())
    said["meta"] = {"probabilities": dict(zip(DATA.classes, chances.tolist(), strict=True))}
    return {
        "data": {"text": f"text {number}", "number": number},
        "annotations": [{"result": answer(DATA.given[number])}],
        "predictions": [{"model_version": "classifier", "result": [said]}],
    }


def created(projects, config, tasks):
    number = projects.studio.create_project("Labels to check", config, tasks)
    projects.callback(projects.studio.lead.send, "DELETE", f"/api/projects/{number}/")
    return Project(projects.stack, number)


def test_only_suspects_reach_people_a_review_measures_the_rest_and_the_export_is_corrected(projects, tmp_path):
    projects.use_default_policy()
    project = created(projects, CONFIG, [imported(*each) for each in enumerate(DATA.probabilities)])
    people, served = [projects.studio.user(name) for name in TEAM[:2]], []
    project.connect(budget=BUDGET)
    assert (
        "more likely wrong than right"
        in project.stack.http.get(project.stack.link(f"/projects/{project.id}/suspects")).text
    )

    for _ in range(4):
        for person in people:
            while task := person.next_task(project.id):
                served.append(task["data"]["number"])
                person.submit(task["id"], answer(DATA.truth[served[-1]]))
        project.settle()
    assert all(task["is_labeled"] for task in project.tasks())
    assert len(served) <= BUDGET
    assert project.details()["maximum_annotations"] == 1  # so the others never opened
    assert DATA.probabilities[served, DATA.given[served]].max() < 0.9

    said = project.command("review", "--size", 30)
    review = int(said.rpartition("/projects/")[2].partition("/")[0])
    projects.callback(project.lead.send, "DELETE", f"/api/projects/{review}/")
    for copy in projects.studio.tasks(review):
        project.lead.submit(copy["id"], answer(DATA.truth[copy["data"]["number"]]))
    project.settle()

    project.command("export", "--out", tmp_path / "out")
    rows = pd.read_json(tmp_path / "out" / "labels.jsonl", lines=True)
    numbers = [data["number"] for data in rows["data"]]
    wrong = rows["label"].map(DATA.classes.index).to_numpy() != DATA.truth[numbers]
    assert sorted(numbers) == list(range(150))
    assert wrong.sum() <= DATA.wrong.sum() / 3
    error = json.loads((tmp_path / "out" / "manifest.json").read_text())["error"]["labels.jsonl"]
    assert error["measured"]
    assert error["low"] <= wrong.mean() <= error["high"]


def test_the_suspects_of_a_table_import_with_their_config_and_are_served(projects, tmp_path):
    DATA.table().assign(text="Some text").to_csv(tmp_path / "labels.csv", index=False)
    run(projects.stack, "infer", tmp_path / "labels.csv", "--out", tmp_path / "out")
    config, tasks = ((tmp_path / "out" / f"suspects-{name}").read_text() for name in ("config.xml", "import.json"))
    first = projects.studio.user(TEAM[0]).next_task(created(projects, config, json.loads(tasks)).id)
    assert int(first["data"]["task"]) == pd.read_csv(tmp_path / "out" / "suspects.csv")["task"][0]
    assert int(first["data"]["task"]) in np.flatnonzero(DATA.wrong)
