from functools import partial

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from crowdjury.engines.labels import infer_labels
from crowdjury.engines.labels.mixture import Objective, fit_mixture
from crowdjury.engines.labels.soft_majority import soft_majority
from crowdjury.engines.labels.votes import encode
from kit.crowds.labels import simulate, skills


@pytest.fixture(scope="module")
def votes():
    return encode(simulate(0, skills(0, 4, n_classes=3), n_tasks=30, votes=(1, 4)).votes, gold={0: 2, 1: 0})


@pytest.mark.parametrize("part", ["of_counts", "of_votes"])
@pytest.mark.parametrize(("n_types", "anchor", "by_type"), [(2, 0.3, True), (2, 0, False), (1, 0, False)])
def test_the_gradient_matches_finite_differences(votes, part, n_types, anchor, by_type):
    majority = soft_majority(votes)
    majority = majority if n_types == 2 else majority.sum(axis=0, keepdims=True)
    objective = Objective(votes, majority, anchor * (votes.per_task > 1), by_type)
    function = objective.of_votes if part == "of_votes" else partial(objective.of_counts, *objective.count(majority))
    point = np.random.default_rng(0).normal(size=objective.size)
    assert function(point)[1] == pytest.approx(approx_fprime(point, lambda x: function(x)[0], 1e-6), abs=1e-4)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_large_project_s_blocks_and_single_precision_change_no_result(n_classes, monkeypatch):
    crowd = simulate(0, skills(0, 12, n_classes=n_classes), n_tasks=500, votes=(1, 6))
    gold = {task: crowd.truth[task] for task in range(0, 500, 25)}
    plain = infer_labels(crowd.votes, gold=gold).probabilities
    monkeypatch.setattr("crowdjury.engines.labels.mixture.BLOCK", 256)
    assert infer_labels(crowd.votes, gold=gold).probabilities.to_numpy() == pytest.approx(plain.to_numpy(), abs=1e-6)
    monkeypatch.setattr("crowdjury.engines.labels.mixture.MANY_VOTES", 0)
    assert infer_labels(crowd.votes, gold=gold).probabilities.to_numpy() == pytest.approx(plain.to_numpy(), abs=2e-3)


def test_the_posterior_is_bayes_rule_applied_vote_by_vote(votes):
    mixture = fit_mixture(votes, soft_majority(votes), anchor=0.3, by_type=True)
    for task in range(votes.n_tasks):
        joint = mixture.shares.copy()
        for worker, label in zip(votes.worker[votes.task == task], votes.label[votes.task == task], strict=True):
            joint *= np.exp(mixture.log_confusion[label, :, :, worker])
        if votes.gold[task] >= 0:
            joint *= np.arange(3) == votes.gold[task]
        assert mixture.posterior[:, :, task] == pytest.approx(joint / joint.sum())
