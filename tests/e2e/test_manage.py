"""A lead runs a project from the dashboard: `crowdjury up`, a real Label Studio, and Chromium."""

import json
import random
import re
import sqlite3
from contextlib import closing, contextmanager
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from playwright.sync_api import expect

from crowdjury.actions.project import Project
from crowdjury.actions.table import EVERY
from crowdjury.live.stored import results
from crowdjury.live.stored.store import Store
from crowdjury.settings import load_settings
from kit.forms import BINARY, PAIRWISE, result
from kit.processes import free_port, running, wait_for, wait_until_healthy
from kit.stack import CROWDJURY
from tests.e2e.projects import TEAM, Projects

TASKS, TURNED = 60, "2026-03-09"
PATIENCE = 90_000


def crowd_with_a_turncoat(projects):
    """Four simulated people, one day for each four tasks. From TURNED, which is half-way, the last is always wrong."""
    chance, rows = random.Random(1), []
    for number in range(TASKS):
        right, wrong = ("Y", "N") if number % 2 else ("N", "Y")
        votes = [right if chance.random() < 0.9 else wrong for _ in range(3)]
        rows.append(({"text": f"text {number}"}, [*votes, right if number < TASKS // 2 else wrong]))
    project = projects.create(BINARY, rows)
    # Label Studio stamps an import with the present time, whatever it says.
    with closing(sqlite3.connect(project.studio.database, timeout=60)) as db, db:
        for number, task in enumerate(project.task_ids):
            stamp = f"2026-03-{1 + (number + 2) // 4:02} 12:00:00.000001"
            db.execute("UPDATE task_completion SET created_at = ?1, updated_at = ?1 WHERE task_id = ?2", (stamp, task))
    return project


@contextmanager
def crowdjury_up(folder):
    """With no settings but a port, and with its private Redis."""
    url, log = f"http://127.0.0.1:{(port := free_port())}", folder / "up.log"
    own = {"CROWDJURY_STATE_DIR": str(folder)}
    with running([*CROWDJURY, "up", "--port", str(port)], log, own) as process:
        wait_until_healthy(url, process, log)
        yield url


def press(page, name):
    page.get_by_role("link", name=name).or_(page.get_by_role("button", name=name)).first.click()


def type_in(page, label, text):
    page.get_by_label(label, exact=True).fill(text)


def see(page, text):
    expect(page.locator("main")).to_contain_text(text, timeout=PATIENCE)


def confirm(page):
    press(page, "Confirm")
    see(page, "Done")


def answer_next(page, answered):
    """Give the right answer in Label Studio's stream. Returns the number in the task's text."""
    text = page.get_by_text(re.compile(rf"^text (?!({'|'.join(answered) or 'x'})$)\d+$")).locator("visible=true")
    number = text.last.inner_text().split()[1]
    name, key = ("Yes", "1") if int(number) % 2 else ("No", "2")
    expect(page.get_by_role("checkbox", name=name)).not_to_be_checked(timeout=PATIENCE)
    page.keyboard.press(key)
    expect(page.get_by_role("checkbox", name=name)).to_be_checked(timeout=PATIENCE)
    with page.expect_response(lambda reply: "/annotations" in reply.url and reply.request.method == "POST"):
        page.keyboard.press("Control+Enter")
    return number


def count_gold(page, address):
    return sum(row["gold"] for row in page.request.get(address).json()["rows"])


@pytest.fixture
def page(browser, studio):
    context = browser.new_context(viewport={"width": 1400, "height": 800}, locale="en-US")
    context.set_default_timeout(PATIENCE)
    cookies = studio.lead.session.cookies.items()
    context.add_cookies([{"name": name, "value": value, "url": studio.url} for name, value in cookies])
    yield context.new_page()
    context.close()


def test_a_lead_goes_from_no_token_to_a_training_file_with_its_measured_error(
    studio, page, tmp_path_factory, pytestconfig, request
):
    if pytestconfig.getoption("--postgres-port"):
        pytest.skip("it backdates annotations in SQLite")
    projects = Projects(SimpleNamespace(studio=studio))  # it starts its own crowdjury
    request.addfinalizer(projects.close)
    project, folder = crowd_with_a_turncoat(projects), tmp_path_factory.mktemp("u")
    with crowdjury_up(folder) as url:
        page.goto(f"{url}/?secret={(folder / 'secret').read_text()}")
        see(page, "Give crowdjury a Label Studio token")
        (folder / ".env").write_text(f"LABEL_STUDIO_URL={studio.url}\nLABEL_STUDIO_API_KEY={studio.token}\n")
        see(page, "Can judge")
        see(page, "Token: accepted")

        press(page, "Connect Test project")
        type_in(page, "Team", "4")
        type_in(page, "Budget", "300")
        press(page, "Preview")
        see(page, "The budget allows 60 more")
        assert project.listed("/api/ml/") == []
        type_in(page, "Your name, for the log", "Kim")
        confirm(page)

        press(page, "Overview")
        see(page, f"The accuracy of {TEAM[3]}@example.com fell")
        press(page, "See their work, or set them aside")
        press(page, f"Set aside from {TURNED}")
        see(page, f"Not counted as votes: {TASKS // 2} ")
        confirm(page)

        press(page, "Overview")
        expect(page.get_by_text("Cast on or after an excluded date")).to_be_visible(timeout=PATIENCE)
        press(page, "Start the review")
        confirm(page)
        press(page, "Open the review")
        page.wait_for_url(f"{studio.url}/projects/**", wait_until="commit")
        review = int(re.search(r"/projects/(\d+)/", page.url)[1])
        projects.callback(studio.lead.send, "DELETE", f"/api/projects/{review}/")
        base, answered = f"{url}/projects/{project.id}", set()

        def error_so_far():
            rows = f"{url}/api/v1/projects/{project.id}/tasks"
            wait_for(lambda: count_gold(page, rows) == len(answered), "the answers to be judged", every=0.5)
            return page.request.get(f"{base}/downloads/manifest.json").json()["error"]["labels.jsonl"]

        # About one review in a hundred has too few random draws among its first ten.
        while len(answered) < 10 or not (error := error_so_far())["measured"]:
            answered.add(answer_next(page, answered))

        page.goto(f"{base}/")
        press(page, "Manage")
        see(page, f"Set aside {TEAM[3]}@example.com from {TURNED}Kim")
        press(page, "Downloads")
        see(page, "Measured error")
        with page.expect_download() as download:
            press(page, "labels.jsonl")
        rows = list(map(json.loads, download.value.path().read_text().splitlines()))
    assert error["rows"] == len(rows) >= TASKS // 2
    assert {row["data"]["text"].split()[1] for row in rows if row["expert_checked"]} == answered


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
