"""Answers that are less than they seem, as a real Label Studio stores them."""

from datetime import UTC, datetime

from playwright.sync_api import expect

from kit.forms import BINARY, result
from kit.processes import wait_for
from kit.regions import BOXES, box
from kit.studio import choice
from tests.e2e.projects import TEAM, Project, ours
from tests.e2e.test_browser import log_in, open_stream  # noqa: F401
from tests.e2e.test_regions import draw_cat, picture

AGREED = ["YYY", "NNN"] * 3


def created(projects, config, tasks, **settings):
    number = projects.studio.create_project("Test project", config, tasks, **settings)
    projects.callback(projects.studio.lead.send, "DELETE", f"/api/projects/{number}/")
    return Project(projects.stack, number)


def page_of(project, index):
    return project.stack.http.get(f"{project.stack.url}/projects/{project.id}/tasks/{project.task_ids[index]}").text


def edit_config(project, config):
    project.lead.call("PATCH", f"/api/projects/{project.id}/", {"label_config": config})
    project.settle()


def test_an_import_is_one_vote_even_once_edited_and_a_mark_set_on_purpose_is_gold(projects, studio, tmp_path):
    imported = [{"data": {"text": f"text {n}"}, "annotations": [{"result": result("Y")}]} for n in range(4)]
    project = created(projects, BINARY, imported)
    project.connect(experts=[studio.lead.id])
    for annotator in range(3):
        project.vote(0, annotator, "N")
    edited = project.task(1)["annotations"][0]["id"]
    studio.user(TEAM[0]).call("PATCH", f"/api/annotations/{edited}/", {"result": result("N"), "lead_time": 3})
    project.lead.call("PATCH", f"/api/annotations/{project.vote(2, 0, 'N')['id']}/", {"ground_truth": True})
    project.settle()

    assert (project.meta(0)["verdict"], project.meta(0)["votes"]) == ("No", 4)
    assert [project.meta(index)["status"] for index in (1, 2, 3)] == ["collecting", "settled", "collecting"]
    assert ">Imported<" in page_of(project, 0)
    assert project.assert_matches_infer(tmp_path)["gold"].tolist() == [False, False, True, False]


def test_a_control_that_is_added_later_is_not_answered_by_the_finished_tasks(projects, tmp_path):
    project = projects.binary(*AGREED, "")
    project.connect()
    topics = '<Choices name="topics" toName="text" choice="multiple"><Choice value="Price"/></Choices></View>'
    edit_config(project, BINARY.replace("</View>", topics))
    assert [item["from_name"] for item in ours(project.task(0))[0]["result"]] == ["label"]
    assert "Nobody was asked about this question" in page_of(project, 0)

    # Nobody ever ticks it, so only the record can tell that these people were asked.
    first_asked = project.stack.state(project.id).project.record.first_asked["topics"][""]
    wait_for(lambda: datetime.now(UTC) > datetime.fromisoformat(first_asked), "the time in the record to pass")
    for annotator in range(3):
        project.vote(len(AGREED), annotator, "Y")
    project.command("export", "--out", tmp_path / "out")
    (row,) = (tmp_path / "out" / "multilabel.jsonl").read_text().splitlines()
    assert f'"task":{project.task_ids[-1]},' in row
    assert len((tmp_path / "out" / "labels.jsonl").read_text().splitlines()) == len(AGREED) + 1


def test_a_control_that_is_renamed_is_still_steered(projects):
    project = projects.create(BOXES, [(picture(0), [])])
    project.connect()
    edit_config(project, BOXES.replace('name="label"', 'name="pets"'))
    for annotator, x in enumerate((5, 35, 65)):
        project.studio.user(TEAM[annotator]).submit(project.task_ids[0], [box(x, "cat")[0] | {"from_name": "pets"}])
    project.settle()
    assert (project.task(0)["overlap"], project.task(0)["is_labeled"]) == (4, False)


def test_a_removed_class_reopens_its_task(projects):
    maybe = choice("label", "text", "Maybe")
    rows = [({"text": str(n)}, row) for n, row in enumerate([[maybe, maybe, maybe, "Y"], *AGREED])]
    project = projects.create(BINARY.replace("</Choices>", '<Choice value="Maybe"/></Choices>'), rows)
    project.connect(confidence=0.6)
    assert (project.meta(0)["verdict"], project.task(0)["is_labeled"]) == ("Maybe", True)

    edit_config(project, BINARY)
    assert (project.meta(0), project.task(0)["is_labeled"]) == ({}, False)
    assert "a class that is gone" in page_of(project, 0)
    for annotator in (4, 5, 6):
        project.vote(0, annotator, "N")
    project.wait_for_meta(0, verdict="No", votes=3, status="settled")


def test_a_models_boxes_count_once_however_many_people_submit_them(projects, studio, log_in):  # noqa: F811
    predictions = [{"model_version": "detector", "result": box(60, "dog")}]
    project = created(projects, BOXES, [{"data": picture(0), "predictions": predictions}], maximum_annotations=3)
    project.lead.call("PATCH", f"/api/projects/{project.id}/", {"model_version": "detector"})
    for annotator in range(3):
        page = log_in(studio.user(TEAM[annotator]))
        open_stream(page, project)
        expect(page.locator(".lsf-outliner-item")).to_have_count(1)
        if annotator == 2:
            draw_cat(page)
        with page.expect_response(lambda response: "/annotations" in response.url):
            page.get_by_test_id("bottombar-submit-button").click()
    project.connect()

    meta = project.meta(0)
    assert (meta["votes"], meta["status"]) == (2, "doubtful")  # all three have seen it
    assert not project.task(0)["is_labeled"]  # so it stays open for a newcomer's blind vote
    assert "cat" in meta["verdict"]
    assert "Assisted: untouched pre-fill" in page_of(project, 0)
