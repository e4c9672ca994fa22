"""Models that have seen the votes, through the Python interface."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy.optimize import approx_fprime

from crowdjury import infer_answers, infer_labels, infer_ranking
from crowdjury.engines.leaks import _Mixture, are_fair
from kit.crowds import pairs
from kit.crowds.leaks import CROWDS, HONEST, LEAKY, team
from kit.crowds.pairs_models import KINDS, answers_of, trained_on

pytestmark = pytest.mark.slow


def test_an_answer_is_fair_only_if_it_is_dated_before_every_vote_on_its_task():
    votes = pd.DataFrame(
        {"task": [*"aabbcd"], "time": ["2026-01-03", "2026-01-04", "2026-01-01", "2026-01-04", "", "2026-01-03"]}
    )
    models = pd.DataFrame({"task": [*"abcde"], "time": ["2026-01-02T23:00:00Z"] * 3 + ["", ""]})
    assert are_fair(models, votes).tolist() == [True, False, False, False, True]


@pytest.mark.parametrize(
    ("crowd", "leaky"),
    [
        ("2 votes", ["majority", "first vote"]),
        ("5 votes", ["majority", "first vote"]),
        ("a third on a tie", ["majority", "majority, noisy"]),
        ("1 to 3 votes", ["majority", "first vote", "majority, noisy", "half copied", "trained"]),
        ("1 to 3, 30 classes", ["majority", "majority, noisy"]),
        ("an unequal pair", ["majority", "first vote"]),
    ],
)
def test_models_that_repeat_the_votes_earn_nothing_and_a_very_good_one_beside_them_loses_nothing(crowd, leaky):
    crowd = CROWDS[crowd](1)
    honest = HONEST["97% right"](1, crowd).assign(model="honest")
    every = pd.concat([honest, *(LEAKY[name](1, crowd).assign(model=name) for name in leaky)])
    alone, beside = (infer_labels(crowd.votes, models=table) for table in (honest, every))
    assert beside.models.loc[leaky, "weight"].eq(0).all() and not beside.models.loc[leaky, "can_replace"].any()
    assert beside.models.at["honest", "weight"] == pytest.approx(alone.models.at["honest", "weight"])
    assert beside.models.at["honest", "weight"] > 0.5
    assert (beside.tasks["confidence"] < alone.tasks["confidence"] + 1e-3).all()


@pytest.mark.parametrize("name", ["majority", "majority, noisy"])
def test_with_one_vote_everywhere_an_undated_model_makes_nothing_surer_and_outvotes_nobody(name):
    crowd = team(0, 1)
    alone, result = infer_labels(crowd.votes), infer_labels(crowd.votes, models=LEAKY[name](0, crowd))
    assert result.models[["weight", "leak_check"]].to_numpy().tolist() == [[0, "unclear"]]
    assert (result.tasks["confidence"] < alone.tasks["confidence"] + 1e-3).all()
    assert result.tasks["label"].equals(alone.tasks["label"])


def test_a_retrained_model_is_weighed_only_where_it_answered_before_the_votes():
    crowd = team(0, 2)
    votes, is_new = crowd.votes.assign(time=1), np.arange(600) >= 400
    fair = HONEST["85% right"](0, crowd)[is_new].assign(time=0)
    both = pd.concat([fair, LEAKY["majority"](0, crowd)[~is_new].assign(time=2)])
    expected, result = (infer_labels(votes, models=table) for table in (fair, both))
    assert_frame_equal(result.tasks, expected.tasks)
    assert result.models.at["model", "leak_check"] == "failed"
    assert result.models.at["model", "agreement"] == expected.models.at["model", "agreement"]
    assert result.models.at["model", "weight"] == expected.models.at["model", "weight"] > 0.5


def test_dates_do_not_save_a_model_that_plainly_repeats_the_votes():
    crowd = team(0, 3)
    result = infer_labels(crowd.votes.assign(time=1), models=LEAKY["majority"](0, crowd).assign(time=0))
    assert result.models[["weight", "leak_check"]].to_numpy().tolist() == [[0, "misdated"]]


@pytest.mark.parametrize("votes", [1, 3])
@pytest.mark.parametrize("kind", KINDS)
def test_a_model_that_repeats_the_verdicts_changes_no_ranking(kind, votes):
    rng = np.random.default_rng(0)
    project = KINDS[kind](rng, pairs.crowd(rng, 5), votes)
    alone = infer_ranking(project.votes, per_task=True)
    models = alone.tasks[["side"]].reset_index().assign(model="retrained")
    result = infer_ranking(project.votes, per_task=project.per_task, models=models)
    assert_frame_equal(result.tasks, infer_ranking(project.votes, per_task=project.per_task).tasks)
    assert not result.models["can_replace"].any()


def test_a_model_that_learnt_the_ranking_from_the_votes_does_not_make_it_surer_than_it_is():
    claimed, wrong = [], []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        project = KINDS["recurring"](rng, pairs.crowd(rng, 5), 2)
        models = pd.concat([trained_on(rng, project).assign(model="all"), trained_on(rng, project, share=0.5)])
        result = infer_ranking(project.votes, models=models)
        assert result.models.loc["all", ["weight", "leak_check"]].tolist() == [0, "failed"]
        sure = result.tasks["confidence"] >= 0.9
        claimed.append(1 - result.tasks["confidence"][sure].mean())
        wrong.append((result.tasks["side"] != project.side)[sure].mean())
    assert np.mean(wrong) < np.mean(claimed) + 0.02


def test_an_answer_on_a_new_task_is_not_fair_if_its_pair_had_votes_already():
    rng = np.random.default_rng(0)
    project = pairs.one_off(rng, pairs.crowd(rng, 5), 200, 1)
    again = project.votes.assign(task=project.votes["task"] + 200, model="retrained")
    result = infer_ranking(project.votes.assign(time=1), models=again.drop(columns="worker").assign(time=2))
    assert result.models.at["retrained", "weight"] == 0
    honest = answers_of(rng, project).assign(time=0)
    assert infer_ranking(project.votes.assign(time=1), models=honest).models.at["model", "weight"] > 0


@pytest.mark.parametrize("summary", ["mean", "median", "first"])
def test_a_model_that_sums_up_the_ratings_cannot_replace_an_annotator_and_a_precise_one_can(summary):
    rng = np.random.default_rng(0)
    truth = rng.uniform(0, 10, 300)
    votes = pd.DataFrame({"task": np.repeat(range(300), 3), "worker": np.tile(range(3), 300)})
    votes["answer"] = truth[votes["task"]] + rng.normal(0, 1, 900)
    copy = votes.groupby("task")["answer"].agg(summary).reset_index().assign(model="copy")
    precise = pd.DataFrame({"task": range(300), "model": "precise", "answer": truth + rng.normal(0, 0.3, 300)})
    scores = infer_answers(votes, "rating", tolerance=1, models=pd.concat([copy, precise])).models
    assert scores["can_replace"].fillna(False).to_dict() == {"copy": False, "precise": True}


def test_the_gradient_matches_finite_differences():
    random = np.random.default_rng(0).random
    mixture = _Mixture(np.arange(1, 7), np.arange(6) % 2, random((6, 3)), random((6, 4)), random((6, 4)))
    point = random(8)
    slope = approx_fprime(point, lambda x: mixture.objective(x)[0], 1e-7)
    assert mixture.objective(point)[1] == pytest.approx(slope, abs=1e-4)
