import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from crowdjury.engines.orders import infer_orders
from crowdjury.engines.orders.chains import Chains
from crowdjury.engines.orders.leaderboard import leaderboard
from kit.crowds.sets import SCENARIOS, ordering
from kit.crowds.sets_metrics import score


def table(*answers):
    return pd.DataFrame({"task": 0, "worker": range(len(answers)), "answer": answers})


def test_a_chain_gives_the_likelihood_and_the_means_that_sampling_gives():
    mean, chains = np.array([0.5, 0.8, 0, -0.3]), Chains(np.arange(4), 1)
    prior = np.stack([np.ones(4), mean])[:, :, None]
    for _ in range(5):
        message, terms = chains.sweep(prior)
    draws = np.random.default_rng(0).normal(mean, 1, (200_000, 4))
    in_order = (np.diff(draws) < 0).all(axis=1)
    precision, pull = (prior + message)[:, :, 0]
    assert np.exp(terms.sum()) == pytest.approx(in_order.mean(), rel=0.03)
    assert pull / precision == pytest.approx(draws[in_order].mean(axis=0), abs=0.03)


@pytest.mark.parametrize(
    ("name", "gain"), [("5 items", 0), ("5 items, two spammers", 0.05), ("5 items, three idle", 0.1)]
)
def test_it_beats_borda_and_is_right_when_sure(name, gain):
    found = score(SCENARIOS[name](1))
    assert found["ours"] > found["plain"] + gain
    assert found["right_when_sure"] > 0.9


def test_whoever_submits_the_order_shown_is_found_out():
    crowd = ordering(0, idle=2, tasks=100)
    untouched = infer_orders(crowd.votes, shown=crowd.shown).workers["untouched"]
    assert untouched[[0, 1]].min() > 0.6
    assert untouched.drop([0, 1]).max() < 0.1


def test_an_order_shown_that_is_often_right_can_be_kept():
    crowd = ordering(0, noise=0.1, tasks=100)
    shown = {task: order if task % 2 else order[::-1] for task, order in crowd.truth.items()}
    result = infer_orders(crowd.votes, shown=shown)
    assert result.workers["untouched"].mean() < 0.1
    assert result.tasks["confidence"][1::2].mean() > 0.9


def test_each_item_goes_to_the_bucket_that_most_chose_and_is_ordered_there():
    votes = table(
        {"good": ["b", "a"], "bad": ["c"]}, {"good": ["b", "a", "d"], "bad": ["c"]}, {"good": ["b"], "bad": ["c", "a"]}
    )
    assert infer_orders(votes).tasks.loc[0, "answer"] == {"good": ["b", "a"], "bad": ["c"]}


@pytest.mark.parametrize(
    ("answer", "why"), [("ab", "a list of items"), (["a", "a"], "each item once"), ([*range(101)], "limit of 100")]
)
def test_what_is_no_order_is_refused(answer, why):
    with pytest.raises(ValueError, match=why):
        infer_orders(table(answer))


@pytest.mark.parametrize("size", [3, 12])
def test_models_that_are_equally_good_seldom_seem_to_differ_however_long_the_orders(size):
    """Were an order's pairs independent votes, a 90% claim would be false far more often with 12 items than with 3."""
    rng, sure = np.random.default_rng(0), []
    for _ in range(60):
        orders = pd.DataFrame(
            [(task, item) for task in range(20) for item in rng.permutation(size)], None, ["task", "item"]
        )
        items, pairs = leaderboard(orders.assign(level=orders.index))
        sure.append(
            [(pairs["confidence"] > 0.95).mean(), (items["score"].abs() > norm.ppf(0.95) * items["score_sd"]).mean()]
        )
    assert np.mean(sure, axis=0) == pytest.approx(0.1, abs=0.05)
