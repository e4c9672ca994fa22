"""`infer_ranking` numbers the caller's ids for the pipeline, and must give back what the engine makes of the ids."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import crowdjury
from crowdjury.engines import pairs
from crowdjury.engines.review import assess, plan_review
from kit.crowds import pairs as crowds


@pytest.fixture
def votes():
    """Some votes are ties, and a third of them saw their task the other way round."""
    rng = np.random.default_rng(0)
    votes = crowds.recurring(rng, crowds.crowd(rng, 5), 8, 40, 3, ties=0.2).votes
    votes.loc[::3, ["left", "right"]] = votes.loc[::3, ["right", "left"]].to_numpy(copy=True)
    return votes


def with_ids(votes, **makers):
    made = {name: [None if pd.isna(each) else make(each) for each in votes[name]] for name, make in makers.items()}
    return votes.assign(**{name: pd.Series(ids, dtype=object) for name, ids in made.items()})


def assert_as_the_engine(votes, **options):
    ours, theirs = crowdjury.infer_ranking(votes, **options), pairs.infer_ranking(votes, **options)
    ranked = ("items", "pairs")
    if options.get("per_task"):  # a leaderboard has scores of its own, for the same items
        assert {*ours.items["group"].items()} == {*theirs.items["group"].items()}
        assert {*ours.pairs["winner"], *ours.pairs["loser"]} == {*theirs.items.index}
        ranked = ()
    for name in ("tasks", "workers", "weights", "models", *ranked):
        assert_frame_equal(getattr(ours, name), getattr(theirs, name), obj=name)
    return ours


@pytest.mark.parametrize("per_task", [False, True])
def test_ids_of_any_type_come_back_as_they_went_in(votes, per_task):
    items = dict.fromkeys(["left", "right", "winner"], lambda item: ("item", int(item)))
    odd = with_ids(votes, task=lambda task: ("task", task), worker=lambda day: date(2025, 1, 1 + day), **items)
    result = assert_as_the_engine(
        odd.assign(group=[("a", 1) if task < 20 else None for task in votes["task"]]), per_task=per_task
    )
    assert set(crowdjury.draw_review(result, 5)["task"]) < set(odd["task"])


def test_gold_may_name_a_pair_that_no_task_shows(votes):
    gold = pd.DataFrame({"left": [99, votes["left"][0]], "right": [0, votes["right"][0]], "side": "left"})
    result = assert_as_the_engine(votes, gold=gold)
    assert result.pairs.loc[result.pairs["higher"] == 99, ["confidence", "task"]].to_numpy().tolist() == [[1, None]]


def test_a_model_s_answers_count_even_on_tasks_that_the_result_lacks(votes):
    models = pd.DataFrame({"task": [0, 1, 500, 501], "model": ["near", "near", "near", "far"], "side": "left"})
    assert crowdjury.infer_ranking(votes, models=models).models["answers"].to_dict() == {"near": 3, "far": 1}


def test_votes_without_tasks_cannot_take_a_review(votes):
    sheet = crowdjury.draw_review(crowdjury.infer_ranking(votes), 5)
    with pytest.raises(ValueError, match="'task' column"):
        crowdjury.infer_ranking(votes.drop(columns="task"), review=sheet)


def test_a_review_s_picks_know_the_voters_even_if_the_engine_weighs_no_votes(votes):
    result = crowdjury.infer_ranking(votes, "bradley-terry")
    verdicts = result.tasks.reset_index().rename(columns={"side": "label"})
    expected = plan_review(assess(verdicts), 20, voters=votes)["task"].tolist()
    assert expected != plan_review(assess(verdicts), 20)["task"].tolist()
    assert crowdjury.draw_review(result, 20)["task"].tolist() == expected
