"""Annotators whose skill changes with time."""

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from crowdjury.engines.labels import infer_labels
from kit.crowds.labels import with_copiers
from kit.crowds.labels_drift import SCENARIOS, drifting

START = pd.Timestamp("2026-01-01", tz="UTC")


@pytest.mark.parametrize("n_classes", [2, 30])
def test_someone_who_stops_caring_is_reported_and_their_later_votes_weigh_less(n_classes):
    result = infer_labels(drifting(0, 1000, votes=5, n_classes=n_classes).votes)
    (row,) = result.changes.itertuples()
    assert (row.worker, row.since + row.votes) == (0, 1000)
    assert row.since == pytest.approx(500, abs=60)
    assert (row.accuracy_before, row.accuracy_since) == pytest.approx((0.8, 0.55), abs=0.07)
    weights = result.weights.query("worker == 0").set_index("task")["weight"]
    assert weights[600:].mean() < weights[:400].mean() - 0.5


@pytest.mark.parametrize("name", ["nobody changes", "tasks get harder for all", "tie-breaks come last"])
def test_almost_nobody_is_reported_when_no_one_annotator_has_changed(name):
    assert sum(len(infer_labels(SCENARIOS[name](seed, 600).votes).changes) for seed in range(6)) <= 1


@pytest.mark.parametrize("written", [lambda dates: dates, lambda dates: dates.map(pd.Timestamp.isoformat, "ignore")])
def test_times_may_be_dates_or_text_with_gaps_and_in_any_order(written):
    votes = drifting(0, 1000, votes=5).votes
    dates = (START + pd.to_timedelta(votes["time"], unit="h")).mask(votes["task"] < 20)
    changes = infer_labels(votes.assign(time=written(dates)).sample(frac=1, random_state=0)).changes
    assert changes["since"].tolist() == [START + pd.Timedelta(hours=infer_labels(votes).changes["since"][0])]


@pytest.mark.parametrize("time", ["soon", None, 7])
def test_a_time_column_that_orders_nothing_changes_nothing(time):
    votes = drifting(0, 300).votes
    result = infer_labels(votes.assign(time=time))
    assert result.changes.empty
    assert_frame_equal(result.tasks, infer_labels(votes.drop(columns="time")).tasks)


def test_a_change_and_copiers_are_found_together():
    crowd = drifting(0, 1500, votes=5, later=0.4)
    crowd.votes["worker"] = 4 - crowd.votes["worker"]
    result = infer_labels(with_copiers(0, crowd).votes)
    assert result.changes["worker"].tolist() == [4]
    assert result.copiers[["worker", "other"]].to_numpy().tolist() == [[0, 1]]


def test_no_votes_may_have_a_time_column():
    assert infer_labels(pd.DataFrame(columns=["task", "worker", "label", "time"])).changes.empty
