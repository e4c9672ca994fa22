import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from crowdjury.judge.agreement import agreement
from crowdjury.model.questions import Question
from crowdjury.model.tasks import Task
from crowdjury.readmodel.result import build
from kit.page_cases import case, vote
from kit.projects import ANSWER_CONFIG, Project


def alpha(units, values):
    return agreement(Question("q", "label", "choices"), units, values, np.zeros(len(units), bool)).alpha


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 3)), min_size=12, max_size=80))
def test_alpha_agrees_with_the_krippendorff_package(votes):
    units, values = np.array(votes).T
    counts = np.zeros((7, 4))
    np.add.at(counts, (units, values), 1)
    assume((counts[counts.sum(axis=1) > 1].sum(axis=0) > 0).sum() > 1)
    expected = krippendorff.alpha(value_counts=counts, level_of_measurement="nominal")
    assert alpha(units, values) == pytest.approx(expected)


@pytest.mark.parametrize(("units", "values"), [([], []), ([0, 1, 2], [0, 1, 0]), ([0, 0, 1, 1], [2, 2, 2, 2])])
def test_alpha_is_undefined_without_two_votes_on_a_task_or_two_answers(units, values):
    assert alpha(np.array(units, int), np.array(values, int)) is None


@pytest.mark.parametrize("name", ["reviewed", "preferences"])
def test_a_projects_alpha_is_of_its_votes_without_gold_or_skips(name):
    _, judgement = case(name)
    votes = judgement.answers.query("reason == '' and not gold")
    table = votes.assign(code=votes["value"].factorize()[0]).pivot(index="worker", columns="task", values="code")
    expected = krippendorff.alpha(table.to_numpy(float), level_of_measurement="nominal")
    assert build(judgement)[0].summary.questions[0].agreement.alpha == pytest.approx(expected)


def test_mirrored_tasks_of_one_pair_agree_when_they_choose_the_same_item():
    shown = [("a", "b", "left"), ("b", "a", "right"), ("c", "b", "right"), ("b", "c", "left")]
    tasks = [
        Task(number, {"prompt": "", "answer1": left, "answer2": right}, (vote(number, side, "better"),))
        for number, (left, right, side) in enumerate(shown, 1)
    ]
    assert build(Project("", ANSWER_CONFIG, tasks, {}).judge())[0].summary.questions[0].agreement.alpha == 1
