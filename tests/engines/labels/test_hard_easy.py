"""The default engine, on simulated crowds and on the public sets."""

import numpy as np
import pandas as pd
import pytest

from crowdjury.engines.labels import infer_labels
from crowdjury.engines.labels.hard_easy import ALL_WRONG
from crowdjury.engines.labels.tempering import TRUST_SHAPE
from kit.crowds.labels import at_angle, simulate, skills, spoil
from kit.crowds.labels_metrics import SURE, outcomes, score
from kit.crowds.labels_sets import BINARY, MULTI_CLASS, cut, load
from kit.crowds.labels_simulations import (
    ONE_TYPE,
    TWO_TYPES,
    rare_class_f1,
    rare_positives,
    spoilt_crowd,
    types_and_intervals,
)

pytestmark = pytest.mark.slow


def mean_of(measure, scenario, seeds=3):
    return pd.DataFrame([measure(scenario(seed)) for seed in range(seeds)]).mean()


def error(crowd, engine="hard-easy", gold=None):
    return score(infer_labels(crowd.votes, engine, gold).probabilities, crowd.truth)["error_pct"]


@pytest.mark.parametrize("name", TWO_TYPES)
def test_difficulty_separates_the_types_nearly_as_well_as_the_true_rates_do(name):
    figures = mean_of(types_and_intervals, TWO_TYPES[name])
    assert figures["auc"] > figures["oracle_auc"] - 0.03


def test_a_short_spotless_record_leaves_room_for_doubt():
    rows = [(task, worker, task % 2) for task in range(17) for worker in range(3)]
    workers = infer_labels(pd.DataFrame(rows, columns=["task", "worker", "label"])).workers
    assert workers["accuracy_low"].between(0.8, 0.92).all()  # 17 right of 17 known answers would give 0.89


def test_hard_flags_find_hard_tasks_at_three_to_seven_votes():
    figures = mean_of(types_and_intervals, TWO_TYPES["3 to 7 votes, 3,000 tasks"])
    assert figures["recall"] >= 0.45
    assert figures["precision"] >= 0.65


@pytest.mark.parametrize("name", ONE_TYPE)
def test_almost_nothing_is_flagged_when_all_tasks_are_alike(name):
    assert mean_of(types_and_intervals, ONE_TYPE[name])["flagged_pct"] <= 2


@pytest.mark.parametrize(
    "scenario", [TWO_TYPES["5 votes"], TWO_TYPES["20 votes, 30% random"], ONE_TYPE["2 to 10 votes"]]
)
def test_accuracy_intervals_cover_about_nine_workers_in_ten(scenario):
    assert 85 <= mean_of(types_and_intervals, scenario, seeds=5)["interval_cover_pct"] <= 97


def test_few_votes_do_not_make_a_task_difficult():
    tasks = infer_labels(simulate(0, skills(0), 3000, votes=(2, 10)).votes).tasks
    assert np.ptp(tasks.groupby("votes")["difficulty"].mean()) < 0.04


def test_each_workers_accuracy_on_each_type_is_recovered():
    crowd = at_angle(0, degrees=75, n_workers=30)
    workers = infer_labels(crowd.votes).workers.sort_index()
    assert workers[["accuracy_easy", "accuracy_hard"]].to_numpy() == pytest.approx(crowd.rates[:, :, 0], abs=0.08)


@pytest.mark.parametrize("seed", range(3))
def test_accuracy_lies_between_the_accuracies_on_the_two_types(seed):
    workers = infer_labels(simulate(seed, skills(seed, 60, spread=0.1), n_tasks=40, votes=(1, 5)).votes).workers
    by_type = workers[["accuracy_easy", "accuracy_hard"]]
    assert workers["accuracy"].between(by_type.min(axis=1), by_type.max(axis=1)).all()


@pytest.mark.parametrize(("degrees", "n_workers"), [(0, 10), (60, 20), (90, 20)])
def test_it_keeps_up_with_the_better_of_te_and_te_split(degrees, n_workers):
    crowd = at_angle(0, degrees, n_workers, n_tasks=2000)
    assert error(crowd) < min(error(crowd, "te"), error(crowd, "te-split")) + 1


def test_rare_positives_survive_annotators_who_always_say_no():
    figures = mean_of(rare_class_f1, lambda seed: rare_positives(seed, accuracy=0.9, votes=5))
    assert figures["hard-easy"] > max(figures["dawid-skene"] - 0.02, figures["te"] + 0.2)


