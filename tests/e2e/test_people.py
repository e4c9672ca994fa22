"""Experts and excluded annotators in a real Label Studio."""

import time

from kit.forms import result
from kit.studio import User
from tests.e2e.projects import TEAM

AGREED = ["YYYYY", "NNNNN"] * 3


def test_a_vote_that_an_expert_posts_in_somebody_elses_name_is_that_persons_vote(projects):
    project = projects.binary("YY", *AGREED)
    project.connect(experts=[project.lead.email])
    project.lead.submit(project.task_ids[0], result("N"), completed_by=project.studio.user(TEAM[2]).id)
    project.wait_for_meta(0, verdict="Yes", votes=3)


def test_an_exclusion_and_an_experts_standing_outlast_leaving_the_organisation(projects):
    project = projects.binary("YYY", "Y", *AGREED)
    careless, expert = (
        User(project.studio.url, f"{name}-{time.time_ns()}@example.com", sign_up=True)
        for name in ("careless", "expert")
    )
    careless.submit(project.task_ids[1], result("N"))
    expert.submit(project.task_ids[0], result("N"))
    said = project.connect(exclude_annotators=[careless.email], experts=[expert.email], budget=100)
    assert f"{careless.email} is set aside, but Label Studio still serves them tasks" in said

    organisation = project.details()["organization"]
    for person in (careless, expert):
        project.lead.call("DELETE", f"/api/organizations/{organisation}/memberships/{person.id}/")
    assert careless.email not in str(project.lead.call("GET", "/api/users/"))
    project.assert_second_job_writes_nothing()  # it starts from an empty state, so nothing is remembered
    assert (project.meta(0)["verdict"], project.meta(0)["confidence"], project.meta(1)["votes"]) == ("No", 1, 1)
    said = project.command("connect", "--dry-run")
    assert "1 excluded annotator" in said
    assert "still serves" not in said
