"""The rating engine, on hand-made tables, simulated crowds and real votes."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from crowdjury.engines.ratings import habits, infer_ratings
from kit.crowds.ratings import SCENARIOS, public_set, score, simulate
from kit.crowds.ratings_stress import STRESS


def table(rows):
    return pd.DataFrame(rows, columns=["task", "worker", "answer"])


def one_task(*answers):
    return table([("t", worker, answer) for worker, answer in enumerate(answers)])


def mean_score(name):
    return pd.DataFrame(score(SCENARIOS[name](seed)) for seed in range(4)).mean()


@pytest.fixture(scope="module")
def crowd():
    return simulate(0, n_tasks=300, n_workers=8, votes=4, offsets=0.7, noises=0.4, levels=0.3)


@pytest.mark.parametrize("name", [name for name in SCENARIOS if name.startswith("all alike")])
def test_it_is_as_good_as_the_mean_when_annotators_are_all_alike(name):
    figures = mean_score(name)
    assert figures["rmse"] <= 1.005 * figures["rmse_of_mean"]
    assert figures["hard_pct"] < 1


@pytest.mark.parametrize("name", ["offsets differ", "noises differ", "all three differ"])
def test_it_beats_the_mean_when_annotators_differ(name):
    figures = mean_score(name)
    assert figures["rmse"] < 0.93 * figures["rmse_of_mean"]
    assert figures["converged"] == 1


@pytest.mark.parametrize("name", ["all alike", "all alike, 2 votes", "tasks differ", "all three differ"])
def test_interval_confidence_and_difficulty_hold_as_often_as_they_say(name):
    figures = mean_score(name)
    assert 87 <= figures["cover_pct"] <= 95
    assert figures["confidence_pct"] == pytest.approx(figures["right_pct"], abs=4)
    assert figures["difficulty_pct"] == pytest.approx(figures["missed_pct"], abs=4)


def test_it_is_accurate_and_calibrated_on_real_votes(public_data):
    figures = score(public_set(public_data, "movie_reviews"))
    assert figures["rmse"] <= 0.55
    assert figures["cover_pct"] >= 85
    assert figures["confidence_pct"] == pytest.approx(figures["right_pct"], abs=3)


@pytest.mark.parametrize("tolerance", [None, 10])
@pytest.mark.parametrize("votes", [10, 5, 3])
def test_real_votes_that_are_mostly_zero_do_not_capture_it(public_data, votes, tolerance):
    crowd = public_set(public_data, "snow_joy")
    figures = score(crowd.with_votes(votes, seed=0), tolerance)
    assert figures["rmse"] <= 1.05 * figures["rmse_of_mean"]
    assert figures["cover_pct"] >= 80
    assert figures["confidence_pct"] <= figures["right_pct"] + 5


@pytest.mark.parametrize("name", STRESS)
def test_a_crowd_built_to_break_it_leaves_it_about_as_good_as_the_mean_or_better(name):
    figures = score(STRESS[name](0))
    assert figures["rmse"] <= 1.05 * figures["rmse_of_mean"]


@pytest.mark.parametrize(
    "name", ["70% always say 0", "all say 0 half the time", "60% copy a poor source", "honest, most truths 0"]
)
def test_intervals_widen_where_the_crowd_does_not_fit_the_model(name):
    figures = score(STRESS[name](0))
    assert figures["cover_pct"] >= 84
    assert figures["sure_pct"] == 0 or figures["sure_right_pct"] >= 85


@pytest.mark.parametrize("name", ["70% always say 0", "40% answer at random", "30% reverse the scale"])
def test_those_whose_answers_do_not_follow_the_tasks_get_no_weight(name):
    crowd, count = STRESS[name](0), int(name[0])
    result = infer_ratings(crowd.votes)
    weights = result.weights.groupby("worker")["weight"].sum()
    assert weights.index[weights == 0].tolist() == list(range(count))
    assert set(result.workers.index[-count:]) == set(range(count))


def test_a_task_that_only_constant_people_answered_gets_the_usual_answer_and_little_confidence():
    votes = pd.concat([STRESS["40% always say 0"](0).votes, table([(-1, worker, 0) for worker in range(4)])])
    task = infer_ratings(votes).tasks.loc[-1]
    assert task["low"] < 1 < 4 < task["answer"] < 6 < 9 < task["high"]
    assert task["confidence"] < 0.4


def test_high_votes_among_many_zeros_are_no_typing_slips():
    votes = table([(task, worker, 100 * (worker == task % 5)) for task in range(20) for worker in range(5)])
    assert infer_ratings(votes, tolerance=1).tasks["answer"].to_numpy() == pytest.approx(20)


def test_each_workers_offset_and_noise_are_recovered(crowd):
    found, true = infer_ratings(crowd.votes).workers.sort_index(), crowd.workers
    assert found["offset"].to_numpy() == pytest.approx(true["offset"] - true["offset"].mean(), abs=0.3)
    assert found["noise"].to_numpy() == pytest.approx(true["noise"], rel=0.2, abs=0.2)


def test_the_order_of_rows_changes_nothing_even_with_repeated_votes(crowd):
    votes = pd.concat([crowd.votes, crowd.votes[:50].assign(answer=3.0)])
    first, second = infer_ratings(votes), infer_ratings(votes.sample(frac=1, random_state=0))
    for name in ("tasks", "workers", "weights"):
        assert_frame_equal(getattr(first, name), getattr(second, name), check_exact=True)


def test_the_names_of_workers_change_nothing(crowd):
    renamed = crowd.votes.assign(worker=crowd.votes["worker"].map(lambda worker: f"w{7 - worker}"))
    assert_frame_equal(infer_ratings(renamed).tasks, infer_ratings(crowd.votes).tasks)


@pytest.mark.parametrize(("scale", "shift"), [(1.8, 32), (1e-6, 0), (1e6, -1e9)])
def test_a_change_of_units_changes_only_the_units(crowd, scale, shift):
    converted = infer_ratings(crowd.votes.assign(answer=crowd.votes["answer"] * scale + shift)).tasks
    converted[["answer", "low", "high"]] = (converted[["answer", "low", "high"]] - shift) / scale
    converted["loss"] /= scale**2  # a squared error
    assert_frame_equal(converted, infer_ratings(crowd.votes).tasks)


@pytest.mark.parametrize(
    ("answers", "tolerance"), [([1, 3, 5], 1), ([0, 10], 1), ([0, 40, 100], 10), ([0.1, 0.6], 0.05), ([250], 25)]
)
def test_the_default_tolerance_is_one_star_or_a_tenth_of_the_span(answers, tolerance):
    votes = table([(task, "ann", answer) for task, answer in enumerate(answers)])
    assert infer_ratings(votes).tolerance == pytest.approx(tolerance)


def test_a_lone_vote_stands_with_modest_confidence_and_agreement_raises_it():
    lone, unanimous = (infer_ratings(one_task(*[4] * count)).tasks.loc["t"] for count in (1, 4))
    assert lone["answer"] == unanimous["answer"] == pytest.approx(4)
    assert 0.5 < lone["confidence"] < 0.7 < unanimous["confidence"] < 0.99
    assert lone["low"] < unanimous["low"] < 4


def test_no_votes_give_empty_tables_with_every_column(crowd):
    full, empty = infer_ratings(crowd.votes), infer_ratings(table([]))
    for name in ("tasks", "workers", "weights"):
        assert getattr(empty, name).empty
        assert list(getattr(empty, name)) == list(getattr(full, name))


@pytest.mark.parametrize("answers", [(5, 5, 500), (5, 500), (4, 5, 6, -500)])
def test_a_typing_slip_has_no_weight(answers):
    result = infer_ratings(one_task(*answers))
    assert result.tasks.loc["t", "answer"] == pytest.approx(5, abs=0.01)
    assert result.weights["weight"].iloc[-1] == 0
    assert result.tolerance == 1


def test_a_typing_slip_harms_neither_other_tasks_nor_its_workers_noise():
    votes = simulate(0, n_tasks=60, n_workers=4, votes=2, whole=True).votes
    slipped = infer_ratings(votes.assign(answer=votes["answer"].mask(votes.index == 0, 500)))
    without = infer_ratings(votes[1:])
    assert slipped.tasks["answer"].to_numpy() == pytest.approx(without.tasks["answer"])
    assert slipped.workers["noise"].to_dict() == pytest.approx(without.workers["noise"].to_dict())


def test_a_task_far_noisier_than_the_rest_is_hard():
    votes = pd.concat([simulate(0, votes=5, levels=0.3).votes, one_task(1, 2, 9, 10, 5)])
    tasks = infer_ratings(votes).tasks
    assert tasks.loc["t", "hard"]
    assert tasks.loc["t", "difficulty"] > 0.5 > tasks["difficulty"].median()


def test_gold_overrules_the_votes_and_needs_none():
    tasks = infer_ratings(one_task(2, 3), gold={"t": 5, "new": 1}).tasks
    assert tasks[["answer", "low", "high", "confidence", "votes"]].T.to_dict("list") == {
        "new": [1, 1, 1, 1, 0],
        "t": [5, 5, 5, 1, 2],
    }


def test_gold_corrects_a_crowd_that_is_too_high_as_a_whole():
    crowd = simulate(0)
    tasks = infer_ratings(crowd.votes.assign(answer=crowd.votes["answer"] + 2), gold=crowd.truth[:30]).tasks
    assert abs((tasks["answer"] - crowd.truth).mean()) < 0.3


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    rows=st.lists(st.tuples(st.integers(0, 5), st.integers(0, 4), st.sampled_from([0, 1, 2.5, 5, 500])), max_size=25),
    gold=st.dictionaries(st.integers(0, 6), st.integers(0, 5), max_size=2),
)
@example(rows=[(0, 0, 5), (0, 1, 0), (1, 0, 2.5)], gold={1: 2})
def test_any_small_table_gives_proper_intervals_and_probabilities(rows, gold):
    result = infer_ratings(table(rows), gold)
    tasks, workers = result.tasks, result.workers
    assert set(tasks.index) == {row[0] for row in rows} | set(gold)
    assert tasks["answer"].between(tasks["low"], tasks["high"]).all()
    assert tasks[["confidence", "difficulty"]].stack().between(0, 1).all()
    assert workers["accuracy"].between(workers["accuracy_low"], workers["accuracy_high"]).all()


def test_a_fit_that_runs_out_of_iterations_says_so(crowd, monkeypatch):
    monkeypatch.setattr(habits, "MAX_ITERATIONS", 2)
    assert not infer_ratings(crowd.votes).converged


@pytest.mark.parametrize(
    ("votes", "options", "message"),
    [
        (one_task(1).drop(columns="answer"), {}, "no column 'answer': it needs task, worker and answer"),
        (one_task(1, None), {}, "'answer' is empty in 1 of 2 rows"),
        (one_task(1, "five"), {}, "answer 'five' is not a number"),
        (one_task(np.inf), {}, "answer inf is not a number"),
        (one_task(1), {"gold": {"t": "x"}}, "gold 'x' is not a number"),
        (one_task(1), {"tolerance": 0}, "above 0"),
    ],
)
def test_bad_input_is_refused_with_its_cause(votes, options, message):
    with pytest.raises(ValueError, match=message):
        infer_ratings(votes, **options)
