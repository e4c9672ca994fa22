import numpy as np
import pandas as pd
import pytest

from crowdjury.engines.review import assess, folds, held_out
from crowdjury.engines.review.calibration import calibrate
from kit.crowds import review_stress as stress
from kit.crowds.review_loop import score
from tests.engines.review.worlds import answered, sheet, world


def test_confidence_falls_for_the_class_that_is_often_wrong_and_rises_for_the_other():
    verdicts = pd.DataFrame({"task": range(600), "confidence": 0.9, "label": ["cat", "dog"] * 300})
    verdicts["truly"] = (verdicts["task"] % 4 == 0) * 1.0
    review = answered(verdicts, sheet(verdicts, 200))
    cat, dog = (review.confidence[verdicts["label"] == name] for name in ("cat", "dog"))
    assert cat.max() < 0.7
    assert dog.min() > 0.9


def test_a_bad_review_reopens_what_was_settled():
    verdicts = world(0, hidden=0.3)
    assert (verdicts["confidence"] >= 0.9).mean() > 0.4
    assert (answered(verdicts, sheet(verdicts)).confidence >= 0.9).mean() < 0.05


def test_a_reviewed_verdict_gets_the_confidence_that_the_other_answers_give_it():
    verdicts = world(0, tasks=60)
    right = 1 - verdicts["truly"].to_numpy()
    verdicts = verdicts[["confidence"]].assign(label=np.arange(60) % 3)
    left_out = [calibrate(verdicts, np.where(np.arange(60) == row, np.nan, right))[1][row] for row in range(60)]
    assert calibrate(verdicts, right)[1] == pytest.approx(left_out, abs=0.003)


def test_tasks_that_the_expert_chose_do_not_calibrate():
    verdicts = world(0)
    review = assess(verdicts.assign(wrong=verdicts["truly"].where(verdicts["truly"] == 1)))
    assert review.confidence.tolist() == verdicts["confidence"].tolist()


def test_each_reviewed_task_is_judged_by_a_fit_that_hid_it():
    verdicts = world(0, questions=2).assign(label=None)
    draws, calls = sheet(verdicts).assign(done=np.arange(100) < 40), []

    def refit(hidden):
        calls.append(hidden)
        return verdicts.assign(confidence=verdicts["task"].isin(hidden) * 0.25)

    found = held_out(verdicts, [(hidden, refit(hidden)) for hidden in folds(draws)])
    reviewed = verdicts["task"].isin(draws["task"][:40])
    assert [len(hidden) for hidden in calls] == [20, 20]
    assert found["confidence"].equals(verdicts["confidence"].mask(reviewed, 0.25))
    assert found["unstable"].sum() == 0


def test_the_interval_widens_when_the_answers_turn_the_fit_around():
    runs = pd.DataFrame([score(*stress.one_sheet(seed, inverted=0.67)) for seed in range(6)])
    assert (runs["estimate"] - runs["error"]).mean() > 10
    assert runs["held"].mean() > 80
