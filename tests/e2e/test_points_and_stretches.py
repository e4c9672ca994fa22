"""Keypoints, pages, a time series and a video: from the editor's mouse to a prediction that the editor shows."""

import json

import pytest
from playwright.sync_api import expect

from kit import regions
from kit.regions import box_on, day, frames, point, stretch
from tests.e2e.projects import TEAM
from tests.e2e.test_browser import log_in  # noqa: F401
from tests.e2e.test_regions import cast_fifth_vote, drag, picture, regions_in_editor

CANVAS, PLOT = ".konvajs-content", ".htx-timeseries-channel .overlay"


def across(page, selector, *places):
    """Points in an element, from shares of its width and height."""
    element = page.locator(selector).first
    element.scroll_into_view_if_needed()  # which waits until it has stopped moving
    at = element.bounding_box()
    return [(at["x"] + x * at["width"], at["y"] + y * at["height"]) for x, y in places]


def wait_for_picture(page):
    """The canvas takes the picture's shape only once that has loaded."""
    page.wait_for_function(
        """selector => { const canvas = document.querySelector(selector);
        return canvas?.offsetWidth > 100 && Math.abs(canvas.offsetWidth - 2 * canvas.offsetHeight) < 4; }""",
        arg=CANVAS,
    )


def click_nose(page):
    wait_for_picture(page)
    page.keyboard.press("1")
    page.mouse.click(*across(page, CANVAS, (0.1, 0.2))[0])


def draw_on_second_page(page):
    wait_for_picture(page)
    shown = page.locator(".lsf-main-view img").first
    first = shown.get_attribute("src")
    page.locator(".lsf-pagination__btn_arrow-right").first.click()
    expect(page.locator(".lsf-pagination__page-indicator")).to_contain_text("2 of 2")
    expect(shown).not_to_have_attribute("src", first)  # on a later page, the canvas need not take the picture's shape
    expect(shown).to_have_js_property("naturalWidth", 400)
    page.keyboard.press("1")
    drag(page, *across(page, CANVAS, (0.05, 0.1), (0.255, 0.5)))


def drag_days(page):
    expect(page.locator(PLOT).first).to_be_visible()
    page.keyboard.press("1")
    drag(page, *across(page, PLOT, (0.2, 0.5), (0.8, 0.5)))


def drag_frames(page):
    page.wait_for_function("document.querySelector('video')?.readyState >= 2")
    page.keyboard.press("1")
    ((left, y),) = across(page, ".lsf-timeline-frames__scroll", (0, 0.5))
    drag(page, *((left + 150 + 16 * frame, y) for frame in (2.5, 11.5)))  # after the labels, a frame has 16 pixels


def pages(number):
    return {"pages": [picture(number)["image"], picture(number + 50)["image"]]}


# The last but one gives a mark that is in dispute and another, each a little off.
CASES = {
    "keypoints": (
        regions.KEYPOINTS,
        picture,
        lambda off: [point(10 + off, 20, "nose"), point(60 + off, 50, "tail")],
        click_nose,
    ),
    "pages": (regions.PAGES, pages, lambda off: [box_on(1, 5 + off, "cat"), box_on(0, 5, "dog")], draw_on_second_page),
    "series": (
        regions.DATED_SERIES,
        regions.series_data,
        lambda off: [stretch(day(5 + off), day(20), "Run"), stretch(day(23), day(23), "Walk")],
        drag_days,
    ),
    "frames": (
        regions.FRAMES,
        regions.video_data,
        lambda off: [frames(3, 12 + off, "Run"), frames(20, 20, "Walk")],
        drag_frames,
    ),
}


@pytest.mark.parametrize("kind", CASES)
def test_a_mark_made_in_the_editor_decides_the_verdict_which_the_editor_then_shows(kind, projects, studio, log_in):  # noqa: F811
    config, data, marks, draw = CASES[kind]
    rows = [(data(n), [marks(off) for off in range(-2, 3)]) for n in range(1, 7)]
    project = projects.create(config, [(data(0), [marks(0)] * 2 + [marks(0)[1:]] * 2), *rows])
    project.connect(max_votes=5, confidence=0.95)

    meta = cast_fifth_vote(project, log_in(studio.user(TEAM[6])), draw)
    assert len(json.loads(meta["verdict"])) == 2
    assert min(meta["region_confidence"]) > 0.9  # so the new mark was matched with the two others

    expect(regions_in_editor(project, log_in(studio.lead))).to_have_count(2)
