"""A choice for each box and a rating for each image, from the editor's mouse to predictions that the editor shows."""

import json

from playwright.sync_api import expect

from kit.per_part import GALLERY, POSE, STARS, about, about_item, asking
from kit.regions import BOXES, box
from tests.e2e.projects import TEAM
from tests.e2e.test_browser import log_in, open_stream  # noqa: F401
from tests.e2e.test_regions import draw_cat, picture

NEXT_ITEM = ".lsf-pagination__btn_arrow-right:not(.lsf-pagination__btn_arrow-right-double)"


def open_prediction(page, project):
    page.goto(f"/projects/{project.id}/data?task={project.task_ids[0]}")
    page.get_by_text("crowdjury", exact=True).first.click()


def test_answers_about_parts_decide_the_verdict_which_the_editor_shows_on_each_part(projects, studio, log_in):  # noqa: F811
    def pets(pose):
        return about(box(5, "cat"), pose) + about(box(60, "dog"), "sitting")

    def gallery(number):
        return {"images": [picture(number)["image"], picture(number + 100)["image"]]}

    rows = [
        (picture(0), [pets("lying"), pets("sitting")] * 2),
        *((picture(n), [pets("lying")] * 5) for n in range(1, 7)),
    ]
    boxes = projects.create(asking(BOXES, POSE, "image"), rows)
    boxes.connect(max_votes=5)
    items = projects.create(asking(GALLERY, STARS, "image", "perItem"), [(gallery(0), [about_item(0, 4)])])
    items.connect()

    page = log_in(studio.user(TEAM[6]))
    open_stream(page, boxes)
    draw_cat(page)
    page.locator(".lsf-outliner-item").click()
    page.get_by_text("lying").click()
    page.get_by_test_id("bottombar-submit-button").click()
    boxes.wait_for_meta(0, votes=5)
    open_stream(page, items)
    page.locator(NEXT_ITEM).click()
    page.locator(".ant-rate-star").nth(1).click()
    page.get_by_test_id("bottombar-submit-button").click()
    items.wait_for_meta(0, votes=2)
    assert json.loads(items.meta(0)["verdict"]) == [{"item_index": 0, "label": "4"}, {"item_index": 1, "label": "2"}]

    page = log_in(studio.lead)
    open_prediction(page, boxes)
    regions = page.locator(".lsf-outliner-item")
    expect(regions).to_have_count(2)
    for label, pose in (("cat", "lying"), ("dog", "sitting")):
        regions.filter(has_text=label).click()
        expect(page.locator(f"input[name={pose}]")).to_be_checked()
    open_prediction(page, items)
    expect(page.locator(".ant-rate-star-full")).to_have_count(4)
    page.locator(NEXT_ITEM).click()
    expect(page.locator(".ant-rate-star-full")).to_have_count(2)
