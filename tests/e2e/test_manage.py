"""Actions and their undos, in a real Label Studio. test_lead.py has the browser."""

import json
from unittest.mock import patch

from crowdjury.actions.project import Project
from crowdjury.actions.table import EVERY
from crowdjury.live.stored import results
from crowdjury.live.stored.store import Store
from crowdjury.settings import load_settings
from kit.forms import PAIRWISE, result


def read(project):
    with patch.dict("os.environ", project.stack.environment):
        return Project.read(load_settings(), project.id)


def perform(project, action, /, **given):
    """Preview an action and do it, as a worker would. Returns its undo."""
    plan = EVERY[action].preview(read(project), given).plan
    return EVERY[action].do(read(project), json.loads(json.dumps(plan))).undo


def undo(project, call):
    perform(project, call.action, **call.given)


def test_a_chosen_task_is_gold_but_no_draw_and_can_be_withdrawn_until_it_is_answered(projects, studio):
    project = projects.binary(*["YYY", "NNN"] * 2)
    perform(project, "connect")
    perform(project, "review", size="1")
    review = project.settle().project.record.review
    projects.callback(studio.lead.send, "DELETE", f"/api/projects/{review}/")
    (drawn,) = studio.tasks(review)
    kept, withdrawn = [task for task in project.task_ids if task != drawn["meta"]["task"]][:2]
    said = project.command("send", f"{kept}, {withdrawn}, {drawn['meta']['task']}", "--yes")
    assert "Added 2 tasks to the review" in said and f"/projects/{review}/" in said
    copies = studio.tasks(review)
    assert [copy["meta"]["task"] for copy in copies[1:]] == [kept, withdrawn]

    studio.lead.submit(copies[1]["id"], result("N"))
    project.command("undo", "--yes")
    project.settle()
    assert [copy["id"] for copy in studio.tasks(review)] == [copy["id"] for copy in copies[:2]]
    summary = results.summary(Store(project.stack.redis, project.id))
    assert (summary.review.answered, summary.review.error.sampled) == (1, 0)
    assert project.meta(project.task_ids.index(kept))["verdict"] == "No"


def test_suggestions_are_added_and_taken_back_and_a_disconnect_is_undone(projects):
    pairs = [("oak", "elm"), ("elm", "ash"), ("ash", "fir")]
    project = projects.create(PAIRWISE, [({"a": a, "b": b}, "LLL") for a, b in pairs])
    perform(project, "connect", budget="50")
    added = perform(project, "suggest", count="2")
    assert len(project.tasks()) == 5
    undo(project, added)
    assert [task["id"] for task in project.tasks()] == project.task_ids
    assert "Works: votes: noticed at once" in " ".join(EVERY["check"].preview(read(project), {}).lines)

    disconnected = perform(project, "disconnect")
    assert project.listed("/api/ml/") == []
    undo(project, disconnected)
    assert json.loads(project.listed("/api/ml/")[0]["extra_params"])["budget"] == 50
