"""What the lead is told, and how often. Every receiver is a server on loopback."""

import logging
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace as changed
from datetime import UTC, datetime

import pytest
from msgspec.structs import replace
from pydantic import SecretStr
from redis import Redis

from crowdjury.labelstudio.client import Person
from crowdjury.labelstudio.http import LabelStudioError
from crowdjury.live.jobs.job import run_job
from crowdjury.live.jobs.refit import refit
from crowdjury.live.messages import outbox
from crowdjury.live.messages.checks import check_messages
from crowdjury.live.messages.outbox import Outbox
from crowdjury.live.messages.sending import send_next
from crowdjury.live.stored import results
from crowdjury.live.stored.store import Store
from crowdjury.model.judgement import DECLINED, Finding
from crowdjury.settings import Settings
from kit.builders import task
from kit.memory_studio import MemoryStudio
from kit.receivers import Mail, receiving

DAY = 86400
HOSTILE = "<!channel> @everyone *R&D_2* [x](http://a.test) <b>é</b>\r\nBcc: eve"


class Lead:
    """Of a project whose last task lacks its votes."""

    def __init__(self, redis_url, monkeypatch, hook):
        self.studio = MemoryStudio([task(n, "YYY" if n % 2 else "NNN", {"text": "private"}) for n in range(1, 11)])
        self.studio.put(task(11, ""))
        self.studio.policy = {"reviews": 0}
        self.hook, self.redis, self.later = hook, Redis.from_url(redis_url), 0
        self.settings = Settings(notify_url=f"http://{hook.address}/hooks/s3cret?key=k3y")
        self.store = Store(self.redis, 7)
        monkeypatch.setattr("crowdjury.live.jobs.job.LabelStudio", lambda _: self.studio)
        monkeypatch.setattr(outbox, "time", self)

    def time(self):
        return time.time() + self.later

    def send_to(self, address):
        self.settings = self.settings.model_copy(update={"notify_url": SecretStr(address)})
        Outbox(self.settings).start()

    def job(self):
        if state := self.store.state():
            state.project.backend_read_at = 0  # so that it reads the record
            self.store.save(state)
        for _ in range(2):
            run_job(self.settings, self.redis, 7)

    def send(self):
        before = len(self.hook.taken)
        while self.settings.notify_url and send_next(self.settings, Outbox(self.settings)):
            pass
        return [message["title"].removeprefix("Project 7, “Reviews”, ") for message in self.hook.taken[before:]]

    def news(self):
        self.job()
        return self.send()

    def finish(self, number=11):
        self.studio.put(task(number, "YYY"))


@pytest.fixture
def lead(redis_url, monkeypatch):
    with receiving() as hook:
        lead = Lead(redis_url, monkeypatch, hook)
        lead.studio.record = replace(lead.studio.record, connected_at=datetime.now(UTC).isoformat())
        assert lead.news() == []
        yield lead


def test_a_finished_project_is_told_once_even_if_redis_is_emptied_and_again_when_it_finishes_again(lead):
    lead.finish()
    assert lead.news() == ["is finished"]
    assert lead.hook.paths == ["/hooks/s3cret?key=k3y"]
    text = lead.hook.taken[0]["message"]
    assert text.startswith("All 11 tasks have a verdict.") and text.endswith("\nhttp://127.0.0.1:9090/projects/7/")
    assert "private" not in text and lead.settings.secret not in text

    lead.redis.flushall()
    Outbox(lead.settings).start()
    assert lead.news() == []
    lead.studio.put(task(12, ""))
    assert lead.news() == []
    lead.finish(12)
    assert lead.news() == ["is finished"]


def test_a_large_project_is_finished_only_once_a_full_fit_says_so(lead):
    lead.settings = lead.settings.model_copy(update={"small_project": 5, "interval": 1e-9})
    lead.finish()
    assert lead.news() == []
    refit(lead.settings, lead.redis, 7)
    assert lead.news() == ["is finished"]


def test_each_budget_that_runs_out_is_told_and_then_the_review(lead):
    lead.studio.policy = {"budget": 30}
    assert (lead.news(), lead.news()) == (["has spent its budget"], [])
    lead.studio.policy = {"budget": 31}
    assert lead.news() == []
    lead.studio.put(task(11, "Y"))
    assert lead.news() == ["has spent its budget"]
    lead.finish()
    assert lead.news() == ["is waiting for the review"]
    lead.later = 10 * DAY
    assert lead.news() == []


def test_what_happened_before_the_address_was_set_is_no_news(lead):
    address = lead.settings.notify_url.get_secret_value()
    lead.send_to("")
    lead.finish()
    lead.job()
    lead.send_to(address)
    assert lead.news() == []


def test_a_project_that_is_connected_later_has_no_old_news(lead):
    lead.studio.details["created_at"] = "2026-02-02"  # another project, with the same number
    lead.studio.record = replace(lead.studio.record, connected_at=datetime.now(UTC).isoformat())
    lead.finish()
    assert lead.news() == ["is finished"]


def test_a_project_is_stuck_after_three_days_with_no_answer_but_not_if_one_came_while_we_were_away(lead):
    lead.later = 2.9 * DAY
    assert lead.news() == []
    lead.later = 3.1 * DAY
    lead.studio.put(task(11, "Y"))
    assert (lead.send(), lead.news()) == ([], [])
    lead.later = 6.2 * DAY
    assert (lead.news(), lead.news()) == (["is stuck"], [])


