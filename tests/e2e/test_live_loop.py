"""Votes go into a real Label Studio, and verdicts come back through Redis and an `rq` worker."""

import random

import pytest

from crowdjury.labelstudio.tasks import MODEL_VERSION
from kit.forms import BINARY, RLHF, answers, result
from kit.processes import ROOT, wait_for
from kit.studio import choice
from tests.e2e.loops import AGREED, binary_loop, pairwise_loop
from tests.e2e.projects import TEAM, assert_not_stranded, meta, ours


@pytest.mark.parametrize("loop", [binary_loop, pairwise_loop])
def test_predictions_follow_the_votes_and_match_infer(loop, projects, tmp_path):
    loop(projects, tmp_path)


def test_imports_skips_bad_results_and_deleted_tasks_are_followed(projects, stack):
    project = projects.binary("", *AGREED)
    project.connect()
    people = [project.studio.user(name) for name in TEAM]
    task = project.task_ids[0]
    people[0].submit(task, result("N"), was_cancelled=True)
    people[1].submit(task, [])
    people[2].submit(task, choice("label", "text", "Maybe"))
    people[3].submit(task, choice("ghost", "text", "No"))
    people[4].submit(task, result("N"))
    people[4].submit(task, result("Y"))
    project.wait_for_meta(0, verdict="Yes", votes=1, status="doubtful")

    # An import sends no annotation event, and flags all that it brings as ground truth.
    imported = [{"completed_by": person.id, "result": result("N")} for person in people[:3]]
    project.studio.import_tasks(project.id, [{"data": {"text": "new"}, "annotations": imported}])
    project.task_ids.append(project.tasks()[-1]["id"])
    project.wait_for_meta(-1, verdict="No", votes=3)
    assert project.meta(-1)["confidence"] < 1

    project.lead.call("DELETE", f"/api/tasks/{project.task_ids[1]}/")
    wait_for(lambda: stack.state(project.id).mirror.tally[0] == len(project.task_ids) - 1, "the deletion to be seen")
    project.assert_second_job_writes_nothing()
    assert_not_stranded(project.tasks())
    assert "private text" not in stack.log("worker") + stack.log("server")
    assert f"project {project.id}: read " in stack.log("worker")


def test_another_persons_draft_is_counted_and_is_no_vote(projects):
    project = projects.binary("", *AGREED)
    path = f"/api/tasks/{project.task_ids[0]}/drafts"
    project.studio.user(TEAM[0]).call("POST", path, {"result": result("N")})
    assert "Not counted as votes: 1 draft." in project.command("connect", "--dry-run")


def test_a_changed_labeling_config_brings_its_new_question_in(projects):
    project = projects.binary(*AGREED)
    project.connect()
    tone = '<Choices name="tone" toName="text"><Choice value="Calm"/><Choice value="Angry"/></Choices></View>'
    project.lead.call("PATCH", f"/api/projects/{project.id}/", {"label_config": BINARY.replace("</View>", tone)})
    project.vote(0, 5, "Y")
    project.studio.user(TEAM[6]).submit(project.task_ids[0], result("Y") + choice("tone", "text", "Calm"))
    project.wait_for_meta(0, votes=7)
    project.settle()

    (prediction,) = ours(project.task(0))
    label, new = prediction["result"]
    assert (label["value"], new["value"]) == ({"choices": ["Yes"]}, {"choices": ["Calm"]})
    assert prediction["score"] == new["meta"]["confidence"] < label["meta"]["confidence"]
    assert project.task(1)["is_labeled"]


def test_a_backend_added_in_the_settings_page_only_watches(projects):
    project = projects.binary("YYN", "Y", "", *AGREED, maximum_annotations=3)
    project.watch()
    before = project.details()
    project.wait_for_meta(0, verdict="Yes")
    project.settle()
    assert [len(ours(task)) for task in project.tasks()[:4]] == [1, 0, 0, 1]
    assert {task["overlap"] for task in project.tasks()} == {3}
    assert all(project.details()[key] == before[key] for key in ("model_version", "show_collab_predictions"))

    served = project.studio.user(TEAM[5]).next_task(project.id)  # Label Studio asks /predict for this one
    assert (served["id"], served["predictions"]) == (project.task_ids[1], [])

    project.lead.call("DELETE", f"/api/annotations/{project.task(0)['annotations'][0]['id']}/")
    wait_for(lambda: not ours(project.task(0)), "the verdict to leave the reopened task", every=0.3)


