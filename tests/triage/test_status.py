import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdjury.model.policy import Policy
from crowdjury.triage.status import neediest, triage

TYPICAL = {
    "confidence": 0.8,
    "difficulty": 0.25,
    "votes": 3,
    "unanimous": False,
    "gold": False,
    "disputed": False,
    "futile": False,
    "target_met": False,
    "available": 5,
    "before": "",
    "least": 1000,
}


def one(team=8, policy=None, **facts):
    row = TYPICAL | facts
    return triage(pd.DataFrame([{"asked": row["votes"]} | row]), policy or Policy(), team).iloc[0]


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
def test_status_and_votes_wanted(facts, status, wanted):
    assert one(**facts)[["status", "wanted"]].tolist() == [status, wanted]


def test_a_vote_is_worth_most_where_doubt_is_high_and_annotators_can_tell():
    assert one(confidence=0.6)["priority"] > one(confidence=0.85)["priority"] > one(confidence=0.95)["priority"] == 0
    assert one(difficulty=0.1)["priority"] > one(difficulty=0.3)["priority"]


def test_priority_is_the_expected_fall_in_brier_score():
    agreed, disputed = 0.8 * 0.75 / 0.65, 0.8 * 0.25 / 0.35
    after = 0.65 * agreed * (1 - agreed) + 0.35 * disputed * (1 - disputed)
    assert one()["priority"] == pytest.approx(0.8 * 0.2 - after)


@given(
    st.floats(0, 1),
    st.floats(0, 1),
    st.integers(0, 12),
    st.integers(0, 8),
    st.sampled_from(["", "settled", "doubtful"]),
)
def test_no_status_flaps_and_nothing_is_asked_past_max_votes(confidence, difficulty, votes, available, before):
    facts = {"confidence": confidence, "difficulty": difficulty, "votes": votes, "available": available}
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
