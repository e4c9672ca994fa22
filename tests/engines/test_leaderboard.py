import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from crowdjury import infer_ranking
from crowdjury.engines.leaderboard import Goal, answer_goal, next_tasks, plan_evaluation
from crowdjury.engines.leaderboard.regression import regress
from crowdjury.engines.leaderboard.stopping import is_decided, votes_needed
from kit.crowds import pairs as crowds
from kit.crowds.evaluations import world

NO_TASKS = pd.DataFrame(columns=["prompt", "left", "right", "votes", "pending"])


def offered(models, prompts=60):
    return pd.DataFrame([(prompt, model) for prompt in range(prompts) for model in models], columns=["prompt", "model"])


def gaps(*rows):
    return pd.DataFrame(rows, columns=["higher", "lower", "gap", "gap_sd"])


def voted(strength, tasks=360, each=1, seed=0, **how):
    rng = np.random.default_rng(seed)
    made = world(rng, strength, **how)
    return made.votes(rng, made.every_task(rng)[:tasks], each)


def test_equal_models_look_different_no_more_often_than_chance():
    rng, sure = np.random.default_rng(0), []
    for _ in range(150):
        made = world(rng, [0] * 6)
        shown = made.every_task(rng)
        found = regress(made.tasks(shown, made.vote(rng, shown), np.ones(len(shown))), 6)
        sure += [*(np.abs(found.gap) > 1.645 * np.sqrt(found.gap_variance))[np.triu_indices(6, 1)]]
    assert 0.06 < np.mean(sure) < 0.12


def test_two_models_win_rate_is_their_share_of_the_votes():
    votes = voted([1, 0], prompts=400, tasks=400)
    (pair,) = infer_ranking(votes, per_task=True).pairs.itertuples()
    assert pair.win_rate == pytest.approx((votes["winner"] == "m0").mean(), abs=0.015)
    assert (pair.win_rate_high - pair.win_rate_low) / 2 == pytest.approx(1.645 * np.sqrt(0.24 / 400), abs=0.003)


def test_experts_alone_give_a_leaderboard_and_lengths_may_be_unknown_but_not_words():
    votes = voted([2, 0, -2]).assign(left_length=None, right_length=None)
    items = infer_ranking(votes[:0], gold=votes.drop(columns="worker"), per_task=True).items
    assert (items.index.tolist(), items["controlled_score"].isna().all()) == (["m0", "m1", "m2"], True)
    with pytest.raises(ValueError, match="left_length and right_length"):
        infer_ranking(votes.assign(left_length="long"), per_task=True)


def test_many_votes_on_one_prompt_decide_nothing():
    votes = voted([3, 0, 0, 0, 0, 0], prompts=1, each=5)
    assert infer_ranking(votes, per_task=True).pairs["votes_needed"].min() > 0


def test_a_wordy_model_is_first_only_until_length_is_held_equal():
    result = infer_ranking(voted([1.5, 0.5, 0, -1], each=3, wordy=2, pull=3), per_task=True)
    assert (result.items["score"].idxmax(), result.items["controlled_score"].idxmax()) == ("m2", "m0")
    assert result.sways.loc[0, "twice_as_long_wins_low"] > 0.6


def test_the_order_of_rows_and_sides_changes_nothing_but_the_lean_to_the_left():
    votes = voted([1, 0, -1], each=2, wordy=1, pull=2)
    turned = votes.rename(columns=lambda name: name.replace("left", "x").replace("right", "left").replace("x", "right"))
    mixed = pd.concat([votes[::2], turned[1::2]]).sample(frac=1, random_state=0)
    one, other = (infer_ranking(each, per_task=True).items for each in (votes, mixed))
    assert other["controlled_score"].to_dict() == pytest.approx(one["controlled_score"].to_dict(), abs=0.02)


def test_annotators_who_answer_backwards_do_not_flatten_the_leaderboard():
    votes = voted([2, 0, -2], each=5)
    other = votes["left"].where(votes["winner"] == votes["right"], votes["right"])
    spoilt = votes.assign(winner=votes["winner"].mask(votes["worker"] == 0, other))
    clean, found = (infer_ranking(each, per_task=True).pairs["win_rate"] for each in (votes, spoilt))
    assert found.tolist() == pytest.approx(clean.tolist(), abs=0.02)


