"""Six weeks of a simulated team: an old mix-up leads, a new one comes at the last weekend, and somebody gets worse."""

import html
import re
from collections import Counter
from dataclasses import replace
from datetime import date, timedelta
from functools import cache

import pytest
from redis import Redis

from crowdjury.cli.status import _lines
from crowdjury.labelstudio.client import Person
from crowdjury.labelstudio.record import Record
from crowdjury.readmodel.period import starting
from crowdjury.readmodel.result import BY_PERIOD, build
from crowdjury.readmodel.status import project_status
from crowdjury.report.offline import render_report
from crowdjury.settings import Settings
from kit.crowds import weeks
from kit.dashboard import logged_in
from kit.page_cases import case, publish, words

pytestmark = pytest.mark.slow

SATURDAY, FELL = (str(weeks.MONDAY + timedelta(days=day)) for day in (weeks.WEEKEND, weeks.FALL))
STORIES = {
    "new pair": lambda: weeks.weeks(weeks.new_pair),
    "fall": lambda: weeks.weeks(weeks.steady, daily=20, falls=True),
    "set aside": lambda: replace(story("fall")[0], policy={"exclude_since": {"5": FELL}}),
}


@cache
def story(name):
    project = STORIES[name]()
    return project, project.judge()


def status(name):
    return "\n".join(_lines(project_status(1, "", Record(connected=True), build(story(name)[1])[0].summary)))


def dashboard(redis_url, name):
    project, judgement = story(name)
    project.publish(Redis.from_url(redis_url), 1, judgement, people=[Person(5, "annotator-05", "", "")])
    client = logged_in(Settings(redis_url=redis_url))
    return lambda page: client.get(f"/projects/1/{page}")


def test_the_new_mixup_is_named_though_the_old_one_leads_all_time(redis_url):
    get, judgement = dashboard(redis_url, "new pair"), story("new pair")[1]
    votes = judgement.answers.merge(judgement.tasks[["task", "verdict"]]).query("stamp >= @SATURDAY")
    wrong = Counter(map(frozenset, votes.query("value != verdict")[["value", "verdict"]].to_numpy()))
    new = wrong[frozenset(["Shipping", "Returns"])]
    assert new / wrong.total() > 0.45

    grown = "Shipping and Returns are mixed up more than before"
    share = f"Since Sat 11 Apr 2026 they are {new / wrong.total():.0%} of the {wrong.total()} votes against a verdict"
    page = words(get("guideline"))
    assert grown in page and share in page and "Most often mixed up Billing and Refund" in page
    page = words(get(""))
    assert grown in page and share in page and "Billing and Refund" not in page
    assert "'Shipping' and 'Returns' are mixed up more than before" in status("new pair")

    page = words(get(f"guideline?since={SATURDAY}"))
    assert f"Most often mixed up Shipping and Returns {new} of the {wrong.total()}," in page
    assert f"{wrong.total()} of {len(votes)} votes" in page
    listed = re.findall(r"/tasks/(\d+)\?", get(f"tasks?one=Shipping&other=Returns&since={SATURDAY}").text)
    assert len(listed) == new and set(map(int, listed)) <= set(votes["task"])
    assert f"Votes {(votes['worker'] == 1).sum()} " in words(get(f"annotators/1?since={SATURDAY}"))
    assert "of 120 tasks" in words(get(f"tasks?since={SATURDAY}"))
    assert "of 2,520 tasks" in words(get("tasks"))


@pytest.mark.parametrize("made", [{"ambiguity": weeks.mended_pair}, {"ambiguity": weeks.steady, "falls": True}])
def test_no_pair_is_named_because_another_was_mended_or_somebody_guesses(made):
    assert build(weeks.weeks(**made).judge())[0].summary.grown == ()


def test_the_day_goes_from_page_to_page_but_sets_nobody_aside_and_cuts_no_download(redis_url):
    get = dashboard(redis_url, "fall")
    for page in ("", "tasks", "tasks/1", "annotators", "annotators/5", "guideline", "suspects", "review", "manage"):
        text = get(f"{page}?since={SATURDAY}").text
        links = set(map(html.unescape, re.findall(r'(?:href|formaction)="(/projects/1/[^"]*)"', text)))
        others = {link for link in links if re.search("/(do|downloads|feedback)/", link)}
        assert len(links) > 8 and not any(SATURDAY in link for link in others if "/do/again" not in link)
        assert [link for link in links - others if "since=" not in link] == []
    assert f"/do/again?since={SATURDAY}" in get(f"tasks?since={SATURDAY}").text
    assert "This page is of the whole project" in words(get(f"review?since={SATURDAY}"))
    assert "must be a day" in words(get("tasks?since=saturday"), 400)


@pytest.mark.parametrize("name", ["noted", "reviewed", "two questions", "ranking", "evaluation", "no votes"])
def test_starting_before_the_first_vote_changes_no_table(name):
    judgement = case(name)[1]
    result = build(replace(judgement, answers=judgement.answers.assign(stamp="2026-03-02T10:00:00Z")))[0]
    whole = {table: result.select(table, "ORDER BY row") for table in BY_PERIOD}
    with starting(result, date(2026, 3, 2)):
        assert {table: result.select(table, "ORDER BY row") for table in BY_PERIOD} == whole
    with starting(result, date(2026, 3, 3)):
        assert not any(row["votes"] for table in ("people", "disputes") for row in result.select(table, ""))
    assert result.select("people", "ORDER BY row") == whole["people"]


@pytest.mark.parametrize("name", ["noted", "ranking", "no tasks", "no questions"])
def test_a_day_after_the_last_vote_gives_empty_pages(redis_url, name):
    publish(Redis.from_url(redis_url), name)
    client = logged_in(Settings(redis_url=redis_url))
    for page in ("", "tasks", "annotators", "annotators/1", "guideline", "suspects", "progress"):
        address = f"/projects/1/{page}"
        assert client.get(f"{address}?since=9999-12-31").status_code == client.get(address).status_code < 500


def test_every_page_advises_setting_aside_only_the_later_votes_and_then_marks_them(redis_url):
    [finding], answers = story("fall")[1].findings, story("fall")[1].answers
    assert abs(date.fromisoformat(finding.since) - date.fromisoformat(FELL)).days <= 2
    pages = ["", "annotators", "annotators/5", "progress", f"tasks/{answers.query('worker == 5')['task'].iloc[-1]}"]
    get = dashboard(redis_url, "fall")
    for page in (*pages, "suspects"):
        assert "set aside only " in words(get(page)).lower(), page
    assert f"Set aside from {finding.since} Set aside all their votes" in words(get("annotators/5"))
    assert f"crowdjury set-aside 1 5 --since {finding.since}" in status("fall")
    report = render_report(story("fall")[1], "Tickets")
    assert f'exclude_since = {{"5" = {finding.since}}}' in report and "<code>exclude_annotators" not in report

    get = dashboard(redis_url, "set aside")
    for page in pages:
        text = words(get(page)).lower()
        assert "set aside from mon 30 mar 2026" in text and "set aside only" not in text, page
    assert f"The votes of annotator-05 from {FELL} on are set aside" in status("set aside")
