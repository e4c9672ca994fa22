"""Spans and boxes, from the editor's mouse to a prediction that the editor shows."""

import base64
import io
import json

import pytest
from PIL import Image
from playwright.sync_api import expect

from crowdjury.engines.review.draws import decode
from crowdjury.labelstudio.client import LabelStudio
from kit.regions import ADA, PARIS, SPANS, SPLIT_BOXES, split_box, text_data
from tests.e2e.projects import TEAM
from tests.e2e.test_browser import log_in, open_stream  # noqa: F401
from tests.e2e.test_review import start

_FIND = """words => {
    const nodes = document.createTreeWalker(document.querySelector(".lsf-htx-richtext"), NodeFilter.SHOW_TEXT);
    while (nodes.nextNode() && !nodes.currentNode.data.includes(words));
    const range = new Range(), at = nodes.currentNode.data.indexOf(words);
    range.setStart(nodes.currentNode, at);
    range.setEnd(nodes.currentNode, at + words.length);
    return range.getBoundingClientRect().toJSON();
}"""


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=5)
    page.mouse.up()


def mark_paris(page):
    expect(page.get_by_text("Lovelace")).to_be_visible()
    page.keyboard.press("2")
    at = page.evaluate(_FIND, "Paris")
    drag(page, (at["left"] + 1, at["top"] + 8), (at["right"] - 1, at["top"] + 8))


def draw_cat(page):
    canvas = page.locator(".konvajs-content").first
    expect(canvas).to_be_visible()
    page.wait_for_function("document.querySelector('.konvajs-content').offsetWidth > 100")
    page.keyboard.press("1")
    at = canvas.bounding_box()
    drag(page, *((at["x"] + x * at["width"], at["y"] + y * at["height"]) for x, y in ((0.05, 0.1), (0.255, 0.5))))


def picture(number):
    Image.new("RGB", (400, 200), (200, 220, 240 - number)).save(file := io.BytesIO(), "png")
    return {"image": f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"}


def cast_fifth_vote(project, page, draw):
    """Draw on the first task in the label stream, and return its prediction's `meta` once the vote is judged."""
    open_stream(page, project)
    draw(page)
    page.get_by_test_id("bottombar-submit-button").click()
    project.wait_for_meta(0, votes=5)
    return project.meta(0)


def regions_in_editor(project, page):
    """Open our prediction on the first task, and find the editor's list of its regions."""
    page.goto(f"/projects/{project.id}/data?task={project.task_ids[0]}")
    page.get_by_text("crowdjury", exact=True).first.click()
    return page.locator(".lsf-outliner-item")


CASES = {
    "spans": (SPANS, text_data, [PARIS], [ADA], mark_paris),
    "boxes": (SPLIT_BOXES, picture, split_box(5, "cat"), split_box(60, "dog"), draw_cat),
}


@pytest.mark.parametrize("kind", CASES)
def test_a_region_drawn_in_the_editor_decides_the_verdict_which_the_editor_then_shows(kind, projects, studio, log_in):  # noqa: F811
    config, data, disputed, other, draw = CASES[kind]
    rows = [(data(0), [disputed + other] * 2 + [other] * 2), *((data(n), [disputed + other] * 5) for n in range(1, 7))]
    project = projects.create(config, rows)
    project.connect(max_votes=5, confidence=0.95)

    meta = cast_fifth_vote(project, log_in(studio.user(TEAM[6])), draw)
    assert len(json.loads(meta["verdict"])) == 2
    assert min(meta["region_confidence"]) > 0.9  # so the new region was matched with the two others

    regions = regions_in_editor(project, log_in(studio.lead))
    expect(regions).to_have_count(2)
    for score in meta["region_confidence"]:
        expect(regions.filter(has_text=f"{score:.2f}").first).to_be_visible()


@pytest.mark.parametrize("dropped", [False, True])
def test_in_the_review_only_the_doubtful_picks_open_on_our_verdict(projects, monkeypatch, dropped):
    if dropped:  # as Label Studio does on SQLite, when an import meets another write
        whole = LabelStudio.import_tasks
        bare = lambda tasks: [{key: task[key] for key in ("data", "meta")} for task in tasks]  # noqa: E731
        monkeypatch.setattr(LabelStudio, "import_tasks", lambda self, project, tasks: whole(self, project, bare(tasks)))
    project = projects.create(SPANS, [(text_data(n), [[ADA, PARIS], [ADA]]) for n in range(11)])
    project.connect()
    review, _ = start(projects, project, "--size", 11)
    opened = set()
    while copy := project.lead.next_task(review.id):
        marked = [item["value"]["text"] for each in copy["predictions"] for item in each["result"]]
        opened.add((decode(copy["meta"]["draw"]).chance > 0, "Ada Lovelace" in marked))
        project.lead.submit(copy["id"], [ADA])
    assert opened == {(True, False), (False, True)}
