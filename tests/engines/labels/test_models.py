"""Models' answers as evidence."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from scipy import sparse
from scipy.optimize import approx_fprime

from crowdjury import infer_labels
from crowdjury.engines.labels.votes import encode
from crowdjury.engines.models import Regression, encode_models
from kit.crowds.labels import simulate, skills
from kit.crowds.labels_metrics import score
from kit.crowds.labels_models import MODELS, SETS, model, real, team

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def crowd():
    return team(0)


def scored(crowd, models):
    return score(infer_labels(crowd.votes, models=models).probabilities, crowd.truth)


def test_a_good_model_lowers_the_error_and_its_scores_lower_the_log_loss(crowd):
    alone, helped, with_scores = (
        scored(crowd, MODELS[name](0, crowd)) for name in ("none", "85% right", "85% right, with scores")
    )
    assert helped["error_pct"] < 0.7 * alone["error_pct"]
    assert helped["sure_wrong_pct"] < 3
    assert with_scores["log_loss"] < helped["log_loss"] < alone["log_loss"]


@pytest.mark.parametrize("kind", ["random", "constant", "inverted", "no class"])
def test_useless_models_change_nothing_however_well_they_agree_with_each_other(crowd, kind):
    answers = model(0, crowd, 0.1 if kind == "inverted" else 0.5)
    answers["label"] = {"constant": 1, "no class": "I cannot say"}.get(kind, answers["label"])
    result = infer_labels(crowd.votes, models=pd.concat(answers.assign(model=name) for name in "abcdef"))
    assert_frame_equal(result.probabilities, infer_labels(crowd.votes).probabilities)
    assert (result.models["weight"] == 0).all()
    assert result.models["can_replace"].tolist() == [False] * 6


def test_six_copies_of_a_model_count_once(crowd):
    one, six = (infer_labels(crowd.votes, models=MODELS[name](0, crowd)) for name in ("85% right", "six copies of it"))
    assert six.probabilities.to_numpy() == pytest.approx(one.probabilities.to_numpy(), abs=1e-3)
    assert six.models["weight"].to_numpy() == pytest.approx(one.models["weight"].iloc[0] / 6, abs=1e-2)


def test_only_the_order_of_a_models_scores_matters_and_not_that_of_the_rows(crowd):
    answers = MODELS["85% right, with scores"](0, crowd)
    rescaled = answers.assign(score=100 * answers["score"] ** 3).sample(frac=1, random_state=0)
    first, second = (infer_labels(crowd.votes, models=table) for table in (answers, rescaled))
    assert_frame_equal(first.probabilities, second.probabilities)


def test_a_task_that_only_models_answered_has_no_votes_and_a_confidence_that_holds(crowd):
    tasks = infer_labels(crowd.votes[crowd.votes["task"] < 200], models=model(0, crowd, 0.85)).tasks[200:]
    assert tasks["votes"].tolist() == [0] * 400
    assert 0.65 < tasks["confidence"].mean() < (tasks["label"] == crowd.truth[200:]).mean()


def test_one_vote_that_a_good_model_confirms_can_settle_a_task():
    crowd = team(0, votes=(1, 2))
    answers = model(0, crowd, 0.9)
    tasks = infer_labels(crowd.votes, models=answers).tasks
    lone = crowd.votes.drop_duplicates("task", keep=False).set_index("task")["label"]
    confirmed = lone == answers["label"][lone.index]
    assert tasks["confidence"][lone.index][confirmed].median() > 0.9
    assert tasks["confidence"][lone.index][~confirmed].max() < 0.8


def test_models_help_with_many_classes_too():
    crowd = simulate(0, skills(0, 5, n_classes=60), 600, 2)
    assert scored(crowd, model(0, crowd, 0.8))["error_pct"] < 0.7 * scored(crowd, None)["error_pct"]


def test_other_engines_score_models_and_do_not_use_them(crowd):
    result = infer_labels(crowd.votes, "majority", models=model(0, crowd, 0.95))
    assert_frame_equal(result.tasks, infer_labels(crowd.votes, "majority").tasks)
    assert result.models["weight"].isna().all()
    assert result.models.loc["model", "agreement"] > result.models.loc["model", "people_agreement"]


def test_without_models_their_table_is_empty_with_every_column(crowd):
    table = infer_labels(crowd.votes).models
    assert table.empty
    assert list(table) == [
        "answers",
        "agreement",
        "people_agreement",
        "weight",
        "can_replace",
        "votes_needed",
        "leak_check",
    ]


def test_models_save_a_third_of_the_votes_on_the_public_sets(public_data):
    errors = pd.concat([real(public_data, name)["error_pct"] for name in SETS], axis=1).mean(axis=1)
    assert errors["1.3 votes and models"] <= errors["2 votes"] + 0.2  # two tasks of `wax` are 0.27
    assert errors["2 votes and models"] <= 29


def test_the_gradient_matches_finite_differences():
    crowd = simulate(0, skills(0, 5, n_classes=3), 30, 2)
    table = pd.concat(model(seed, crowd, np.linspace(0.4, 1, 30), str(seed))[seed:] for seed in (2, 5))
    answers = encode_models(table.assign(fair=True, check="passed"), encode(crowd.votes, None))
    regression = Regression(answers, answers.label >= 0, sparse.csr_array(np.eye(3)[crowd.truth]))
    point = np.random.default_rng(0).random(11)
    slope = approx_fprime(point, lambda x: regression.objective(x)[0], 1e-7)
    assert regression.objective(point)[1] == pytest.approx(slope, abs=1e-4)


ROWS = st.lists(st.tuples(st.integers(0, 12), st.integers(0, 2), st.integers(0, 2)), max_size=25)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(votes=ROWS, models=ROWS)
def test_any_small_tables_give_proper_probabilities(votes, models):
    result = infer_labels(
        pd.DataFrame(votes, columns=["task", "worker", "label"]),
        models=pd.DataFrame(models, columns=["task", "model", "label"]),
    )
    assert result.probabilities.sum(axis=1).to_numpy() == pytest.approx(1)
    assert set(result.models.index) == {row[1] for row in models}
    assert result.models["can_replace"].isna().all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.drop(columns="model"), "models has no column 'model'"),
        (lambda table: table.assign(label=None), "in models, column 'label' is empty"),
        (lambda table: table.assign(score="high"), "score 'high' in models is not a number"),
        (lambda table: table.astype({"label": str}), "the models' label '0' matches the votes' 0 only as text"),
        (lambda table: table.astype({"task": str}), "the models' task '0' matches the votes' 0 only as text"),
    ],
)
def test_bad_input_is_refused_with_its_cause(crowd, change, message):
    with pytest.raises(ValueError, match=message):
        infer_labels(crowd.votes, models=change(model(0, crowd, 0.8)))
