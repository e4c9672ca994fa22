import html
import json
import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from redis import Redis

from crowdjury.exporters.exports import MANIFEST, ExportOptions, export_bytes, file_error
from crowdjury.judge.ballots import collect_ballots
from crowdjury.judge.pipeline import judge
from crowdjury.judge.review import add_review, next_reviews
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.record import Record
from crowdjury.model.policy import make_policy
from crowdjury.model.review import Outlook, Quality, Review
from crowdjury.report.offline import render_report
from crowdjury.report.review import Step, next_step
from crowdjury.server import downloads
from crowdjury.settings import Settings
from kit.builders import annotation, task, tasks
from kit.dashboard import logged_in
from kit.forms import BINARY
from kit.page_cases import words
from kit.projects import Project

# Simulated votes by three people, who take every third No for a Yes.
TRUTH = "YN" * 100
_SEEMS = np.array([each == "Y" or at % 6 == 1 for at, each in enumerate(TRUTH)])
_VOTES = _SEEMS[:, None] == (np.random.default_rng(0).random((len(TRUTH), 3)) < 0.92)
PROJECT = Project("Pets", BINARY, tasks(*("".join("NY"[int(vote)] for vote in row) for row in _VOTES)), {})


@cache
def reviewed(size, target=None):
    form, policy = parse_config(BINARY), make_policy({"target_error": target})
    ballots = collect_ballots(PROJECT.tasks, form)
    if size:
        draws = next_reviews(judge(ballots, policy), size).assign(done=True)
        given = [task(number, [annotation(9, TRUTH[number], lead_time=6)]) for number in draws["task"]]
        ballots = add_review(ballots, draws, collect_ballots(given, form).answers)
    return judge(ballots, policy)


@pytest.fixture
def show(redis_url):
    client = logged_in(Settings(redis_url=redis_url))

    def page(judgement, name="", **state):
        PROJECT.publish(Redis.from_url(redis_url), 1, judgement, **state)
        return words(client.get(f"/projects/1/{name}"))

    return page


def test_until_a_review_the_error_is_called_a_claim(show):
    judgement = reviewed(0, 0.05)
    page = show(judgement, "review")
    assert f"About {judgement.review.error.claimed:.1%} wrong A claim, not measured" in page
    assert f"The target of 5% takes about {judgement.review.reviews_needed} more answers" in page
    assert "Target confidence 95%" in show(judgement, "details") and "90% interval" not in page


def test_an_audit_is_not_said_to_begin_with_the_doubtful_tasks(show):
    assert "doubtful tasks come first" in show(reviewed(60), "review")
    page = show(reviewed(60), "review", record=Record(connected=True, review=8, review_random_only=True))
    assert "only random draws" in page and "come first" not in page


def test_the_review_page_sets_the_measured_error_beside_the_claim_and_times_the_next_answers(show):
    judgement = reviewed(60)
    error, page = judgement.review.error, show(judgement, "review")
    interval = f"90% interval {error.low:.1%} to {error.high:.1%}, from {error.sampled} random answers"
    assert f"{error.estimate:.1%} wrong {interval}" in page
    assert f"The votes alone suggested {error.claimed:.1%}" in page and "too hopeful" not in page
    assert f"{error.estimate:.1%} wrong 90% interval {error.low:.1%} to {error.high:.1%}" in show(judgement)
    assert re.search(r"class Yes \d+ random answers \S+ No", page)
    answers, minutes = map(int, re.search(r"(\d+) answers \((\d+) min\) should bring", page).groups())
    assert minutes == round(answers * 6 / 60)
    bold = replace(judgement.review, quality=(replace(judgement.review.quality[0], claimed=error.low / 2),))
    assert "which is too hopeful" in show(replace(judgement, review=bold), "review")


def test_the_downloads_page_gives_each_files_rows_and_quality_before_a_review_and_after(show, monkeypatch):
    page = show(reviewed(0), "downloads")
    assert f"200 rows. Nothing is left out. About {reviewed(0).review.error.claimed:.1%} wrong (a claim" in page
    error = file_error(reviewed(60), "labels.jsonl", ExportOptions())
    assert f"{error.estimate:.1%} wrong (90% interval" in show(reviewed(60), "downloads")
    monkeypatch.setattr(downloads, "LARGE", 10)
    assert "too large to count them" in show(reviewed(60), "downloads")


def test_a_report_describes_the_files_that_were_written_with_it():
    rows = reviewed(60).tasks
    doubtful = (rows["verdict"] == "Yes") & ~rows["gold"] & (rows.index % 4 == 0)
    rows = rows.assign(status=rows["status"].mask(doubtful, "doubtful"))
    judgement = replace(
        reviewed(60), tasks=rows, statuses=reviewed(60).statuses.assign(status=rows["status"].to_numpy())
    )
    manifest = export_bytes(judgement, MANIFEST, ExportOptions(include_unsettled=False))
    own = Quality(**json.loads(manifest)["quality"]["labels.jsonl"][0])
    page = html.unescape(re.sub(r"<[^>]+>", " ", render_report(judgement, "Pets", manifest=manifest)))
    assert own.rows < 200 and own.basis != judgement.review.quality[0].basis and f"({own.basis})" in page
    assert "'Yes' is under-represented" in page


def test_the_next_step_is_what_the_target_takes_or_else_what_halves_the_error():
    outlook = (Outlook(0, 0.1, 0.2), Outlook(20, 0.05, 0.1), Outlook(220, 0, 0))
    assert next_step(Review(outlook=outlook, seconds=3)) == Step(20, 0.1, 0.05, 60)
    assert next_step(Review(outlook=outlook, reviews_needed=120)) == Step(120, 0.1, 0.025, None)
    assert next_step(Review(outlook=outlook, target_met=True)) is None
