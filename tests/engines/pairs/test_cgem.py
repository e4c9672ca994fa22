"""What the default engine learns, on simulated crowds and on public votes."""

import tracemalloc
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kendalltau

from crowdjury.engines.pairs import infer_ranking
from kit.crowds import pairs as crowds
from kit.crowds import pairs_paper as paper

pytestmark = pytest.mark.slow

KINDS = {
    "recurring": lambda rng, people, votes, **how: crowds.recurring(rng, people, 150, 1500, votes, **how),
    "one-off": lambda rng, people, votes, **how: crowds.one_off(rng, people, 1500, votes, **how),
    "leaderboard": lambda rng, people, votes, **how: crowds.leaderboard(rng, people, 8, 1500, votes, **how),
}
every_kind = pytest.mark.parametrize("kind", KINDS)


def judge(project, engine="cgem", **options):
    result = infer_ranking(project.votes, engine, per_task=project.per_task, **options)
    return result, result.tasks["side"].to_numpy() == project.side


@every_kind
@pytest.mark.parametrize("votes", [1, 3, 7])
def test_confidence_is_the_chance_of_being_right(kind, votes):
    rng = np.random.default_rng(0)
    result, right = judge(KINDS[kind](rng, crowds.crowd(rng), votes))
    confidence = result.tasks["confidence"].to_numpy()
    for half in np.array_split(np.argsort(confidence), 2):
        assert confidence[half].mean() == pytest.approx(right[half].mean(), abs=0.06)


def test_confidence_holds_when_close_pairs_are_no_harder_than_distant_ones():
    rng = np.random.default_rng(0)
    result, right = judge(KINDS["recurring"](rng, crowds.crowd(rng), 5, flat=1.3))
    assert result.tasks["confidence"].mean() == pytest.approx(right.mean(), abs=0.025)
    assert result.tasks["hard"].mean() < 0.02


def test_coin_tosses_between_like_items_seldom_look_sure():
    rng = np.random.default_rng(0)
    results = [judge(crowds.recurring(rng, crowds.crowd(rng), 100, 1000, 3, sd=1e-3))[0] for _ in range(5)]
    assert np.mean([result.tasks["confidence"] >= 0.9 for result in results]) <= 0.02


@every_kind
def test_random_and_inverted_annotators_come_last_and_cost_little(kind):
    rng = np.random.default_rng(1)
    project = KINDS[kind](rng, crowds.crowd(rng, 20, random=0.15, inverted=0.15), 3)
    result, right = judge(project)
    assert set(result.workers.index[-6:-3]) == {0, 1, 2}
    assert set(result.workers.index[-3:]) == {3, 4, 5}
    assert right.mean() > judge(project, "bradley-terry")[1].mean() + 0.03
    weight = result.weights.groupby("worker")["weight"].mean()
    assert (weight[[3, 4, 5]] < 0).all() and (weight[6:] > 0).all()


@every_kind
def test_true_ties_get_a_tie_verdict(kind):
    rng = np.random.default_rng(2)
    project = KINDS[kind](rng, crowds.crowd(rng), 5, ties=0.25)
    result, right = judge(project)
    assert right[project.side == "tie"].mean() > 0.8
    assert result.tasks["winner"].isna().equals(result.tasks["side"] == "tie")
    assert result.tasks["confidence"].mean() == pytest.approx(right.mean(), abs=0.05)


@every_kind
def test_hard_tasks_are_those_that_annotators_often_get_wrong(kind):
    rng = np.random.default_rng(3)
    project = KINDS[kind](rng, crowds.crowd(rng), 9)
    result, _ = judge(project)
    assert project.error[result.tasks["hard"].to_numpy(bool)].mean() > project.error.mean() + 0.1
    assert np.corrcoef(result.tasks["difficulty"], project.error)[0, 1] > 0.7
    assert (result.workers["accuracy_easy"] > result.workers["accuracy_hard"]).all()


@every_kind
def test_an_annotator_who_favours_a_side_is_found(kind):
    rng = np.random.default_rng(4)
    people = crowds.crowd(rng)
    people.side_bias[:2] = 2, -2
    bias = judge(KINDS[kind](rng, people, 3))[0].workers["side_bias"].sort_index()
    assert bias[0] > 1.2 and bias[1] < -1.2
    assert bias[2:].abs().max() < 0.4


def test_a_whole_crowds_side_bias_is_found_where_pairs_are_shown_both_ways():
    rng = np.random.default_rng(5)
    people = crowds.Crowd(np.ones(20), np.full(20, 0.7))
    result, _ = judge(crowds.recurring(rng, people, items=12, tasks=600, votes=3))
    assert result.workers["side_bias"].mean() == pytest.approx(0.7, abs=0.2)


@pytest.mark.parametrize("layout", ["better item left", "winner left"])
def test_a_file_whose_sides_follow_the_answer_is_not_mistaken_for_side_bias(layout):
    rng = np.random.default_rng(6)
    rows = []
    for better, worse in combinations(range(10), 2):
        for worker in range(15):
            winner, loser = (better, worse) if rng.random() < 0.85 else (worse, better)
            rows.append((worker, *((winner, loser) if layout == "winner left" else (better, worse)), winner))
    result = infer_ranking(pd.DataFrame(rows, columns=["worker", "left", "right", "winner"]))
    assert result.items.index.tolist() == list(range(10))
    assert result.pairs["confidence"].mean() > 0.95


