"""A lead runs projects from the dashboard: `crowdjury up`, a real Label Studio, and Chromium."""

import json
import random
import re
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from kit.crowd import label_until_done
from kit.forms import BINARY, result
from kit.processes import free_port, running, wait_for, wait_until_healthy
from kit.regions import SPANS, span, text_data
from kit.stack import CROWDJURY
from tests.e2e.projects import TEAM, Projects

pytestmark = pytest.mark.longest

TASKS, TURNED = 60, "2026-03-09"
FEW = 24  # tasks: a few more than the review asks for
PATIENCE = 90_000


def press(page, name):
    page.get_by_role("link", name=name).or_(page.get_by_role("button", name=name)).first.click()


def type_in(page, label, text):
    page.get_by_label(label, exact=True).fill(text)


def see(page, text):
    expect(page.locator("main")).to_contain_text(text, timeout=PATIENCE)


def confirm(page):
    press(page, "Confirm")
    see(page, "Done")


@pytest.fixture(scope="module")
def page(browser, studio):
    context = browser.new_context(viewport={"width": 1400, "height": 800}, locale="en-US")
    context.set_default_timeout(PATIENCE)
    context.grant_permissions(["clipboard-read"])
    cookies = studio.lead.session.cookies.items()
    context.add_cookies([{"name": name, "value": value, "url": studio.url} for name, value in cookies])
    yield context.new_page()
    context.close()


@pytest.fixture(scope="module")
def url(studio, page, tmp_path_factory):
    """`crowdjury up` with no settings but a port, and the token given as its first page asks."""
    folder, port = tmp_path_factory.mktemp("u"), free_port()
    url, log = f"http://127.0.0.1:{port}", folder / "up.log"
    with running([*CROWDJURY, "up", "--port", str(port)], log, {"CROWDJURY_STATE_DIR": str(folder)}) as process:
        wait_until_healthy(url, process, log)
        page.goto(f"{url}/?secret={(folder / 'secret').read_text()}")
        see(page, "Give crowdjury a Label Studio token")
        (folder / ".env").write_text(f"LABEL_STUDIO_URL={studio.url}\nLABEL_STUDIO_API_KEY={studio.token}\n")
        see(page, "Token: accepted")
        yield url


@pytest.fixture
def projects(studio, tmp_path):
    (unread := tmp_path / "unread.toml").touch()  # `up` has no config file, and so runs on the defaults
    with Projects(SimpleNamespace(studio=studio, config=unread)) as made:
        yield made


def start_connecting(page, url, project):
    page.goto(url)
    row = page.get_by_role("listitem").filter(has_text=f"#{project.id} ")
    expect(row).to_contain_text("Can judge", timeout=PATIENCE)
    row.get_by_role("link", name="Connect").click()


def the_button(page, title):
    """The page's one main button, once it has this title."""
    button = page.locator("main .primary")
    expect(button).to_have_text(title, timeout=PATIENCE)  # it fails if there are two
    return button


def number_of(task):
    return int(task["data"]["text"].split()[-1])


def label(number, slips=False):
    return result("NY"[number % 2 ^ slips])


def entities(number, slips=False):
    return [span("Lovelace" if slips else "Ada Lovelace", "PER"), span("London", "LOC"), span("Paris", "LOC")]


def label_in_the_editor(page):
    number = int(page.get_by_text(re.compile(r"^text \d+$")).locator("visible=true").last.inner_text().split()[1])
    box = page.get_by_role("checkbox", name="Yes" if number % 2 else "No")
    expect(box).not_to_be_checked(timeout=PATIENCE)
    page.keyboard.press("1" if number % 2 else "2")
    expect(box).to_be_checked(timeout=PATIENCE)
    with page.expect_response(lambda reply: "/annotations" in reply.url and reply.request.method == "POST") as sent:
        page.keyboard.press("Control+Enter")
    return [sent.value.json()["task"]]


def only_look(page):
    expect(page.get_by_text("Lovelace").locator("visible=true").last).to_be_visible(timeout=PATIENCE)
    return []


