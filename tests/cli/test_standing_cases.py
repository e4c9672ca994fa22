"""Small exports, each of which has answers that are less than they seem."""

import json

import pandas as pd
from typer.testing import CliRunner

from crowdjury.cli import app
from kit.processes import ROOT


def infer(case, tmp_path):
    folder, out = ROOT / "tests" / "cases" / case, tmp_path / "out"
    config = [word for path in folder.glob("*.xml") for word in ("--label-config", str(path))]
    done = CliRunner().invoke(app, ["infer", str(folder / "export.json"), *config, "--out", str(out)])
    assert done.exit_code == 0, done.output
    return (
        done.output,
        pd.read_csv(out / "tasks.csv", index_col="task"),
        json.loads((out / "manifest.json").read_text()),
    )


def trained_on(tmp_path, name):
    return {json.loads(line)["task"] for line in (tmp_path / "out" / name).read_text().splitlines()}


def test_imported_labels_lose_to_three_people_and_measure_nothing(tmp_path):
    _, tasks, manifest = infer("imported-prelabels-are-gold", tmp_path)
    assert tasks.loc[1:3, "label"].tolist() == ["No"] * 3
    assert tasks.loc[4:6, "status"].tolist() == ["collecting"] * 3
    assert (manifest["gold"], manifest["review"]["error"]["measured"]) == (0, False)


def test_verdicts_that_an_expert_gave_leave_nothing_to_measure(tmp_path):
    printed, tasks, manifest = infer("all-gold-measured", tmp_path)
    assert tasks["gold"].all()
    assert "an expert gave every verdict, so there is nothing to measure" in printed
    for error in (manifest["review"]["error"], *manifest["error"].values()):
        assert (error["measured"], error["estimate"], error["all_checked"]) == (False, None, True)
    assert "there is nothing to measure" in (tmp_path / "out" / "report.html").read_text()


def test_a_control_that_was_added_later_has_no_verdict_on_the_earlier_tasks(tmp_path):
    printed, tasks, _ = infer("control-added-later", tmp_path)
    assert tasks[tasks["question"] == "names"]["label"].dropna().index.tolist() == list(range(17, 25))
    assert trained_on(tmp_path, "spans.jsonl") == set(range(17, 25))
    assert trained_on(tmp_path, "labels.jsonl") == set(range(1, 25))
    assert "Going by the annotations' dates, 'names' is asked from 2026-03-09" in printed


def test_untouched_boxes_are_one_opinion_and_do_not_outvote_the_person_who_drew(tmp_path):
    printed, tasks, _ = infer("prefilled-boxes", tmp_path)
    assert tasks.loc[1:3, ["votes", "status"]].to_numpy().tolist() == [[1, "collecting"]] * 3
    assert [len(json.loads(boxes)) for boxes in tasks.loc[4:6, "label"]] == [2, 2, 2]
    assert "Pre-filled answers: 18, of which 15 were submitted untouched" in printed


def test_a_numbers_default_is_discounted_and_a_ratings_is_never_submitted(tmp_path):
    printed, tasks, _ = infer("number-default-zero", tmp_path)
    assert "'count' starts with '0'" in printed
    assert "'stars' starts" not in printed
    assert tasks.loc[tasks["question"] == "count", "label"].tolist() == list(range(10))


def test_a_task_with_a_vote_for_a_removed_class_is_reopened(tmp_path):
    _, tasks, _ = infer("split-settles-minority", tmp_path)
    export = json.loads((ROOT / "tests/cases/split-settles-minority/export.json").read_text())
    billing = [task["id"] for task in export if '"billing"' in json.dumps(task["annotations"])]
    assert {26, 34, 68} < set(billing)
    assert tasks.loc[billing, "label"].isna().all()
    assert set(tasks.loc[billing, "status"]) == {"collecting"}
    assert tasks.drop(billing)["label"].notna().all()
    assert trained_on(tmp_path, "labels.jsonl").isdisjoint(billing)