@every_kind
def test_gold_reveals_that_the_majority_has_the_question_backwards(kind):
    rng = np.random.default_rng(7)
    project = KINDS[kind](rng, crowds.crowd(rng, 10, inverted=0.6), 5)
    gold = project.votes.drop_duplicates("task")[["task", "left", "right"]].assign(side=project.side).head(20)
    assert judge(project)[1].mean() < 0.3
    assert judge(project, gold=gold)[1].mean() > 0.8


def test_intervals_cover_the_true_ranks_and_accuracies():
    ranks, accuracies = [], []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        project = crowds.recurring(rng, crowds.crowd(rng, 30), items=80, tasks=400, votes=3)
        result, _ = judge(project)
        true_rank = pd.Series(-project.score).rank()[result.items.index]
        ranks.append(true_rank.between(result.items["rank_low"], result.items["rank_high"]).mean())
        accuracy = pd.Series(project.accuracy)[result.workers.index]
        accuracies.append(accuracy.between(result.workers["accuracy_low"], result.workers["accuracy_high"]).mean())
    assert 0.85 <= np.mean(ranks) <= 0.97
    assert 0.85 <= np.mean(accuracies) <= 0.97


@every_kind
def test_one_more_vote_barely_moves_other_tasks(kind):
    rng = np.random.default_rng(8)
    project = KINDS[kind](rng, crowds.crowd(rng), 4)
    before, after = (infer_ranking(votes, per_task=project.per_task) for votes in (project.votes[:-1], project.votes))
    assert ((after.tasks["confidence"] - before.tasks["confidence"]).abs() > 0.02).mean() < 0.01
    assert ((after.items["rank"] - before.items["rank"]).abs() > 1).mean() < 0.03


def test_someone_who_repeats_their_own_opinions_does_not_make_the_ranking_sure():
    """Five people each rank 30 items, and every pair is read off those rankings: 2,175 votes, but 150 opinions."""
    rng = np.random.default_rng(9)
    score = rng.normal(size=30)
    views = score + rng.normal(size=(5, 30))
    rows = [
        (w, a, b, a if view[a] > view[b] else b) for w, view in enumerate(views) for a, b in combinations(range(30), 2)
    ]
    votes = pd.DataFrame(rows, columns=["worker", "left", "right", "winner"])
    covered = {}
    for engine in ("cgem", "bradley-terry"):
        items = infer_ranking(votes, engine).items.sort_index()
        covered[engine] = pd.Series(-score).rank().between(items["rank_low"], items["rank_high"]).mean()
    assert covered["cgem"] > 0.75 > covered["bradley-terry"]


def test_misleading_pairs_are_overturned_more_often_than_by_the_papers_dag():
    graphs = [paper.simulate(np.random.default_rng(seed), items=25) for seed in range(8)]
    ours, greedy = (
        np.mean([paper.measure(*each, engine)["edge accuracy"] for each in graphs]) for engine in ("cgem", "graph-em")
    )
    assert ours > greedy + 0.03


@pytest.mark.parametrize("votes", [1, 3])
def test_a_chain_that_nothing_contradicts_is_taken_at_its_word(votes):
    rows = [(worker, item + item % 2, item + 1 - item % 2, item) for item in range(30) for worker in range(votes)]
    result = infer_ranking(pd.DataFrame(rows, columns=["worker", "left", "right", "winner"]))
    assert result.converged
    assert result.items.index.tolist() == list(range(31))
    assert (result.pairs["confidence"].min() > 0.9) == (votes == 3)


def test_a_majority_wins_in_a_project_whose_answers_are_all_on_the_left():
    rows = [(task, worker, 2 * task, 2 * task + 1, "left") for task in range(50) for worker in range(3)]
    votes = pd.DataFrame(rows, columns=["task", "worker", "left", "right", "side"])
    votes.loc[0, "side"] = "right"
    assert (infer_ranking(votes, per_task=True).tasks["side"] == "left").all()


def test_memory_is_far_below_one_items_by_items_array():
    rng = np.random.default_rng(10)
    votes = crowds.recurring(rng, crowds.crowd(rng), items=6000, tasks=12000, votes=1).votes
    tracemalloc.start()
    infer_ranking(votes)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6000**2


def test_public_rankings_beat_bradley_terry(public_data):
    taus = {"cgem": [], "bradley-terry": []}
    for name in ("reading", "population", "rank_presidents", "rank_nfl", "rank_us_cities"):
        votes = pd.read_csv(public_data / "pairs" / name / "votes.csv")
        truth = pd.read_csv(public_data / "pairs" / name / "truth.csv", index_col="item")["score"]
        for engine, found in taus.items():
            score = infer_ranking(votes, engine).items["score"]
            found.append(kendalltau(score, truth[score.index]).statistic)
    assert np.mean(taus["cgem"]) >= 0.67 > np.mean(taus["bradley-terry"])
