"""Label Studio's own OCR template, unchanged: from Connect to a file with each region's place, label and text."""

import json

import pytest
from playwright.sync_api import expect

from kit.per_part import ocr_box, ocr_polygon
from kit.studio import stock_config
from tests.e2e.projects import TEAM
from tests.e2e.test_browser import log_in, open_stream  # noqa: F401
from tests.e2e.test_parts import open_prediction
from tests.e2e.test_regions import draw_cat, picture


def test_the_ocr_template_goes_from_connect_to_a_training_file(projects, studio, log_in, tmp_path):  # noqa: F811
    def receipt(total, signed=ocr_polygon):
        return ocr_box(5, "Text", total) + signed(60, "Handwriting", "Ada Lovelace")

    disputed = [receipt("Total 12"), receipt("Total 17", signed=ocr_box)]
    rows = [disputed, *([receipt(f"Total {n}")] * 3 for n in range(1, 9))]
    projects.use_default_policy()
    project = projects.create(
        stock_config("optical-character-recognition"),
        [({"ocr": picture(n)["image"]}, given) for n, given in enumerate(rows)],
    )
    assert "not judged" not in project.connect()
    assert [task["is_labeled"] for task in project.tasks()] == [False] + [True] * 8

    # A third person types the disputed total, and overlooks the signature.
    page = log_in(studio.user(TEAM[6]))
    open_stream(page, project)
    draw_cat(page)
    page.get_by_placeholder("Recognized Text").fill("Total 17")
    page.get_by_test_id("bottombar-submit-button").click()
    project.wait_for_meta(0, votes=3)
    project.settle()

    page = log_in(studio.lead)
    open_prediction(page, project)
    regions = page.locator(".lsf-outliner-item")
    expect(regions).to_have_count(2)
    for label, text in (("Text", "Total 17"), ("Handwriting", "Ada Lovelace")):
        expect(regions.filter(has_text=label).locator("textarea").first).to_have_value(text)

    project.command("export", "--out", tmp_path / "files")
    first, second, *rest = map(json.loads, (tmp_path / "files" / "parts.jsonl").read_text().splitlines())
    found = {part["label"]: part for part in first["parts"]}
    assert {label: part["answer"] for label, part in found.items()} == {
        "Text": "Total 17",
        "Handwriting": "Ada Lovelace",
    }
    place = [found["Text"][key] for key in ("x", "y", "width", "height")]
    assert place == pytest.approx([5, 10, 20.5, 40], abs=2.5)
    assert [len(part.get("points", ())) for part in second["parts"] if part["label"] == "Handwriting"] == [4]
    assert len(rest) == 7
    project.assert_second_job_writes_nothing()
