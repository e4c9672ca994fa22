"""The dashboard's actions, through their forms, with a real Redis. tests/e2e/test_manage.py has Label Studio."""

import html
import io
import json
import re

import msgspec
import pytest
from redis import Redis
from rq import Worker
from typer.testing import CliRunner

from crowdjury.actions import job
from crowdjury.cli import app
from crowdjury.errors import UserError
from crowdjury.labelstudio.client import Person
from crowdjury.labelstudio.log import LONGEST_TEXT, MOST_ENTRIES, Call, Entry, with_entry
from crowdjury.labelstudio.predictions import metas
from crowdjury.live.jobs.job import run_job
from crowdjury.live.jobs.queue import open_queue
from crowdjury.live.stored.shared_config import publish
from crowdjury.live.stored.store import Store
from crowdjury.settings import Settings
from kit.builders import annotation, task
from kit.dashboard import logged_in
from kit.memory_studio import MemoryStudio
from kit.page_cases import words

pytestmark = pytest.mark.slow

VOTES = ["YYY", "NNN", "YYY.Y", "NNNNN"] * 3


class Studio(MemoryStudio):
    """Also has people."""

    def call(self, method, path, body=None, **params):
        if path == "/api/users/":
            return [{"id": n, "email": f"p{n}@example.com"} for n in range(1, 6)]
        return super().call(method, path, body, **params)


class Dashboard:
    def __init__(self, redis_url, studio):
        self.settings, self.redis, self.studio = Settings(redis_url=redis_url), Redis.from_url(redis_url), studio
        self.redis_url = redis_url
        self.queue, self.client = open_queue(self.redis), logged_in(self.settings)
        self.start_worker()

    def start_worker(self):
        self.worker = Worker([self.queue], connection=self.redis)
        self.worker.register_birth()
        self.sync()

    def sync(self):
        publish(self.redis)
        for _ in range(2):
            self.redis.set("crowdjury:recheck:7", 0)
            run_job(self.settings, self.redis, 7)

    def runs(self):
        return [each.args[0] for each in self.queue.jobs if each.func_name.endswith("work_on")]

    def work(self):
        runs = self.runs()
        self.queue.empty()
        for run in runs:
            job.advance(self.settings, run)
        self.sync()

    def form(self, address):
        """What a browser would send from this page, untouched."""
        inputs = re.findall(r'<input [^>]*?name="([^"]+)" value="([^"]*)"', self.client.get(address).text)
        return {name: html.unescape(value) for name, value in inputs}

    def post(self, address, form=None, **typed):
        form = form or self.form("/projects/7/manage")
        self.worker.heartbeat()
        return self.client.post(address, data=form | typed)

    def preview(self, action, form=None, **typed):
        address = f"/projects/7/do/{action}"
        run = self.post(address, form or self.form(address), **typed).location
        self.work()
        return run

    def confirm(self, run, name="Kim"):
        self.post(run, name=name)
        self.work()
        return self.read(run)

    def undo(self, run):
        undoing = self.post(f"{run}/undo").location
        self.work()
        return undoing

    def read(self, address):
        self.worker.heartbeat()
        return words(self.client.get(address))


@pytest.fixture
def dashboard(redis_url, monkeypatch):
    studio = Studio([task(n, votes, is_labeled=True) for n, votes in enumerate(VOTES, 1)])
    for module in ("actions.project", "live.jobs.job"):
        monkeypatch.setattr(f"crowdjury.{module}.LabelStudio", lambda _: studio)
    return Dashboard(redis_url, studio)


def test_a_preview_changes_nothing_and_confirming_it_does_what_it_said(dashboard):
    dashboard.studio.sent.clear()
    run = dashboard.preview("policy", min_votes=" 4 ")
    assert "6 finished tasks reopen" in dashboard.read(run)
    assert dashboard.studio.sent == []
    assert "Done" in dashboard.confirm(run)
    assert dashboard.studio.policy == {"min_votes": 4}
    assert sum(not each.is_labeled for each in dashboard.studio.tasks.values()) == 6


