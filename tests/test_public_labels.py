"""`crowdjury.infer_labels` runs the pipeline's stages on numbers, and must still say what the engine says."""

import pandas as pd
import pytest

import crowdjury
from crowdjury.engines import labels
from kit.crowds import labels_copiers, labels_drift
from kit.crowds.labels import simulate, skills
from kit.crowds.labels_models import model

CROWD = simulate(0, skills(0, 6, n_classes=3), 60, 3)
VOTES, MODELS = CROWD.votes, model(1, CROWD, 0.9, "m")
TABLES = ["tasks", "probabilities", "workers", "weights", "copiers", "changes"]


def with_odd_ids(votes):
    return votes.assign(
        task=[(task, "x") if task % 2 else str(task) for task in votes["task"]],
        worker=[frozenset([worker]) if worker else "(review)" for worker in votes["worker"]],
        label=[[(1, 2), "a", 3][label] for label in votes["label"]],
    )


CASES = {
    "odd ids": lambda: {"votes": with_odd_ids(VOTES), "gold": {(1, "x"): "a", "unvoted": 3}},
    "repeated rows": lambda: {"votes": pd.concat([VOTES, VOTES[:12].assign(label=0)])},
    "an unchosen class": lambda: {"votes": VOTES.assign(label=pd.Categorical(VOTES["label"], [2, 1, 0, 7]))},
    "a baseline": lambda: {"votes": VOTES, "engine": "majority"},
    "copiers": lambda: {"votes": labels_copiers.copying(0, 400).votes},
    "a change": lambda: {"votes": labels_drift.drifting(0, 600, 5).votes, "gold": {1: 0}},
    "no votes": lambda: {"votes": VOTES[:0].assign(time=1), "gold": {1: 0, 2: 1}},
}


@pytest.mark.parametrize("case", CASES)
def test_the_tables_are_the_engine_s_with_the_caller_s_ids(case):
    given = CASES[case]()
    ours, engine = crowdjury.infer_labels(**given), labels.infer_labels(**given)
    for name in TABLES:
        pd.testing.assert_frame_equal(getattr(ours, name), getattr(engine, name), obj=name)


@pytest.mark.parametrize(("engine", "rows"), [("hard-easy", 60), ("majority", 50)])
def test_models_keep_the_caller_s_ids_and_only_the_default_engine_judges_tasks_by_them(engine, rows):
    votes, models = VOTES[VOTES["task"] < 50].assign(time=1), MODELS.assign(time=0)
    plain = crowdjury.infer_labels(votes, engine, models=models)
    odd = crowdjury.infer_labels(with_odd_ids(votes), engine, models=with_odd_ids(models.assign(worker=0)))
    assert len(odd.tasks) == rows and odd.models.at["m", "answers"] == 60
    assert sorted(odd.tasks["confidence"]) == pytest.approx(sorted(plain.tasks["confidence"]), abs=1e-3)
    pd.testing.assert_frame_equal(odd.models, plain.models, atol=1e-3)


def test_a_review_keeps_odd_ids_and_outranks_gold():
    votes = with_odd_ids(VOTES)
    sheet = crowdjury.draw_review(crowdjury.infer_labels(votes), 6).assign(label="a")
    result = crowdjury.infer_labels(votes, gold={sheet["task"][0]: 3}, review=sheet)
    certain = result.tasks["label"][result.tasks["confidence"] == 1]
    assert certain.to_dict() == dict.fromkeys(sheet["task"], "a")


def test_a_review_covers_the_tasks_that_only_a_model_answered():
    votes = VOTES[VOTES["task"] < 50]
    sheet = crowdjury.draw_review(crowdjury.infer_labels(votes, models=MODELS), 100)
    assert sorted(sheet["task"]) == list(range(60))
    result = crowdjury.infer_labels(votes, models=MODELS, review=sheet[:10].assign(label=0))
    assert result.error.rows == result.tasks["confidence"].count() == 60


def test_the_votes_times_do_not_change_what_a_sheet_was_drawn_from():
    sheet = crowdjury.draw_review(crowdjury.infer_labels(VOTES), 30).assign(label=0)
    plain, timed = (crowdjury.infer_labels(each, review=sheet) for each in (VOTES, VOTES.assign(time="2025-01-01")))
    assert timed.error == plain.error


def test_an_engine_s_refusal_names_no_question():
    with pytest.raises(ValueError, match=r"^engine 'te' takes two classes"):
        crowdjury.infer_labels(VOTES, "te")
