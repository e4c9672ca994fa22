"""An earlier release connects projects, and today's code takes them over, on the same Redis and Label Studio.

Both versions are driven as a user drives them: by commands, over HTTP, and through Label Studio.
"""

import csv
import json
import re
import subprocess
import sys
import time
from itertools import combinations

from kit.forms import BINARY, PAIRWISE, result
from kit.processes import ROOT, wait_for
from kit.stack import Stack
from kit.studio import User
from tests.e2e.projects import TEAM, THREE_VOTES, Project, Projects, meta, ours, run

# The first release does not judge the Rating.
RATED = BINARY.replace("</View>", '<Rating name="stars" toName="text"/></View>')
SETTINGS = ("maximum_annotations", "overlap_cohort_percentage", "skip_queue", "show_collab_predictions")


def release(commit, tmp_path):
    """A folder with the released package in it. Its dependencies are today's."""
    archive = subprocess.run(["git", "archive", f"{commit}:src"], cwd=ROOT, capture_output=True, check=False)
    assert not archive.returncode, f"This test needs commit {commit}. Run `git fetch --unshallow`."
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
    reply = stack.http.get(f"{stack.url}/api/v1/projects/{project.id}/{name}", timeout=60)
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


def test_projects_of_the_first_release_survive_an_upgrade_and_can_be_left(studio, redis_url, tmp_path):
    expert = studio.user("expert")
    old = Stack(studio, tmp_path / "old", redis_url, PYTHONPATH=str(release("3ce410b", tmp_path)))
    new = Stack(studio, tmp_path / "new", redis_url, old.port, CROWDJURY_CONFIG=str(old.config))
    with Projects(new) as projects:
        votes = ["YY", "YNYN", "", *["YYYYY", "NNNNN"] * 5]
        labels = projects.create(RATED, [({"text": f"text {n}"}, rated(row)) for n, row in enumerate(votes)])
        pairs = [{"a": a, "b": b} for a, b in combinations(["oak", "elm", "ash", "fir"], 2)]
        rows = list(zip(pairs, ["LL", *["LLLLL"] * 5], strict=True))
        ranking = projects.create(PAIRWISE, rows, maximum_annotations=2, skip_queue="REQUEUE_FOR_ME")
        both = (labels, ranking)
        before = [original(project) for project in both]
        old.config.write_text(f'{THREE_VOTES}[projects.{labels.id}]\nexperts = ["{expert.email}"]\n')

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

        # Today's code removes the audit's tab, and gives the task that waited there its verdict back.
        (tasks, views), task = released[0], labels.task_ids[waiting]
        assert (tasks[waiting][0], views.pop()[1:]) == (None, ("Audit", {task}))
        tasks[waiting] = ("Yes" if "Y" in votes[waiting] else "No", *tasks[waiting][1:])
        next(shown for _, title, shown in views if title == "Consensus").add(task)
        # A task that has a verdict and all its votes no longer needs an expert.
        tasks[1] = (None, "doubtful", *tasks[1][2:])
        next(shown for _, title, shown in views if title == "Needs expert").remove(labels.task_ids[1])
        assert sum(row[-1] for row in released_results[0]) == len(answered)

        with old.config.open("a") as config:  # or the Rating would now be given votes too
            config.write(f"[projects.{labels.id}.questions.stars]\njudge = false\n")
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
            for project in both:
                run(new, "doctor", project.id)

            for project in both:
                run(new, "disconnect", project.id, "--yes")
        assert [original(project) for project in both] == before
        for project in both:
            for task in project.tasks():
                assert task["is_labeled"] == bool(task["annotations"])
                assert [bool(meta(task).get("verdict")) for _ in ours(task)] == [True] * task["is_labeled"]


