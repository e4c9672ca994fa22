"""A table of single labels and probabilities, through `infer`."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from crowdjury import infer_labels
from crowdjury.cli import app
from crowdjury.labelstudio.config import parse_config
from kit.builders import annotation
from kit.crowds import suspects as cases
from kit.samples import write
from kit.studio import choice

DATA = cases.simulate(300, classes=4)


def infer(*words):
    done = CliRunner().invoke(app, ["infer", *map(str, words), "--out", "out"], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


def test_the_suspects_are_written_as_python_finds_them_and_shown_on_a_page():
    printed = infer(write("labels.csv", DATA.table().assign(text="<b>bold</b>").to_csv(index=False)))
    written = pd.read_csv("out/suspects.csv")
    assert list(written) == ["task", "worker", "given", "suggested", "p_wrong"]
    assert written["p_wrong"].is_monotonic_decreasing
    in_python = infer_labels(DATA.votes(), models=DATA.models()).suspects
    assert cases.p_wrong(written, 300) == pytest.approx(cases.p_wrong(in_python, 300), abs=0.01)
    assert f"suspects.csv lists {len(written)}, of which about {written['p_wrong'].sum():.0f} should be" in printed
    page = Path("out/report.html").read_text().partition("<h1>Suspects</h1>")[2].partition("</table>")[0]
    assert f">{written['task'][0]}</a>" in page.partition("<tbody>")[2].partition("</tr>")[0]
    assert "&lt;b&gt;bold" in page


def test_no_output_claims_an_error_and_the_labels_that_are_left_out_are_counted():
    printed = infer(write("labels.csv", DATA.table().to_csv(index=False)))
    manifest, page = json.loads(Path("out/manifest.json").read_text()), Path("out/report.html").read_text()
    rows = pd.read_json("out/labels.jsonl", lines=True)
    assert "Quality: not known until a review (models find about" in printed
    assert f"{300 - len(rows)} tasks are not in this file, because models find another answer likelier" in printed
    assert {manifest["error"]["labels.jsonl"]["claimed"], manifest["review"]["quality"][0]["claimed"]} == {None}
    assert rows["confidence_assumed"].all()
    assert pd.read_csv("out/tasks.csv")["confidence_assumed"].all()
    assert "Not known until a review" in page
    assert "bring the error from" not in page
    assert not re.search(r'Confidence(</dt><dd>|">)\d', page)
    assert json.loads(infer("labels.csv", "--json"))["status"]["quality"][0]["value"] is None


@pytest.mark.parametrize("name", ["c7", 'a "b" \\ é'])
def test_the_soft_labels_of_many_classes_are_short_and_add_up_to_one(name):
    table = cases.simulate(200, classes=40, skill=4).table().replace("c7", name).rename(columns={"p_c7": f"p_{name}"})
    infer(write("labels.csv", table.to_csv(index=False)))
    rows = [json.loads(line) for line in Path("out/labels.jsonl").read_text().splitlines()]
    assert name in {row["label"] for row in rows}
    for row in rows:
        chances = row["probabilities"]
        assert sum(chances.values()) == pytest.approx(1, abs=1e-12)
        assert chances.pop(row["label"]) == pytest.approx(row["confidence"], abs=1e-5)
        assert [round(each, 7) == each for each in chances.values()] == [True] * 39


@pytest.mark.parametrize("key", ["task", "id"])
def test_the_suspects_go_to_label_studio_and_its_export_corrects_the_labels(key):
    table = DATA.table().assign(**{"image url": "https://example.com/a.png"}).rename(columns={"task": key})
    infer(labels := write("labels.csv", table.to_csv(index=False)))
    config, tasks = (Path("out", f"suspects-{name}").read_text() for name in ("config.xml", "import.json"))
    (question,), tasks = parse_config(config).questions, json.loads(tasks)
    assert (question.choices, question.target.tag) == (tuple(DATA.classes), "image")
    assert all(task.keys() == {"data"} and question.target.field in task["data"] for task in tasks)

    for number, task in enumerate(tasks, 1000):
        truth = DATA.classes[DATA.truth[int(task["data"][key])]]
        task |= {"id": number, "annotations": [annotation(7, choice(question.name, question.to_name, truth))]}
    infer(labels, write("export.json", json.dumps(tasks)), "--key", key)
    corrected = pd.read_json("out/labels.jsonl", lines=True).set_index("task")["label"]
    assert len(corrected) == 300
    assert (corrected.map(DATA.classes.index) != DATA.truth[corrected.index]).sum() <= DATA.wrong.sum() / 5
