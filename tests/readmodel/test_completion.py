"""Is it finished, and what is the one next step?"""

from dataclasses import replace

import msgspec
import pytest

from crowdjury.judge.ballots import collect_ballots
from crowdjury.judge.pipeline import judge
from crowdjury.judge.review import add_review, next_reviews
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.record import Record
from crowdjury.model.policy import make_policy
from crowdjury.model.review import SENT, Draw, Error
from crowdjury.readmodel.completion import completion
from crowdjury.readmodel.result import build
from kit.builders import AGREED, annotation, judged, task, tasks
from kit.forms import BINARY

CONNECTED = Record(connected=True, policy={"target_error": 0.05})


def summary_of(*rows, pool=None, **policy):
    return build(judged(tasks(*rows), policy=policy, pool=pool))[0].summary


def reviewed(summary, **fields):
    return msgspec.structs.replace(summary, review=replace(summary.review, **fields))


def step_of(summary, record=CONNECTED):
    found = completion(summary, record, 7)
    assert found.finished == (found.next_step.name == "download")
    return found.next_step


def test_a_project_is_led_from_its_tasks_through_votes_and_a_review_to_its_file():
    assert step_of(summary_of()).name == "import"
    assert step_of(summary_of("", ""), Record()).command == "crowdjury connect 7"
    assert step_of(summary_of(*AGREED, "")).name == "votes"
    assert step_of(summary_of(*AGREED)).title == "Start the review"
    assert step_of(summary_of(*AGREED), Record(connected=True, review=8)).title == "Open the review"
    assert step_of(summary_of(*AGREED), None).command == "crowdjury infer FILE --draw-review 10"
    assert step_of(summary_of(*AGREED, reviews=0)).command == "crowdjury export 7"
    assert step_of(summary_of(*["YY", "NN"] * 5, experts=["1"])).name == "download"


def test_a_spent_budget_is_raised_by_what_finishing_takes_and_by_what_was_overspent():
    summary = summary_of(*AGREED, "", "", budget=45, min_votes=3, max_votes=3)
    step = step_of(summary)
    assert (step.title, step.changes) == ("Raise the budget by 11", {"budget": 56})


def test_one_person_who_has_voted_on_everything_need_not_wait_for_a_bystander():
    rows, pool = ["Y", "N"] * 5, frozenset({1, 2, 3})
    assert step_of(summary_of(*rows[1:], "", pool=pool)).name == "votes"
    changes = step_of(summary_of(*rows, pool=pool)).changes
    assert changes == {"min_votes": 1, "max_votes": 1}
    assert step_of(summary_of(*rows, pool=pool, **changes)).name in ("review", "send")


@pytest.mark.parametrize("team", [1, 2, 3, 6])
def test_a_team_of_any_size_finishes_with_no_settings_however_it_disagrees(team):
    rows = [(pattern * team)[:team] for pattern in ("Y", "N", "YN", "NYY")] * 3
    ballots, policy = collect_ballots(tasks(*rows), parse_config(BINARY)), make_policy({})
    judgement = judge(ballots, policy)
    assert step_of(build(judgement)[0].summary).title == "Start the review"
    draws = next_reviews(judgement, judgement.review.answers_left).assign(done=True)
    answers = collect_ballots(
        [task(number, [annotation(9, "Y")]) for number in draws["task"][1:]], ballots.form
    ).answers
    assert step_of(build(judge(add_review(ballots, draws, answers), policy))[0].summary).name == "download"


def test_a_project_can_finish_without_somebody_who_has_stopped():
    rows = [*AGREED, "YN", "NY"]
    assert step_of(summary_of(*rows, "")).instead is None
    step = step_of(summary_of(*rows))
    assert step.name == "votes"
    assert step_of(summary_of(*rows, **step.instead.changes)).name == "review"


@pytest.mark.parametrize(
    ("policy", "review", "name", "changes"),
    [
        ({}, {"reviews_needed": 40, "answers_left": 40}, "review", {}),
        ({"reviews": 0}, {"reviews_needed": 40, "answers_left": 0}, "policy", {"reviews": 40}),
        ({}, {"reviews_needed": None}, "policy", {"target_error": None}),
        ({}, {"reviews_needed": 0}, "policy", {"target_error": None}),
    ],
)
def test_an_unmet_target_always_has_a_step(policy, review, name, changes):
    measured = Error(0.01, 0, 0.2, 0.01, measured=True, rows=10, sampled=50)
    summary = reviewed(summary_of(*AGREED, target_error=0.05, **policy), error=measured, answered=50, **review)
    step = step_of(summary)
    assert (step.name, step.changes) == (name, changes)
    assert completion(summary).text.endswith("The target of 5% error is not met.")
    assert step_of(reviewed(summary, target_met=True)).name == "download"


def test_a_task_without_a_verdict_goes_to_the_expert_and_a_skip_there_ends_the_matter():
    judgement = judged(tasks(*AGREED, ""), policy={"reviews": 1}, left=dict.fromkeys(range(11), 0))

    def after(*draws):
        review = replace(judgement.review, draws=draws, waiting=tuple(draw.task for draw in draws if not draw.done))
        return completion(build(replace(judgement, review=review))[0].summary, CONNECTED)

    assert after().next_step.title == "Send 1 task to the review"
    assert after(Draw(10, "", False)).next_step.name == "review"
    assert after(Draw(3, "", True)).next_step.changes == {"reviews": 2}
    skipped = after(Draw(10, "", True))
    assert skipped.finished and skipped.text == "10 of 11 tasks have a verdict. The expert skipped the rest."


@pytest.mark.parametrize("policy", [{"reviews": 0}, {"target_error": 0.05}])
def test_a_task_that_the_lead_sent_holds_the_file_up_and_a_spare_draw_does_not(policy):
    summary = reviewed(summary_of(*AGREED, **policy), target_met="target_error" in policy)
    record = Record(connected=True, review=8)

    def after(draw):
        return completion(reviewed(summary, draws=(draw,), waiting=() if draw.done else (draw.task,)), record)

    waiting = after(Draw(3, f"{SENT}3", False))
    assert not waiting.finished and waiting.next_step.title == "Open the review" and "not met" not in waiting.text
    assert after(Draw(3, f"{SENT}3", True)).finished
    assert after(Draw(3, "", False)).finished
