"""One form with several choices, a taxonomy, an order and free text, from the editor to the exports."""

import json

import pandas as pd
from playwright.sync_api import expect

from kit.processes import wait_for
from kit.studio import PASSWORD
from tests.e2e.projects import TEAM, ours, run

FORM = """<View><Text name="prompt" value="$prompt"/>
<Taxonomy name="topic" toName="prompt"><Choice value="bird"><Choice value="owl"/><Choice value="wren"/></Choice>
<Choice value="moss"/></Taxonomy>
<Choices name="parts" toName="prompt" choice="multiple" showInline="true"><Choice value="wing"/><Choice value="beak"/>
<Choice value="tail"/></Choices>
<TextArea name="note" toName="prompt"/>
<List name="answers" value="$items"/><Ranker name="rank" toName="answers"/></View>"""


def data(number):
    items = [{"id": name, "title": name.title(), "body": f"{name} on {number}"} for name in ("ash", "elm", "oak")]
    return {"prompt": f"question {number}", "items": items}


def result(topic, parts, order):
    values = [("topic", "prompt", "taxonomy", [topic.split("/")]), ("parts", "prompt", "choices", parts.split())]
    values += [("rank", "answers", "ranker", {"rank": order.split()})]
    items = [{"from_name": name, "to_name": to, "type": tag, "value": {tag: value}} for name, to, tag, value in values]
    note = {"from_name": "note", "to_name": "prompt", "type": "textarea", "value": {"text": ["seen at dusk"]}}
    return [*(item for item in items if item["value"] != {"choices": []}), note]


def values(items):
    return {item["from_name"]: item["value"] for item in items if item["from_name"] != "note"}


def test_a_form_of_all_three_kinds_is_judged_from_the_editor_and_shown_in_it(projects, studio, browser, tmp_path):
    usual, other = result("bird/owl", "beak wing", "oak ash elm"), result("moss", "", "elm ash oak")
    rows = [[other], *([usual] * 5, [other] * 5) * 4]
    project = projects.create(FORM, [(data(number), row) for number, row in enumerate(rows)])
    assert "note" in project.connect()
    assert [task["is_labeled"] for task in project.tasks()] == [False] + [True] * 8

    with browser.new_context(base_url=studio.url, viewport={"width": 1400, "height": 1000}) as context:
        page, user = context.new_page(), studio.user(TEAM[6])
        page.set_default_timeout(60_000)
        page.goto("/user/login/")
        page.fill("#email", user.email)
        page.fill("#password", PASSWORD)
        page.keyboard.press("Enter")
        page.wait_for_url(lambda url: "login" not in url)
        cards = page.locator("[data-rbd-drag-handle-draggable-id]")

        # Even where predictions are shown, a withheld one ticks nothing, and leaves the list whole and in its order.
        project.lead.call("PATCH", f"/api/projects/{project.id}/", {"show_collab_predictions": True})
        project.settle()
        page.goto(f"/projects/{project.id}/data?labeling=1")
        expect(cards).to_contain_text(["Ash", "Elm", "Oak"], timeout=60_000)
        page.screenshot(path=tmp_path / "withheld.png")
        page.get_by_role("checkbox", name="tail").click()
        cards.first.focus()
        for key, said in (("Space", "lifted"), ("ArrowDown", "moved"), ("Space", "dropped")):
            page.keyboard.press(key)
            expect(page.locator("[id^=rbd-announcement]")).to_contain_text(said, timeout=60_000)
        page.locator(".ant-select-selector").first.click()
        page.get_by_title("moss").click()
        page.keyboard.press("Escape")
        page.get_by_test_id("bottombar-submit-button").click()
        (new,) = wait_for(
            lambda: [row for row in project.task(0)["annotations"] if row["completed_by"] == user.id], "the Submit"
        )
        assert values(new["result"]) == values(result("moss", "tail", "elm ash oak"))
        project.wait_for_meta(0, votes=2)
        assert [item["meta"]["votes"] for item in ours(project.task(0))[0]["result"]] == [2, 2, 2]

        assert values(ours(project.task(1))[0]["result"]) == values(usual)
        page.goto(f"/projects/{project.id}/data?task={project.task_ids[1]}")
        page.get_by_text("crowdjury").first.click()
        expect(page.locator(".htx-ranker-item")).to_contain_text(["Oak", "Ash", "Elm"], timeout=60_000)
        expect(page.get_by_role("checkbox", name="beak")).to_be_checked()
        expect(page.get_by_role("checkbox", name="tail")).not_to_be_checked()
        expect(page.get_by_text("owl", exact=True).first).to_be_visible()
        page.screenshot(path=tmp_path / "prediction.png")
    project.assert_second_job_writes_nothing()

    (config := tmp_path / "config.xml").write_text(FORM)
    for form, name in (("JSON", "full.json"), ("JSON_MIN", "min.json"), ("CSV", "rows.csv"), ("TSV", "rows.tsv")):
        export = project.lead.send("GET", f"/api/projects/{project.id}/export", exportType=form)
        (tmp_path / name).write_bytes(export.content)
        run(project.stack, "infer", tmp_path / name, "--out", tmp_path / form, "--label-config", config)
        labels = pd.read_csv(tmp_path / form / "tasks.csv", index_col=["task", "question"])["label"].map(json.loads)
        expected = {"topic": [["moss"]], "parts": [], "rank": ["elm", "ash", "oak"]}
        assert labels[project.task_ids[2]].to_dict() == expected, form
