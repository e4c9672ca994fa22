"""Confidence follows how dependent a project's votes are."""

import numpy as np
import pandas as pd
import pytest

from crowdjury.engines.labels.tempering import SHARED_ERROR, learnt_tempering, usual_tempering
from crowdjury.engines.labels.votes import encode
from kit.crowds.labels import simulate, skills
from kit.crowds.labels_dependence import confused, independent, measure


def over_usual(crowd):
    votes = encode(crowd.votes, None)
    learnt, usual = (each(votes, SHARED_ERROR).temperature(votes) for each in (learnt_tempering, usual_tempering))
    return np.mean(learnt / usual)


@pytest.mark.parametrize(("n_tasks", "most_open"), [(100, 32), (1000, 20)])
def test_independent_annotators_are_trusted_and_the_trust_holds(n_tasks, most_open):
    figures = pd.DataFrame(measure(independent(seed, n_tasks)) for seed in range(8)).mean()
    assert figures["below_0.9_pct"] < most_open
    assert figures["wrong_at_0.9_pct"] < 4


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
