import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime

from crowdjury.engines.regions import infer_boxes, infer_regions, infer_spans
from crowdjury.engines.regions.answers import chance_within
from crowdjury.engines.regions.existence import Likelihood, Priors
from crowdjury.engines.regions.geometry import BOX, SPAN, distance
from crowdjury.engines.regions.matching import match
from crowdjury.engines.regions.votes import encode
from kit.crowds.regions import SCENARIOS, Habits, score, simulate

pytestmark = pytest.mark.slow

both_shapes = pytest.mark.parametrize("shape", [SPAN, BOX], ids=["spans", "boxes"])


def span(start, end, label="PER"):
    return {"start": start, "end": end, "label": label}


def box(x, y=0, width=10, height=10, label="cat"):
    return {"x": x, "y": y, "width": width, "height": height, "label": label}


def one_task(*answers):
    return pd.DataFrame({"task": "t", "worker": range(len(answers)), "answer": list(answers)})


def answer(result):
    return result.tasks.at["t", "answer"]


def test_a_span_takes_its_ends_and_its_label_from_different_majorities():
    votes = one_task([span(0, 9, "ORG")], [span(0, 9)], [span(0, 6)], [span(2, 9)], [span(0, 9, "LOC")])
    assert answer(infer_spans(votes)) == [span(0, 9)]


def test_one_wild_edge_does_not_move_a_box():
    assert answer(infer_boxes(one_task([box(0)], [box(0)], [box(0, width=19)]))) == [box(0)]


def test_boxes_that_overlap_in_every_answer_stay_two_objects():
    assert answer(infer_boxes(one_task(*[[box(0), box(2)]] * 3))) == [box(0), box(2)]


def test_spans_overlap_in_the_answer_only_if_somebody_nested_them():
    nested = [span(0, 5, "LOC"), span(0, 20, "ORG")]
    assert answer(infer_spans(one_task(nested, nested, nested))) == nested
    assert len(answer(infer_spans(one_task(*[nested[:1]] * 2, *[nested[1:]] * 2)))) == 1


@both_shapes
def test_no_regions_is_an_answer_and_more_such_votes_make_it_surer(shape):
    one, three = (infer_regions(one_task(*[[]] * count), shape) for count in (1, 3))
    assert answer(three) == []
    assert one.tasks.at["t", "confidence"] < three.tasks.at["t", "confidence"] < 1


@both_shapes
def test_no_votes_give_empty_tables(shape):
    result = infer_regions(one_task(), shape)
    assert (len(result.tasks), len(result.workers), len(result.weights)) == (0, 0, 0)


def test_a_lone_vote_is_the_answer_but_does_not_settle():
    result = infer_spans(one_task([span(0, 4), span(8, 12)]))
    assert answer(result) == [span(0, 4), span(8, 12)]
    assert result.tasks.at["t", "confidence"] < 0.7


@pytest.mark.parametrize(("shape", "wrong", "known"), [(SPAN, span(0, 4), span(9, 12)), (BOX, box(0), box(50.3))])
def test_gold_overrules_the_votes_and_counts_against_those_who_differ(shape, wrong, known):
    result = infer_regions(
        one_task([wrong], [wrong], [known]), shape, gold={"t": [known], "unvoted": [known], "no": []}
    )
    assert result.tasks["answer"].to_dict() == {"t": [known], "unvoted": [known], "no": []}
    assert result.tasks["confidence"].tolist() == pytest.approx([1, 1, 1])
    assert result.workers.index[0] == 2
    assert (result.workers.loc[0, ["misses", "false_marks"]] > 0.8).all()
    assert result.weights["weight"].eq(0).all()
    assert answer(infer_regions(one_task(), shape, gold={"t": [known]})) == [known]