def test_duplicates_and_deletions_of_our_predictions_are_mended(projects):
    project = projects.binary(*AGREED)
    project.connect()
    (original,) = ours(project.task(0))
    copy = {key: original[key] for key in ("task", "result", "score", "model_version")}
    project.lead.call("POST", f"/api/projects/{project.id}/import/predictions", [copy])
    project.settle()
    assert [prediction["id"] for prediction in ours(project.task(0))] == [original["id"]]

    selected = {"selectedItems": {"all": False, "included": project.task_ids[:5]}}
    project.lead.call("POST", "/api/dm/actions/", selected, id="delete_tasks_predictions", project=project.id)
    project.settle()
    assert [meta(task)["verdict"] for task in project.tasks()] == ["Yes", "No"] * 5


def test_turning_our_predictions_into_annotations_adds_no_votes(projects):
    project = projects.binary("YYN", *AGREED)
    project.connect()
    body = {"selectedItems": {"all": True, "excluded": []}, "model_version": MODEL_VERSION}
    project.lead.call("POST", "/api/dm/actions/", body, id="predictions_to_annotations", project=project.id)
    project.settle()
    assert len(project.task(0)["annotations"]) == 4
    assert project.meta(0)["votes"] == 3


def test_the_rlhf_template_gets_verdicts_and_with_named_models_a_leaderboard(projects, tmp_path):
    rows = [(answers(number, "big", "small"), "LLL") for number in range(6)]
    rows += [(answers(6, "big", "small"), "RRR"), (answers(7, "big", "big"), "RRR")]
    project = projects.create(RLHF, rows)
    project.connect()
    assert [meta(task)["verdict"] for task in project.tasks()] == ["left"] * 6 + ["right"] * 2
    assert "left_rank" not in project.meta(0)
    project.assert_matches_infer(tmp_path)

    project.set_policy('[projects.ID.questions.pw]\nleft_item = "model1"\nright_item = "model2"')
    project.settle()
    assert {"verdict": "right", "left_rank": 1, "right_rank": 2}.items() <= project.meta(6).items()
    assert {"verdict": "right", "left_rank": 1, "right_rank": 1}.items() <= project.meta(7).items()
    project.assert_matches_infer(tmp_path)


def test_choices_mapped_to_sides_are_judged_as_comparisons(projects, tmp_path):
    def votes(*chosen):
        return [choice("preference", "prompt", value) for value in chosen]

    rows = [(answers(number, "big", "small"), votes("A much better", "A better", "A better")) for number in range(4)]
    rows += [(answers(4, "small", "big"), votes("Tie", "Tie", "Tie", "Tie"))]
    rows += [(answers(5, "small", "big"), votes("Both bad", "B much better", "B much better"))]
    project = projects.create((ROOT / "config" / "preference.xml").read_text(), rows)
    sides = '"A much better" = "left", "A better" = "left", Tie = "tie", "B better" = "right", '
    sides += '"B much better" = "right", "Both bad" = "none"'
    project.connect(
        text=f'[projects.ID.questions.preference]\nleft_item = "model1"\nright_item = "model2"\nsides = {{{sides}}}'
    )
    shown = [(meta(task)["verdict"], meta(task)["votes"], meta(task)["left_rank"]) for task in project.tasks()]
    assert shown == [("A better", 3, 1)] * 4 + [("Tie", 4, 2), ("B much better", 2, 2)]
    project.assert_matches_infer(tmp_path)


def test_tasks_that_split_a_crowd_which_otherwise_agrees_are_flagged_hard(projects):
    chance = random.Random(0)
    split = ["".join(chance.sample("YYYYNNNN", 8)) for _ in range(20)]
    project = projects.binary(*split, *["Y" * 8, "N" * 8] * 25)
    project.connect(reopen=False)
    assert project.in_tab("Hard tasks") == set(project.task_ids[:20])
    assert (project.meta(0)["hard"], project.meta(20)["hard"]) == (True, False)
