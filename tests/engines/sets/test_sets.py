from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime

from crowdjury.engines.sets import infer_multilabel, infer_taxonomy, votes
from crowdjury.engines.sets.chances import chance_right
from crowdjury.engines.sets.model import Model
from kit.crowds.sets import SCENARIOS, one_path, ticking
from kit.crowds.sets_metrics import score

SEVERAL = [["a/x", "b"], ["a/y", "a/z/p"], ["c"]]
ONE = [["a/x"], ["a/z/p"], ["b"], ["a/z/q"]]


def table(*tasks):
    rows = [(task, worker, answer) for task, given in enumerate(tasks) for worker, answer in enumerate(given)]
    return pd.DataFrame(rows, columns=["task", "worker", "answer"])


def encoded(*tasks, gold=None):
    return votes.encode(table(*tasks), gold, lambda answer: [tuple(path.split("/")) for path in answer])


@pytest.mark.parametrize("answers", [SEVERAL, ONE], ids=["several paths", "one path"])
def test_the_gradient_is_the_slope_of_the_loss(answers):
    model = Model(encoded(answers, answers[:2], gold={1: ["a/x"]}))
    at = np.random.default_rng(0).normal(size=len(model.mean))
    assert model.loss(at)[1] == pytest.approx(approx_fprime(at, lambda step: model.loss(step)[0]), abs=1e-4)


@pytest.mark.parametrize("answers", [SEVERAL, ONE], ids=["several paths", "one path"])
@pytest.mark.parametrize("tolerance", [0, 1, 3, 99])
def test_the_chance_of_being_right_is_the_sum_over_every_possible_truth(answers, tolerance):
    laid = encoded(answers)
    parent, applies = laid.cells.parent, np.random.default_rng(0).uniform(0.1, 0.45, len(laid.cells.node))
    ticks = laid.mark_vote[laid.ticked], laid.mark_cell[laid.ticked]
    given, expected = np.zeros((len(answers), len(parent)), bool), np.zeros(len(answers))
    given[ticks] = True
    for truth in map(np.array, product([False, True], repeat=len(parent))):
        chance = 1
        for above in set(parent):
            on, each = truth[parent == above], applies[parent == above]
            if above >= 0 and not truth[above]:
                chance *= not on.any()
            elif laid.tree.single:
                chance *= (on.sum() == 1) * (each @ on) if on.any() else 1 - each.sum()
            else:
                chance *= np.where(on, each, 1 - each).prod()
        expected += chance * ((given != truth).sum(axis=1) <= tolerance)
    assert chance_right(laid, applies, laid.task, ticks, tolerance) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("name", "gain"), [("misses", 0.1), ("two spammers", 0.05), ("over-marks", 0)])
def test_it_beats_the_majority_whichever_way_the_crowd_errs(name, gain):
    found = score(SCENARIOS[name](1))
    assert found["ours"] > found["plain"] + gain
    assert found["claimed"] == pytest.approx(found["right"], abs=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_a_crowd_that_ticks_a_third_of_all_else_does_not_make_everything_apply(seed):
    found = score(SCENARIOS["over-marks, 5 votes"](seed))
    assert found["ours"] > found["plain"]


def test_misses_and_false_marks_are_told_apart():
    crowd = ticking(0, hit=0.9, votes=5).votes
    changes = {0: lambda answer: answer[:1], 1: lambda answer: [*answer, 7]}
    crowd["answer"] = [changes.get(worker, list)(answer) for _, worker, answer in crowd.to_numpy()]
    workers = infer_multilabel(crowd).workers
    assert (workers["misses"].idxmax(), workers["false_marks"].idxmax()) == (0, 1)


def test_none_applies_is_evidence_and_no_answer_is_not():
    agreed = [[["a"]] * 4, [["b", "c"]] * 4, [[]] * 4] * 10
    tasks = infer_multilabel(table([["a"], [], [], []], [["a"]], *agreed)).tasks
    assert tasks["answer"].tolist()[:2] == [[], ["a"]]


def test_a_path_ends_where_the_voters_part():
    crowd = one_path(0).votes
    split = table([[[0, 1, 0]], [[0, 1, 1]], [[0, 1, 2]]]).assign(task=-1, worker=[10, 11, 12])
    tasks = infer_taxonomy(pd.concat([crowd, split])).tasks
    assert tasks.loc[-1, "answer"] == [[0, 1]]
    assert tasks.loc[-1, "confidence"] < 0.5


def test_voters_who_all_name_something_do_not_get_none_applies():
    assert len(infer_taxonomy(table([[["a"]], [["b"]], [["c"]]])).tasks.loc[0, "answer"]) == 1


@pytest.mark.parametrize("answer", ["wing", [["wing"]], [None], 3], ids=repr)
def test_what_is_no_list_of_options_is_refused(answer):
    with pytest.raises(ValueError, match="is not a list"):
        infer_multilabel(table([["beak"], answer]))


def test_too_many_options_are_refused():
    with pytest.raises(ValueError, match="over the limit of 20,000,000"):
        infer_multilabel(table(*([[f"tag {n}"]] for n in range(5_000))))
