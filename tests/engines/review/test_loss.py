import numpy as np
import pandas as pd
import pytest

from crowdjury.engines.review import assess, measure_loss, plan_review

TASKS = 300
EVERY = np.ones(TASKS, bool)


def regions(seed, lost=0.3):
    """The engine claims that a tenth of the items are lost."""
    rng = np.random.default_rng(seed)
    size = 2 + rng.poisson(8, TASKS)
    return pd.DataFrame({"loss": size / 10, "size": size, "real_loss": rng.binomial(size, lost), "real_size": size})


def ratings(seed):
    squares = np.random.default_rng(seed).normal(0, 2, TASKS) ** 2
    return pd.DataFrame({"loss": 1.0, "size": 1.0, "real_loss": squares, "real_size": 1.0})


def measured(losses, seed=0, is_share=True, skipped=0):
    """The measurement after 30 draws, and the real ratio."""
    verdicts = losses.assign(task=range(TASKS), confidence=0.5)
    draws = plan_review(assess(verdicts), 30, seed=seed).assign(done=True)
    told = verdicts["task"].isin(draws["task"][skipped:])
    verdicts = verdicts.assign(wrong=(losses["real_loss"] > 0).astype(float))
    verdicts.loc[~told, "wrong"] = np.nan
    found = measure_loss(assess(verdicts, draws), EVERY, losses["real_size"][told].sum(), is_share)
    return found, losses["real_loss"][~told].sum() / losses["real_size"].sum()


@pytest.mark.slow
@pytest.mark.parametrize(("world", "is_share"), [(regions, True), (ratings, False)])
def test_the_interval_holds_a_loss_that_is_far_over_the_claim(world, is_share):
    runs = [measured(world(seed), seed, is_share) for seed in range(30)]
    low, estimate, high, claimed, real = np.array([(*found.interval, found.claimed, real) for found, real in runs]).T
    assert np.mean((low <= real) & (real <= high)) >= 0.8
    assert estimate.mean() == pytest.approx(real.mean(), rel=0.12)
    assert (claimed < low).mean() > 0.9


def test_a_spotless_sample_does_not_show_a_spotless_file():
    low, _, high = measured(regions(0, lost=0))[0].interval
    assert low == 0 and 0.02 < high < 0.1


def test_skips_widen_the_interval_at_both_ends():
    (low, _, high), (lower, _, higher) = (measured(regions(0), skipped=count)[0].interval for count in (0, 8))
    assert lower < low - 0.02 and higher > high + 0.1


def test_without_answers_there_is_only_the_claim():
    review = assess(regions(0).assign(task=range(TASKS), confidence=0.5))
    assert measure_loss(review, EVERY, 0, True) == (pytest.approx(0.1), None)