def test_a_result_waits_until_the_other_pages_show_the_change(dashboard):
    run = dashboard.preview("policy", budget="500")
    dashboard.confirm(run)
    store = Store(dashboard.redis, 7)
    half_way = store.state()  # a job has read the log, and is still judging
    half_way.health.synced_at = half_way.project.record.log[-1].at - 1
    store.save(half_way)
    assert "Updating the dashboard" in dashboard.read(run)
    dashboard.sync()
    assert "Done" in dashboard.read(run)


def test_the_log_and_its_undo_survive_an_emptied_redis(dashboard):
    run = dashboard.preview("policy", budget="500")
    dashboard.confirm(run, name="<b>Kim")
    dashboard.redis.flushall()
    dashboard.start_worker()
    assert "Set budget to 500 <b>Kim" in dashboard.read("/projects/7/manage")
    dashboard.confirm(dashboard.undo(run))
    assert dashboard.studio.policy == {}
    assert [entry.what for entry in dashboard.studio.record.log] == ["Set budget to 500", "Undo: Set budget to 500"]


def test_an_action_that_was_undone_offers_no_undo_however_that_came_about(dashboard):
    def offered(run):
        return [f"{run}/undo" in dashboard.client.get(page).text for page in (run, "/projects/7/manage")]

    dashboard.confirm(budget := dashboard.preview("policy", budget="500"))
    dashboard.confirm(aside := dashboard.preview("set-aside", worker="5"))
    assert offered(budget) == offered(aside) == [True, True]
    dashboard.confirm(dashboard.undo(budget))
    dashboard.confirm(restored := dashboard.preview("restore", worker="5"))
    assert (offered(budget), offered(aside), offered(restored)) == ([False, False], [False, False], [True, True])


def press_the_button(dashboard):
    """The overview's only button, which leads straight to a preview."""
    page = dashboard.client.get("/projects/7/").text
    (address,) = re.findall(r'class="button[^"]*" form="act" formaction="([^"]+)"', page)
    run = dashboard.post(html.unescape(address)).location
    dashboard.work()
    assert "Done" in dashboard.confirm(run)


def test_the_overviews_button_raises_a_spent_budget_by_enough_to_reopen_the_tasks(dashboard):
    for number in (20, 21):
        dashboard.studio.put(task(number, ""))
    dashboard.studio.policy = {"budget": 30, "min_votes": 3, "max_votes": 3}
    dashboard.sync()
    assert "Raise the budget by 21" in dashboard.read("/projects/7/")  # 45 are spent, and two tasks want three each
    press_the_button(dashboard)
    assert dashboard.studio.policy["budget"] == 51
    assert [each.overlap for each in dashboard.studio.tasks.values() if not each.is_labeled] == [3, 3]
    assert "Copy their link" in dashboard.read("/projects/7/")


def test_the_overview_finishes_with_the_votes_that_are_in_and_sends_on_a_task_that_everybody_skipped(dashboard):
    dashboard.studio.put(task(20, "YN"))
    dashboard.sync()
    (address,) = re.findall(r'formaction="([^"]+)">Finish with the votes', dashboard.client.get("/projects/7/").text)
    run = dashboard.post(html.unescape(address)).location
    dashboard.work()
    dashboard.confirm(run)
    assert "All 13 tasks have a verdict" in dashboard.read("/projects/7/")

    dashboard.studio.put(task(21, [annotation(worker, [], was_cancelled=True) for worker in range(1, 6)]))
    dashboard.sync()
    assert 'do/send?tasks=21">Send 1 task to the review' in dashboard.client.get("/projects/7/").text


