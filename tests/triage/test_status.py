import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdjury.model.policy import Policy
from crowdjury.triage.status import neediest, triage

UNTIL_SURE = Policy(min_votes=3, confidence=0.9)
TYPICAL = {
    "confidence": 0.8,
    "difficulty": 0.25,
    "votes": 3,
    "unanimous": False,
    "gold": False,
    "disputed": False,
    "futile": False,
    "mistrusted": False,
    "target_met": False,
    "available": 5,
    "before": "",
    "least": 1000,
}


def one(team=8, policy=None, **facts):
    row = TYPICAL | facts
    derived = {"asked": row["votes"], "stake": 1 - row["confidence"]}
    return triage(pd.DataFrame([derived | row]), policy or UNTIL_SURE, team).iloc[0]


@pytest.mark.parametrize(
    ("facts", "status", "wanted"),
    [
        ({"votes": 0, "confidence": np.nan, "difficulty": np.nan}, "collecting", 3),
        ({"votes": 2, "confidence": 0.999}, "collecting", 1),
        ({"confidence": 0.9}, "settled", 0),
        ({}, "needs_votes", 1),
        ({"votes": 7}, "doubtful", 0),
        ({"votes": 9}, "doubtful", 0),
        ({"available": 0}, "doubtful", 0),
        ({"available": 0, "unanimous": True}, "settled", 0),
        ({"available": 0, "unanimous": True, "votes": 2}, "doubtful", 0),
        ({"votes": 6, "confidence": 0.7, "difficulty": 0.45}, "doubtful", 0),  # one vote cannot settle or turn it
        ({"votes": 6, "confidence": 0.5, "difficulty": 0.45}, "needs_votes", 1),  # but it can break a tie
        ({"votes": 6, "confidence": 0.88}, "needs_votes", 1),
        ({"votes": 0, "gold": True, "confidence": 1}, "settled", 0),
        ({"target_met": True}, "settled", 0),
        ({"target_met": True, "confidence": 0.99, "disputed": True}, "needs_votes", 1),
        ({"confidence": 0.87, "before": "settled"}, "settled", 0),
        ({"confidence": 0.84, "before": "settled"}, "needs_votes", 1),
        ({"team": 2, "votes": 2, "available": 0, "unanimous": True}, "settled", 0),
        ({"team": 1, "votes": 1, "available": 0, "unanimous": True}, "doubtful", 0),
    ],
)
def test_a_confidence_that_is_set_asks_for_votes_until_it_is_reached(facts, status, wanted):
    assert one(**facts)[["status", "wanted"]].tolist() == [status, wanted]


@pytest.mark.parametrize(
    ("facts", "status", "wanted"),
    [
        ({"votes": 0, "confidence": np.nan}, "collecting", 2),
        ({"votes": 1, "confidence": 0.999}, "collecting", 1),
        ({"votes": 1, "confidence": 0.95, "least": 1}, "settled", 0),
        ({"votes": 2, "confidence": 0.9}, "settled", 0),
        ({"votes": 2, "confidence": 0.85}, "doubtful", 0),
        ({"votes": 2, "confidence": 0.75}, "needs_votes", 1),
        ({"votes": 5, "confidence": 0.75}, "doubtful", 0),
        ({"votes": 2, "confidence": 0.75, "before": "doubtful"}, "doubtful", 0),  # a refit nudged it
        ({"votes": 2, "confidence": 0.6, "before": "doubtful"}, "needs_votes", 1),
        ({"votes": 2, "confidence": 0.8, "before": "settled"}, "doubtful", 0),
        ({"votes": 2, "confidence": 0.7, "unanimous": True, "available": 1}, "doubtful", 0),  # one cannot outvote two
        ({"votes": 2, "confidence": 0.7, "unanimous": True, "available": 2}, "needs_votes", 1),
        ({"votes": 2, "confidence": 0.01, "stake": 0.1}, "doubtful", 0),  # never exactly right, but nearly
        ({"votes": 2, "confidence": 0.01, "stake": 0.3}, "needs_votes", 1),
        ({"votes": 6, "confidence": 0.99, "disputed": True}, "needs_votes", 1),
        ({"votes": 7, "confidence": 0.99, "disputed": True}, "needs_expert", 0),
        ({"votes": 0, "confidence": np.nan, "available": 0}, "needs_expert", 0),
        ({"votes": 1, "asked": 7, "futile": True}, "needs_expert", 0),
    ],
)
def test_by_default_a_vote_is_bought_while_it_is_worth_its_price(facts, status, wanted):
    assert one(policy=Policy(), **facts)[["status", "wanted"]].tolist() == [status, wanted]


def test_careful_spending_or_a_target_buys_votes_that_thrifty_spending_does_not():
    def bought(**keys):
        return [one(policy=Policy(**keys), votes=2, confidence=sure)["wanted"] for sure in (0.5, 0.75, 0.85, 0.93)]

    assert bought(spending="thrifty") == [1, 0, 0, 0]
    assert bought() == bought(target_error=0.3) == [1, 1, 0, 0]
    assert bought(spending="careful") == [1, 1, 1, 0]
    assert bought(target_error=0.05) == [1, 1, 1, 1]


def test_a_task_waits_for_a_newcomer_only_if_their_vote_would_be_worth_its_price():
    assert [one(policy=Policy(), available=0, confidence=sure)["exhausted"] for sure in (0.6, 0.85)] == [True, False]


def test_a_vote_is_worth_most_where_doubt_is_high_and_votes_are_few():
    assert one(confidence=0.6)["priority"] > one(confidence=0.85)["priority"] > one(confidence=0.95)["priority"] == 0
    assert one(votes=3)["priority"] > one(votes=4)["priority"]


@given(
    st.floats(0, 1),
    st.floats(0, 1),
    st.integers(0, 12),
    st.integers(0, 8),
    st.sampled_from(["", "settled", "doubtful"]),
    st.sampled_from([UNTIL_SURE, Policy(), Policy(spending="careful")]),
)
def test_no_status_flaps_and_nothing_is_asked_past_max_votes(confidence, difficulty, votes, available, before, policy):
    facts = {"policy": policy}
    facts |= {"confidence": confidence, "difficulty": difficulty, "votes": votes, "available": available}
    first = one(before=before, **facts)
    assert first.equals(one(before=first["status"], **facts))
    assert (first["wanted"] > 0) == (first["status"] in ("collecting", "needs_votes"))
    assert not first["wanted"] or votes + first["wanted"] <= 7


def test_the_neediest_question_decides():
    rows = {
        "status": ["settled", "doubtful", "needs_votes", "doubtful"],
        "wanted": [0, 0, 1, 0],
        "room": 1,
        "priority": [0, 0, 0.1, 0],
    }
    merged = neediest(pd.DataFrame(rows, index=["a", "a", "b", "b"]))
    assert merged[["status", "wanted"]].to_numpy().tolist() == [["doubtful", 0], ["needs_votes", 1]]
