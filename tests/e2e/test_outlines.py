"""Polygons and masks, from Connect and the editor's mouse to a training file."""

import pytest
from playwright.sync_api import expect

from kit.outlines import MASKS, POLYGONS, mask, painted, polygon, square
from tests.e2e.projects import TEAM
from tests.e2e.test_browser import log_in  # noqa: F401
from tests.e2e.test_regions import cast_fifth_vote, drag, picture, regions_in_editor

pytestmark = pytest.mark.filterwarnings("ignore:__array__:DeprecationWarning")  # of pycocotools


def on_canvas(page, points):
    """Choose the first label, and find points that are given in percent of the image."""
    page.wait_for_function("document.querySelector('.konvajs-content')?.offsetWidth > 100")
    page.keyboard.press("1")
    at = page.locator(".konvajs-content").first.bounding_box()
    return [(at["x"] + x * at["width"] / 100, at["y"] + y * at["height"] / 100) for x, y in points]


def outline_cat(page):
    points = on_canvas(page, square(5))
    for point in (*points, points[0]):
        page.mouse.move(*point, steps=2)
        page.mouse.click(*point, delay=50)
        # A point can be clicked only once the canvas has drawn it.
        page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def paint_cat(page):
    drag(page, *on_canvas(page, [(10, 30), (60, 30)]))


CASES = {
    "polygons": (POLYGONS, polygon(square(5)), polygon(square(70), "dog"), outline_cat, 82 * 80),
    "masks": (MASKS, mask(painted((38, 56, 242, 64))), mask(painted((280, 20, 362, 100)), "dog"), paint_cat, 204 * 8),
}


@pytest.mark.parametrize("kind", CASES)
def test_an_outline_drawn_in_the_editor_decides_the_verdict_and_reaches_coco(kind, projects, studio, log_in):  # noqa: F811
    coco = pytest.importorskip("pycocotools.coco")
    config, cat, dog, draw, pixels = CASES[kind]
    rows = [(picture(0), [cat + dog] * 2 + [dog] * 2), *((picture(n), [cat + dog] * 5) for n in range(1, 7))]
    project = projects.create(config, rows)
    project.connect(max_votes=5, confidence=0.95)

    chances = cast_fifth_vote(project, log_in(studio.user(TEAM[6])), draw)["region_confidence"]
    assert (len(chances), min(chances) > 0.9) == (2, True)  # so the new outline was matched with the two others

    regions = regions_in_editor(project, log_in(studio.lead))
    expect(regions.filter(has_text=f"{chances[0]:.2f}").first).to_be_visible()
    expect(regions).to_have_count(2)

    project.settle()
    project.command("export", "--out", "out")
    loaded = coco.COCO("out/coco.json")
    (found,) = loaded.loadAnns(loaded.getAnnIds(1, loaded.getCatIds(["cat"])))
    assert (len(loaded.imgs), len(loaded.anns)) == (7, 14)
    assert loaded.annToMask(found).sum() == pytest.approx(pixels, rel=0.03)
