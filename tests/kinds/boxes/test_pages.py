import json

from crowdjury.exporters.exports import ExportOptions, export_all
from crowdjury.labelstudio.predictions import result_items
from crowdjury.report.offline import render_report
from kit.builders import annotation, judged, task
from kit.regions import PAGES, box_on, pages_data

BOTH = [box_on(0, 5, "cat"), box_on(2, 5, "cat", size=(200, 400))]


def project(*results):
    return judged([task(1, [annotation(worker, each) for worker, each in enumerate(results, 1)], pages_data(1))], PAGES)


def test_boxes_at_one_place_on_two_pages_are_two_and_each_has_its_own_page_size():
    judgement = project(BOTH, BOTH, BOTH)
    items = result_items(judgement.questions[0], judgement.tasks["verdict"].item())
    assert [(item.get("item_index", 0), item["original_width"]) for item in items] == [(0, 400), (2, 200)]
    page = render_report(judgement, "")
    assert [f"Page {number} of 3" in page for number in (1, 2, 3)] == [True, False, True]


def test_each_page_is_an_image_in_coco_and_an_empty_one_of_unknown_size_is_named():
    files = export_all(project(BOTH, BOTH, BOTH), ExportOptions())
    coco = json.loads(files["coco.json"])
    assert [(each["file_name"], each["item_index"]) for each in coco["images"]] == [
        ("s3://pets/1-0.png", 0),
        ("s3://pets/1-2.png", 2),
    ]
    assert [(each["image_id"], each["bbox"]) for each in coco["annotations"]] == [
        (1, [20, 20, 82, 80]),
        (2, [10, 40, 41, 160]),
    ]
    assert "lacks images whose size" in " ".join(json.loads(files["manifest.json"])["warnings"])


def test_a_box_on_a_page_that_the_task_lacks_keeps_the_task_out_of_the_file():
    files = export_all(project(*[[box_on(3, 5, "cat")]] * 3), ExportOptions())
    assert json.loads(files["coco.json"])["annotations"] == []