@pytest.mark.parametrize("kind", ["random", "inverted"])
def test_bad_annotators_come_last_and_cost_less_than_they_cost_majority(kind):
    clean, spoilt = (mean_of(spoilt_crowd, TWO_TYPES[name]) for name in ("5 votes", f"5 votes, 30% {kind}"))
    assert (spoilt - clean)["hard-easy"] < (spoilt - clean)["majority"] / 2
    assert spoilt["spoilt_last_pct"] == 100


def test_a_vote_weighs_what_its_worker_tells():
    rates = skills(0, 10)
    rates[0], rates[1], rates[2] = 1 - rates[0], 0.5, [1, 0]
    weight = infer_labels(simulate(0, rates).votes).weights.groupby("worker")["weight"].mean()
    assert weight[0] < -0.5
    assert weight[[1, 2]].abs().max() < 0.3
    assert weight[3:].min() > 0.5


def test_a_tasks_log_odds_before_softening_are_its_weights_plus_one_prior_for_all_tasks():
    votes = simulate(0, skills(0)).votes
    result = infer_labels(votes)
    weighted = result.weights.merge(votes)
    total = (weighted["weight"] * (2 * weighted["label"] - 1)).groupby(weighted["task"]).sum()
    before_the_cap = result.probabilities - ALL_WRONG / 2
    assert total.std() > 1
    softened = np.log(before_the_cap[1] / before_the_cap[0])
    log_odds = np.sign(softened) * TRUST_SHAPE * np.expm1(softened.abs() / TRUST_SHAPE)
    assert np.ptp(log_odds - total) < 1e-3


def test_gold_rescues_a_project_in_which_most_annotators_invert():
    crowd = simulate(0, spoil(skills(0, 10), "inverted", share=0.6), 500)
    assert error(crowd) > 80
    assert error(crowd, gold=dict(enumerate(crowd.truth[:20]))) < 20


def test_a_new_project_is_careful_and_grows_surer_as_its_annotators_agree():
    def confidence(n_tasks):
        rows = [(task, worker, task % 2) for task in range(n_tasks) for worker in "abc"]
        votes = pd.DataFrame(rows, columns=["task", "worker", "label"]).astype({"label": pd.CategoricalDtype([0, 1])})
        return infer_labels(votes).tasks["confidence"].min()

    assert 0.75 < confidence(1) < 0.9 < confidence(10) < confidence(100) < 1


def test_many_lone_votes_prove_nothing_about_their_annotators():
    assert infer_labels(simulate(0, skills(0, 5), 1000, votes=1).votes).tasks["confidence"].max() < 0.87


def test_one_more_vote_barely_moves_the_other_tasks():
    votes = simulate(0, skills(0, 20), 1000, votes=4).votes.sample(frac=1, random_state=0)
    before = infer_labels(votes).probabilities
    for row in range(8):
        after = infer_labels(votes.drop(votes.index[row])).probabilities
        assert (after - before).drop(votes["task"].iloc[row]).abs().max(axis=None) < 0.02


def public_scores(data, names, engine="hard-easy"):
    sets = {name: load(data, name) for name in names}
    return pd.DataFrame(
        {name: score(infer_labels(v, engine).probabilities, truth) for name, (v, truth) in sets.items()}
    ).T


def test_it_is_accurate_and_calibrated_on_the_public_binary_sets(public_data):
    scores = public_scores(public_data, BINARY)
    assert (scores["error_pct"] <= public_scores(public_data, BINARY, "majority")["error_pct"] + 1.5).all()
    means = scores.mean()
    assert means["error_pct"] <= 13.3
    assert means["log_loss"] <= 0.325
    assert means["sure_wrong_pct"] <= 5
    assert means["sure_pct"] >= 33


def test_it_is_accurate_and_calibrated_on_the_public_multi_class_sets(public_data):
    means = public_scores(public_data, MULTI_CLASS).mean()
    assert means["error_pct"] <= 16.2
    assert means["log_loss"] <= 0.515
    assert means["sure_wrong_pct"] <= 3


@pytest.mark.parametrize("names", [BINARY, MULTI_CLASS], ids=["binary", "multi-class"])
def test_sure_verdicts_hold_on_the_public_sets_with_three_votes_a_task(public_data, names):
    sets = (load(public_data, name) for name in names)
    tasks = pd.concat(outcomes(infer_labels(cut(votes, 3)).probabilities, truth) for votes, truth in sets)
    sure = tasks[tasks["confidence"] >= SURE]
    assert len(sure) > 100
    assert sure["credit"].mean() >= 0.96