@both_shapes
def test_misses_and_false_marks_are_told_apart(shape):
    votes = simulate(shape, Habits(tasks=80, workers=5, miss=0.05)).votes
    stray = shape.region([9000] * (len(shape.fields) // 2) + [9020] * (len(shape.fields) // 2), "a")
    habits = {"w0": lambda marks: marks[::2], "w1": lambda marks: [*marks, stray]}
    votes["answer"] = [habits.get(worker, list)(marks) for _, worker, marks in votes.to_numpy()]
    workers = infer_regions(votes, shape).workers
    assert (workers["misses"].idxmax(), workers["false_marks"].idxmax()) == ("w0", "w1")
    assert workers.at["w0", "misses"] == pytest.approx(0.47, abs=0.1)


@both_shapes
@pytest.mark.parametrize("name", ["misses half", "over-marks at random", "over-marks the same decoys"])
def test_it_does_not_lose_to_the_majority_whichever_way_the_crowd_errs(shape, name):
    found = score(simulate(shape, SCENARIOS[name], seed=7))
    assert found["F1"] >= found["majority"] - 0.002
    assert found["tasks: confidence"] <= found["tasks: right"] + 0.05


@pytest.mark.parametrize(("miss", "kept"), [(0.15, False), (0.5, True)])
def test_where_most_tasks_are_empty_a_lone_mark_stands_only_if_the_crowd_misses_much(miss, kept):
    votes = simulate(BOX, Habits(objects=0.4, votes=3, miss=miss), seed=1).votes
    lone = votes.groupby("task")["answer"].sum().map(len) == 1
    share = infer_regions(votes, BOX).tasks.loc[lone, "answer"].map(len).mean()
    assert share > 0.8 if kept else share == 0


@both_shapes
def test_tasks_with_30_objects_settle_and_are_then_right(shape):
    found = score(simulate(shape, SCENARIOS["careful, 30 objects"], seed=7))
    assert found["at 0.9"] > 0.6
    assert found["at 0.9: right"] >= 0.9


@both_shapes
def test_the_order_of_rows_and_regions_and_the_names_of_workers_do_not_matter(shape):
    votes = simulate(shape, Habits(tasks=30)).votes
    other = votes.sample(frac=1, random_state=0)
    other = other.assign(answer=[marks[::-1] for marks in other["answer"]], worker=[w[::-1] for w in other["worker"]])
    one, two = (infer_regions(table, shape).tasks for table in (votes, other))
    assert all(distance(shape, *pair) == 0 for pair in zip(one["answer"], two["answer"], strict=True))
    assert one["confidence"].tolist() == pytest.approx(two["confidence"].tolist(), abs=0.02)


def test_the_chance_of_a_right_answer_is_what_hand_work_gives():
    def chance(kept, real, right, unseen=0.0):
        arrays = np.zeros(len(kept), int), np.array(kept), np.array(real), np.array(right), np.array([unseen])
        return chance_within(*arrays, 0.1)[0]

    assert chance([True], [0.9], [0.8], unseen=0.5) == pytest.approx(0.8 * np.exp(-0.5))
    assert chance([True] * 4 + [False], [1] * 4 + [0.3], [1] * 4 + [0.3]) == pytest.approx(0.7)
    assert chance([True] * 30, [1] * 30, [1] * 27 + [0] * 3) == 1
    assert chance([True] * 30, [1] * 30, [1] * 26 + [0] * 4) == 0


def test_the_gradient_matches_finite_differences():
    crowd = simulate(SPAN, Habits(tasks=5, workers=5, votes=3, stray=0.3))
    votes = encode(crowd.votes, {0: crowd.truth[0]}, SPAN)
    candidates = match(votes)
    model = Likelihood(votes, candidates, np.arange(len(candidates.task)) % 2, Priors(0.7, 0.5))
    point = np.random.default_rng(0).normal(size=len(model.step))
    assert model.loss(point)[1] == pytest.approx(approx_fprime(point, lambda x: model.loss(x)[0]), abs=1e-4)


def test_distance_is_one_minus_f1_with_each_region_used_once():
    assert distance(BOX, [box(0), box(1)], [box(0)]) == pytest.approx(1 / 3)
    assert distance(BOX, [box(0)], [box(4)]) == distance(BOX, [box(0)], [box(0, label="dog")]) == 1
    assert distance(SPAN, [span(0, 20)], [span(0, 19)]) == distance(SPAN, [], [span(0, 1)]) == 1
    assert distance(SPAN, [], []) == 0


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("PER", "task t, the answer of 0: an answer is a list of regions"),
        ([{"start": 0, "end": 4}], "needs start, end and label"),
        ([span(4, 4)], "end the greater"),
        ([span(0.5, 4)], "whole numbers"),
        ([span("0", 4)], "whole numbers"),
        ([span(at, at + 1) for at in range(3001)], "task t hold 3,001 regions, and the limit is 3,000"),
    ],
)
def test_a_bad_answer_is_refused_with_its_cause(given, message):
    with pytest.raises(ValueError, match=message):
        infer_spans(one_task(given))
