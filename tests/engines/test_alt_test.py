"""Whether a model can replace the annotators."""

import numpy as np
import pandas as pd
import pytest

from crowdjury.engines.alt_test import compare_with_people
from kit.crowds.labels_models import model, team


def compare(accuracy, n_tasks, seed=0, votes=2):
    crowd = team(seed, votes, n_tasks)
    tables = (table.rename(columns={"label": "answer"}) for table in (crowd.votes, model(seed, crowd, accuracy)))
    return compare_with_people(*tables).loc["model"]


def test_agreements_are_those_worked_by_hand():
    rows = [(1, "ann", "a"), (1, "bob", "a"), (2, "ann", "a"), (2, "bob", "b"), (3, "ann", "b"), (4, "ann", "a")]
    models = pd.DataFrame({"task": [1, 2, 3, 9], "model": "m", "answer": "a"})
    row = compare_with_people(pd.DataFrame(rows, columns=["task", "worker", "answer"]), models).loc["m"]
    assert row[["answers", "agreement", "people_agreement"]].tolist() == [4, 0.75, 0.5]
    assert row["can_replace"] is pd.NA


@pytest.mark.parametrize(("accuracy", "verdict"), [(0.95, True), (0.85, True), (0.5, False)])
def test_a_model_as_good_as_the_annotators_can_replace_them_and_a_poor_one_cannot(accuracy, verdict):
    row = compare(accuracy, 800)
    assert row["can_replace"] == verdict
    assert row["votes_needed"] is pd.NA


def test_too_few_votes_leave_it_open_and_about_as_many_more_as_it_asks_for_decide():
    asked = [compare(0.9, 40, seed)["votes_needed"] for seed in range(9)]
    more = int(pd.Series(asked, dtype="Int64").median())
    decided = [compare(0.9, 40 + 3 * more, seed)["can_replace"] is not pd.NA for seed in range(9)]
    assert 20 < more < 400
    assert sum(decided) >= 6


def test_lone_votes_cannot_decide():
    row = compare(0.95, 500, votes=1)
    assert row["agreement"] > 0.7
    assert np.isnan(row["people_agreement"])
    assert row["can_replace"] is pd.NA


def test_it_takes_any_measure_of_agreement_and_pools_annotators_with_few_tasks():
    rng = np.random.default_rng(0)
    truth, task = rng.uniform(0, 10, 200), np.repeat(np.arange(200), 3)
    votes = pd.DataFrame({"task": task, "worker": np.arange(600) % 100, "answer": rng.normal(truth[task], 1)})
    models = pd.concat(
        pd.DataFrame({"task": range(200), "model": name, "answer": rng.normal(truth, noise)})
        for name, noise in (("close", 0.5), ("far", 3))
    )
    table = compare_with_people(votes, models, lambda first, second: np.exp(-np.abs(first - second)))
    assert table["can_replace"].to_dict() == {"close": True, "far": False}
