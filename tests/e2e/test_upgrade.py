"""The release connects two projects, and today's code takes them over, on the same Redis and Label Studio.

Both versions are driven as a user drives them: by commands, over HTTP, and through Label Studio.
"""

import json
import re
import subprocess
import sys
import time
from itertools import combinations

import pytest
import requests

from kit.forms import BINARY, PAIRWISE, result
from kit.processes import ROOT, wait_for
from kit.stack import Stack
from tests.e2e.projects import TEAM, Projects, meta, ours, run

RELEASE = "3ce410b"
# The release does not judge the Rating. A version that does must not reopen a task for it.
RATED = BINARY.replace("</View>", '<Rating name="stars" toName="text"/></View>')
SETTINGS = ("maximum_annotations", "overlap_cohort_percentage", "skip_queue", "show_collab_predictions")


@pytest.fixture
def release(tmp_path):
    """A folder with the released package in it. Its dependencies are today's."""
    archive = subprocess.run(["git", "archive", f"{RELEASE}:src"], cwd=ROOT, capture_output=True, check=False)
    assert not archive.returncode, f"This test needs commit {RELEASE}. Run `git fetch --unshallow`."
    folder = tmp_path / "release"
    folder.mkdir()
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    where = [sys.executable, "-c", "import crowdjury; print(crowdjury.__file__)"]
    assert subprocess.check_output(where, env={"PYTHONPATH": str(folder)}, text=True).startswith(str(folder))
    return folder


def rated(letters):
    """The annotators disagree about the stars."""
    stars = {"from_name": "stars", "to_name": "text", "type": "rating"}
    return [[*result(letter), stars | {"value": {"rating": number}}] for number, letter in enumerate(letters, 1)]


def verdicts(project):
    """For each task, what we say of the form's first question, and whether the label stream serves it."""
    found = []
    for task in project.tasks():
        verdict, status, votes = (meta(task).get(key) for key in ("verdict", "status", "votes"))
        # An even split may fall either way.
        found.append((verdict if status == "settled" else None, status, votes, task["is_labeled"], task["overlap"]))
    return found


def tabs(project):
    views = project.lead.call("GET", "/api/dm/views/", project=project.id)
    rows = (project.lead.call("GET", "/api/tasks/", view=view["id"], include="id")["tasks"] for view in views)
    return [
        (view["id"], view["data"]["title"], {task["id"] for task in tasks})
        for view, tasks in zip(views, rows, strict=True)
    ]


def table(stack, project, name, question, *columns):
    """Columns of the JSON API's table, or [] while the project has no result."""
    reply = requests.get(f"{stack.url}/api/v1/projects/{project.id}/{name}", timeout=60)
    rows = reply.json()["rows"] if reply.ok else []
    return [tuple(row[column] for column in columns) for row in rows if row["question"] == question]


def original(project):
    details = project.details()
    return (
        {key: details[key] for key in SETTINGS},
        details["model_version"] or "",
        [project.lead.call("GET", f"/api/{kind}/", project=project.id) for kind in ("ml", "webhooks", "dm/views")],
        [task["overlap"] for task in project.tasks()],
    )


def policy(project):
    (backend,) = project.lead.call("GET", "/api/ml/", project=project.id)
    return {key: value for key, value in json.loads(backend["extra_params"]).items() if key != "crowdjury"}


def once_steady(look):
    """What `look` gives, once it has stopped changing."""
    seen = [look()]

    def steady():
        time.sleep(1)
        seen.append(look())
        return seen[-1] == seen[-2]

    wait_for(steady, "the worker to stop writing")
    return seen[-1]


def audit_figures(output):
    return re.search(r"(\d+) of (\d+) verdicts", output).groups()