def test_jobs_that_keep_failing_are_told_without_their_error_and_end_no_other_state(lead, monkeypatch):
    def fail(*_, **__):
        raise LabelStudioError("private", 500)

    lead.finish()
    assert lead.news() == ["is finished"]
    with monkeypatch.context() as patch:
        patch.setattr(lead.studio, "call", fail)
        assert lead.news() == []
        lead.later = 16 * 60
        assert lead.news() == ["is stuck"]
        lead.redis.flushall()
        assert lead.news() == []
    assert lead.news() == []
    assert "private" not in str(lead.hook.taken)


def test_a_fall_is_told_once_though_it_comes_and_goes_and_a_later_one_is_told_too(lead):
    judgement, state = results.load(lead.store), lead.store.state()
    state.project.people = [Person(2, "<@U1> Ben", "", "")]

    def news(*days_from_now):
        days = [f"{datetime.fromtimestamp(time.time() + DAY * each, UTC):%Y-%m-%d}" for each in days_from_now]
        results.save(lead.store, changed(judgement, findings=tuple(Finding(DECLINED, "", (2,), "", d) for d in days)))
        Outbox(lead.settings).note(lead.store, state)
        return len(lead.send())

    assert [news(-5), news(), news(-4), news(2)] == [1, 0, 0, 1]
    text = lead.hook.taken[0]["message"]
    assert "U1" in text and "<@" not in text and "only their votes from that day" in text
    assert text.endswith("/projects/7/annotators/2")


def test_a_fall_since_an_earlier_project_has_no_day(lead):
    results.save(lead.store, changed(results.load(lead.store), findings=(Finding(DECLINED, "", (2,), ""),)))
    assert (lead.news(), lead.news()) == (["has an annotator whose accuracy fell"], [])
    assert "annotator 2 is lower than in the project" in lead.hook.taken[0]["message"]


def test_a_refused_message_is_tried_later_only_where_it_was_refused_and_the_address_is_never_shown(lead, caplog):
    caplog.set_level(1)
    with receiving() as other:
        lead.send_to(f"json://{other.address}/s3cret, http://{lead.hook.address}/s3cret")
        lead.hook.status = 500
        lead.finish()
        assert (lead.news(), len(lead.hook.paths)) == ([], 1)
        [finding] = check_messages(lead.settings, with_test=False)
        lead.hook.status, lead.later = 200, 6
        assert (lead.send(), len(other.taken)) == (["is finished"], 1)
    assert finding.level == "FAIL" and "Trying again in 5 s" in caplog.text
    assert "s3cret" not in caplog.text + finding.text + Outbox(lead.settings).path.read_text("latin-1")
    assert logging.getLogger("crowdjury").isEnabledFor(logging.ERROR)


def test_a_message_that_is_no_longer_true_is_not_tried_again(lead):
    lead.hook.status = 500
    lead.finish()
    lead.news()
    lead.studio.put(task(12, ""))
    lead.hook.status, lead.later = 200, 6
    assert lead.news() == []


def test_one_worker_gets_a_message_and_another_only_if_that_one_was_killed(lead):
    lead.finish()
    lead.job()
    with ThreadPoolExecutor(4) as pool:
        assert sum(map(bool, pool.map(lambda _: Outbox(lead.settings).claim(), range(4)))) == 1
    lead.later = outbox.CLAIM_SECONDS + 1
    assert lead.send() == ["is finished"]


def test_a_damaged_outbox_stops_no_job_and_the_doctor_names_it(lead):
    Outbox(lead.settings).path.write_text("damaged " * 100)
    lead.finish()
    lead.job()
    assert results.summary(lead.store).statuses["settled"] == 11
    assert "delete it" in next(check_messages(lead.settings, with_test=False)).text


def test_a_title_stays_text_in_slack_and_in_a_mail(lead, monkeypatch):
    from apprise import Apprise

    slack = "https://hooks.slack.com/services/T1/B2/C3"
    monkeypatch.setattr(type(Apprise.instantiate(slack)), "webhook_url", f"http://{lead.hook.address}")
    with receiving(Mail) as post:
        lead.send_to(f"{slack} mailto://{post.address}?from=jury@example.com&to=lead@example.com")
        lead.studio.details["title"] = HOSTILE
        lead.finish()
        lead.job()
        assert send_next(lead.settings, Outbox(lead.settings))
    [mail], [[posted]] = post.taken, [each["attachments"] for each in lead.hook.taken]
    assert lead.hook.paths == ["/T1/B2/C3"]
    assert (mail["To"], mail["Bcc"]) == ("lead@example.com", None)
    for title in (mail["Subject"], posted["title"].replace("&amp;", "&")):
        assert "R&D_2" in title and title.endswith("Bcc: eve”, is finished")
        assert not any(sign in title for sign in ("<", "@", "*", "[", "://", "\n"))
    for text in (mail.get_body(["plain"]).get_content(), posted["text"]):
        assert "http://127.0.0.1:9090/projects/7/" in text


@pytest.mark.parametrize("address", ["s3cret", "nothing://s3cret", "http://[s3cret", " "])
def test_the_doctor_refuses_a_wrong_address_without_quoting_it(address, caplog):
    [finding] = check_messages(Settings(notify_url=address), with_test=False)
    assert finding.level == "FAIL" and "s3cret" not in finding.text + caplog.text


def test_the_doctor_sends_a_test_only_when_asked():
    with receiving() as hook:
        settings = Settings(notify_url=f"http://{hook.address}/")
        assert (next(check_messages(settings, with_test=False)).level, hook.taken) == ("ok", [])
        assert (next(check_messages(settings, with_test=True)).level, len(hook.taken)) == ("ok", 1)
        hook.status = 404
        assert next(check_messages(settings, with_test=True)).level == "FAIL"
