import io

import numpy as np
import pandas as pd
import pytest

import crowdjury

pytestmark = pytest.mark.slow


def label_votes(size=200, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.integers(2, size=size)
    rows = [(task, worker, truth[task] ^ (rng.random() < 0.25)) for task in range(size) for worker in "abc"]
    return pd.DataFrame(rows, columns=["task", "worker", "label"]), pd.Series(truth)


def pair_votes(size=120, seed=0):
    """The higher number is the better item. Each voter sees the sides in an order of their own."""
    rng, rows = np.random.default_rng(seed), []
    for task in range(size):
        pair = rng.choice(30, 2, replace=False)
        for worker in "abc":
            left, right = rng.permutation(pair)
            rows.append((task, worker, left, right, pair.max() if rng.random() < 0.7 else pair.min()))
    return pd.DataFrame(rows, columns=["task", "worker", "left", "right", "winner"])


def test_a_sheet_is_blind_and_its_answers_give_an_error_even_after_a_trip_through_csv():
    votes, truth = label_votes()
    first = crowdjury.infer_labels(votes)
    sheet = crowdjury.draw_review(first, 60, seed=1)
    assert first.error is None and list(sheet) == ["task", "label", "draw"] and sheet["label"].isna().all()
    sheet["label"] = sheet["task"].map(truth)[:50]
    result = crowdjury.infer_labels(votes, review=pd.read_csv(io.StringIO(sheet.to_csv())))
    assert result.error.low <= (result.tasks["label"] != truth).mean() <= result.error.high < 0.4
    assert result.tasks["label"].dtype == first.tasks["label"].dtype
    assert (result.tasks["confidence"] == 1).sum() == 50
    assert np.allclose(result.probabilities.sum(axis=1), 1)
    assert not {*crowdjury.draw_review(result, 500)["task"]} & {*sheet["task"][:50]}


def test_cannot_tell_is_no_class_and_widens_the_interval():
    votes, truth = label_votes()
    sheet = crowdjury.draw_review(crowdjury.infer_labels(votes), 60)
    sheet["label"] = sheet["task"].map(truth).astype(object)
    whole = crowdjury.infer_labels(votes, review=sheet)
    sheet.loc[::4, "label"] = "?"
    partial = crowdjury.infer_labels(votes, review=sheet)
    assert list(partial.probabilities) == [0, 1]
    assert partial.error.high - partial.error.low > whole.error.high - whole.error.low


@pytest.mark.parametrize("per_task", [False, True])
def test_comparisons_are_reviewed_by_their_winner_beside_other_gold(per_task):
    votes = pair_votes()
    truth = votes.groupby("task")[["left", "right"]].max().max(axis=1)
    gold = {0: truth[0]}
    sheet = crowdjury.draw_review(crowdjury.infer_ranking(votes, gold=gold, per_task=per_task), 50)
    assert 0 not in set(sheet["task"])
    sheet["winner"] = sheet[["left", "right"]].max(axis=1)
    result = crowdjury.infer_ranking(votes, gold=gold, per_task=per_task, review=sheet)
    wrong = result.tasks["winner"] != truth
    assert not wrong[[0, *sheet["task"]]].any()
    assert result.error.low <= wrong.mean() <= result.error.high


def test_a_review_that_does_not_fit_is_refused_by_name():
    votes, _ = label_votes(10)
    sheet = crowdjury.draw_review(crowdjury.infer_labels(votes), 5).assign(label=1)
    with pytest.raises(ValueError, match="no 'draw' column"):
        crowdjury.infer_labels(votes, review=sheet.drop(columns="draw"))
    with pytest.raises(ValueError, match="which the votes lack"):
        crowdjury.infer_labels(votes, review=sheet.assign(task=99))
    with pytest.raises(ValueError, match="'task' column"):
        crowdjury.draw_review(crowdjury.infer_ranking(pair_votes(5).drop(columns="task")), 5)


def test_ratings_are_reviewed_and_an_answer_within_the_tolerance_is_right():
    rng = np.random.default_rng(0)
    truth = pd.Series(rng.uniform(0, 10, 150))
    votes = pd.DataFrame([(task, w, truth[task] + rng.normal(0, 1.3)) for task in truth.index for w in "abc"])
    votes.columns = ["task", "worker", "answer"]
    sheet = crowdjury.draw_review(crowdjury.infer_answers(votes, "rating", tolerance=1), 50)
    sheet["answer"] = sheet["task"].map(truth)
    result = crowdjury.infer_answers(votes, "rating", tolerance=1, review=sheet)
    assert 0 < result.error.low <= ((result.tasks["answer"] - truth).abs() > 1).mean() <= result.error.high


def test_the_experts_letter_case_makes_no_new_class_and_a_slip_is_refused():
    votes, truth = label_votes(30)
    names = {0: "cat", 1: "None"}
    votes["label"] = votes["label"].map(names)
    sheet = crowdjury.draw_review(crowdjury.infer_labels(votes), 10)
    sheet["label"] = [*sheet["task"][:8].map(truth).map(names).str.upper(), None, None]
    result = crowdjury.infer_labels(votes, review=sheet)
    assert set(result.probabilities) == {"cat", "None"}
    checked = result.tasks["label"][result.tasks["confidence"] == 1]
    assert checked.to_dict() == truth[sheet["task"][:8]].map(names).to_dict()
    with pytest.raises(ValueError, match="'cta', which is no class"):
        crowdjury.infer_labels(votes, review=sheet.assign(label="cta"))


def test_a_sheet_of_ratings_with_a_question_mark_survives_csv():
    votes, _ = label_votes(30)
    votes = votes.rename(columns={"label": "answer"})
    sheet = crowdjury.draw_review(crowdjury.infer_answers(votes, "rating"), 3).assign(answer=[1, "?", 0.5])
    result = crowdjury.infer_answers(votes, "rating", review=pd.read_csv(io.StringIO(sheet.to_csv())))
    assert result.tasks["answer"][result.tasks["confidence"] == 1].to_dict() == {
        sheet["task"][0]: 1,
        sheet["task"][2]: 0.5,
    }


def test_dates_that_came_back_as_text_make_no_new_tasks():
    votes, _ = label_votes(10)
    votes["task"] = pd.to_datetime(votes["task"], unit="D")
    sheet = crowdjury.draw_review(crowdjury.infer_labels(votes), 5).assign(label=1)
    with pytest.raises(ValueError, match="same type of id"):
        crowdjury.infer_labels(votes, review=pd.read_csv(io.StringIO(sheet.to_csv())))


def test_a_ranking_has_its_check_of_the_crowd_and_the_result_without_models():
    votes = pd.DataFrame({"task": [1, 1, 2, 2], "worker": [1, 2] * 2, "left": list("aabb"), "right": list("bbcc")})
    votes["winner"] = votes["left"]
    models = pd.DataFrame({"task": [1, 2], "model": "m", "winner": ["a", "c"]})
    alone, result = crowdjury.infer_ranking(votes), crowdjury.infer_ranking(votes, models=models)
    assert alone.tasks["confidence"].max() <= alone.crowd.max_confidence < 1
    assert alone.without_models is None
    pd.testing.assert_frame_equal(result.without_models.items, alone.items)