def test_a_project_with_an_unmet_target_is_not_finished_until_the_lead_gives_it_up(dashboard):
    dashboard.studio.policy = {"target_error": 0.05, "reviews": 0}
    dashboard.sync()
    page = dashboard.read("/projects/7/")
    assert "Not yet" in page and "The target of 5% error is not met" in page and "Download labels" not in page
    press_the_button(dashboard)
    assert "Start the review" in dashboard.read("/projects/7/")
    dashboard.studio.policy = {"reviews": 0}
    dashboard.sync()
    assert "Finished All 12 tasks have a verdict" in dashboard.read("/projects/7/")
    assert 'href="/projects/7/downloads/labels.jsonl" download' in dashboard.client.get("/projects/7/").text
    assert "Finished" in dashboard.read("/")


def test_previews_speak_in_words(dashboard):
    questions = '{"label": {"label_map": {"Yep": "Yes"}}}'
    runs = {
        "Whose votes are set aside: p2@example.com.": dashboard.preview("set-aside", worker="2"),
        "a day on: p2@example.com from 2026-03-01.": dashboard.preview("set-aside", worker="2", since="2026-03-01"),
        "each question: for label, label_map is Yep as Yes.": dashboard.preview("policy", questions=questions),
        "opens and closes tasks: no.": dashboard.preview("policy", reopen="false"),
    }
    for expected, run in runs.items():
        assert expected in (page := dashboard.read(run))
        assert not re.search(r'[\[{]"|null', page)


def command(dashboard, *words):
    variables = {"REDIS_URL": dashboard.redis_url, "LABEL_STUDIO_API_KEY": "key"}
    done = CliRunner().invoke(app, [words[0], "7", *words[1:], "--yes"], env=variables, catch_exceptions=False)
    assert not done.exit_code, done.output
    dashboard.sync()
    return done.output


def test_what_a_command_did_is_undone_on_the_dashboard_and_the_other_way_round(dashboard):
    said = command(dashboard, "set-aside", "p2@example.com", "--since", "2026-03-01")
    assert "Set aside p2@example.com from 2026-03-01:" in said and "`crowdjury undo 7`" in said
    assert dashboard.studio.policy == {"exclude_since": {"p2@example.com": "2026-03-01"}}
    assert "The command `crowdjury set-aside`" in dashboard.read("/projects/7/manage")
    dashboard.confirm(dashboard.undo(f"/projects/7/runs/{dashboard.studio.record.log[-1].id}"))
    assert dashboard.studio.policy == {}

    dashboard.confirm(dashboard.preview("policy", budget="500"))
    command(dashboard, "undo")
    assert dashboard.studio.policy == {}
    assert "nothing to undo" in command(dashboard, "undo")


def test_the_undo_command_goes_back_through_the_log_or_takes_one_action_out_of_it(dashboard):
    command(dashboard, "vote", "1")
    command(dashboard, "expert", "4")
    command(dashboard, "set-aside", "5")
    assert re.search(r"1 .* Set aside p5.*\n +2 .* Name p4.*\n +3 .* Ask for", command(dashboard, "undo", "--list"))
    command(dashboard, "undo", "2")
    assert dashboard.studio.policy == {"exclude_annotators": ["p5@example.com"]}
    command(dashboard, "undo")
    assert (dashboard.studio.policy, list(dashboard.studio.record.asked)) == ({}, [1])
    command(dashboard, "undo")
    assert not dashboard.studio.record.asked
    with pytest.raises(UserError, match="fits nobody"):
        command(dashboard, "restore", "nobody@example.com")


def test_a_name_that_two_people_share_lists_neither_for_an_action_as_for_the_judge(dashboard, monkeypatch):
    people = [Person(n, "Sam" if n < 3 else f"p{n}", f"p{n}@example.com", "") for n in range(1, 6)]
    monkeypatch.setattr(dashboard.studio, "people", lambda: people)
    dashboard.sync()
    dashboard.studio.policy = {"exclude_annotators": ["Sam"]}
    with pytest.raises(UserError, match="fits several people"):
        command(dashboard, "set-aside", "Sam")
    command(dashboard, "set-aside", "1")
    assert dashboard.studio.policy == {"exclude_annotators": ["Sam", "p1@example.com"]}


