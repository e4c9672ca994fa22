import re
from dataclasses import replace

import msgspec
import pytest
from playwright.sync_api import expect

from crowdjury.report import offline
from crowdjury.report.offline import render_report
from kit import projects
from kit.page_cases import MARKUP, case
from kit.walk import BROKEN_IMAGES, NARROW, overflows, watch

pytestmark = pytest.mark.slow


@pytest.fixture
def opened(browser, tmp_path):
    with browser.new_page(offline=True, viewport=NARROW) as page:
        faults = watch(page, "file:")

        def open_report(judgement, title="Report"):
            (path := tmp_path / "report.html").write_text(render_report(judgement, title), "utf-8")
            page.goto(path.as_uri())
            return page

        yield open_report
    assert not faults


def dead_links(report):
    return set(re.findall(r'href="#([^"?]+)', report)) - set(re.findall(r' id="([^"]+)"', report))


@pytest.mark.parametrize("name", ["groups", "majority", "two questions", "no votes", "no tasks", "no questions"])
def test_every_link_in_a_report_leads_to_one_of_its_pages(name):
    report = render_report(case(name)[1], name)
    assert not dead_links(report)
    assert "Left out" not in report


def test_each_kind_of_page_opens_offline_with_its_images_and_its_text_as_text(opened):
    page = opened(case("marked up")[1], MARKUP)
    assert page.title().startswith(MARKUP)
    for anchor in ("tasks", "task-0", "annotators-0", "annotator-0", "ranking-0", "details"):
        page.evaluate("anchor => location.hash = anchor", anchor)
        expect(page.locator(".page:visible")).to_have_id(anchor)
        assert MARKUP[:24] in page.locator(".page:visible").text_content()
        assert not overflows(page)
    assert page.locator("#leak").count() == 0
    assert set(page.evaluate(BROKEN_IMAGES)) == {0}


def test_tasks_are_filtered_and_sorted_with_no_server_whatever_their_ids(opened):
    project = projects.labels(80)
    renamed = [msgspec.structs.replace(task, id=f"{task.id:03} #?'<") for task in project.tasks]
    judgement = replace(project, tasks=renamed).judge()
    expected = judgement.statuses.query("status == 'settled'")["votes"]
    page = opened(judgement)
    page.locator(".legend").get_by_role("link", name="Settled").click()
    page.get_by_role("link", name="Votes", exact=True).click()
    expect(page.locator("[aria-sort=descending]:visible")).to_have_text("Votes")
    shown = [text.strip() for text in page.locator("tbody th:visible").all_inner_texts()]
    assert expected[shown].tolist() == sorted(expected, reverse=True)
    page.get_by_role("link", name=shown[0], exact=True).click()
    expect(page.locator("h1:visible")).to_contain_text(f"Task {shown[0]}")


def test_a_task_is_found_by_its_id(opened):
    project = projects.labels(20)
    renamed = [msgspec.structs.replace(task, id=f"Scan-{task.id}") for task in project.tasks]
    page = opened(replace(project, tasks=renamed).judge())
    page.get_by_role("link", name="Tasks", exact=True).click()
    page.get_by_role("searchbox").fill("scan-1")
    page.keyboard.press("Enter")
    expect(page.locator("tbody th:visible")).to_have_text(["Scan-1"])


def test_a_report_is_bounded_and_says_what_it_left_out(monkeypatch):
    limits = {"MOST_TASKS": 20, "MOST_ANNOTATORS": 5, "MOST_ITEMS": 10, "MOST_IMAGE_BYTES": 5000}
    for name, limit in limits.items():
        monkeypatch.setattr(offline, name, limit)
    report = render_report(case("ranking")[1], "Discs")
    for expected in ("240 of 260 tasks", "7 of 12 annotators", "50 of 60 ranked items", "embedded images"):
        assert expected in report
    assert len(re.findall(r'id="task-\d+"', report)) == 20
    assert sum(map(len, re.findall(r'"(data:image/png[^"]+)', report))) <= 5000
    assert "Very fast" in report
    assert not dead_links(report)


def test_chips_count_the_whole_project_and_add_up_though_the_report_holds_a_part(opened, monkeypatch):
    monkeypatch.setattr(offline, "MOST_TASKS", 20)
    statuses = case("labels")[1].statuses
    page = opened(case("labels")[1])
    for query, among in (("", statuses), ("?trait=hard", statuses[statuses["hard"]])):
        page.evaluate("anchor => location.hash = anchor", f"tasks{query}")
        expect(page.locator(".held:visible")).to_contain_text(f" of {len(among)}")
        expect(page.locator(".held:visible")).to_contain_text(f"{page.locator('tbody tr:visible').count()} of ")
        total, *parts = map(int, page.locator(".chip[data-status] .number").all_inner_texts())
        assert (total, sum(parts), parts[-1]) == (len(among), len(among), (among["status"] == "settled").sum())


def test_the_report_sorts_by_id_and_back_returns_to_the_place_in_the_list(opened):
    project = projects.labels(80)
    renamed = [msgspec.structs.replace(task, id=f"t{81 - task.id}") for task in project.tasks]
    page = opened(replace(project, tasks=renamed).judge())
    page.get_by_role("link", name="Tasks", exact=True).click()
    page.get_by_role("link", name="Task", exact=True).click()
    expect(page.locator("tbody th:visible")).to_have_text([f"t{number}" for number in range(1, 81)])
    link = page.get_by_role("link", name="t60", exact=True)
    link.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    link.click()
    expect(page.locator("h1:visible")).to_contain_text("Task t60")
    assert page.evaluate("scrollY") == 0
    page.go_back()
    expect(link).to_be_in_viewport()
    assert page.evaluate("scrollY") == place > 1000


def test_a_long_answer_is_printed_whole(opened):
    project = projects.preferences(3)
    essay = {"answer1": "A line of the answer.\n" * 200 + "The end."}
    tasks = [msgspec.structs.replace(task, data=task.data | essay) for task in project.tasks]
    page = opened(replace(project, tasks=tasks).judge())
    page.evaluate("location.hash = 'task-0'")
    page.emulate_media(media="print")
    answer = page.locator(".sides .text:visible").first
    expect(answer).to_contain_text("The end.")
    assert answer.evaluate("text => text.scrollHeight <= text.clientHeight")
