"""Label Studio's template for speech recognition, from Connect through the review to a training file."""

import json

from playwright.sync_api import expect

from kit.processes import wait_for
from kit.regions import audio_data
from tests.e2e.projects import TEAM
from tests.e2e.test_browser import log_in, open_stream  # noqa: F401
from tests.e2e.test_review import start

CONFIG = """<View>
  <Audio name="audio" value="$audio" zoom="true" hotkey="ctrl+enter"/>
  <Header value="Provide Transcription"/>
  <TextArea name="transcription" toName="audio" rows="4" editable="true" maxSubmissions="1"/>
</View>"""


def typed(text):
    return [{"from_name": "transcription", "to_name": "audio", "type": "textarea", "value": {"text": [text]}}]


def test_transcripts_are_merged_shown_corrected_and_exported(projects, studio, log_in, tmp_path):  # noqa: F811
    projects.use_default_policy()
    heard = [
        ["The cap sat on the mat, purring.", "the cat sat on a mat purring"],
        ["They were all merry", "They were all Mary", "They were all married"],
        *([f"This is clip number {number}."] * 3 for number in range(6)),
    ]
    project = projects.create(CONFIG, [(audio_data(n), [*map(typed, texts)]) for n, texts in enumerate(heard)])
    assert "judges these controls: transcription" in project.connect(max_votes=3)

    page = log_in(studio.user(TEAM[2]))
    open_stream(page, project)
    expect(page.locator("textarea[name=transcription]")).to_be_empty()
    expect(page.get_by_text("purring")).to_have_count(0)
    page.locator("textarea[name=transcription]").fill("The cat sat on the mat, pouring.")
    page.get_by_test_id("bottombar-submit-button").click()
    project.wait_for_meta(0, votes=3, verdict="The cat sat on the mat, purring.")

    page = log_in(studio.lead)
    page.goto(f"/projects/{project.id}/data?task={project.task_ids[0]}")
    page.get_by_text("crowdjury", exact=True).first.click()
    expect(page.locator(".lsf-text-area").get_by_text("The cat sat on the mat, purring.")).to_be_visible()

    review, _ = start(projects, project, project.task_ids[1], "--yes", command="send")
    open_stream(page, review)
    expect(page.get_by_text("Check these words:")).to_contain_text(" / ")
    expect(page.locator(".lsf-text-area").get_by_text("They were all")).to_be_visible()
    page.get_by_label("Edit Region").click()
    page.locator("textarea:focus").fill("They were all Murray.")
    page.keyboard.press("Shift+Enter")
    page.get_by_test_id("bottombar-submit-button").click()
    wait_for(lambda: project.settle() and project.meta(1)["confidence"] == 1, "the expert's answer", 60, 0.3)

    project.command("export", "--out", tmp_path)
    rows = [*map(json.loads, (tmp_path / "texts.jsonl").read_text().splitlines())]
    assert [(row["text"], row["expert_checked"]) for row in rows] == [
        ("The cat sat on the mat, purring.", False),
        ("They were all Murray.", True),
        *((texts[0], False) for texts in heard[2:]),
    ]