def expert_answers(dashboard):
    """Person 4 is named an expert, and then contradicts the votes on task 1."""
    dashboard.confirm(dashboard.preview("expert", worker="4"))
    row = task(1, [annotation(4, "N", updated_at="2999-01-01T00:00:00.000000Z")]).annotations
    dashboard.studio.put(
        msgspec.structs.replace(first := dashboard.studio.tasks[1], annotations=first.annotations + row)
    )
    dashboard.sync()


def first_verdict(dashboard):
    meta = metas(dashboard.studio.tasks[1].ours[0].result)["label"]
    return meta["verdict"], meta["votes"]


def test_an_experts_answer_is_withdrawn_from_its_tasks_page_and_reinstated_by_undo(dashboard):
    assert "Withdraw the expert's answer" not in dashboard.read("/projects/7/tasks/1")
    expert_answers(dashboard)
    assert "Withdraw the expert's answer" in dashboard.read("/projects/7/tasks/1") and first_verdict(dashboard) == (
        "No",
        3,
    )
    run = dashboard.preview("withdraw-answers", tasks="1")
    assert "The verdict changes on 1 task" in dashboard.read(run)
    dashboard.confirm(run)
    assert first_verdict(dashboard) == ("Yes", 3)
    assert "No answer by an expert to task 1 counts" in dashboard.read(dashboard.preview("withdraw-answers", tasks="1"))
    dashboard.confirm(dashboard.undo(run))
    assert first_verdict(dashboard) == ("No", 3)


def test_counting_an_expert_as_votes_again_reaches_what_they_answered_as_one(dashboard):
    expert_answers(dashboard)
    run = dashboard.preview("restore", worker="4")
    assert "The verdict changes on 1 task" in dashboard.read(run)
    dashboard.confirm(run)
    assert first_verdict(dashboard) == ("Yes", 4)
    dashboard.confirm(dashboard.undo(run))
    assert first_verdict(dashboard) == ("No", 3)


def test_the_log_is_bounded():
    log = []
    for number in range(MOST_ENTRIES + 5):
        log = with_entry(log, Entry(str(number), 0, "Kim", "x" * 1000, Call("revert", {"big": "x" * 5000})))
    assert (len(log), log[0].id, len(log[0].what), log[0].undo) == (MOST_ENTRIES, "5", LONGEST_TEXT, None)


def test_the_policy_form_says_where_each_value_comes_from(dashboard, tmp_path):
    (tmp_path / "crowdjury.toml").write_text("[defaults]\nmax_votes = 6\nbudget = 90\n[projects.7]\nconfidence = 0.8\n")
    dashboard.studio.policy = {"budget": 70}
    dashboard.sync()
    page = dashboard.client.get("/projects/7/do/policy").text
    sources = dict(re.findall(r'<label for="[^"]+">(\w+)<.*?class="source[^>]*>([^<]+)', html.unescape(page), re.S))
    assert sources["min_votes"] == "crowdjury's default."
    assert sources["max_votes"] == "From [defaults] in the config file."
    assert sources["confidence"] == "From [projects.7] in the config file."
    assert sources["budget"] == "Set for this project, in place of 90."


def test_two_leads_who_edit_different_keys_both_get_their_way(dashboard):
    stale = dashboard.form("/projects/7/do/policy")
    dashboard.confirm(dashboard.preview("policy", budget="500"))
    dashboard.confirm(dashboard.preview("policy", stale, max_votes="5"))
    assert dashboard.studio.policy == {"budget": 500, "max_votes": 5}


def test_a_lead_overwrites_no_change_made_since_their_form_their_preview_or_their_action(dashboard):
    dashboard.confirm(done := dashboard.preview("policy", budget="400"))
    stale, previewed = dashboard.form("/projects/7/do/policy"), dashboard.preview("policy", budget="600")
    dashboard.confirm(dashboard.preview("policy", budget="500"))
    pages = (
        dashboard.read(dashboard.preview("policy", stale, budget="700")),
        dashboard.confirm(previewed),
        dashboard.read(dashboard.undo(done)),
    )
    assert all("budget has been changed meanwhile, and is now 500" in page for page in pages)
    assert dashboard.studio.policy == {"budget": 500}


