import threading

import pytest
from playwright.sync_api import expect
from redis import Redis
from werkzeug.serving import make_server

from crowdjury.live.store import State, Store
from crowdjury.server.app import create_app
from crowdjury.settings import Settings
from tests.report.cases import MARKUP, publish
from tests.server.walk import walk_every_page, watch


@pytest.fixture
def redis(redis_url):
    return Redis.from_url(redis_url)


@pytest.fixture
def site(redis_url):
    """A server under a path prefix."""
    app = create_app(Settings(redis_url=redis_url, public_url="http://127.0.0.1/jury"))
    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    yield f"http://127.0.0.1:{server.port}/jury/"
    server.shutdown()


@pytest.fixture
def page(browser):
    with browser.new_page() as page:
        yield page


def test_every_page_loads_with_no_console_error_and_no_request_to_another_host(browser, redis, site):
    for number, name in enumerate(["audited", "groups"], 1):
        publish(redis, name, number)
    Store(redis, 3).save(State(error="Start Label Studio."))
    visited = " ".join(walk_every_page(browser, site))
    for expected in ("1/tasks/", "1/annotators/", "2/ranking?question=0&group=", "2/downloads/preferences.jsonl", "3/"):
        assert f"{site}projects/{expected}" in visited


def test_names_and_task_text_stay_text_in_pages_and_charts(page, redis, site):
    publish(redis, "marked up")
    faults = watch(page, site)
    for address in ("", "tasks", "tasks/1", "annotators/3", "ranking", "annotators"):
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
    publish(redis, "audited")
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


def test_a_page_that_cannot_reach_the_server_says_so_and_keeps_its_content(page, redis, site):
    publish(redis, "cycle")
    page.clock.install()
    page.goto(f"{site}projects/1/ranking")
    page.context.set_offline(True)
    page.clock.run_for(5000)
    expect(page.get_by_text("This page has stopped updating")).to_be_visible()
    expect(page.get_by_text("apple")).to_be_visible()
