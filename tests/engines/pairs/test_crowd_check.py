"""Crowds that do not look at what they compare, and honest projects that resemble them."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from crowdjury.engines.pairs import infer_ranking
from kit.crowds import pairs as crowds
from kit.crowds import pairs_fooling as fooling

pytestmark = pytest.mark.slow

every_kind = pytest.mark.parametrize("kind", fooling.KINDS)


def judge(project, **options):
    return infer_ranking(project.votes, per_task=project.per_task, **options)


def unanimous(sides, votes=3):
    rows = [(task, w, 2 * task, 2 * task + 1, side) for task, side in enumerate(sides) for w in range(votes)]
    return pd.DataFrame(rows, columns=["task", "worker", "left", "right", "side"])


@every_kind
@pytest.mark.parametrize("crowd", ["always left", "90% left"])
@pytest.mark.parametrize("tasks", [25, 300])
def test_a_crowd_that_clicks_left_settles_nothing_and_is_reported(kind, crowd, tasks):
    result = judge(fooling.project_of(crowd, kind, tasks, seed=0))
    assert max(result.tasks["confidence"].max(), result.pairs["confidence"].max()) < 0.9
    assert result.crowd.doubt == "side" and result.crowd.one_sided and result.crowd.left_share > 0.8
    assert result.workers["side_bias"].mean() > 1.5


@every_kind
def test_coin_tosses_seldom_settle_in_small_projects(kind):
    results = [judge(fooling.project_of("coin tosses", kind, 12, seed)) for seed in range(60)]
    assert np.mean([result.tasks["confidence"] >= 0.9 for result in results]) <= 0.02


@every_kind
def test_many_coin_tosses_are_reported_and_careful_votes_are_not(kind):
    assert judge(fooling.project_of("coin tosses", kind, 300, seed=0)).crowd.doubt == "chance"
    careful = judge(fooling.project_of("careful", kind, 300, seed=0)).crowd
    assert careful.doubt is None and not careful.one_sided and careful.max_confidence > 0.99


def test_two_careful_annotators_outweigh_three_who_click_left():
    project = fooling.project_of("3 of 5 always left", "one-off", 200, seed=0)
    result = judge(project)
    assert (result.tasks["side"] == project.side).mean() > 0.65
    assert (result.workers["side_bias"].sort_index() > 1.5).tolist() == [True, True, True, False, False]


@pytest.mark.parametrize("sides", [["left"] * 3, ["left"] * 10, ["left", "right", "left"], ["left", "right"] * 20])
def test_a_unanimous_project_settles_if_it_is_small_or_uses_both_sides(sides):
    result = infer_ranking(unanimous(sides), per_task=True)
    assert result.tasks["confidence"].min() > 0.95 and result.crowd.doubt is None


def test_gold_tells_a_better_answer_always_on_the_left_from_a_lazy_crowd():
    votes = unanimous(["left"] * 50)
    assert infer_ranking(votes, per_task=True).crowd.max_confidence == pytest.approx(0.75, abs=0.01)
    honest = infer_ranking(votes, gold={task: 2 * task for task in range(4)}, per_task=True)
    assert honest.tasks["confidence"].min() > 0.9 and honest.crowd.doubt is None and honest.crowd.one_sided
    lazy = infer_ranking(votes, gold={task: 2 * task + task % 2 for task in range(4)}, per_task=True)
    assert lazy.tasks["confidence"][4:].max() < 0.75 and lazy.crowd.doubt == "side"


def test_a_left_answer_that_usually_wins_is_trusted_if_people_agree_on_the_exceptions():
    rng = np.random.default_rng(0)
    left, margin = 2 * np.arange(300), rng.normal(2.5, 2, 300)
    result = judge(crowds.cast(rng, crowds.crowd(rng, 5), np.zeros(600), left, left + 1, margin, 3, per_task=True))
    assert result.crowd.one_sided and result.crowd.max_confidence > 0.99


def test_clicking_left_down_a_sorted_list_is_not_taken_for_an_order():
    rows = [(worker, *pair, "left") for pair in combinations(range(12), 2) for worker in range(3)]
    result = infer_ranking(pd.DataFrame(rows, columns=["worker", "left", "right", "side"]))
    assert result.pairs["confidence"].max() < 0.9
    assert (result.items["rank_high"] - result.items["rank_low"]).min() >= 4


@pytest.mark.parametrize("columns", [["worker"], ["worker", "task"]])
def test_a_file_that_lists_the_winner_first_is_trusted_with_few_items_too(columns):
    rng = np.random.default_rng(0)
    votes = crowds.recurring(rng, crowds.crowd(rng), items=6, tasks=100, votes=3).votes
    listed = votes[columns].assign(left=votes["winner"], right=votes["left"] + votes["right"] - votes["winner"])
    assert infer_ranking(listed.assign(side="left")).crowd.max_confidence > 0.99


@pytest.mark.parametrize("per_task", [False, True])
def test_no_number_of_votes_is_as_sure_as_gold(per_task):
    result = infer_ranking(unanimous(["left", "right"] * 200, votes=4), per_task=per_task)
    assert 0.99 < result.tasks["confidence"].max() <= 0.9975
