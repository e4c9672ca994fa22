import pytest

from crowdjury.actions.policy import changed_keys, preview_change
from crowdjury.actions.project import Observer, Project
from crowdjury.errors import UserError
from crowdjury.labelstudio.record import Record
from crowdjury.settings import Settings
from kit.builders import task
from kit.memory_studio import MemoryStudio


def project(redis_url, connected=True, **policy):
    studio = MemoryStudio([task(n, votes, is_labeled=True) for n, votes in enumerate(["YYY", "NNN", "YYYYY"] * 4, 1)])
    studio.record = Record(connected=connected, policy=policy)
    return Project(Settings(redis_url=redis_url), studio, 7, studio.project(7), [], studio.record, Observer())


def preview(project, changes):
    return preview_change(project, "Edit the policy", changes)


def test_a_plan_says_how_many_tasks_reopen_and_changes_nothing(redis_url):
    plan = preview(before := project(redis_url), {"min_votes": 4})
    assert {"Sets min_votes to 4.", "8 finished tasks reopen, and 0 open tasks close early."} <= set(plan.lines)
    assert before.client.sent == []


def test_a_change_replaces_a_key_however_it_was_spelt_and_none_removes_it(redis_url):
    before = project(redis_url, max_votes=5, budget=100, reopen=False)
    assert changed_keys(before, {"Max-Votes": 6, "budget": None}) == {"max_votes": 6, "reopen": False}


def test_a_change_can_mend_a_broken_policy(redis_url):
    assert preview(project(redis_url, min_votes=9), {"min_votes": 2}).lines[0] == "Sets min_votes to 2."


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"max_votes": 1}, "over max_votes"),
        ({"votes": 2}, "unknown key"),
        ({"questions": {"label": {"engine": "x"}}}, "engine"),
    ],
)
def test_a_policy_that_cannot_hold_in_this_project_is_refused(redis_url, changes, words):
    with pytest.raises(UserError, match=words):
        preview(project(redis_url), changes)


def test_a_project_that_is_not_connected_is_told_to_connect(redis_url):
    with pytest.raises(UserError, match="crowdjury connect 7"):
        preview(project(redis_url, connected=False), {"min_votes": 2})
