"""Starting from an earlier project. tests/kinds/test_contract.py tries every kind."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from crowdjury import infer_answers, infer_labels, infer_ranking
from crowdjury.judge.earlier import keeping
from crowdjury.model.earlier import EarlierTask, voters
from crowdjury.model.judgement import DECLINED
from kit.crowds import labels_models, leaks, pairs, pairs_models
from kit.crowds.labels import simulate
from kit.crowds.second_week import after, judged, rates
from kit.few_tasks import assert_alike, project

NAMES, CLASSES = np.array(["ann", "bo", "cy", "di"]), np.array(["cat", "dog", "fox"])
SKILLS = np.array([0.98, 0.9, 0.9, 0.5])


def week(seed, tasks=200, skills=SKILLS, votes=3):
    crowd = simulate(seed, rates(3, skills), tasks, votes, hard_share=0)
    votes = crowd.votes.assign(worker=NAMES[crowd.votes["worker"]], label=CLASSES[crowd.votes["label"]])
    return crowd, votes


def table(*rows):
    return pd.DataFrame(rows, columns=["task", "worker", "label"])


SPLIT = table((0, "ann", "dog"), (0, "di", "cat"), (1, "ann", "fox"), (1, "di", "dog"))


@pytest.fixture(scope="module")
def last_week():
    return infer_labels(week(0)[1])


def test_last_weeks_better_annotator_wins_a_tie_and_only_this_weeks_tasks_and_people_are_shown(last_week):
    found = infer_labels(SPLIT, earlier=last_week)
    assert infer_labels(SPLIT).tasks["label"][0] == "cat"
    assert found.tasks["label"].to_dict() == {0: "dog", 1: "fox"}
    assert found.workers["votes"].to_dict() == {"ann": 2, "di": 2}
    assert len(found.weights) == 4 and set(found.suspects["worker"]) == {"di"}


def test_somebody_who_misses_a_week_is_still_known_in_the_next(last_week):
    second = infer_labels(week(1, 30)[1].query("worker in ('bo', 'cy')"), earlier=last_week)
    assert infer_labels(SPLIT, earlier=second).tasks["label"].tolist() == ["dog", "fox"]


def test_whoever_now_guesses_is_caught_and_their_good_week_is_not_handed_on():
    now = after(project("label", week(0)[1]), project("label", week(1, 100, np.r_[1 / 3, SKILLS[1:]])[1]))
    found = judged(now)
    assert found.workers.set_index("worker").loc["ann", "accuracy"] < 0.5
    assert [(each.sort, each.workers) for each in found.findings] == [(DECLINED, ("ann",))]
    by_ann = [task for task in found.to_hand_on["answer"] if "ann" in voters([task])]
    assert by_ann and {task.age for task in by_ann} == {0}


def test_an_unchanged_team_raises_no_finding_and_a_few_tasks_are_judged_as_in_the_full_fit():
    now = after(project("label", week(0)[1]), project("label", week(1, 60)[1].query("worker != 'ann'")))
    assert judged(now).findings == ()
    full = now.fit()
    assert_alike(now.judge([3, 4], full), full)
    # Ann has not voted here yet. Her first vote is judged between refits, and by what she did last week.
    first_votes = project("label", SPLIT).fit(full.state)
    assert first_votes.tasks["verdict"].tolist() == ["dog", "fox"]


def test_votes_that_are_in_both_files_count_once(last_week):
    same = week(0)[1]
    pd.testing.assert_frame_equal(infer_labels(same, earlier=last_week).tasks, last_week.tasks)


@pytest.mark.parametrize("before", [(0.5, 0.5), (0.8, 0.2)])
def test_how_common_a_class_was_does_not_decide_a_tie_in_a_week_where_it_is_rare(before):
    def votes(seed, tasks, shares):
        return simulate(seed, rates(2, np.full(3, 0.85)), tasks, 2, 0, shares).votes

    now = votes(1, 100, (0.2, 0.8))
    ties = now.groupby("task")["label"].nunique() > 1
    found = infer_labels(now, earlier=infer_labels(votes(0, 600, before)))
    assert found.tasks["label"][ties].mean() > 0.8


def test_a_task_with_a_class_that_is_gone_is_left_out(last_week):
    found = infer_labels(SPLIT.replace("fox", "wolf"), earlier=last_week)
    assert list(found.probabilities) == ["cat", "dog", "wolf"]
    assert found.tasks["label"][0] == "dog"


def test_a_practice_task_sets_a_newcomers_skill():
    practice = [EarlierTask((("ann", right), ("di", wrong)), right) for right, wrong in [CLASSES[1:], CLASSES[:2]] * 9]
    now = project("label", SPLIT)
    now = replace(now, ballots=replace(now.ballots, earlier={"answer": [*practice, EarlierTask((("di", "cat"),))]}))
    assert judged(now).tasks["verdict"].tolist() == ["dog", "fox"]


def test_imports_and_pre_filled_votes_are_not_handed_on():
    whole = project("label", week(0, 10)[1])
    answers = whole.ballots.answers
    answers = answers.assign(imported=answers.index == 0, prefilled=answers.index == 3)
    found = judged(replace(whole, ballots=replace(whole.ballots, answers=answers)))
    assert [task.id for task in found.to_hand_on["answer"]] == [*range(9, 1, -1)]


def test_what_is_handed_on_is_the_latest_tasks_and_some_for_each_person_within_a_size(monkeypatch):
    votes = week(0, 60)[1].query("worker != 'ann' or task < 20")
    monkeypatch.setattr(keeping, "LATEST_TASKS", 10)
    monkeypatch.setattr(keeping, "EACH_PERSON", 3)
    kept = [task.id for task in judged(project("label", votes)).to_hand_on["answer"]]
    assert kept == [*range(59, 49, -1), *votes.query("worker == 'ann'")["task"][::-1][:3]]
    monkeypatch.setattr(keeping, "MOST_CHARACTERS", 30)
    tasks = judged(project("label", votes)).to_hand_on["answer"]
    assert 24 < sum(len(answer) for task in tasks for _, answer in task.votes) <= 30


@pytest.fixture(scope="module")
def with_a_model():
    crowd = leaks.team(1, 2, tasks=300)
    return infer_labels(crowd.votes.assign(time=1), models=labels_models.model(1, crowd, 0.9).assign(time=0))


def weight(earlier, crowd, answers, dated=True):
    votes, answers = (crowd.votes.assign(time=1), answers.assign(time=0)) if dated else (crowd.votes, answers)
    return infer_labels(votes, models=answers, earlier=earlier).models["weight"].iloc[0]


def test_a_trusted_model_has_weight_from_the_first_tasks_and_loses_it_if_it_now_guesses(with_a_model):
    few, many = leaks.team(2, 1, tasks=6), leaks.team(2, 2, tasks=100)
    assert weight(None, few, labels_models.model(2, few, 0.9)) == 0
    assert weight(with_a_model, few, labels_models.model(2, few, 0.9)) > 0.5
    assert weight(with_a_model, many, labels_models.model(2, many, 0.5)) == 0


@pytest.mark.parametrize("votes", [1, 3])
def test_last_weeks_trust_does_not_cover_answers_that_may_have_come_from_this_weeks_votes(with_a_model, votes):
    crowd = leaks.team(2, votes, tasks=100)
    assert weight(with_a_model, crowd, leaks.majority(2, crowd), dated=False) == 0


def test_a_model_that_repeated_last_weeks_votes_is_not_handed_on():
    crowd = leaks.team(1, 3, tasks=200)
    found = judged(project("label", crowd.votes, models=leaks.majority(1, crowd)))
    assert found.to_hand_on["answer"] and not any(task.models for task in found.to_hand_on["answer"])


@pytest.mark.parametrize("per_task", [False, True])
def test_a_ranking_takes_over_people_and_models_but_nothing_of_the_items(per_task):
    rng = np.random.default_rng(0)
    people = pairs.crowd(rng, 4, inverted=0.25)
    before, now = pairs.recurring(rng, people, 12, 150, 3, sd=3), pairs.recurring(rng, people, 5, 6, 1, sd=3)

    def infer(week, earlier=None):
        said = pairs_models.answers_of(np.random.default_rng(1), week, noise=0.3).assign(time=0)
        return infer_ranking(week.votes.assign(time=1), per_task=per_task, models=said, earlier=earlier)

    afresh, found = infer(now), infer(now, infer(before))
    assert sorted(found.items.index) == sorted(afresh.items.index)
    assert sorted(found.items["group"]) == sorted(afresh.items["group"])
    assert (len(found.pairs), list(found.tasks.index)) == (len(afresh.pairs), list(afresh.tasks.index))
    assert found.workers.index[-1] == 0 and found.workers["accuracy"].iloc[-1] < 0.3
    assert (found.models["answers"].item(), afresh.models["weight"].item()) == (6, 0)
    assert found.models["weight"].item() > 0.5


def test_a_raters_harshness_carries_over():
    def ratings(truths, offsets):
        rows = [(at, who, truth + off + at % 3 / 10) for at, truth in enumerate(truths) for who, off in offsets.items()]
        return pd.DataFrame(rows, columns=["task", "worker", "answer"])

    earlier = infer_answers(ratings([2, 4, 6, 8] * 10, {"ann": -2, "bo": 1, "cy": 1}), "rating", tolerance=1)
    found = infer_answers(ratings([5], {"ann": -2}), "rating", tolerance=1, earlier=earlier)
    assert found.tasks["answer"].item() == pytest.approx(5, abs=0.2)
    with pytest.raises(ValueError, match="of the kind 'rating', and these of the kind 'multilabel'"):
        infer_answers(pd.DataFrame({"task": [1], "worker": "ann", "answer": [["a"]]}), "multilabel", earlier=earlier)


def test_what_does_not_match_is_refused(last_week):
    with pytest.raises(ValueError, match=r"its annotators \('ann', .*are none of these \(1, 2\)"):
        infer_labels(SPLIT.assign(worker=[1, 2, 1, 2]), earlier=last_week)
    with pytest.raises(ValueError, match=r"its classes \('cat', 'dog', 'fox'\) are none of these \('no', 'yes'\)"):
        infer_labels(SPLIT.assign(label=["yes", "no"] * 2), earlier=last_week)
    with pytest.raises(ValueError, match="must be a result of infer_labels, not a DataFrame"):
        infer_labels(SPLIT, earlier=last_week.workers)
    compared = pd.DataFrame({"worker": "ann", "left": ["a"], "right": "b", "winner": "a"})
    with pytest.raises(ValueError, match="needs a 'task' column"):
        infer_ranking(compared, earlier=infer_ranking(compared))


@pytest.mark.parametrize("kind", ["text", "pick"])
def test_answers_that_no_other_task_has_are_no_classes_and_still_tell_who_is_right(kind):
    def answers(tasks, said):
        rows = [(task, worker, f"{word} {task}") for task in tasks for worker, word in said.items()]
        return pd.DataFrame(rows, columns=["task", "worker", "answer"])

    earlier = infer_answers(answers(range(30), {"ann": "right", "bo": "right", "di": "wrong"}), kind)
    for hers, theirs in (("this", "that"), ("that", "this")):
        found = infer_answers(answers([99], {"ann": hers, "di": theirs}), kind, earlier=earlier)
        assert found.tasks["answer"].to_dict() == {99: f"{hers} 99"}
