"""A project of imported labels and predictions, with a simulated team."""

import numpy as np
import pytest

from crowdjury.actions.effects import describe_models
from crowdjury.actions.offers import offers
from crowdjury.judge.pipeline import judge
from crowdjury.kinds.training import ExportOptions, select
from crowdjury.labelstudio.tasks import read_task
from crowdjury.model.policy import Policy, make_policy
from crowdjury.model.statuses import OPEN, SETTLED
from kit.builders import judged
from kit.crowds import suspects as cases
from kit.few_tasks import Project
from kit.modelled import prediction, raw_task

DATA = cases.simulate(600, noise=0.06)


@pytest.mark.parametrize("with_probabilities", [True, False])
def test_only_suspects_get_votes_and_most_wrong_labels_go(with_probabilities):
    *_, last = cases.check_by_team(DATA, Policy(), 60, with_probabilities)
    assert not last.statuses["status"].isin(OPEN).any()
    assert len(last.answers) - 600 == last.spent < 0.2 * 600
    assert cases.left_wrong(DATA, last) < DATA.wrong.sum() / 3
    # Nearly all that were looked at are suspects, which must not make anybody look careless.
    assert last.workers["accuracy"].min() > 0.7


def test_a_short_budget_goes_to_the_most_doubtful_and_the_imports_cost_none_of_it():
    judgement = next(cases.check_by_team(DATA, Policy(budget=10)))
    wanted = judgement.statuses["wanted"]
    assert (judgement.spent, wanted.sum()) == (0, 10)
    assert set(wanted.index[wanted > 0]) == set(judgement.answers.nlargest(10, "p_wrong")["task"])


def test_nothing_is_kept_open_for_newcomers_but_the_suspects():
    statuses = judge(cases.as_project(DATA), Policy()).statuses  # whoever imported is all the team
    assert 0 < (statuses["exhausted"] | (statuses["wanted"] > 0)).sum() < 0.2 * 600


@pytest.mark.parametrize("learnt", [0.5, 1])
def test_a_model_that_has_learnt_the_labels_settles_none_of_them(learnt):
    for judgement in cases.check_by_team(cases.trained_on_labels(DATA, learnt), Policy(), 60):
        lone = judgement.tasks[judgement.tasks["votes"] == 1]
        assert not (lone["status"] == SETTLED).any()
        assert any("A review measures how many are left" in each for each in judgement.warnings)
        assert judgement.review.quality[0].figure == "not known until a review"


@pytest.mark.parametrize("models", [None, []])
def test_the_prior_of_a_lone_vote_is_no_claim_until_a_review_has_measured_it(models):
    ballots, policy = cases.as_project(DATA), make_policy({"models": models, "target_error": 0.01})
    before = judge(ballots, policy)
    (quality,) = before.review.quality
    assert (quality.claimed, before.review.error.claimed, before.review.outlook) == (None, None, ())
    assert quality.found_by_models == (pytest.approx(DATA.wrong.mean(), rel=0.3) if models is None else None)
    assert before.review.reviews_needed == 100
    assert before.workers.filter(like="accuracy").isna().all(axis=None)

    after = cases.reviewed(DATA, ballots, before, 100)
    (quality,), wrong = after.review.quality, after.tasks["verdict"].map(DATA.classes.index) != DATA.truth
    assert quality.low <= wrong.mean() <= quality.high < 0.15
    assert not after.tasks["confidence_assumed"].any()


def test_the_weights_of_unchecked_labels_fall_as_their_doubt_rises():
    judgement = judge(cases.as_project(DATA), Policy())
    rows, _ = select(judgement, ["label"], ExportOptions())
    weight = rows["weight"].sort_values()
    assert (
        cases.average_precision(DATA.wrong[rows.index], 1 - rows["weight"].to_numpy())
        > 10 * DATA.wrong[rows.index].mean()
    )
    assert weight.iloc[0] < weight.median() / 2


def test_connect_says_that_only_suspects_open_and_forecasts_no_error():
    judgement = next(cases.check_by_team(DATA, Policy()))
    told = " ".join([*describe_models(judgement), *(offer["text"] for offer in offers(judgement))])
    assert "Only the suspects among them open" in told
    assert "usual: about" in told
    assert "random" not in told
    assert "error" not in told


def test_a_few_tasks_are_checked_as_in_the_whole_project():
    whole = Project(cases.as_project(DATA), Policy())
    full, some = whole.fit(), [*np.flatnonzero(DATA.wrong)[:3].tolist(), 0, 1]
    few = whole.judge(some, full)
    for name in ("confidence", "doubt"):
        assert few.tasks.loc[some, name].tolist() == pytest.approx(full.tasks.loc[some, name].tolist())


def test_classes_that_are_joined_add_up_their_probabilities():
    policy = make_policy({"questions": {"label": {"label_map": {"c1": "c0"}}}})
    answers = judge(cases.as_project(DATA), policy).answers
    was_c1 = (DATA.given == 1) & (DATA.truth == 1)
    assert (answers["value"][was_c1] == "c0").all()
    assert answers["p_wrong"][was_c1].median() < 0.01


@pytest.mark.parametrize("odd", [{"Yes": 0.5, "No": 0.5}, {"Yes": "high"}, {"Yes": 80, "No": 20}, [0.5], {}])
def test_a_predictions_probabilities_are_read_from_its_meta_and_odd_ones_left_out(odd):
    data, made = cases.simulate(200, classes=2, skill=2.5), []
    for number, (chances, given) in enumerate(zip(data.probabilities.tolist(), data.given, strict=True)):
        said = prediction("llm", "YN"[np.argmax(chances)])
        said["result"][0]["meta"] = {"probabilities": dict(zip(["Yes", "No"], chances, strict=True)) if number else odd}
        made.append(read_task(raw_task(number, "YN"[given], [said], import_id=number)))
    assert cases.average_precision(data.wrong, judged(made).answers["p_wrong"].to_numpy()) > 0.9
