"""The live loop from a first vote to a deleted one, to be run under each server."""

from itertools import combinations

from crowdjury.labelstudio.tasks import MODEL_VERSION
from kit.forms import PAIRWISE, result
from tests.e2e.projects import assert_not_stranded, ours

# Enough agreement among five annotators for the engine to trust them.
AGREED = ["YYYYY", "NNNNN"] * 5


def binary_loop(projects, tmp_path):
    project = projects.binary("", "", "", "", *AGREED)
    other = {"task": project.task_ids[0], "model_version": "other", "score": 0.1, "result": result("N")}
    other = project.lead.call("POST", "/api/predictions/", other)
    project.connect()

    votes = {
        (task, annotator): project.vote(task, annotator, letter)
        for task, letters in enumerate(["YYY", "YN", "NYY"])
        for annotator, letter in enumerate(letters)
    }
    project.wait_for_meta(0, verdict="Yes", status="settled", votes=3)
    project.wait_for_meta(2, verdict="Yes", votes=3)
    project.settle()
    project.assert_matches_infer(tmp_path)
    assert ours(project.task(3)) == []
    first = ours(project.task(2))[0]["id"]

    project.lead.call("PATCH", f"/api/annotations/{votes[2, 1]['id']}/", {"result": result("N")})
    project.wait_for_meta(2, verdict="No")
    loser = 0 if project.meta(1)["verdict"] == "Yes" else 1
    project.lead.call("DELETE", f"/api/annotations/{votes[1, loser]['id']}/")
    project.wait_for_meta(1, verdict=["No", "Yes"][loser], votes=1)

    project.assert_second_job_writes_nothing()
    project.assert_matches_infer(tmp_path)
    assert [prediction["id"] for prediction in ours(project.task(2))] == [first]
    assert project.lead.call("GET", f"/api/predictions/{other['id']}/")["updated_at"] == other["updated_at"]
    assert project.details()["model_version"] == MODEL_VERSION
    assert_not_stranded(project.tasks())


def pairwise_loop(projects, tmp_path):
    pairs = list(combinations(["oak", "elm", "ash", "fir"], 2))
    rows = [({"a": a, "b": b}, "" if (a, b) == ("oak", "elm") else "LLLLL") for a, b in pairs]
    project = projects.create(PAIRWISE, [*rows, ({"a": "fir", "b": "oak"}, "RRR")])
    project.connect()

    votes = [project.vote(0, annotator, letter) for annotator, letter in enumerate("LLR")]
    project.wait_for_meta(0, verdict="left", votes=3, left_rank=1, right_rank=2)
    project.settle()
    project.assert_matches_infer(tmp_path)
    assert {"verdict": "right", "left_rank": 4, "right_rank": 1}.items() <= project.meta(6).items()

    project.lead.call("PATCH", f"/api/annotations/{votes[1]['id']}/", {"result": result("R")})
    project.wait_for_meta(0, verdict="right", left_rank=2, right_rank=1)
    for vote in votes[1:]:
        project.lead.call("DELETE", f"/api/annotations/{vote['id']}/")
    project.wait_for_meta(0, verdict="left", votes=1)

    project.assert_second_job_writes_nothing()
    project.assert_matches_infer(tmp_path)
    assert_not_stranded(project.tasks())
