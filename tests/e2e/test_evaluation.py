"""An evaluation, from a file of answers to a winner: a real Label Studio, a real worker, and Chromium."""

import json
import re

import pytest
from playwright.sync_api import expect

from crowdjury.errors import UserError
from crowdjury.labelstudio.evaluation_form import QUESTION, label_config, task_data
from crowdjury.model.evaluation import Prompt
from kit.crowd import label_until_done
from kit.evaluation import Contest
from kit.studio import choice
from tests.e2e.projects import TEAM, Project, run

PATIENCE = 60_000
MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script> <b>bold</b>'


@pytest.fixture
def page(browser, studio):
    context = browser.new_context(viewport={"width": 1400, "height": 900}, locale="en-US")
    context.set_default_timeout(PATIENCE)
    cookies = studio.user(TEAM[0]).session.cookies.items()
    context.add_cookies([{"name": name, "value": value, "url": studio.url} for name, value in cookies])
    yield context.new_page()
    context.close()


def press(page, name):
    page.get_by_role("link", name=name).or_(page.get_by_role("button", name=name)).first.click()


def see(page, text, where="main"):
    expect(page.locator(where)).to_contain_text(text, timeout=PATIENCE)


def upload(page, file, said):
    page.get_by_label("Answers", exact=True).set_input_files(file)
    press(page, "Preview")
    see(page, said)
    press(page, "Confirm")
    see(page, "Done")
    press(page, "Overview")


def adopt(projects, number):
    projects.callback(projects.studio.lead.send, "DELETE", f"/api/projects/{number}/")
    return Project(projects.stack, int(number))


def compared(task):
    return json.dumps(task["data"]["prompt"]), frozenset((task["data"]["model_a"], task["data"]["model_b"]))


def vote_until_it_stops(project, contest):
    crowd = [project.studio.user(name) for name in TEAM[:3]]
    while not project.stack.completion(project.id).finished:
        label_until_done(crowd, project.id, contest.answer, lambda: not project.stack.completion(project.id).open)
        project.settle()
        assert project.stack.completion(project.id).next_step.name != "evaluate"
    assert [user.next_task(project.id) for user in crowd] == [None] * 3


def test_a_lead_uploads_answers_and_learns_which_model_wins_and_then_where_a_fifth_stands(
    projects, stack, page, tmp_path
):
    contest = Contest({"alder": 0, "birch": 5, "cedar": 0, "damson": -1, "elder": 11}, answer_sd=0.5)
    page.goto(stack.link())
    press(page, "Evaluate models")
    upload(page, contest.write(tmp_path / "four.csv", contest.models[:4]), "240 answers to 60 prompts, by 4 models")
    project, overview = adopt(projects, re.search(r"/projects/(\d+)/", page.url)[1]), page.url
    see(page, "No votes yet", "#winner")

    page.goto(f"{stack.studio.url}/projects/{project.id}/data")
    see(page, "This is a simulated answer.", "body")
    assert not re.search("|".join(contest.models), page.locator("body").inner_text())
    press(page, "Label All Tasks")
    page.get_by_text(re.compile(r"^Tie")).first.click()
    page.get_by_placeholder("Why? (optional)").fill("Both will do")
    assert not re.search("|".join(contest.models), page.locator("body").inner_text())
    with page.expect_response(lambda reply: "/annotations" in reply.url and reply.request.method == "POST") as sent:
        page.get_by_role("button", name="submit").first.click()
    assert [item["value"] for item in sent.value.json()["result"]] == [{"choices": ["Tie"]}, {"text": ["Both will do"]}]
    page.goto("about:blank")

    vote_until_it_stops(project, contest)
    page.goto(overview)
    see(page, "Finished", "#finished")
    see(page, re.compile(r"birch wins\s+Its win rate against .* the chance that it is better is over 99%"), "#winner")
    before = project.tasks()
    assert len({*map(compared, before)}) == len(before) < 360 / 3
    assert {task["data"]["model_a"] for task in before} & {task["data"]["model_b"] for task in before} >= {"birch"}

    press(page, "Add answers, or change the question")
    upload(page, contest.write(tmp_path / "fifth.csv", ["elder"]), "New in this file: 'elder'")
    see(page, "Not yet", "#finished")
    page.goto("about:blank")
    project.settle()
    assert ["elder" in compared(task)[1] for task in project.tasks()[len(before) :]] == [True] * 10
    vote_until_it_stops(project, contest)
    page.goto(overview)
    see(page, "Finished", "#finished")
    see(page, re.compile(r"elder wins.*The likeliest order: elder, birch, ", re.DOTALL), "#winner")


