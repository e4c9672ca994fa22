"""Small inputs, in tests/cases, whose training files, folders or sheets are easy to get wrong without any error."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from crowdjury.cli import app
from crowdjury.errors import UserError

pytestmark = pytest.mark.slow

CASES = Path(__file__).parents[1] / "cases"
CONFIG = "--label-config config.xml"


def run(case, command="infer export.json", out="out"):
    shutil.copytree(CASES / case, ".", dirs_exist_ok=True)
    return CliRunner().invoke(app, [*command.split(), "--out", out], catch_exceptions=False).stdout


def rows(name):
    return {row["task"]: row for row in map(json.loads, Path(f"out/{name}.jsonl").read_text().splitlines())}


def marked(row):
    return [(span["start"], span["end"], row["text"][span["start"] : span["end"]]) for span in row["spans"]]


def coco():
    """Each image's boxes, by its file's name."""
    found = json.loads(Path("out/coco.json").read_text())
    assert all(image["width"] and image["height"] for image in found["images"])
    boxes = {
        image["file_name"]: [box["bbox"] for box in found["annotations"] if box["image_id"] == image["id"]]
        for image in found["images"]
    }
    assert len(boxes) == len(found["images"])
    return boxes


def test_segments_keep_their_channel():
    assert "18 votes by 3 annotators on 6 tasks" in run("audio-second-channel")
    found = [[(each["label"], each["channel"]) for each in row["segments"]] for row in rows("segments").values()]
    assert found == [[("Speech", 0), ("Noise", 1)]] * 6


def test_a_box_that_is_turned_by_a_hair_or_a_right_angle_is_upright():
    assert "18 votes" in run("box-barely-rotated")
    assert (len(coco()), coco()["nudged.jpg"], coco()["quarter.jpg"]) == (6, *[[[80, 80, 240, 160]]] * 2)


def test_a_box_is_clipped_to_its_image_or_left_out_with_a_note():
    assert "outside the image cannot be judged, and are set aside. See these tasks: 2." in run("box-outside-image")
    assert (len(coco()), coco()["edge.jpg"], "scaled.jpg" in coco()) == (5, [[0, 0, 384, 400]], False)


@pytest.mark.parametrize("flags", [CONFIG, ""])
def test_an_image_comes_once_with_the_boxes_of_both_controls(flags):
    run("coco-two-controls", f"infer export.json {flags}")
    assert (len(coco()), len(coco()["street-0.jpg"]), len(coco()["street-1.jpg"])) == (10, 1, 2)


def test_the_only_field_with_images_is_the_image():
    run("flat-ocr-image-unknown")
    assert {name: len(boxes) for name, boxes in coco().items()} == {f"p{n}.png": 2 for n in range(1, 7)}


def test_a_span_whose_tool_counted_cr_lf_once_is_put_on_its_words():
    run("span-crlf-shift")
    assert (len(rows("spans")), marked(rows("spans")[1])) == (5, [(31, 35, "Lima")])


def test_spaces_at_the_ends_of_a_span_are_ignored():
    run("span-edge-space")
    found = rows("spans")
    assert (len(found), marked(found[1]), marked(found[2])) == (6, [(11, 15, "Bern")], [(11, 15, "Oslo")])
    assert found[1]["confidence"] == pytest.approx(found[3]["confidence"])


def test_the_marked_field_is_decided_once_for_a_question():
    run("span-field-guessed-per-task")
    found = list(rows("spans").values())
    assert [row["text"] == row["data"]["summary"] for row in found] == [True] * 6
    assert found[5]["spans"] == []


@pytest.mark.parametrize("flags", [CONFIG, ""])
def test_an_address_is_never_tagged_as_the_text(flags):
    assert "address, and no text or tokens: 12." in run("spans-text-by-url", f"infer export.json {flags}")
    assert [(each["start"], each["end"]) for each in rows("spans")[2]["spans"]] == [(0, 12), (120, 128)]
    for row in rows("spans").values():
        assert row["address"] == row["data"]["text"]
        assert not {"text", "tokens", "ner_tags"} & row.keys()


def test_a_run_that_judges_nothing_fails():
    done = CliRunner().invoke(app, ["infer", str(CASES / "nothing-judged-exit-0/ellipses.json"), "--out", "out"])
    assert (done.exit_code, "No task has a verdict" in done.output) == (1, True)


def test_the_users_own_file_is_not_replaced():
    with pytest.raises(UserError, match=r"would replace tasks\.csv"):
        run("out-overwrites-own-files", "infer votes.csv", out=".")
    assert sorted(path.name for path in Path().iterdir()) == ["tasks.csv", "votes.csv"]
    assert Path("tasks.csv").read_bytes() == (CASES / "out-overwrites-own-files/tasks.csv").read_bytes()


@pytest.mark.parametrize(("flags", "shown"), [("", ["text"]), ("--show gpt_says --show text", ["gpt_says", "text"])])
def test_a_blind_sheet_shows_the_text_or_what_the_lead_names(flags, shown):
    printed = run("review-sheet-shows-answer", f"infer votes.csv --draw-review 5 {flags}")
    assert list(pd.read_csv("out/review.csv")) == ["task", *shown, "label", "allowed for label", "task_code", "draw"]
    assert ("leaves out 'target', 'is_spam', 'gpt_says', 'spam_votes'" in printed) == (not flags)


def test_a_field_to_show_that_no_task_has_is_refused():
    with pytest.raises(UserError, match="'txt', which no task has"):
        run("review-sheet-shows-answer", "infer votes.csv --draw-review 5 --show txt")


def test_the_report_shows_only_the_content_of_a_task_that_waits_for_the_expert():
    run("review-sheet-shows-answer", "infer votes.csv --draw-review 1000")
    run("review-sheet-shows-answer", "infer votes.csv --review out/review.csv")
    report = Path("out/report.html").read_text()
    assert ("message 0" in report, "It is spam." in report) == (True, False)