@pytest.mark.parametrize(
    ("config", "data", "answer", "in_the_editor", "name", "figure"),
    [
        (BINARY, lambda n: {"text": f"text {n}"}, label, label_in_the_editor, "labels.jsonl", "% wrong"),
        (SPANS, text_data, entities, only_look, "spans.jsonl", "F1"),
    ],
    ids=["labels", "named entities"],
)
def test_a_lead_follows_the_one_button_from_connect_to_a_file_with_every_task(
    studio, page, url, projects, config, data, answer, in_the_editor, name, figure
):
    project = projects.create(config, [(data(number), []) for number in range(FEW)])
    start_connecting(page, url, project)
    for title in ("Preview", "Confirm", "Overview"):
        the_button(page, title).click()
    overview = page.url

    the_button(page, "Copy their link").click()
    assert page.evaluate("navigator.clipboard.readText()") == f"{studio.url}/projects/{project.id}/data?labeling=1"
    see(page, f"Not yet 0 of {FEW} tasks are done")

    def vote(who, task, _):
        """Each of the three simulated people slips on tasks of their own."""
        return answer(number_of(task), slips=number_of(task) % 9 == who)

    def voted():
        return "Start the review" in page.request.get(overview).text()

    label_until_done([studio.user(name) for name in TEAM[:3]], project.id, vote, voted)
    the_button(page, "Start the review")
    see(page, "not measured")
    for title in ("Start the review", "Confirm", "Open the review"):
        the_button(page, title).click()
    page.wait_for_url(f"{studio.url}/projects/**", wait_until="commit")
    review = int(re.search(r"/projects/(\d+)/", page.url)[1])
    projects.callback(studio.lead.send, "DELETE", f"/api/projects/{review}/")
    answered = in_the_editor(page)
    page.goto(overview)
    the_button(page, "Open the review")

    def reviewed():
        """The lead's further answers go through the same stream, without the editor, which is slow."""
        while copy := studio.lead.next_task(review):
            studio.lead.submit(copy["id"], answer(number_of(copy)))
            answered.append(copy["id"])
        return f"Download {name}" in page.request.get(overview).text()

    wait_for(reviewed, "the review's end", 180, every=1)
    see(page, f"Finished All {FEW} tasks have a verdict")
    expect(page.locator("#quality")).to_contain_text(re.compile(rf"{figure}.*from \d+ random answers", re.DOTALL))
    with page.expect_download() as download:
        the_button(page, f"Download {name}").click()
    rows = list(map(json.loads, download.value.path().read_text().splitlines()))
    assert sorted(row["task"] for row in rows) == project.task_ids
    originals = {copy["meta"]["task"] for copy in studio.tasks(review) if copy["id"] in answered}
    assert {row["task"] for row in rows if row["expert_checked"]} == originals
    error = page.request.get(f"{overview}downloads/manifest.json").json()["error"][name]
    assert (error["rows"], error["measured"]) == (FEW, True)
    votes = sum(len(task["annotations"]) for task in studio.tasks(project.id))
    assert 2 * FEW <= votes < 3 * FEW
    press(page, "All files")
    see(page, "90% interval")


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


def test_a_lead_sets_a_budget_and_sets_aside_somebody_whose_accuracy_fell(page, url, projects, pytestconfig):
    if pytestconfig.getoption("--postgres-port"):
        pytest.skip("it backdates annotations in SQLite")
    project = crowd_with_a_turncoat(projects)
    start_connecting(page, url, project)
    type_in(page, "Team", "4")
    type_in(page, "Budget", "300")
    press(page, "Preview")
    see(page, "The budget allows 60 more")
    assert project.listed("/api/ml/") == []
    type_in(page, "Your name, for the log", "Kim")
    confirm(page)

    press(page, "Overview")
    see(page, f"The accuracy of {TEAM[3]}@example.com fell")
    press(page, "See their work")
    press(page, f"Set aside from {TURNED}")
    see(page, f"Not counted as votes: {TASKS // 2} ")
    confirm(page)

    press(page, "Details")
    expect(page.get_by_text("Cast on or after an excluded date")).to_be_visible(timeout=PATIENCE)
    press(page, "Manage")
    see(page, f"Set aside {TEAM[3]}@example.com from {TURNED}Kim")
