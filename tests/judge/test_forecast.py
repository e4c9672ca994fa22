import numpy as np
import pytest

from crowdjury.actions.offers import describe_forecast, offers
from crowdjury.judge.forecast import forecast, votes_to_come
from crowdjury.judge.tie_break import tie_break_votes
from crowdjury.model.policy import PRICES
from kit.builders import AGREED, judged, tasks
from kit.spending import spend

CLEAR, SPLIT = ["YY", "NN"] * 20, ["YN", "NY", "YY", "NN", "YY"] * 8


def begun(voted, team, **policy):
    return judged(tasks(*voted, *[""] * 100), policy=policy, pool=range(1, team + 1))


def test_the_forecast_follows_how_well_the_project_agrees():
    assert 200 <= votes_to_come(begun(CLEAR, 8)) < 215
    assert votes_to_come(begun(SPLIT, 8)) > 300
    assert forecast(begun(CLEAR, 8), "usual").figures["label"] < forecast(begun(SPLIT, 8), "usual").figures["label"] / 2


def test_more_careful_spending_is_forecast_to_take_more_votes_and_leave_less_error():
    votes, figures = zip(*(forecast(begun(SPLIT, 8), name) for name in PRICES), strict=True)
    assert votes[0] < votes[1] < votes[2]
    assert figures[0]["label"] > figures[1]["label"] > figures[2]["label"]


@pytest.mark.parametrize("policy", [{"spending": "careful"}, {"confidence": 0.99}, {"min_votes": 5}])
@pytest.mark.parametrize("team", [2, 3])
def test_no_more_votes_are_forecast_than_the_team_can_give(team, policy):
    assert 200 <= votes_to_come(begun(SPLIT, team, **policy)) <= team * 140 - 80


def test_a_finished_project_takes_no_more_votes():
    assert votes_to_come(judged(tasks(*AGREED))) == forecast(judged(tasks(*AGREED)), "careful").votes == 0


def test_the_tie_break_rule_takes_a_third_vote_only_where_the_first_two_differ():
    assert tie_break_votes(judged(tasks("YYN", "YNN", "NN"))).tolist() == [2, 3, 2]


def test_connect_offers_three_ways_to_spend_unless_the_price_decides_nothing():
    offered = offers(begun(SPLIT, 4, spending="thrifty"))
    assert [(offer["spending"], offer["chosen"]) for offer in offered] == [(name, name == "thrifty") for name in PRICES]
    assert "a task; error about" in offered[0]["text"]
    judgement = begun(SPLIT, 3)
    assert [offer["spending"] for offer in offers(judgement)] == ["usual"]
    rule, basis = describe_forecast(judgement)
    assert "would take about 256 more votes, for 2.4 a task" in rule
    assert "at most 3 a task. They rest on 40 tasks" in basis
    assert offers(begun(SPLIT, 3, confidence=0.9)) == offers(begun(SPLIT, 3, max_votes=2)) == []


def test_a_team_of_three_finishes_for_about_the_tie_break_rules_votes():
    judgement, _ = spend(np.random.default_rng(0), size=20, accuracy=[0.9, 0.8, 0.7], policy={})
    assert set(judgement.statuses["status"]) <= {"settled", "doubtful"}
    assert 40 < judgement.spent <= 1.05 * tie_break_votes(judgement).sum()
