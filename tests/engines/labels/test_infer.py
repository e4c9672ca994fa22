"""What every label engine promises, whatever its model."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from crowdjury.engines.labels import ENGINES, infer_labels, mixture
from crowdjury.engines.labels.baselines import dawid_skene, reliability
from kit.crowds.labels import simulate, skills

COLUMNS = ["task", "worker", "label"]
TABLES = ("tasks", "probabilities", "workers", "weights")
ANY_CLASSES = ("hard-easy", "dawid-skene", "majority")
every_engine = pytest.mark.parametrize("engine", ENGINES)


def table(rows, classes=None):
    votes = pd.DataFrame(rows, columns=COLUMNS)
    return votes if classes is None else votes.assign(label=pd.Categorical(votes["label"], classes))


@pytest.fixture(scope="module")
def votes():
    return simulate(0, skills(0, 9, easy=0.85, spread=0.12), n_tasks=150, votes=(3, 7)).votes


@every_engine
def test_the_order_of_rows_changes_nothing_even_with_repeated_votes(engine, votes):
    repeated = pd.concat([votes, votes[:40].assign(label=1), votes[:20].assign(label=0)])
    first, second = infer_labels(repeated, engine), infer_labels(repeated.sample(frac=1, random_state=1), engine)
    for name in TABLES:
        assert_frame_equal(getattr(first, name), getattr(second, name), check_exact=True)


@every_engine
def test_renaming_tasks_and_workers_and_flipping_labels_changes_no_probability(engine, votes):
    disguised = votes.assign(task=-votes["task"], worker=-votes["worker"], label=1 - votes["label"])
    expected = infer_labels(votes, engine).probabilities.to_numpy()
    assert infer_labels(disguised, engine).probabilities.to_numpy()[::-1, ::-1] == pytest.approx(expected, abs=1e-4)


@every_engine
def test_the_input_is_left_as_it_was(engine, votes):
    given_votes, gold = votes.copy(), pd.Series({0: 1})
    infer_labels(given_votes, engine, gold)
    assert_frame_equal(given_votes, votes)
    assert gold.to_dict() == {0: 1}


@every_engine
def test_workers_come_best_first_and_every_vote_has_a_weight(engine, votes):
    result = infer_labels(votes, engine)
    assert result.workers["accuracy"].is_monotonic_decreasing
    assert result.workers["votes"].to_dict() == votes["worker"].value_counts().to_dict()
    assert len(result.weights.merge(votes)) == len(result.weights) == len(votes)
    assert result.converged


@every_engine
def test_no_votes_give_empty_tables_with_every_column(engine, votes):
    full, empty = infer_labels(votes, engine), infer_labels(table([], classes=[0, 1]), engine)
    for name in TABLES:
        assert getattr(empty, name).empty
        assert list(getattr(empty, name)) == list(getattr(full, name))
    assert infer_labels(table([]), engine).tasks.empty


@every_engine
def test_a_lone_vote_wins_with_modest_confidence_when_another_class_exists(engine):
    result = infer_labels(table([("t", "ann", "dog")], classes=["cat", "dog"]), engine)
    assert result.tasks.loc["t", "label"] == "dog"
    assert 0.6 < result.tasks.loc["t", "confidence"] < 0.8
    assert list(result.probabilities) == ["cat", "dog"]


@every_engine
def test_two_strangers_who_disagree_leave_a_tie_that_goes_to_the_first_class(engine):
    result = infer_labels(table([("t", "ann", "b"), ("t", "bob", "a")]), engine)
    assert result.tasks.loc["t", ["label", "confidence"]].tolist() == ["a", pytest.approx(0.5)]


@every_engine
def test_one_annotator_is_believed(engine):
    labels = [0, 1, 1, 0, 1] * 8
    result = infer_labels(table([(task, "ann", label) for task, label in enumerate(labels)]), engine)
    assert result.tasks["label"].tolist() == labels
    assert result.tasks["confidence"].max() < 1


@every_engine
def test_gold_overrules_the_votes_and_needs_none(engine):
    result = infer_labels(table([("t", worker, "cat") for worker in "abc"]), engine, gold={"t": "dog", "new": "cat"})
    assert result.tasks[["label", "confidence", "votes"]].T.to_dict("list") == {
        "new": ["cat", 1, 0],
        "t": ["dog", 1, 3],
    }


@every_engine
@settings(max_examples=20)
@given(
    rows=st.lists(st.tuples(st.integers(0, 5), st.integers(0, 4), st.integers(0, 2)), max_size=25),
    gold=st.dictionaries(st.integers(0, 6), st.integers(0, 1), max_size=2),
    declared=st.booleans(),
)
def test_any_small_table_gives_proper_probabilities(engine, rows, gold, declared):
    n_classes = 3 if engine in ANY_CLASSES else 2
    rows = [(task, worker, label % n_classes) for task, worker, label in rows]
    result = infer_labels(table(rows, range(n_classes) if declared else None), engine, gold)
    assert set(result.tasks.index) == {row[0] for row in rows} | set(gold)
    assert result.probabilities.sum(axis=1).to_numpy() == pytest.approx(1)
    assert result.tasks["confidence"].to_numpy() == pytest.approx(result.probabilities.max(axis=1).to_numpy())
    assert result.workers["accuracy"].dropna().between(0, 1).all()
    assert np.isfinite(result.weights["weight"]).all()
    assert result.converged


def test_what_an_engine_does_not_model_is_empty(votes):
    result = infer_labels(votes, "dawid-skene")
    assert result.tasks["hard"].dtype == "boolean"
    assert result.tasks[["difficulty", "hard"]].isna().all(axis=None)
    assert result.workers.drop(columns=["votes", "accuracy"]).isna().all(axis=None)


@pytest.mark.parametrize(
    ("engine", "module", "limit"),
    [
        ("hard-easy", mixture, "MAX_ITERATIONS"),
        ("dawid-skene", dawid_skene, "MAX_ITERATIONS"),
        ("pgd", reliability, "MAX_STEPS"),
    ],
)
def test_a_fit_that_runs_out_of_iterations_says_so(engine, module, limit, votes, monkeypatch):
    monkeypatch.setattr(module, limit, 2)
    assert not infer_labels(votes, engine).converged


def test_an_unknown_engine_is_refused_with_the_choices(votes):
    with pytest.raises(ValueError, match=r"'glad'.*hard-easy, dawid-skene, majority, er"):
        infer_labels(votes, "glad")


@pytest.mark.parametrize("engine", [engine for engine in ENGINES if engine not in ANY_CLASSES])
def test_a_two_class_engine_refuses_three_classes_and_names_those_that_do_not(engine):
    with pytest.raises(ValueError, match=rf"'{engine}' takes two classes.*have 3.*hard-easy, dawid-skene, majority"):
        infer_labels(table([(1, 1, "a")], classes=["a", "b", "c"]), engine)
