"""Confidence follows how dependent a project's votes are."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import gamma

from crowdjury.engines.labels import infer_labels
from crowdjury.engines.labels.tempering import SHARED_ERROR, TRUST_SHAPE, learnt_tempering, softened, usual_tempering
from crowdjury.engines.labels.votes import encode
from kit.crowds.labels import simulate, skills, spoil
from kit.crowds.labels_dependence import BUILT_TO_BREAK, confused, independent, measure
from kit.crowds.labels_metrics import score


def over_usual(crowd):
    votes = encode(crowd.votes, None)
    learnt, usual = (each(votes, SHARED_ERROR).temperature(votes) for each in (learnt_tempering, usual_tempering))
    return np.mean(learnt / usual)


@pytest.mark.parametrize(("n_tasks", "most_open"), [(100, 32), (1000, 20)])
def test_independent_annotators_are_trusted_and_the_trust_holds(n_tasks, most_open):
    figures = pd.DataFrame(measure(independent(seed, n_tasks)) for seed in range(8)).mean()
    assert figures["below_0.9_pct"] < most_open
    assert figures["wrong_at_0.9_pct"] < 4


@pytest.mark.parametrize("n_classes", [5, 10])
def test_a_team_of_three_with_two_who_guess_is_sure_of_little_since_no_vote_shows_who_knows(n_classes):
    rates = spoil(skills(0, 3, easy=0.8, spread=0, n_classes=n_classes), "random", share=2 / 3)
    for seed in range(4):
        confidence = infer_labels(simulate(seed, rates, 100, votes=3, hard_share=0).votes).tasks["confidence"]
        assert confidence.mean() < 0.65 and confidence.max() < 0.9


def test_a_crowd_that_confuses_classes_together_is_trusted_less():
    assert over_usual(confused(0, 500)) > 1.3


@pytest.mark.parametrize(
    "crowd",
    [
        simulate(0, skills(0)),
        simulate(0, skills(0, 6, easy=0.8), votes=3, hard_share=0),
        simulate(0, skills(0, 6, easy=0.75, spread=0.24), votes=6, hard_share=0),
    ],
    ids=["hard and easy tasks", "three votes cannot tell", "unequal annotators could hide it"],
)
def test_other_crowds_keep_the_usual_tempering(crowd):
    assert over_usual(crowd) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("lead", [0, 0.5, 3, 12])
def test_softened_odds_are_the_mean_over_how_far_a_tasks_votes_can_be_trusted(lead):
    trust = gamma(TRUST_SHAPE, scale=1 / TRUST_SHAPE)
    assert softened(np.array(lead)) == pytest.approx(trust.expect(lambda each: np.exp(-each * lead)))
    assert softened(np.array(lead), independence=1) == pytest.approx(np.exp(-lead))


@pytest.mark.parametrize("name", ["a team of three, with hard tasks", "100 classes that look alike in pairs"])
def test_softening_changes_no_verdict_and_lowers_every_clear_confidence(name, monkeypatch):
    crowd = BUILT_TO_BREAK[name](0)
    soft = infer_labels(crowd.votes)
    monkeypatch.setattr("crowdjury.engines.labels.tempering.TRUST_SHAPE", 1e6)
    plain = infer_labels(crowd.votes)
    assert soft.tasks["label"].equals(plain.tasks["label"])
    assert (soft.tasks["confidence"] < plain.tasks["confidence"])[plain.tasks["confidence"].between(0.9, 0.99)].all()
    soft_loss, plain_loss = (score(each.probabilities, crowd.truth)["log_loss"] for each in (soft, plain))
    assert soft_loss < plain_loss + 0.01
