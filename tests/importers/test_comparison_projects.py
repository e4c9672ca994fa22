"""The three kinds of comparison project, and choices that name sides, from every kind of export."""

import pytest

from crowdjury.errors import UserError
from kit import samples
from kit.samples import FORMATS, column, export, judged, read, write

pytestmark = pytest.mark.slow

BIG_THEN_SMALL = [*(f"big on {at}" for at in range(11)), "small on 11"]


def _sides(way, config, left, right):
    return {"label_config": write("config.xml", config)} if way == "config" else {"left": left, "right": right}


@pytest.fixture(params=[("json", "config"), ("json", "flags"), ("min.json", "flags"), ("csv", "config")], ids=str)
def given(request):
    return request.param


def test_recurring_items_are_ranked_and_mirrored_tasks_share_a_verdict(given):
    found = judged(export(samples.fruit(), given[0]), **_sides(given[1], samples.PAIRWISE, "a", "b"))
    assert found.ranking["item"].tolist() == ["apple", "banana", "cherry", "date"]
    assert (column(found, "label")[1], column(found, "label")[7]) == ("left", "right")
    assert column(found, "confidence")[1] == column(found, "confidence")[7]


def test_pairs_that_appear_once_get_their_own_verdicts_and_no_ranking(given):
    found = judged(export(samples.answers(), given[0]), **_sides(given[1], samples.RLHF, "answer1", "answer2"))
    assert found.tasks["winner"].tolist() == BIG_THEN_SMALL
    assert found.ranking.empty


def test_named_models_get_a_leaderboard_and_a_weak_one_keeps_the_prompt_it_won(given):
    config = {"label_config": write("config.xml", samples.RLHF)} if given[1] == "config" else {}
    found = judged(export(samples.answers(), given[0]), left="model1", right="model2", **config)
    assert found.ranking["item"].tolist() == ["big", "small"]
    assert found.tasks["winner"].tolist() == ["big"] * 11 + ["small"]
    assert found.questions[0].left.field == "answer1"


def test_the_config_file_can_name_the_models_too():
    write("crowdjury.toml", '[defaults.questions.pw]\nleft_item = "model1"\nright_item = "model2"')
    assert judged(export(samples.answers(), "tsv")).tasks["winner"].tolist() == ["big"] * 11 + ["small"]


def test_choices_mapped_to_sides_are_comparisons(given):
    sides = ", ".join(f'"{choice}" = "{side}"' for choice, side in samples.SIDES.items())
    write("crowdjury.toml", f"[defaults.questions.grade]\nsides = {{ {sides} }}")
    tasks = samples.answers("grade", ("A much better", "B better"))
    for annotation, choice in zip(tasks[0]["annotations"], ["tie", "tie", "tie"], strict=True):
        annotation["result"] = [samples.result("grade", choice)]
    tasks[1]["annotations"][0]["result"] = [samples.result("grade", "both bad")]
    found = judged(export(tasks, given[0]), **_sides(given[1], samples.GRADED, "answer1", "answer2"))
    assert found.tasks["label"].tolist()[:3] == ["tie", "A much better", "B better"]
    assert found.tasks["winner"].tolist()[1:] == BIG_THEN_SMALL[1:]
    assert found.set_aside == {"choice names no side": 1}


@pytest.mark.parametrize("form", FORMATS)
def test_without_sides_each_task_gets_a_side_and_a_note_says_how_to_rank(form):
    found = judged(export(samples.fruit(), form))
    assert found.tasks["label"].tolist() == ["left"] * 6 + ["right"]
    assert found.ranking.empty
    assert "--left a --right b" in " ".join(found.warnings)


def test_the_group_and_the_prompt_of_an_export_can_be_named():
    rows = [({"set": name, "ask": "Best?", "a": "x", "b": "y"}, ["left"]) for name in "ggh"]
    found = judged(export(samples.project("pw", rows)), left="a", right="b", columns=["group=set", "prompt=ask"])
    assert found.ranking["group"].tolist() == ["g", "g", "h", "h"]
    assert [shown.field for shown in found.questions[0].context] == ["ask"]


def test_a_side_that_no_task_has_is_named_with_the_fields_there_are():
    with pytest.raises(UserError, match=r"'c'.*They have 'a', 'b'"):
        read(export(samples.fruit()), left="a", right="c")


def test_sides_make_no_sense_for_plain_choices():
    rows = [({"a": "x", "b": "y"}, ["Yes", "No"])]
    with pytest.raises(UserError, match=r"`sides` under \[defaults.questions.same\]"):
        read(export(samples.project("same", rows)), left="a", right="b")
