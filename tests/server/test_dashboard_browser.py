import io
import threading
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from PIL import Image
from playwright.sync_api import expect
from redis import Redis
from werkzeug.serving import make_server

from crowdjury.live.stored.state import Health, State
from crowdjury.live.stored.store import Store
from crowdjury.model.tasks import Task
from crowdjury.server.app import create_app
from crowdjury.settings import Settings
from kit import projects
from kit.page_cases import MARKUP, publish
from kit.walk import walk_every_page, watch

IMAGE_LABELS = projects.LABEL_CONFIG.replace("<Text ", "<Image ")


@pytest.fixture
def redis(redis_url):
    return Redis.from_url(redis_url)


@contextmanager
def served(settings):
    server = make_server("127.0.0.1", 0, create_app(settings), threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown()


@pytest.fixture
def site(redis_url):
    """A server under a path prefix."""
    with served(Settings(redis_url=redis_url, public_url="http://127.0.0.1/jury")) as address:
        yield f"{address}/jury/"


@pytest.fixture
def page(browser, site):
    with browser.new_page() as page:
        page.request.get(site, params={"secret": Settings().secret})
        yield page


def test_a_visitor_is_told_how_to_log_in_and_the_link_leaves_no_secret_in_the_address(browser, redis, site):
    publish(redis, "reviewed", 1)
    with browser.new_page() as page:
        assert page.goto(address := f"{site}projects/1/tasks?status=settled").status == 401
        expect(page.locator("h1")).to_have_text("Log in with your link")
        assert page.goto(f"{address}&secret={Settings().secret}").status == 200
        assert (page.url, page.evaluate("document.cookie")) == (address, "")
        assert page.goto(f"{site}projects/1/annotators").status == 200


def test_every_page_loads_with_no_console_error_and_no_request_to_another_host(browser, redis, site):
    for number, name in enumerate(["reviewed", "groups"], 1):
        publish(redis, name, number)
    Store(redis, 3).save(State(health=Health(error="Start Label Studio.")))
    visited = " ".join(walk_every_page(browser, f"{site}?secret={Settings().secret}"))
    for expected in ("1/tasks/", "1/annotators/", "2/ranking?question=0&group=", "2/downloads/preferences.jsonl", "3/"):
        assert f"{site}projects/{expected}" in visited


def test_names_and_task_text_stay_text_in_pages_and_charts(page, redis, site):
    publish(redis, "marked up")
    faults = watch(page, site)
    for address in ("details", "tasks", "tasks/1", "annotators/3", "ranking", "annotators"):
        page.goto(f"{site}projects/1/{address}")
        assert page.locator("#leak").count() == 0
        assert MARKUP[:24] in page.locator("main").text_content()
    assert f"{MARKUP}3:" in page.locator(".chart").text_content()
    assert not faults


def test_a_page_refreshes_by_itself_keeps_the_keyboards_place_and_can_be_paused(page, redis, site):
    publish(redis, "majority")
    page.clock.install()
    page.goto(f"{site}projects/1/tasks")
    page.get_by_label("Task number").fill("12")
    page.get_by_role("link", name="Confidence", exact=True).focus()
    publish(redis, "reviewed")
    page.clock.run_for(5000)
    expect(page.get_by_role("link", name="All 120")).to_be_visible()
    expect(page.get_by_label("Task number")).to_have_value("12")
    page.keyboard.press("Enter")
    expect(page.locator("[aria-sort=ascending]")).to_have_text("Confidence")

    page.get_by_role("button", name="Pause updates").click()
    publish(redis, "majority")
    page.clock.run_for(20000)
    expect(page.get_by_role("link", name="All 120")).to_be_visible()
    page.get_by_role("button", name="Resume updates").click()
    page.clock.run_for(5000)
    expect(page.get_by_role("link", name="All 30")).to_be_visible()


def test_an_unfolded_filter_stays_open_and_keeps_the_focus_when_the_page_refreshes(page, redis, site):
    publish(redis, "majority")
    page.clock.install()
    page.goto(f"{site}projects/1/tasks")
    page.locator("summary").press("Enter")
    publish(redis, "noted")
    page.clock.run_for(5000)
    expect(page.get_by_role("link", name="All 200")).to_be_visible()
    expect(page.locator("details[open] summary")).to_be_focused()


def test_a_page_that_cannot_reach_the_server_says_so_and_keeps_its_content(page, redis, site):
    publish(redis, "cycle")
    page.clock.install()
    page.goto(f"{site}projects/1/ranking")
    page.context.set_offline(True)
    page.clock.run_for(5000)
    expect(page.get_by_text("This page has stopped updating")).to_be_visible()
    expect(page.get_by_text("apple").first).to_be_visible()


def test_a_field_in_use_keeps_its_caret_and_holds_up_neither_figures_nor_banners(page, redis, site):
    publish(redis, "majority")
    page.clock.install()
    page.goto(f"{site}projects/1/tasks")
    page.get_by_label("Task number").press_sequentially("13")
    page.keyboard.press("ArrowLeft")
    publish(redis, "reviewed", error="Start Label Studio.")
    page.clock.run_for(5000)
    expect(page.get_by_role("link", name="All 120")).to_be_visible()
    expect(page.get_by_text("Start Label Studio.")).to_be_visible()
    page.keyboard.type("2")
    expect(page.get_by_label("Task number")).to_have_value("123")


def test_selected_text_holds_the_figures_and_says_so_but_banners_still_come(page, redis, site):
    publish(redis, "majority")
    page.clock.install()
    page.goto(f"{site}projects/1/tasks")
    page.locator("h1").select_text()
    publish(redis, "reviewed", policy_error="Lower min_votes.")
    page.clock.run_for(5000)
    expect(page.get_by_text("Lower min_votes.")).to_be_visible()
    expect(page.get_by_text("Not updating while text is selected")).to_be_visible()
    expect(page.locator("#step")).to_be_hidden()


def test_an_upload_shows_when_the_browser_knows_label_studio_as_localhost(browser, chromium, redis, redis_url, studio):
    number, picture = studio.create_project("Uploads", IMAGE_LABELS, []), io.BytesIO()
    Image.new("RGB", (9, 9)).save(picture, "PNG")
    studio.lead.session.post(
        f"{studio.url}/api/projects/{number}/import", files={"file": ("a.png", picture.getvalue())}
    )
    [task] = studio.tasks(number)
    path = urlsplit(task["data"]["text"]).path
    projects.Project("", IMAGE_LABELS, [Task(1, {"text": path})], {}).publish(redis, 1)
    known_as = studio.url.replace("127.0.0.1", "localhost")
    flags = ["--host-resolver-rules=MAP localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with (
        served(Settings(redis_url=redis_url, label_studio_url=known_as)) as address,
        browser.browser_type.launch(executable_path=chromium, args=flags) as own,
    ):
        login = {"name": "sessionid", "value": studio.lead.session.cookies["sessionid"], "sameSite": "Lax"}
        for scripts, width in ((False, 0), (True, 9)):  # without our script, the browser withholds the login
            page = own.new_page(java_script_enabled=scripts)
            page.context.add_cookies([login | {"url": known_as}])
            page.goto(
                f"{address}/projects/1/tasks/1?secret={Settings().secret}", wait_until="commit" if scripts else "load"
            )
            expect(page.locator("img.large")).to_have_js_property("naturalWidth", width, timeout=30000)
