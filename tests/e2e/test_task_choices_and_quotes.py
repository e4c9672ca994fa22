"""A task's own choices, and spans in HTML and dialogues: from the editor's mouse to a prediction that it shows."""

import json

import pytest
from playwright.sync_api import expect

from kit import quotes
from kit.task_choices import ONE, answers_data, picked
from tests.e2e.projects import TEAM
from tests.e2e.test_browser import log_in, open_stream  # noqa: F401
from tests.e2e.test_parts import open_prediction

PRICED = "It costs $5 today"


def test_a_pick_decides_the_verdict_which_is_shown_and_exported_as_preferences(projects, studio, log_in, tmp_path):  # noqa: F811
    rows = [(answers_data(0, "It is free", PRICED), [picked("It is free"), picked("It costs undefined today")])]
    rows += [(answers_data(n), [picked("Paris")] * 5) for n in range(1, 7)]
    project = projects.create(ONE, rows)
    project.connect()

    page = log_in(studio.user(TEAM[6]))
    open_stream(page, project)
    page.get_by_role("checkbox", name="It costs").check()
    page.get_by_test_id("bottombar-submit-button").click()
    project.wait_for_meta(0, votes=3)

    page = log_in(studio.lead)
    open_prediction(page, project)
    expect(page.get_by_role("checkbox", name="It costs")).to_be_checked()
    project.command("export", "--out", tmp_path)
    first = json.loads((tmp_path / "preferences.jsonl").read_text().splitlines()[0])
    assert (first["prompt"], first["chosen"], first["rejected"]) == ("Which city is number 0?", PRICED, "It is free")


@pytest.mark.parametrize("kind", ["html", "dialogue"])
def test_the_editor_marks_the_words_of_a_verdict_s_spans(kind, projects, studio, log_in):  # noqa: F811
    config, data, marks = {
        "html": (
            quotes.HTML,
            quotes.page_data,
            [quotes.LOVELACE, quotes.in_page("/p[1]/text()[2]", 3, 25, " Paris ", "LOC")],
        ),
        "dialogue": (quotes.DIALOGUE, quotes.talk_data, [quotes.HELLO_ADA, quotes.in_turn(1, 5, " Paris ", "LOC")]),
    }[kind]
    project = projects.create(config, [(data(0), [marks] * 3), (data(1), [[]] * 3)])
    project.connect()
    assert project.meta(1)["verdict"] == "[]"

    page = log_in(studio.lead)
    open_prediction(page, project)
    shown = page.frame_locator("iframe.lsf-richtext__iframe") if kind == "html" else page
    expect(page.locator(".lsf-outliner-item")).to_have_count(2)
    expect(shown.locator("span.htx-highlight, span[class*=htx-label]")).to_have_text(
        [marks[0]["value"]["text"], "Paris"]
    )
