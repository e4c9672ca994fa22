"""ER, TE and PGD, and the spectral split, against the slides."""

import numpy as np
import pytest
from scipy import sparse

from crowdjury.engines.labels import infer_labels
from crowdjury.engines.labels.baselines.reliability import triangular
from crowdjury.engines.labels.baselines.spectral import hard_tasks
from kit.crowds.labels import at_angle, simulate, skills, spoil
from kit.crowds.labels_metrics import score
from kit.crowds.labels_sets import load


@pytest.mark.parametrize(
    ("engine", "published"), [("majority", 24.07), ("te", 17.59), ("te-split", 12.96), ("er-split", 11.11)]
)
def test_the_error_on_bluebird_is_that_of_the_slides(engine, published, public_data):
    votes, truth = load(public_data, "bluebird")
    assert score(infer_labels(votes, engine).probabilities, truth)["error_pct"] == pytest.approx(published, abs=0.005)


def test_te_solves_a_triangle_worked_by_hand():
    signs = np.ones((3, 100))
    signs[1, :10] = signs[2, 5:30] = -1
    # C_01 = 0.8, C_02 = 0.5 and C_12 = 0.5.
    expected = np.sqrt([0.8 * 0.5 / 0.5, 0.8 * 0.5 / 0.5, 0.5 * 0.5 / 0.8])
    assert triangular(sparse.csr_array(signs)).reliability == pytest.approx(expected)


@pytest.mark.parametrize("engine", ["er", "te", "pgd"])
def test_reliability_is_recovered_with_its_sign(engine):
    crowd = simulate(0, spoil(skills(0, 20, easy=0.8, spread=0.1), "inverted", 0.2), 3000, votes=15, hard_share=0)
    accuracy = infer_labels(crowd.votes, engine).workers["accuracy"].sort_index()
    assert accuracy.to_numpy() == pytest.approx(crowd.accuracy, abs=0.05)


@pytest.mark.parametrize("n_workers", [30, 250], ids=["dense solver", "sparse solver"])
def test_the_split_is_the_one_that_the_tasks_by_tasks_matrix_gives(n_workers):
    votes = simulate(0, skills(0, n_workers), 200, votes=20).votes
    signs = sparse.csr_array((2.0 * votes["label"] - 1, (votes["worker"], votes["task"])))
    size = np.abs(np.linalg.eigh((signs.T @ signs).toarray())[1][:, -1])
    assert (hard_tasks(signs) == (size < size.mean())).all()


def test_the_split_pays_when_different_workers_are_good_at_each_type():
    crowd = at_angle(0, degrees=90, n_workers=30)
    whole, split = infer_labels(crowd.votes, "te"), infer_labels(crowd.votes, "te-split")
    assert (
        score(split.probabilities, crowd.truth)["error_pct"] < score(whole.probabilities, crowd.truth)["error_pct"] / 2
    )
    assert (split.tasks["hard"] == crowd.hard).mean() > 0.85
    gap = (split.workers["accuracy_easy"] - split.workers["accuracy_hard"]).sort_index()
    assert (np.sign(gap) == np.sign(crowd.rates[:, 0, 0] - crowd.rates[:, 1, 0])).all()
