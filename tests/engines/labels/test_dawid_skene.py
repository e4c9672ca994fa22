import numpy as np
import pandas as pd
import pytest

from crowdjury.engines.labels import infer_labels
from crowdjury.engines.labels.baselines import dawid_skene
from kit.crowds.labels import simulate, skills, spoil
from kit.crowds.labels_metrics import score


def test_one_step_gives_the_posterior_worked_by_hand(monkeypatch):
    monkeypatch.setattr(dawid_skene, "MAX_ITERATIONS", 1)
    votes = pd.DataFrame({"task": [1, 1, 2, 2], "worker": ["ann", "bob"] * 2, "label": ["a", "a", "a", "b"]})
    # The start is 1.5 tasks of class a and 0.5 of b, so the smoothed shares are 2.5 : 1.5.
    if_a = 2.5 * (1.5 + 0.7) / 2.5 * (1 + 0.7) / 2.5
    if_b = 1.5 * (0.5 + 0.3) / 1.5 * (0 + 0.3) / 1.5
    assert infer_labels(votes, "dawid-skene").probabilities.loc[1, "a"] == pytest.approx(if_a / (if_a + if_b))


def test_it_recovers_the_accuracy_of_an_uneven_crowd_on_three_classes():
    crowd = simulate(0, skills(0, 10, easy=0.7, spread=0.25, n_classes=3), 3000, hard_share=0)
    result = infer_labels(crowd.votes, "dawid-skene")
    assert result.workers["accuracy"].sort_index().to_numpy() == pytest.approx(crowd.accuracy, abs=0.04)
    best = score(pd.DataFrame(crowd.oracle().sum(axis=1)), crowd.truth)
    assert score(result.probabilities, crowd.truth)["error_pct"] < best["error_pct"] + 0.5


def test_a_tasks_log_odds_are_its_weights_plus_one_prior_for_all_tasks():
    crowd = simulate(0, spoil(skills(0, 10), "inverted"), 200)
    result = infer_labels(crowd.votes, "dawid-skene")
    votes = result.weights.merge(crowd.votes)
    from_votes = (votes["weight"] * (2 * votes["label"] - 1)).groupby(votes["task"]).sum()
    assert np.ptp(np.log(result.probabilities[1] / result.probabilities[0]) - from_votes) < 1e-9
