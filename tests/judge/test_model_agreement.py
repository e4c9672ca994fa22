"""Models as evidence on the kinds that have no classes: they move a verdict's confidence, and never the verdict."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import crowdjury
from crowdjury.judge.pipeline import judge
from crowdjury.model.policy import make_policy
from kit.crowds import sets
from kit.crowds.answers_models import EARLY, outcomes
from kit.few_tasks import assert_alike, project

pytestmark = pytest.mark.slow

COLUMNS = ["task", "model", "answer", "score"]
CHANGE_NOTHING = ["shuffled", "constant", "the verdicts, undated", "the verdicts, misdated", "the first votes, undated"]


@pytest.fixture(scope="module", params=["ratings", "several choices", "spans, mostly empty"])
def found(request):
    return outcomes(request.param, 0, ["good", "six copies of it", "like the crowd", *CHANGE_NOTHING])


def brier(tasks):
    return ((tasks["confidence"] - tasks["right"]) ** 2).mean()


@pytest.mark.parametrize("model", ["good", "like the crowd"])
def test_an_honest_model_sharpens_confidence_and_nine_in_ten_still_holds(found, model):
    tasks = found.loc[model]
    assert brier(tasks) < 0.95 * brier(found.loc["none"])
    assert tasks.loc[tasks["confidence"] >= 0.9, "right"].mean() >= 0.9


def test_useless_and_leaked_models_change_nothing_and_copies_count_once(found):
    for model in CHANGE_NOTHING:
        pd.testing.assert_frame_equal(found.loc[model], found.loc["none"], check_dtype=False, obj=model)
    pd.testing.assert_frame_equal(found.loc["six copies of it"], found.loc["good"], atol=0.01)


@pytest.fixture(scope="module")
def advised():
    """Tasks keep one to three votes, and the first ten none. The model is wrong on every tenth, with a low score."""
    crowd = sets.ticking(0, hit=0.88, false=0.01)
    votes = crowd.votes[crowd.votes.groupby("task").cumcount() <= crowd.votes["task"] % 3].query("task >= 10")
    rows = [(task, "llm", answer if task % 10 else [*range(7)], task % 10) for task, answer in crowd.truth.items()]
    whole = project("multilabel", votes.assign(time=0), {20: crowd.truth[20]}, pd.DataFrame(rows, None, COLUMNS))
    return replace(whole, ballots=replace(whole.ballots, models=whole.ballots.models.assign(stamp=EARLY)))


def test_agreement_raises_confidence_and_dissent_lowers_it_and_the_verdicts_stay_people_s(advised):
    both, alone = (judge(advised.ballots, make_policy({"min_votes": 3} | keys)).tasks for keys in ({}, {"models": []}))
    pd.testing.assert_series_equal(both["verdict"], alone["verdict"])
    assert not both["model_labelled"].any()
    agrees = both["verdict"] == both["task"].map(advised.ballots.models.set_index("task")["answer"])
    change, voted = both["confidence"] - alone["confidence"], (both["votes"] > 0) & ~both["gold"]
    assert change[voted & agrees].min() >= 0 and change[voted & agrees].mean() > 0.02
    assert change[voted & ~agrees].max() < 0
    assert both.loc[both["gold"], "confidence"].tolist() == [1]

    early = (both["status"] == "settled") & voted & (both["votes"] < 3)
    assert early.sum() > 20 and agrees[early].all()
    assert not ((alone["status"] == "settled") & early).any()


def test_a_few_tasks_are_weighed_as_the_full_fit_weighed_them(advised):
    full = advised.fit()
    assert full.parameters.model_weights["llm"] > 0.5
    for some in ([0], [11], [20], range(5, 300, 7)):
        assert_alike(advised.judge(some, full), full)


@pytest.mark.parametrize("voters", [1, 2])
@pytest.mark.parametrize("answered", [[], ["t9"], ["t0", "t1"]])
def test_a_model_that_meets_few_votes_or_none_changes_nothing(voters, answered):
    rows = [(f"t{task}", worker, task + worker / 4) for task in range(3) for worker in range(voters)]
    votes = pd.DataFrame(rows, None, ["task", "worker", "answer"])
    models = pd.DataFrame([(task, "m", 1.0, np.nan) for task in answered], None, COLUMNS)
    both, alone = (crowdjury.infer_answers(votes, "rating", models=each) for each in (models, None))
    pd.testing.assert_frame_equal(both.tasks, alone.tasks)
