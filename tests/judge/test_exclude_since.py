from datetime import date

import pytest

from crowdjury.errors import UserError
from crowdjury.model.ballots import LATE
from crowdjury.model.policy import make_policy
from kit.builders import annotation, judged, task

EVE, DAY = "2026-02-28T23:59:59.900000Z", "2026-03-01T00:00:00Z"


def voted(*stamps):
    return [
        task(n, [annotation(1, "Y", updated_at=at), annotation(2, "Y", updated_at=at)]) for n, at in enumerate(stamps)
    ]


@pytest.mark.parametrize("day", [date(2026, 3, 1), "2026-03-01"])
def test_one_persons_votes_are_set_aside_from_the_day_on(day):
    judgement = judged(voted(EVE, DAY, "2026-03-01T00:30:00+01:00"), policy={"exclude_since": {"2": day}})
    assert judgement.tasks["votes"].tolist() == [2, 1, 2]
    assert (judgement.set_aside, judgement.spent) == ({LATE: 1}, 6)


def test_an_earlier_vote_stands_when_its_repeat_is_set_aside():
    made = [task(1, [annotation(1, "Y", updated_at=EVE), annotation(1, "N", updated_at=DAY)])]
    assert judged(made, policy={"exclude_since": {1: "2026-03-01"}}).tasks["label"].tolist() == ["Yes"]


def test_votes_without_a_date_and_a_stranger_are_warned_of():
    judgement = judged(voted(""), policy={"exclude_since": {"2": "2026-03-01", "nobody": "2026-03-01"}})
    assert judgement.tasks["votes"].tolist() == [2]
    assert "1 of their answers have no date" in judgement.warnings[0]
    assert "'nobody', who is not among" in judgement.warnings[1]


def test_what_is_no_date_is_refused_with_an_example():
    with pytest.raises(UserError, match=r"exclude_since must be .* 2026-03-01"):
        make_policy({"exclude_since": {"a@example.com": "March"}})
