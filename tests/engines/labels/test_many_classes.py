"""hard-easy beyond the number of classes at which workers have confusion matrices."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdjury.engines.labels import infer_labels
from kit.crowds.labels import simulate, skills, spoil, with_look_alikes
from kit.crowds.labels_metrics import score


@pytest.mark.parametrize("look_alike", [0, 0.7])
def test_it_is_calibrated_and_no_worse_than_majority_on_500_classes(look_alike):
    crowd = with_look_alikes(0, simulate(0, skills(0, 30, spread=0.1, n_classes=500), 3000, 3), look_alike)
    ours, counted = (score(infer_labels(crowd.votes, e).probabilities, crowd.truth) for e in ("hard-easy", "majority"))
    assert ours["error_pct"] <= counted["error_pct"]
    assert ours["log_loss"] < 0.6 * counted["log_loss"]
    assert ours["sure_pct"] > 50
    assert ours["sure_wrong_pct"] < 5


def test_memory_is_little_more_than_the_table_of_probabilities():
    votes = simulate(0, skills(0, 30, n_classes=1000), 3000, 3).votes
    tracemalloc.start()
    table = infer_labels(votes).probabilities
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1.5 * table.size * 8


@pytest.mark.parametrize("kind", ["random", "no"])
def test_bad_annotators_come_last_and_are_outvoted(kind):
    crowd = simulate(0, spoil(skills(0, 10, n_classes=60), kind), 1000, 3)
    result = infer_labels(crowd.votes)
    assert set(result.workers.index[-3:]) == {0, 1, 2}
    counted = score(infer_labels(crowd.votes, "majority").probabilities, crowd.truth)
    assert score(result.probabilities, crowd.truth)["error_pct"] < counted["error_pct"] - 5


def test_the_runner_up_of_a_unanimous_task_is_the_look_alike_that_nobody_chose():
    crowd = with_look_alikes(0, simulate(0, skills(0, 10, n_classes=40), 1000, 2), share=0.9)
    result = infer_labels(crowd.votes)
    unanimous = crowd.votes.groupby("task")["label"].nunique() == 1
    *_, second, first = np.argsort(result.probabilities[unanimous].to_numpy()).T
    assert (second // 2 == first // 2).mean() > 0.95


def test_the_names_of_classes_and_workers_change_no_probability():
    votes = with_look_alikes(0, simulate(0, skills(0, 10, n_classes=40), 2000, 4), share=0.9, group=8).votes
    renamed = infer_labels(votes.assign(worker=-votes["worker"], label=-votes["label"])).probabilities
    assert np.allclose(renamed.to_numpy()[:, ::-1], infer_labels(votes).probabilities)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(
    rows=st.lists(st.tuples(st.integers(0, 5), st.integers(0, 4), st.integers(0, 2)), min_size=1, max_size=25),
    gold=st.dictionaries(st.integers(0, 6), st.integers(0, 3), max_size=2),
)
def test_any_small_table_gives_proper_probabilities(rows, gold):
    votes = pd.DataFrame(rows, columns=["task", "worker", "label"]).astype({"label": pd.CategoricalDtype(range(50))})
    result = infer_labels(votes, gold=gold)
    assert result.probabilities.sum(axis=1).to_numpy() == pytest.approx(1)
    assert result.tasks["label"][list(gold)].to_dict() == gold
    assert result.workers["accuracy"].between(0, 1).all()
    assert np.isfinite(result.weights["weight"]).all()
    assert result.converged
