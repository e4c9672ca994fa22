"""Exports against a real Label Studio: its own files read alike, and ours loads in it."""

import json
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from crowdjury.cli import app
from kit import samples
from kit.samples import judged, write

VERDICT = ["task", "label", "winner", "votes"]


def _voted_project(studio, config, tasks):
    people = [studio.user(f"importer{number}").id for number in range(3)]
    for task in tasks:
        task["annotations"] = [
            {"result": annotation["result"], "completed_by": person, "ground_truth": False}
            for annotation, person in zip(task["annotations"], people, strict=False)
        ]
    return studio.create_project(
        "Votes", config, [{key: task[key] for key in ("data", "annotations")} for task in tasks]
    )


@pytest.mark.parametrize(
    ("config", "tasks", "values"),
    [
        (samples.BINARY, samples.reviews, [{"choices": [label]} for label in ("Yes", "No", "Yes", "No")]),
        (samples.PAIRWISE, samples.fruit, [{"selected": side} for side in ["left"] * 6 + ["right"]]),
    ],
    ids=["choices", "pairwise"],
)
def test_a_project_exports_as_its_files_infer_and_the_consensus_imports(studio, monkeypatch, config, tasks, values):
    project = _voted_project(studio, config, tasks())
    monkeypatch.setenv("LABEL_STUDIO_URL", studio.url)
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", studio.token)
    CliRunner().invoke(app, ["export", str(project), "--out", "out", "--include-unsettled"], catch_exceptions=False)
    live = pd.read_csv("out/tasks.csv")
    assert f"{studio.url}/projects/{project}/data?task={live['task'][0]}" in Path("out/report.html").read_text()

    for form in ("JSON", "JSON_MIN", "CSV", "TSV"):
        reply = studio.lead.send("GET", f"/api/projects/{project}/export", exportType=form, download_all_tasks="true")
        found = judged(write(form, reply.content), label_config=write("config.xml", config)).tasks.sort_values("task")
        assert found[VERDICT].to_csv(index=False) == live[VERDICT].to_csv(index=False)
        assert found["confidence"].tolist() == pytest.approx(live["confidence"].tolist(), nan_ok=True)

    consensus = json.loads(Path("out/label-studio-import.json").read_text())
    imported = studio.tasks(studio.create_project("Consensus", config, consensus))
    assert [[each["result"][0]["value"] for each in task["annotations"]] for task in imported] == [[v] for v in values]
    assert not any(each["ground_truth"] for task in imported for each in task["annotations"])
    assert all(task["is_labeled"] for task in imported)