@pytest.mark.parametrize("chat", [False, True])
def test_markup_in_an_answer_is_shown_as_text(projects, stack, page, tmp_path, chat):
    def said(role, text):
        return [{"role": "system", "content": "Be brief."}, {"role": role, "content": text}] if chat else text

    rows = [
        {
            "prompt": said("user", f"{MARKUP} $answer_a {number}"),
            "model": model,
            "answer": said("assistant", f"{MARKUP}\n\nif x:\n    y = {len(model)}"),
        }
        for number in (1, 2)
        for model in ("one", f"two {MARKUP}")
    ]
    (file := tmp_path / "answers.json").write_text(json.dumps(rows))
    project = adopt(projects, re.search(r"Project (\d+) is ready", run(stack, "evaluate", file, "--yes"))[1])
    page.goto(f"{stack.studio.url}/projects/{project.id}/data?labeling=1")
    expect(page.locator(".card", has_text=MARKUP)).to_have_count(3, timeout=PATIENCE)
    assert "if x:\n    y" in page.locator(".card").last.inner_text()
    assert page.evaluate("window.ran") is None

    stack.studio.user(TEAM[0]).submit(project.task_ids[0], choice(QUESTION, "prompt", "A is better"))
    project.settle()
    for path in ("", f"tasks/{project.task_ids[0]}"):
        page.goto(stack.link(f"/projects/{project.id}/{path}"))
        see(page, "<img src=x")
        assert page.locator("main img, main b, main script").count() == 0


def test_the_queue_outlives_redis_and_our_files_and_a_late_import_leaves_no_twins(projects, stack, tmp_path):
    contest = Contest({"alder": 0, "birch": 0, "cedar": 0, "damson": 0})
    file = contest.write(tmp_path / "answers.csv", contest.models[:3])
    with pytest.raises(UserError, match="two of these models: 'alder', 'birch', 'cedar'"):
        run(stack, "evaluate", file, "--question", "alder vs oak", "--yes")
    said = run(stack, "evaluate", file, "--question", "cedar vs alder", "--yes")
    project = adopt(projects, re.search(r"Project (\d+) is ready", said)[1])
    added = run(stack, "evaluate", contest.write(file, ["damson"]), "--project", project.id, "--yes")
    assert "It is saved" in added and "behind" not in added
    project.settle()

    stack.redis.delete(*stack.redis.keys(f"crowdjury:project:{project.id}:*"))
    (kept,) = (stack.folder / "state").rglob(f"{project.id}-*.answers")
    kept.unlink()
    # As a job leaves them that was killed while Label Studio was still at its import.
    stack.studio.import_tasks(project.id, [{"data": task["data"]} for task in project.tasks()[-4:]])
    for task in project.task_ids[:3]:
        stack.studio.user(TEAM[0]).submit(task, choice(QUESTION, "prompt", "Tie"))
    project.settle()
    tasks = project.tasks()
    assert len({*map(compared, tasks)}) == len(tasks) == 13
    assert sum(not task["is_labeled"] for task in tasks) == 10
    project.assert_second_job_writes_nothing()

    def copies():
        titles = (label["title"] for label in project.lead.call("GET", "/api/labels/")["results"])
        return [title for title in titles if f"project {project.id}," in title and title.endswith("answers")]

    assert len(copies()) == 1
    project.command("forget", "--yes")
    assert not kept.exists() and not copies()


def test_connect_offers_the_leaderboard_to_a_project_whose_tasks_name_the_models(projects):
    prompts = [Prompt(f"Say {n}.", "", {"ash": f"Well, {n}.", "oak": f"{n} it is."}) for n in range(4)]
    rows = [(task_data(prompt, "ash", "oak"), [choice(QUESTION, "prompt", "B is better")]) for prompt in prompts]
    project = projects.create(label_config(prompts[0]), rows)
    assert "For that, pass --leaderboard." in project.command("connect", "--dry-run")
    project.command("connect", "--leaderboard", "--yes")
    project.settle()
    assert "oak leads" in project.stack.http.get(f"{project.stack.url}/projects/{project.id}/ranking").text