@pytest.mark.parametrize(
    ("action", "typed", "message"),
    [
        ("policy", {"min_votes": "9"}, "over max_votes"),
        ("policy", {"confidence": "90%"}, "confidence must be a probability"),
        ("policy", {"questions": "{"}, "written as JSON"),
        ("set-aside", {"worker": "nobody"}, "fits nobody"),
        ("set-aside", {"worker": "1", "since": "1/2/26"}, "year-month-day"),
        ("vote", {"tasks": "1, 99"}, "has no task 99"),
        ("review", {"size": "0"}, "from 1 to 200"),
        ("suggest", {"count": "5"}, "compares nothing"),
    ],
)
def test_a_refused_form_comes_back_with_the_cause_and_what_was_typed(dashboard, action, typed, message):
    run = dashboard.preview(action, **typed)
    assert message in dashboard.read(run)
    assert typed.items() <= dashboard.form(run).items()


def test_emptying_a_mistyped_key_mends_a_broken_policy(dashboard):
    dashboard.studio.policy = {"budgte": 5}
    dashboard.sync()
    dashboard.confirm(dashboard.preview("policy", budgte=""))
    assert dashboard.studio.policy == {}


def test_a_person_is_on_one_list_at_most_however_they_were_listed(dashboard):
    dashboard.studio.policy = {"exclude_annotators": ["4", "5"]}
    dashboard.confirm(dashboard.preview("set-aside", worker="P5@example.com", since="2026-01-15"))
    assert dashboard.studio.policy == {"exclude_annotators": ["4"], "exclude_since": {"p5@example.com": "2026-01-15"}}
    page = dashboard.read("/projects/7/annotators/5")
    assert "Restore" in page
    assert "Set aside from" in page and "The figures below leave out the last 6 answers" in page
    dashboard.confirm(dashboard.preview("expert", worker="4"))
    dashboard.confirm(dashboard.preview("restore", worker="5"))
    assert dashboard.studio.policy == {"experts": ["p4@example.com"]}


def test_a_person_whom_the_config_file_sets_aside_is_restored_or_the_file_is_named(dashboard, tmp_path):
    text = '[defaults]\nexclude_annotators = ["4"]\nexclude_since = {"5" = 2026-01-15}\n'
    (tmp_path / "crowdjury.toml").write_text(text)
    dashboard.confirm(dashboard.preview("restore", worker="4"))
    assert dashboard.studio.policy == {"exclude_annotators": []}
    assert "The config file lists p5@example.com" in dashboard.read(dashboard.preview("restore", worker="5"))


def test_one_more_vote_holds_a_task_open_until_it_comes_or_is_undone(dashboard):
    run = dashboard.preview("vote", tasks="1, #2 4")
    assert "Leaves out task 4: seen by everybody" in dashboard.read(run)
    dashboard.confirm(run)
    assert [(each.id, each.overlap) for each in dashboard.studio.tasks.values() if not each.is_labeled] == [
        (1, 4),
        (2, 4),
    ]
    dashboard.studio.put(task(1, "YYYY", overlap=4, is_labeled=True))
    dashboard.sync()
    assert [each.id for each in dashboard.studio.tasks.values() if not each.is_labeled] == [2]
    dashboard.confirm(dashboard.undo(run))
    assert all(each.is_labeled for each in dashboard.studio.tasks.values())


@pytest.mark.parametrize("over", [0, 9])
def test_the_raise_that_one_more_vote_asks_for_is_just_enough(dashboard, over):
    for number in (20, 21):
        dashboard.studio.put(task(number, ""))
    budget = sum(len(votes.replace(".", "")) for votes in VOTES) - over

    def preview_at(budget):
        dashboard.studio.policy = {"budget": budget}
        dashboard.sync()
        return dashboard.read(dashboard.preview("vote", tasks="1"))

    more = int(re.search(r"Raise it by (\d+) first", preview_at(budget))[1])
    assert "Raise it by 1 first" in preview_at(budget + more - 1)
    assert "will reopen for one vote" in preview_at(budget + more)


