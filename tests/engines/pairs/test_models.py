"""Models' answers as evidence about comparisons."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from crowdjury.engines.pairs import infer_ranking
from kit.crowds import pairs as crowds
from kit.crowds.pairs_models import KINDS, answers_of

pytestmark = pytest.mark.slow

every_kind = pytest.mark.parametrize("kind", KINDS)


def simulate(kind, votes=1, **how):
    rng = np.random.default_rng(0)
    project = KINDS[kind](rng, crowds.crowd(rng, 5), votes)
    return replace(project, votes=project.votes.assign(time=1)), answers_of(rng, project, **how).assign(time=0)


def judge(project, models, **options):
    return infer_ranking(project.votes, per_task=project.per_task, models=models, **options)


def right(project, result):
    return (result.tasks["side"] == project.side).mean()


@every_kind
def test_a_good_model_adds_right_verdicts_and_no_overconfidence(kind):
    project, models = simulate(kind, votes=2, scored=True)
    result = judge(project, models)
    assert 1 - right(project, result) < 0.95 * (1 - right(project, result.without_models))
    assert result.tasks["confidence"].mean() < right(project, result) + 0.03
    assert result.models.loc["model", "weight"] > 0.5
    assert_frame_equal(result.without_models.items, judge(project, None).items)


@every_kind
def test_useless_models_change_nothing(kind):
    project, models = simulate(kind, noise=1e6)
    result = judge(project, pd.concat([models, models.assign(model="lefty", side="left")]))
    assert (result.models["weight"] == 0).all()
    for table in ("tasks", "items", "workers"):
        assert_frame_equal(getattr(result, table), getattr(result.without_models, table), check_exact=True)


@every_kind
def test_six_copies_count_once(kind):
    project, models = simulate(kind)
    one, six = judge(project, models), judge(project, pd.concat([models.assign(model=n) for n in range(6)]))
    assert_frame_equal(six.tasks, one.tasks, atol=0.01)
    assert six.models["weight"].sum() == pytest.approx(one.models["weight"].sum(), abs=0.01)


def test_one_vote_settles_where_a_model_confirms_it_with_a_high_score():
    project, models = simulate("one-off", scored=True)
    result = judge(project, models)
    sure = result.tasks["confidence"] >= 0.9
    assert result.without_models.tasks["confidence"].max() < 0.9
    assert sure.mean() > 0.2 and (result.tasks["side"] == project.side)[sure].mean() > 0.95
    assert models.set_index("task")["score"][sure].min() > models["score"].quantile(0.1)


@every_kind
def test_a_winner_a_side_and_a_mirrored_row_say_the_same(kind):
    project, models = simulate(kind)
    named = models.assign(winner=models["left"].where(models["side"] == "left", models["right"]))
    mirrored = models.rename(columns={"left": "right", "right": "left"})
    mirrored["side"] = models["side"].map({"left": "right", "right": "left"})
    expected = judge(project, models[["task", "model", "side", "time"]])
    for same in (named[["task", "model", "winner", "time"]], mirrored, named.sample(frac=1, random_state=0)):
        assert_frame_equal(judge(project, same).tasks, expected.tasks)


@every_kind
def test_a_task_that_only_models_answered_gets_a_row_if_they_name_its_items(kind):
    project, models = simulate(kind, votes=2)
    votes = project.votes[project.votes["task"] % 2 == 0]
    result = infer_ranking(votes, per_task=project.per_task, models=models)
    unseen = result.tasks[result.tasks["votes"] == 0]
    is_right = unseen["side"] == project.side[unseen.index]
    assert unseen.index.tolist() == list(range(1, 400, 2))
    assert is_right.mean() > 0.7 and unseen["confidence"].mean() < is_right.mean() + 0.05
    unnamed = infer_ranking(votes, per_task=project.per_task, models=models.drop(columns=["left", "right"]))
    assert len(unnamed.tasks) == 200 and unnamed.models.loc["model", "answers"] == 400


def test_a_model_that_repeats_its_opinions_does_not_make_the_ranking_sure():
    covered = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        project = crowds.recurring(rng, crowds.crowd(rng, 5), items=30, tasks=1500, votes=2)
        items = infer_ranking(project.votes[:300], models=answers_of(rng, project)).items.sort_index()
        covered.append(pd.Series(-project.score).rank().between(items["rank_low"], items["rank_high"]).mean())
    assert np.mean(covered) > 0.85


def test_ties_gold_and_groups_hold_with_models():
    rng = np.random.default_rng(0)
    project = crowds.leaderboard(rng, crowds.crowd(rng, 5), 6, 300, 2, ties=0.25)
    models = project.votes.drop_duplicates("task")[["task", "left", "right"]].assign(model="m", side=project.side)
    gold = models[["task", "left", "right"]].head(3).assign(side="tie")
    votes, models = (table.assign(group=table["task"] % 2) for table in (project.votes[:500], models))
    result = infer_ranking(votes, gold=gold, per_task=True, models=models)
    assert result.tasks.loc[:2, ["side", "confidence"]].values.tolist() == [["tie", 1]] * 3
    assert (result.tasks["side"] == project.side)[project.side == "tie"].mean() > 0.9
    assert len(result.items) == 12 and len(result.tasks) == 300


def test_other_engines_only_score_models():
    project, models = simulate("leaderboard", votes=3)
    result = judge(project, models, engine="bradley-terry")
    assert_frame_equal(result.tasks, result.without_models.tasks)
    assert np.isnan(result.models.loc["model", "weight"]) and result.models.loc["model", "agreement"] > 0.6


VOTES = pd.DataFrame({"task": [0, 1], "worker": "w", "left": "a", "right": "b", "winner": "a"})
MODELS = pd.DataFrame({"task": [0, 1], "model": "m", "winner": "a"})


@pytest.mark.parametrize(
    ("votes", "models"),
    [(VOTES, MODELS[:0]), (VOTES, pd.DataFrame()), (VOTES[:0], MODELS), (VOTES, MODELS.assign(task=[7, 8]))],
)
def test_models_that_meet_no_vote_change_nothing(votes, models):
    assert_frame_equal(infer_ranking(votes, models=models).tasks, infer_ranking(votes).tasks)


@pytest.mark.parametrize(
    ("votes", "models", "message"),
    [
        (VOTES, MODELS.drop(columns="model"), "models has no column 'model'"),
        (VOTES, MODELS.drop(columns="winner"), "models has no column 'winner'"),
        (VOTES, MODELS.assign(winner="c"), "winner 'c' is neither side"),
        (VOTES, MODELS.assign(score="high"), "score 'high' in models is not a number"),
        (VOTES, MODELS.assign(task=["0", "1"]), "only as text"),
        (VOTES, MODELS.assign(left="a"), "models has no column 'right'"),
        (VOTES, MODELS.assign(left="a", right="c"), "task 0 compares other items"),
        (VOTES.drop(columns="task"), MODELS, "need a 'task' column in votes"),
        (VOTES.assign(group="g"), MODELS.assign(task=[1, 2], left="a", right="b"), "add a 'group' column"),
    ],
)
def test_bad_models_are_refused_with_the_cause(votes, models, message):
    with pytest.raises(ValueError, match=message):
        infer_ranking(votes, models=models)