def test_lone_votes_on_equal_models_all_count_alike():
    """Trusting those who agree with the ranking would make its noise look real."""
    votes = voted([0] * 4, tasks=180)
    named, unnamed = (infer_ranking(each, per_task=True).items for each in (votes, votes.assign(worker=0)))
    assert named["score"].to_dict() == pytest.approx(unnamed["score"].to_dict())


@pytest.mark.parametrize("tasks", [12, 40, 200])
def test_one_more_vote_moves_the_scores_only_a_little(tasks):
    """Even where one model wins everything, which leaves its score free to run away."""
    votes = voted([9, 0, -1, -2], tasks + 6)
    scores = [infer_ranking(votes[:count], per_task=True).items["score"] for count in range(tasks, tasks + 7)]
    assert pd.DataFrame(scores).diff().abs().max(axis=None) < 2 / np.sqrt(tasks)


def test_one_more_agreeing_vote_moves_recurring_items_scores_only_a_little():
    rng = np.random.default_rng(0)
    votes = crowds.recurring(rng, crowds.crowd(rng, 3), 6, 30, 2, sd=500).votes
    scores = [infer_ranking(votes[:count]).items["score"] for count in range(28, 44)]
    assert pd.DataFrame(scores).diff().abs().max(axis=None) < 1


def test_a_crowd_that_only_clicks_left_decides_nothing_though_one_model_is_always_there():
    votes = voted([0, 0], prompts=200, each=3).assign(left="m0", right="m1", winner="m0")
    assert infer_ranking(votes, per_task=True).pairs["votes_needed"].min() > 0


def test_a_category_that_reverses_the_order_is_pointed_out_and_no_other():
    prose, code = voted([2, 0, -2], prompts=120), voted([-2, 1, -4], prompts=40, seed=1)
    code = code.assign(task=code["task"] + 10_000, prompt=code["prompt"] + 1000, category="code")
    result = infer_ranking(pd.concat([prose.assign(category="prose"), code]), per_task=True)
    assert result.reversals[["category", "winner", "loser"]].to_numpy().tolist() == [["code", "m1", "m0"]]
    assert result.categories.query("rank == 1").set_index("category")["item"].to_dict() == {"prose": "m0", "code": "m1"}


def judged(favourite=None):
    rng = np.random.default_rng(0)
    made = world(rng, np.linspace(1, -1, 6))
    shown = made.every_task(rng)
    said = made.table(shown, made.judge(rng, shown, pull=2)).assign(model="judge", time=0)
    if favourite:
        meets = (said["left"] == favourite) | (said["right"] == favourite)
        said["winner"] = said["winner"].mask(meets, favourite)
    return made.votes(rng, shown[:200]).assign(time=1), said


def test_a_judge_narrows_the_intervals_and_its_pull_toward_length_is_reported():
    votes, said = judged()
    result = infer_ranking(votes, per_task=True, models=said)
    ratio = result.items["score_sd"] / result.without_models.items["score_sd"]
    assert ratio.max() <= 1
    assert ratio.mean() < 0.93
    people, judge = result.sways["twice_as_long_wins"]
    assert judge > 0.6 > people


def test_a_judge_that_always_prefers_the_worst_model_does_not_lift_it():
    votes, said = judged("m5")
    result = infer_ranking(votes, per_task=True, models=said)
    assert result.items.loc["m5", "score"] == pytest.approx(result.without_models.items.loc["m5", "score"], abs=0.15)


def test_a_judge_that_may_have_copied_the_votes_gains_nothing_by_it():
    votes, said = (table.drop(columns="time") for table in judged())
    copied = said.assign(winner=said["task"].map(votes.set_index("task")["winner"]).fillna(said["winner"]))
    honest, found = (infer_ranking(votes, per_task=True, models=each).items for each in (said, copied))
    pd.testing.assert_frame_equal(honest, found)


def test_looking_after_every_vote_seldom_parts_two_equal_models():
    wins = np.cumsum(np.random.default_rng(0).random((2000, 1000)) < 0.5, axis=1)
    count = np.arange(1, 1001)
    lead, variance = 4 * (wins / count - 0.5), 4 / count
    assert (np.abs(lead) > 1.645 * np.sqrt(variance)).any(axis=1).mean() > 0.5
    assert is_decided(lead, variance).any(axis=1).mean() < 0.1


