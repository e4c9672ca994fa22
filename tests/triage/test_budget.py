import numpy as np
import pandas as pd
import pytest

from crowdjury.triage.budget import within_budget
from kit.builders import judged, tasks
from kit.spending import spend


@pytest.mark.parametrize(
    ("left", "granted"),
    [(-2, [0, 0, 0]), (1, [0, 1, 0]), (2, [0, 1, 1]), (3, [1, 1, 1]), (4, [1, 2, 1]), (99, [1, 3, 1])],
)
def test_a_budget_covers_every_task_first_and_then_goes_by_priority(left, granted):
    needs = pd.DataFrame({"wanted": [1, 3, 1], "votes": [2, 0, 0], "priority": [0.04, 0.06, 0.01]})
    assert within_budget(needs, left, reserved=1).tolist() == granted


def test_a_budget_that_covers_min_votes_reserves_them_all():
    statuses = judged(tasks("YNYN", "", "Y"), policy={"budget": 10, "min_votes": 3}, pool=range(1, 9)).statuses
    assert statuses["wanted"].tolist() == [0, 3, 2]


def test_two_votes_a_task_leave_none_unseen_and_close_most():
    judgement, _ = spend(np.random.default_rng(0), size=30, accuracy=[0.9] * 5, policy={"budget": 60})
    assert (judgement.spent, judgement.statuses["votes"].min()) == (60, 1)
    assert judgement.statuses["votes"].max() > 2
    assert judgement.statuses["status"].isin(["settled", "doubtful"]).mean() > 0.5