def on_dashboard(stack, project, path, **fields):
    """Post one of the dashboard's forms, and confirm its preview. Returns the run's id."""

    def post(address, page, **values):
        token = re.search(r'name="csrf_token" value="([^"]+)"', page)[1]
        reply = stack.http.post(address, values | {"csrf_token": token}, headers={"Origin": stack.url})
        reply.raise_for_status()
        return reply.url

    def page_with(text):
        wait_for(lambda: text in stack.http.get(run).text, f"{text!r} on the run's page", every=0.5)
        return stack.http.get(run).text

    base = f"{stack.url}/projects/{project.id}"
    run = post(f"{base}/{path}", stack.http.get(f"{base}/do/set-aside").text, **fields)
    post(run, page_with("What will change"), name="Kim")
    page_with("Done</h2>")
    return run.rpartition("/")[2]


def exported(stack, project, name):
    """Each task's verdict, and the manifest's account of what it rests on."""
    stack.run("export", project.id, "--out", out := stack.folder / name)
    with (out / "tasks.csv").open(encoding="utf-8-sig") as table:
        rows = [(row["task"], row["label"], row["votes"], row["gold"]) for row in csv.DictReader(table)]
    manifest = json.loads((out / "manifest.json").read_text())
    lists = {key: manifest["policy"][key] for key in ("experts", "exclude_annotators", "budget")}
    return rows, lists, manifest["gold"], manifest["set_aside"]


def test_a_review_a_model_and_the_log_of_the_second_release_survive_an_upgrade(studio, redis_url, tmp_path):
    expert, careless = User(studio.url, f"expert-{time.time_ns()}@example.com", sign_up=True), studio.user(TEAM[4])
    old = Stack(studio, tmp_path / "old", redis_url, PYTHONPATH=str(release("5ae593f", tmp_path)))
    new = Stack(studio, tmp_path / "new", redis_url, old.port)
    with Projects(new) as projects:
        votes = ["YYYYN", "NNNNY"] * 6
        project = projects.binary(*votes, skip_queue="REQUEUE_FOR_ME")
        predictions = [
            {"task": task, "model_version": "llm", "score": 0.8, "result": result(row[0])}
            for task, row in zip(project.task_ids, votes, strict=True)
        ]
        project.lead.call("POST", f"/api/projects/{project.id}/import/predictions", predictions)
        before = original(project)

        with old:
            old.start_worker()
            old.start_server()
            old.run("connect", project.id, "--yes", "--expert", expert.email, "--budget", 90)
            project.wait_for_meta(0, status="settled")
            set_aside = on_dashboard(old, project, "do/set-aside", worker=careless.email)
            link = old.run("review", project.id, "--size", 3).split()[-1]
            review = Project(new, int(re.search(r"/projects/(\d+)/", link)[1]))
            projects.callback(studio.lead.send, "DELETE", f"/api/projects/{review.id}/")
            for user in (expert, studio.lead):
                copy = user.next_task(review.id)
                user.submit(copy["id"], result(votes[project.task_ids.index(copy["meta"]["task"])][-1]))
            wait_for(lambda: len(review.tasks()) == 5, "the review to be refilled", every=0.5)
            released = exported(old, project, "out")
        assert released[2] == 2
        draws = [copy["meta"] for copy in review.tasks()]
        # The expert leaves, and Redis is emptied, before today's code has seen either.
        studio.lead.call("DELETE", f"/api/organizations/{project.details()['organization']}/memberships/{expert.id}/")
        assert exported(new, project, "before-the-worker") == released
        new.redis.flushall()

        with new:
            new.start_server()
            new.start_worker()
            wait_for(lambda: new.state(project.id).health.synced_at, "the worker to find the project")
            assert not project.settle().health.error
            assert exported(new, project, "upgraded") == released
            assert [copy["meta"] for copy in review.tasks()] == draws
            assert "llm" in new.http.get(f"{new.url}/projects/{project.id}/models").text

            studio.lead.call("DELETE", f"/api/projects/{review.id}/")
            studio.lead.call("DELETE", f"/api/ml/{project.listed('/api/ml/')[0]['id']}")
            assert exported(new, project, "without-the-old-places") == released

            assert f"Set aside {careless.email}" in new.http.get(f"{new.url}/projects/{project.id}/manage").text
            on_dashboard(new, project, f"runs/{set_aside}/undo")
            assert exported(new, project, "undone")[1]["exclude_annotators"] == []
            run(new, "disconnect", project.id, "--yes")
        assert original(project) == before