def test_one_more_vote_never_goes_past_the_budget(dashboard):
    spent = sum(len(votes.replace(".", "")) for votes in VOTES)
    dashboard.studio.policy = {"budget": spent + 1}
    assert "Raise it by 1 first" in dashboard.read(dashboard.preview("vote", tasks="1, 2"))
    dashboard.studio.record = msgspec.structs.replace(dashboard.studio.record, asked={1: 4, 2: 4})
    dashboard.sync()
    assert [each.id for each in dashboard.studio.tasks.values() if not each.is_labeled] == [1]


def test_a_filtered_list_is_what_the_review_is_sent(dashboard):
    assert 'formaction="/projects/7/send-list?verdict=No"' in dashboard.client.get("/projects/7/tasks?verdict=No").text
    listed = dashboard.form("/projects/7/send-list?verdict=No")["tasks"]
    assert sorted(json.loads(f"[{listed}]")) == [2, 4, 6, 8, 10, 12]


def test_a_double_click_acts_once(dashboard):
    run = dashboard.preview("policy", budget="500")
    assert [dashboard.post(run).location for _ in range(2)] == [run, run]
    assert len(dashboard.runs()) == 1
    dashboard.work()
    dashboard.confirm(run)
    assert len(dashboard.studio.record.log) == 1


def test_with_no_worker_the_page_says_so_and_nothing_is_queued(dashboard):
    run = dashboard.preview("policy", budget="500")
    dashboard.worker.register_death()
    for address in (run, "/projects/7/do/review"):
        assert "nothing will be done later" in words(dashboard.post(address), 503)
    assert dashboard.runs() == []


def test_a_run_that_no_worker_took_in_time_is_never_done(dashboard):
    dashboard.post(run := dashboard.preview("policy", budget="500"))
    assert 'http-equiv="refresh"' in dashboard.client.get(run).text
    dashboard.redis.delete(*dashboard.redis.keys("crowdjury:run:*:lease"))
    assert "Nothing was changed, and nothing will be later" in dashboard.read(run)
    dashboard.work()
    assert dashboard.studio.policy == {}


def test_a_worker_that_dies_at_an_action_is_reported(dashboard, monkeypatch):
    run = dashboard.preview("policy", budget="500")
    monkeypatch.setattr("crowdjury.actions.project.Project.change", lambda *_: (_ for _ in ()).throw(SystemExit))
    with pytest.raises(SystemExit):
        dashboard.confirm(run)
    dashboard.redis.delete(*dashboard.redis.keys("crowdjury:run:*:lease"))
    assert "The worker stopped half-way" in dashboard.read(run)


def test_only_a_post_with_this_browsers_token_does_anything(dashboard):
    run, form = dashboard.preview("policy", budget="500"), dashboard.form("/projects/7/manage")
    stranger = logged_in(dashboard.settings)
    for address in (run, "/projects/7/do/vote?tasks=1", "/projects/7/send-list", f"{run}/undo"):
        dashboard.client.get(address)
        assert "This form has expired" in words(dashboard.client.post(address), 400)
        assert stranger.post(address, data=form).status_code == 400
    assert dashboard.runs() == []


def test_a_form_from_one_server_process_is_accepted_by_another(dashboard):
    form, other = dashboard.form("/projects/7/do/review"), logged_in(dashboard.settings)
    other.set_cookie("crowdjury", dashboard.client.get_cookie("crowdjury").value)
    dashboard.worker.heartbeat()
    assert other.post("/projects/7/do/review", data=form).status_code == 303


def test_no_form_can_call_an_undo_with_its_own_arguments(dashboard):
    assert dashboard.post("/projects/7/do/withdraw", tasks="1").status_code == 404


def test_whoever_is_logged_in_may_act_through_a_proxy_too(dashboard):
    assert dashboard.client.get("/projects/7/do/review", headers={"X-Forwarded-For": "192.0.2.1"}).status_code == 200


