"""Another model's predictions in a real Label Studio."""

import numpy as np

from crowdjury.judge.models.evidence import is_measured
from kit.forms import result


def predict(project, said, rows):
    body = [
        {"task": project.task_ids[n], "model_version": "llm", "score": 0.9, "result": result(said[n])} for n in rows
    ]
    assert project.lead.call("POST", f"/api/projects/{project.id}/import/predictions", body)["created"] == len(body)


def test_one_vote_that_a_trusted_model_confirms_settles_a_task(projects):
    known, fresh = ["YYYY", "NNNN"] * 15, 14
    project = projects.binary(*known, *[""] * fresh)
    said = [*(votes[0] for votes in known), *"Y" * fresh]
    said[:3] = "NYN"  # a model that was never outvoted could be repeating the votes

    predict(project, said, range(len(known)))
    told = project.connect()
    assert "Model llm agrees with people 90%" in told
    assert "Uses as evidence" in told
    assert {task["overlap"] for task in project.tasks()[len(known) :]} == {3}

    predict(project, said, range(len(known), len(said)))  # in bulk, which sends no event and moves no stamp
    project.settle()
    measured = is_measured(project.task_ids[len(known) :])
    assert [task["overlap"] for task in project.tasks()[len(known) :]] == (1 + measured).tolist()
    assert project.meta(len(known)) == {}  # no verdict comes from the model alone

    confirmed, contradicted, prefilled = len(known) + np.flatnonzero(~measured)[:3]
    project.vote(confirmed, 0, "Y")
    project.vote(contradicted, 0, "N")
    project.vote(prefilled, 0, "Y", parent_prediction=project.task(prefilled)["predictions"][0]["id"])
    project.settle()
    assert (project.meta(confirmed)["status"], project.task(confirmed)["is_labeled"]) == ("settled", True)
    for index in (contradicted, prefilled):
        assert (project.task(index)["overlap"], project.task(index)["is_labeled"]) == (3, False)
    project.assert_second_job_writes_nothing()


def test_a_model_that_has_seen_the_votes_confirms_only_those_that_were_cast_after_it_answered(projects):
    old, new = ["YYY", "NNN", "YNY", "NYN", "YYN", "NNY"] * 12, 20
    project = projects.binary(*old, *[""] * new)
    said = [*(votes[0] for votes in old), *"YN" * (new // 2)]
    predict(project, said, range(len(said)))
    assert "Only votes cast after its answers can tell" in project.connect()
    assert {task["overlap"] for task in project.tasks()[len(old) :]} == {3}

    for index in range(len(old), len(said)):
        project.vote(index, 0, said[index])
    kept, changed = len(old) + np.flatnonzero(~is_measured(project.task_ids[len(old) :]))[:2]
    [theirs] = (each for each in project.task(changed)["predictions"] if each["model_version"] == "llm")
    project.lead.call("PATCH", f"/api/predictions/{theirs['id']}/", {"result": result(said[changed])})
    project.settle()
    assert [project.task(index)["is_labeled"] for index in (kept, changed)] == [True, False]