def test_projects_of_the_release_survive_an_upgrade_and_can_be_left(studio, redis_url, release, tmp_path):
    expert = studio.user("expert")
    old = Stack(studio, tmp_path / "old", redis_url, PYTHONPATH=str(release))
    new = Stack(studio, tmp_path / "new", redis_url, old.port, CROWDJURY_CONFIG=str(old.config))
    with Projects(new) as projects:
        votes = ["YY", "YNYN", "", *["YYYYY", "NNNNN"] * 5]
        labels = projects.create(RATED, [({"text": f"text {n}"}, rated(row)) for n, row in enumerate(votes)])
        pairs = [{"a": a, "b": b} for a, b in combinations(["oak", "elm", "ash", "fir"], 2)]
        rows = list(zip(pairs, ["LL", *["LLLLL"] * 5], strict=True))
        ranking = projects.create(PAIRWISE, rows, maximum_annotations=2, skip_queue="REQUEUE_FOR_ME")
        both = (labels, ranking)
        before = [original(project) for project in both]
        old.config.write_text(f'[projects.{labels.id}]\nexperts = ["{expert.email}"]\n')

        def seen():
            return [(verdicts(project), tabs(project)) for project in both]

        def results(stack):
            rows = table(stack, labels, "tasks", "label", "task", "label", "votes", "status", "gold")
            return (
                [row for row in rows if "settled" in row],
                table(stack, ranking, "ranking", "pw", "item", "rank"),
            )

        with old:
            old.start_worker()
            old.start_server()
            labels.watch(extra_params='{"max_votes": 4, "confidence": 0.8}')
            for project in both:
                old.run("connect", project.id, "--yes")
            studio.user(TEAM[2]).submit(labels.task_ids[0], rated("Y")[0])
            ranking.vote(0, 2, "L")
            for project in both:
                project.wait_for_meta(0, status="settled", votes=3)
            labels.wait_for_meta(1, status="needs_expert")

            old.run("audit", labels.id, "--size", 4)
            wait_for(lambda: len(labels.in_tab("Audit")) == 4, "the audit's tab to fill")
            *answered, waiting = sorted(labels.task_ids.index(task) for task in labels.in_tab("Audit"))
            for index in answered:
                expert.submit(labels.task_ids[index], result(votes[index][0]))
            wait_for(lambda: len(labels.in_tab("Audit")) == 1, "the expert's answers to be seen")
            released, released_results = once_steady(lambda: (seen(), results(old)))
        assert released_results[1] == [("oak", 1), ("elm", 2), ("ash", 3), ("fir", 4)]
        assert [row[3] for row in released[0][0]] == [True, True, False] + [True] * 10

        with new:
            new.start_worker()
            new.start_server()
            # Only a vote's arrival proves that today's worker has judged a project. These change no verdict.
            for project, answer in ((labels, rated("Y")[0]), (ranking, result("L"))):
                studio.user(TEAM[3]).submit(project.task_ids[0], answer)
            for tasks, _ in released:
                verdict, status, count, *slots = tasks[0]
                tasks[0] = (verdict, status, count + 1, *slots)
            task, label, count, *rest = released_results[0][0]
            released_results[0][0] = (task, label, count + 1, *rest)
            wait_for(lambda: results(new)[0][:1] == released_results[0][:1], "today's result of the labels")
            ranking.wait_for_meta(0, votes=4)

            upgraded, upgraded_results = once_steady(lambda: (seen(), results(new)))
            assert upgraded == released
            assert upgraded_results == released_results
            assert policy(labels) == {"max_votes": 4, "confidence": 0.8}
            assert audit_figures(run(new, "audit", labels.id)) == ("0", "3")
            for project in both:
                run(new, "doctor", project.id)

            expert.submit(labels.task_ids[waiting], result("N" if "Y" in votes[waiting] else "Y"))
            wait_for(lambda: not labels.in_tab("Audit"), "the audit to end")
            assert audit_figures(run(new, "audit", labels.id)) == ("1", "4")

            for project in both:
                run(new, "disconnect", project.id, "--yes")
        assert [original(project) for project in both] == before
        for project in both:
            for task in project.tasks():
                assert task["is_labeled"] == bool(task["annotations"])
                assert [bool(meta(task).get("verdict")) for _ in ours(task)] == [True] * task["is_labeled"]