def test_a_read_only_dashboard_offers_nothing_and_refuses_everything(dashboard, redis_url):
    run, form = dashboard.preview("policy", budget="500"), dashboard.form("/projects/7/manage")
    viewer = logged_in(Settings(redis_url=redis_url, read_only=True))
    viewer.set_cookie("crowdjury", dashboard.client.get_cookie("crowdjury").value)
    for page in ("", "manage", "tasks/1", "annotators/1"):
        assert "/do/" in dashboard.client.get(f"/projects/7/{page}").text
        assert "/do/" not in viewer.get(f"/projects/7/{page}").text
    for address in (run, "/projects/7/do/review", "/projects/7/send-list", f"{run}/undo"):
        assert "read-only" in words(viewer.post(address, data=form), 403)


def test_the_first_page_shows_a_refused_token_with_its_fix_and_asks_a_worker_seldom(dashboard, monkeypatch):
    def refuse(_):
        raise UserError("Label Studio refuses the token. Make another.")

    monkeypatch.setattr("crowdjury.live.jobs.checks.LabelStudio", refuse)
    monkeypatch.setattr("crowdjury.live.jobs.job.worker_settings", lambda: dashboard.settings)
    dashboard.queue.empty()
    for _ in range(3):
        dashboard.read("/")
    (asked,) = dashboard.queue.jobs
    asked.func()
    assert "Token fails: Label Studio refuses the token. Make another." in dashboard.read("/")


def test_a_message_links_to_the_action_in_place_of_its_command_unless_nobody_may_act(dashboard, redis_url):
    assert '<a href="/projects/7/do/review">start the review</a>' in dashboard.client.get("/projects/7/review").text
    assert '<a href="/projects/8/do/connect">connect the project</a>' in dashboard.client.get("/projects/8/").text
    read_only = logged_in(Settings(redis_url=redis_url, read_only=True)).get("/projects/7/")
    assert "crowdjury review 7" in words(read_only)
    assert "/do/" not in read_only.text


def test_an_upload_that_is_faulty_or_too_large_is_refused_and_its_name_stays_text(dashboard, monkeypatch):
    form = dashboard.form("/evaluate")
    run = dashboard.post("/evaluate", form, answers=(io.BytesIO(b"prompt,answer\np,1"), "<b>.csv")).location
    dashboard.work()
    page = dashboard.client.get(run).text
    assert "&lt;b&gt;.csv: there is no model column" in page and 'type="file"' in page
    assert "was not made from a file of answers" in dashboard.read(dashboard.preview("evaluate"))

    monkeypatch.setattr("crowdjury.server.manage.MAX_ANSWER_BYTES", 1000)
    refused = dashboard.post("/evaluate", form, answers=(io.BytesIO(b"x" * 20_000), "a.csv"))
    assert refused.status_code == 413 and "over the limit of 1,000 bytes" in refused.text
    assert dashboard.runs() == []


def test_new_instructions_lead_to_asking_the_earlier_tasks_again(dashboard):
    assert "ask their tasks again" not in dashboard.read("/projects/7/")
    dashboard.studio.details["expert_instruction"] = "Sarcasm counts as No."
    dashboard.studio.put(dashboard.studio.tasks[1])
    dashboard.sync()
    page = dashboard.client.get("/projects/7/").text
    address = html.unescape(re.search(r'The instructions changed.*?href="([^"]+)">ask their tasks again', page)[1])
    form = dashboard.form(address)
    assert form["before"].startswith("20")
    preview = dashboard.read(dashboard.preview("again", form, before="2026-02-01", verdict="No"))
    assert "Ask 6 tasks again" in preview and "Their 24 answers so far stop counting" in preview


def test_tasks_are_not_asked_again_if_the_budget_cannot_give_them_a_new_verdict(dashboard):
    dashboard.confirm(dashboard.preview("policy", budget="50"))
    assert "Raise it to 57 at the least" in dashboard.read(dashboard.preview("again", verdict="No"))