def test_the_votes_that_are_said_to_be_needed_are_just_enough():
    lead, variance = np.array([0.5]), np.array([0.1])
    information = votes_needed(lead, variance) * expit(lead) * expit(-lead)
    assert [is_decided(lead, 1 / (1 / variance + share * information))[0] for share in (0.95, 1.01)] == [False, True]


def test_a_lead_of_nothing_is_never_said_to_be_nearly_decided():
    assert votes_needed(np.zeros(2), np.array([0.1, 0.001])).min() > 500


@pytest.mark.parametrize(
    ("goal", "answered"),
    [
        (Goal(), False),
        (Goal(top=1), True),
        (Goal(between=("c", "a")), True),
        (Goal(between=("b", "c")), False),
        (Goal(margin=0.1), True),
        (Goal(margin=0.05), False),
    ],
)
def test_a_goal_is_answered_by_its_own_pairs(goal, answered):
    pairs = gaps(("a", "b", 1, 0.1), ("a", "c", 1.02, 0.1), ("b", "c", 0.02, 0.1))
    assert answer_goal(pairs, "abc", goal).answered == answered
    assert plan_evaluation(offered("abc"), NO_TASKS, pairs, goal, 5).tasks.empty == answered


def test_first_tasks_are_spread_over_prompts_pairs_and_sides():
    found = next_tasks(offered("abcd"), NO_TASKS, pd.DataFrame(), Goal(), 120)
    shown = found.melt("prompt", ["left", "right"])
    assert shown.groupby(["prompt", "value"]).size().max() <= 2
    assert found["prompt"].nunique() == 60
    assert shown.groupby(["variable", "value"]).size().between(20, 40).all()


def test_for_the_best_model_votes_go_to_those_that_may_be_best():
    pairs = gaps(("a", "b", 0.2, 0.3), ("a", "c", 2, 0.3), ("b", "c", 1.8, 0.3))
    made = next_tasks(offered("abc"), NO_TASKS, pd.DataFrame(), Goal(), 45).assign(votes=1, pending=0)
    found = next_tasks(offered("abc"), made, pairs, Goal(top=1), 10)
    assert {*found["left"], *found["right"]} == {"a", "b"}


def test_a_model_that_is_added_later_reopens_the_question_and_gets_the_new_tasks():
    made = next_tasks(offered("ab"), NO_TASKS, pd.DataFrame(), Goal(), 50).assign(votes=1, pending=0)
    plan = plan_evaluation(offered("abe"), made, gaps(("a", "b", 1.5, 0.3)), Goal(top=1), 20)
    assert ((plan.tasks["left"] == "e") | (plan.tasks["right"] == "e")).sum() == 20


def test_second_votes_come_after_new_prompts_and_in_the_end_the_prompts_run_out():
    answers, pairs = offered("ab", 5), gaps(("a", "b", 0.1, 0.8))
    made = pd.DataFrame({"prompt": range(3), "left": "b", "right": "a", "votes": [1, 1, 0], "pending": [0, 1, 0]})
    found = plan_evaluation(answers, made.set_axis([7, 8, 9]), pairs, Goal(), 10).tasks
    assert found["task"].tolist() == [None, None, 7]
    assert found.iloc[2][["prompt", "left", "right"]].tolist() == [0, "b", "a"]
    full = pd.DataFrame({"prompt": range(5), "left": "a", "right": "b", "votes": 3, "pending": 0})
    assert plan_evaluation(answers, full, pairs, Goal(), 10).exhausted


def test_a_judges_rows_without_lengths_do_not_move_a_wordy_models_win_rate():
    rng = np.random.default_rng(0)
    made = world(rng, [0, 0], wordy=0, pull=3, prompts=1500, answer_sd=0.5)
    shown = made.every_task(rng)
    votes = made.votes(rng, shown[:1000]).assign(time=1)
    said = made.table(shown, made.judge(rng, shown, pull=2)).assign(model="judge", time=0)
    given, bare = (
        infer_ranking(votes, per_task=True, models=each)
        for each in (said, said.drop(columns=["left_length", "right_length"]))
    )
    assert bare.pairs.at[0, "win_rate"] == pytest.approx(given.pairs.at[0, "win_rate"], abs=0.005)
    assert bare.sways.at[1, "twice_as_long_wins"] == pytest.approx(given.sways.at[1, "twice_as_long_wins"], abs=0.03)
