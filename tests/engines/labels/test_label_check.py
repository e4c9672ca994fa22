"""Lone labels against a model's probabilities, through `infer_labels`."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime

from crowdjury import infer_labels
from crowdjury.engines.labels import label_check
from crowdjury.engines.labels.votes import encode
from kit.crowds import suspects as cases


def p_wrong(data):
    return cases.p_wrong(infer_labels(data.votes(), models=data.models()).suspects, len(data.given))


def test_the_gradient_is_the_objectives():
    data, random = cases.simulate(60, classes=4, skill=1.5, noise=0.3), np.random.default_rng(0)
    second = pd.DataFrame({"task": range(20), "worker": "other", "label": random.integers(4, size=20)})
    votes = encode(pd.concat([data.votes(), second]), {3: 1, 40: 2})
    logs = np.stack([np.log(data.probabilities), random.normal(size=(60, 4))])
    likelihood = label_check._Likelihood(votes, logs, random.random(60), np.array([1, 7, 14]), 0.5)
    point = random.normal(size=likelihood.size) / 2
    by_differences = approx_fprime(point, lambda each: likelihood.objective(each, 0.2)[0], 1e-7)
    assert likelihood.objective(point, 0.2)[1] == pytest.approx(by_differences, abs=1e-4)


@pytest.mark.parametrize(
    "data",
    [
        cases.simulate(),
        cases.simulate(classes=2, skill=2.5),
        cases.simulate(classes=60, skill=4),
        cases.simulate(mixed_up=True),
        cases.overconfident(cases.simulate()),
    ],
    ids=["usual", "two classes", "many classes", "mix-ups", "overconfident"],
)
def test_wrong_labels_come_first_and_their_chances_add_up_to_their_number(data):
    chances = p_wrong(data)
    assert cases.average_precision(data.wrong, chances) > 0.93
    assert chances.sum() == pytest.approx(data.wrong.sum(), rel=0.2)
    assert chances[chances > 0.5].mean() == pytest.approx(data.wrong[chances > 0.5].mean(), abs=0.1)


@pytest.mark.parametrize("skill", [1.2, 3])
def test_a_models_own_errors_are_not_blamed_on_labels_that_are_all_right(skill):
    assert (p_wrong(cases.simulate(noise=0, skill=skill)) > 0.5).mean() < 0.005


def test_a_model_that_knows_nothing_names_no_suspects():
    data = cases.simulate()
    assert not p_wrong(replace(data, probabilities=data.probabilities[::-1])).any()


@pytest.mark.parametrize("learnt", [0, 0.5, 1])
def test_an_undated_model_makes_no_label_surer_since_it_may_have_learnt_them(learnt):
    data = cases.trained_on_labels(cases.simulate(1000), learnt)
    alone, found = infer_labels(data.votes()), infer_labels(data.votes(), models=data.models())
    assert (found.tasks["confidence"] <= alone.tasks["confidence"] + 1e-9).all()
    assert found.models.loc["model", ["leak_check", "weight"]].tolist() == ["unclear", 0]


def test_a_model_that_answered_before_the_labels_makes_them_surer_by_its_probabilities():
    data = cases.simulate()
    found = infer_labels(data.votes().assign(time=2), models=data.models().assign(time=1)).tasks
    is_sure = found["confidence"] > 0.9
    assert is_sure.mean() > 0.7
    assert (found["label"] != data.truth)[is_sure].mean() < 0.02


def test_one_that_has_learnt_the_labels_does_not_hide_what_a_trusted_one_finds():
    data = cases.simulate(1000)
    copy = cases.trained_on_labels(data).models("copy").assign(time=3)
    found = infer_labels(data.votes().assign(time=2), models=pd.concat([data.models().assign(time=1), copy]))
    assert cases.average_precision(data.wrong, cases.p_wrong(found.suspects, 1000)) > 0.9


def test_second_votes_on_the_suspects_do_not_make_the_model_pass_for_a_copy_of_them():
    data = cases.simulate()
    asked = np.flatnonzero(p_wrong(data) > 0.2)
    second = pd.DataFrame({"task": asked, "worker": "second", "label": data.truth[asked]})
    found = infer_labels(pd.concat([data.votes(), second]), models=data.models())
    assert found.models.loc["model", "leak_check"] == "unclear"
    assert (found.tasks["label"] != data.truth).sum() < data.wrong.sum() / 10
    assert found.workers.loc["given", "accuracy"] == pytest.approx(1 - data.wrong.mean(), abs=0.03)


def test_in_a_crowd_probabilities_tell_more_than_the_likeliest_label():
    data, random = cases.simulate(1500, classes=5, skill=1.5), np.random.default_rng(1)
    task = np.arange(1500).repeat(2)
    label = np.where(random.random(3000) < 0.6, data.truth[task], random.integers(5, size=3000))
    votes = pd.DataFrame({"task": task, "worker": [0, 1] * 1500, "label": label, "time": 2})
    whole = data.models().assign(time=1)
    best = whole.loc[whole.groupby("task")["probability"].idxmax()].rename(columns={"probability": "score"})
    by_whole, by_best = (
        -np.log(infer_labels(votes, models=each).probabilities.to_numpy()[np.arange(1500), data.truth]).mean()
        for each in (whole, best)
    )
    assert by_whole < by_best - 0.02


def test_suspects_have_the_callers_ids_whatever_the_order_of_the_rows():
    data = cases.simulate(300, classes=3)
    votes, models = (
        each.assign(task="t" + each["task"].astype(str), label=np.take(["cat", "dog", "emu"], each["label"]))
        for each in (data.votes(), data.models())
    )
    found = infer_labels(votes, models=models).suspects
    assert list(found) == ["task", "worker", "given", "suggested", "p_wrong"]
    worst = int(found["task"][0][1:])
    assert found.iloc[0, 1:4].tolist() == [
        "given",
        *np.take(["cat", "dog", "emu"], [data.given[worst], data.truth[worst]]),
    ]
    shuffled = infer_labels(votes.sample(frac=1, random_state=0), models=models.sample(frac=1, random_state=0))
    pd.testing.assert_frame_equal(shuffled.suspects, found, atol=1e-5)


def test_probabilities_may_have_a_column_for_each_class():
    data = cases.simulate(300, classes=3)
    table = pd.DataFrame(data.probabilities).add_prefix("p_").assign(task=range(300))
    assert cases.p_wrong(infer_labels(data.votes(), models=table).suspects, 300) == pytest.approx(p_wrong(data))
    with pytest.raises(ValueError, match="row 0 of models"):
        infer_labels(data.votes(), models=table * 100)


def test_the_likeliest_few_classes_or_a_score_are_enough():
    data = cases.simulate()
    ranked = data.models().sort_values("probability", ascending=False).groupby("task")
    for models in (ranked.head(3), ranked.head(1).rename(columns={"probability": "score"})):
        chances = cases.p_wrong(infer_labels(data.votes(), models=models).suspects, len(data.given))
        assert cases.average_precision(data.wrong, chances) > 0.88
        assert chances.sum() == pytest.approx(data.wrong.sum(), rel=0.25)


def test_in_a_crowd_the_outvoted_are_suspect_and_gold_makes_it_certain():
    rows = [(task, worker, "ab"[task % 2]) for task in range(20) for worker in "xyz"]
    votes = pd.DataFrame(rows, columns=["task", "worker", "label"])
    assert infer_labels(votes).suspects.empty
    votes.loc[2, "label"] = "b"
    found = infer_labels(votes, gold={1: "a"})
    assert found.suspects.drop(columns="p_wrong").to_numpy().tolist() == [
        *([1, worker, "b", "a"] for worker in "xyz"),
        [0, "z", "b", "a"],
    ]
    assert found.suspects["p_wrong"].tolist() == pytest.approx([1, 1, 1, found.tasks["confidence"][0]])


@pytest.mark.parametrize(
    ("probabilities", "labels", "message"),
    [
        ([80, 20], "ab", "add up to 100"),
        ([0.9, 0.9], "ab", "add up to 1.8"),
        ([-0.2, 0.5], "ab", "from 0 to 1"),
        ([0.5, 0.5], "aa", "two probabilities for one label"),
        (["high", 0.1], "ab", "'high' is not a number"),
    ],
)
def test_what_is_no_probability_is_refused(probabilities, labels, message):
    votes = pd.DataFrame({"task": [1, 2], "worker": "w", "label": ["a", "b"]})
    models = pd.DataFrame({"task": 1, "model": "m", "label": list(labels), "probability": probabilities})
    with pytest.raises(ValueError, match=message):
        infer_labels(votes, models=models)


def test_cifar10h_meets_its_targets(public_data):
    if not (labelled := cases.cifar10h(public_data)):
        pytest.skip("the data has no relabel/cifar10h")
    chances = p_wrong(labelled)
    assert cases.average_precision(labelled.wrong, chances) >= 0.75
    assert chances.sum() == pytest.approx(labelled.wrong.sum(), rel=0.3)
