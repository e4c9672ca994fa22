"""Another model's predictions in a real Label Studio."""

import numpy as np

from crowdjury.judge.models import is_measured
from kit.forms import result


def test_one_vote_that_a_trusted_model_confirms_settles_a_task(projects):
    known, fresh = ["YYYY", "NNNN"] * 15, 14
    project = projects.binary(*known, *[""] * fresh)
    said = [*(votes[0] for votes in known), *"Y" * fresh]

    def predict(rows):
        body = [
            {"task": project.task_ids[n], "model_version": "llm", "score": 0.9, "result": result(said[n])} for n in rows
        ]
        assert project.lead.call("POST", f"/api/projects/{project.id}/import/predictions", body)["created"] == len(body)

    predict(range(len(known)))
    told = project.connect()
    assert "Model llm agrees with people 100%" in told
    assert "Uses as evidence" in told
    assert {task["overlap"] for task in project.tasks()[len(known) :]} == {3}

    predict(range(len(known), len(said)))  # in bulk, which sends no event and moves no stamp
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
