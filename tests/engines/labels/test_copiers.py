"""Annotators who copy each other."""

import pandas as pd
import pytest

from crowdjury.engines.labels import infer_labels
from kit.crowds.labels import at_angle, simulate, skills, spoil
from kit.crowds.labels_copiers import SCENARIOS, copying, measure
from kit.crowds.labels_metrics import score
from kit.crowds.labels_sets import load


@pytest.mark.parametrize("name", ["two copy", "two copy on 80% of tasks", "three copy", "one copies the best of nine"])
def test_copiers_are_found_and_cost_no_more_than_they_cost_majority(name):
    figures = pd.DataFrame(measure(SCENARIOS[name](seed, 500)) for seed in range(4)).mean()
    assert figures["reported_pct"] == 100
    assert figures["error_pct"] < figures["majority"] + 1.5
    assert figures["wrong_at_0.9_pct"] < 5 or pd.isna(figures["wrong_at_0.9_pct"])  # no task need be that sure


@pytest.mark.parametrize("n_classes", [2, 4, 40])
def test_copiers_are_named_and_share_one_votes_weight_and_do_not_look_accurate(n_classes):
    votes = copying(0, 500, n_classes=n_classes).votes
    result = infer_labels(votes.assign(worker=votes["worker"].map(dict(enumerate("vwxyz")))))
    (row,) = result.copiers.itertuples()
    assert (row.worker, row.other, row.tasks, row.agreement) == ("v", "w", 500, 1)
    assert 0.55 < row.expected < 0.8
    weight = result.weights.groupby("worker")["weight"].mean()
    assert weight["v"] + weight["w"] == pytest.approx(weight[["x", "y", "z"]].mean(), rel=0.35)
    assert result.workers["accuracy"].to_numpy() == pytest.approx(0.8, abs=0.06)
    assert (result.tasks["votes"] == 5).all()


@pytest.mark.parametrize(
    "crowd",
    [
        SCENARIOS["nobody copies"](0, 1000),
        SCENARIOS["two experts"](0, 1000),
        SCENARIOS["two experts, seven often fooled"](0, 500),
        at_angle(0, degrees=90, n_workers=10),
        simulate(0, spoil(skills(0, 10), "no"), 2000, hard_share=0, class_shares=(0.95, 0.05)),
        simulate(0, spoil(skills(0, 10), "random", share=0.6)),
    ],
    ids=["alike", "experts", "experts among the fooled", "specialists", "always no", "mostly random"],
)
def test_people_who_agree_for_another_reason_are_not_reported(crowd):
    assert infer_labels(crowd.votes).copiers.empty


@pytest.mark.parametrize(("name", "has_copiers", "error_pct"), [("zencrowd_all", False, 15.7), ("duck", True, 17.1)])
def test_real_people_are_discounted_for_misreading_alike_but_not_for_being_right(
    public_data, name, has_copiers, error_pct
):
    votes, truth = load(public_data, name)
    result = infer_labels(votes)
    assert (not result.copiers.empty) == has_copiers
    assert score(result.probabilities, truth)["error_pct"] <= error_pct
