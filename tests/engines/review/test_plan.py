import numpy as np
import pandas as pd
import pytest

from crowdjury.engines.review import assess, measure_error, plan_review
from crowdjury.engines.review.draws import Draw, decode, encode, read_draws
from tests.engines.review.worlds import answered, sheet, world


def picks(draws):
    return read_draws(draws).query("chance == 0")["task"].tolist()


def test_a_seed_fixes_the_plan_and_no_task_is_asked_twice():
    verdicts = world(0, questions=2)
    assert sheet(verdicts).equals(sheet(verdicts))
    assert not sheet(verdicts)["task"].equals(sheet(verdicts, seed=1)["task"])
    assert sheet(verdicts)["task"].nunique() == 100


def test_picks_of_the_most_doubtful_tasks_come_first_and_random_draws_follow():
    verdicts = world(0)
    draws = sheet(verdicts)
    assert len(picks(draws[:25])) == 20 and not picks(draws[75:])
    assert set(verdicts.nsmallest(len(picks(draws)), "confidence")["task"]) <= set(draws["task"])


def test_nothing_is_picked_where_it_would_hardly_lower_the_error():
    assert not picks(sheet(world(0, tasks=50_000)))


def test_the_nearer_the_target_the_more_of_the_answers_measure():
    review = assess(world(0))  # it has 13% error
    far, near = (plan_review(review, 50, target=target).assign(done=True) for target in (0.05, 0.25))
    assert (len(picks(far)), len(picks(near))) == (40, 0)


def test_a_random_draw_falls_as_often_as_its_code_says():
    review = assess(pd.DataFrame({"task": ["a", "b"], "confidence": [0.5, 1.0]}))
    firsts = [plan_review(review, 1, seed=seed).iloc[0] for seed in range(400)]
    drawn = [(row["task"], chance) for row in firsts if (chance := decode(row["draw"]).chance)]
    stated = 0.2**0.5 / (0.2**0.5 + 0.7**0.5)
    assert dict(drawn) == pytest.approx({"a": 1 - stated, "b": stated})
    assert np.mean([task == "b" for task, _ in drawn]) == pytest.approx(stated, abs=0.06)


def test_among_equal_doubts_picks_reach_a_rare_class_and_a_seldom_seen_annotator():
    verdicts = pd.DataFrame({"task": range(1000), "confidence": [0.5] * 200 + [1] * 800})
    rare = verdicts["task"] < 10
    voters = pd.DataFrame({"task": verdicts["task"], "worker": rare})

    def first_picked(verdicts, **how):
        return min(picks(plan_review(assess(verdicts), 10, target=0.05, **how).assign(done=True)))

    assert first_picked(verdicts) >= 10
    assert first_picked(verdicts.assign(label=rare)) < 10
    assert first_picked(verdicts, voters=voters) < 10


def test_only_a_queue_keeps_the_draws_that_were_not_reached():
    verdicts = world(0, tasks=30)
    first = sheet(verdicts, 20).assign(done=np.arange(20) < 5)
    review = answered(verdicts, first)
    assert set(plan_review(review, 99, queued=True)["task"]) == set(range(30)) - set(first["task"])
    assert set(plan_review(review, 99)["task"]) == set(range(30)) - set(first["task"][:5])


def test_tasks_that_already_have_gold_are_not_asked():
    verdicts = pd.DataFrame({"task": ["a", "b"], "confidence": [1, 0.9], "wrong": [0, None]})
    assert sheet(verdicts)["task"].tolist() == ["b"]


def test_no_verdicts_give_an_empty_plan():
    review = assess(world(0)[:0].assign(label="a"))
    assert plan_review(review, 10).columns.tolist() == ["task", "draw"]
    assert plan_review(review, 10).empty
    assert measure_error(review).rows == 0


def test_a_stored_code_keeps_its_meaning():
    assert decode("r1ao2vjmpimnfpwfei7lpjrxfxfbcdrm34ugjzonln") == Draw(7, 3, 597, 600.0, 0.25)
    assert encode(Draw(7, 3, 597, 600.0, 0.25)) == "r1ao2vjmpimnfpwfei7lpjrxfxfbcdrm34ugjzonln"


def test_no_character_of_the_code_gives_the_picks_away():
    draws = sheet(world(0))
    codes = draws["draw"][draws["task"].isin(picks(draws))]
    assert draws["draw"].str.fullmatch("r1[a-z2-7]{40}").all()
    assert all(codes.str[place].nunique() > 10 for place in range(2, 42))


def test_a_sheet_that_was_sorted_repeated_and_put_in_capitals_measures_the_same():
    verdicts = world(0)
    draws = sheet(verdicts).assign(done=np.arange(100) < 70)
    saved = pd.concat([draws, draws]).sort_values("task")
    saved["draw"] = " " + saved["draw"].str.upper()
    assert measure_error(answered(verdicts, saved)) == measure_error(answered(verdicts, draws))


@pytest.mark.parametrize("code", [None, "", 1.5, "é", "r1" + "a" * 40])
def test_a_changed_code_is_refused(code):
    with pytest.raises(ValueError, match="restore that column"):
        assess(world(0), pd.DataFrame({"task": [0], "draw": [code], "done": [True]}))
