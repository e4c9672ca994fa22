"""The file's quality in each kind's own measure, and its words."""

import numpy as np
import pandas as pd
import pytest

from crowdjury import draw_review, infer_answers
from crowdjury.model.review import Quality


@pytest.mark.parametrize(
    ("quality", "words"),
    [
        (Quality(claimed=0.0), "about 0.1% wrong (a claim, not measured: no random answers so far)"),
        (
            Quality(estimate=0.031, low=0.012, high=0.07, sampled=64),
            "3.1% wrong (90% interval 1.2% to 7.0%, from 64 random answers)",
        ),
        (
            Quality(estimate=0, low=0, high=0.47, sampled=3),
            "at most 47.0% wrong (90% interval 0.0% to 47.0%, from 3 random answers)",
        ),
        (
            Quality(estimate=0.01, low=0, high=0.47, sampled=3),
            "at most 47.0% wrong (90% interval 0.0% to 47.0%, from 3 random answers)",
        ),
        (
            Quality(estimate=0.054, low=0, high=0.202, sampled=18),
            "5.4% wrong (90% interval 0.0% to 20.2%, from 18 random answers)",
        ),
        (
            Quality("F1", estimate=0.95, low=0.8, high=1, sampled=24),
            "F1 0.95 (90% interval 0.80 to 1.00, from 24 random answers)",
        ),
        (
            Quality("F1", estimate=1, low=0.9, high=1, sampled=24),
            "F1 at least 0.90 (90% interval 0.90 to 1.00, from 24 random answers)",
        ),
        (
            Quality("RMSE", estimate=0.614, low=0.5, high=1.25, sampled=24),
            "RMSE 0.61 (90% interval 0.50 to 1.25, from 24 random answers)",
        ),
    ],
)
def test_a_figure_says_what_it_rests_on_and_never_claims_perfection(quality, words):
    assert str(quality) == words


def reviewed(kind, answers, truth):
    """Three people give the same answer to each task."""
    rows = [(task, worker, answer) for task, answer in enumerate(answers) for worker in "abc"]
    votes = pd.DataFrame(rows, columns=["task", "worker", "answer"])
    sheet = draw_review(infer_answers(votes, kind), 30)
    result = infer_answers(votes, kind, review=sheet.assign(answer=[truth[task] for task in sheet["task"]]))
    return result.quality


@pytest.mark.slow
def test_options_that_everybody_misses_lower_the_measured_f1():
    answers = [[name] for name in "abc" * 40]
    quality = reviewed("multilabel", answers, [[*answer, "d"] for answer in answers])
    real = 2 * (90 + 2 * 30) / (3 * 90 + 4 * 30)
    assert (quality.measure, quality.rows, quality.sampled) == ("F1", 120, 24)
    assert quality.low < real < quality.high and quality.estimate == pytest.approx(real, abs=0.03)


@pytest.mark.slow
def test_ratings_that_are_off_either_way_get_that_as_their_rmse():
    answers = np.arange(120) % 10
    quality = reviewed("rating", answers, answers + np.random.default_rng(0).choice([-2, 2], 120))
    assert quality.measure == "RMSE" and quality.estimate == pytest.approx(2 * (90 / 120) ** 0.5, rel=0.1)
