import pytest

from crowdjury.errors import UserError
from crowdjury.kinds.comparison.suggestions import suggest_pairs
from kit.builders import MODELS, compared
from kit.forms import PAIRWISE, RLHF, answers
from kit.processes import ROOT


def suggested(judgement, count=50, open_tasks=None, **options):
    every = list(judgement.data) if open_tasks is None else open_tasks
    return suggest_pairs(judgement, judgement.questions[0], every, count, **options)


def test_separate_groups_are_joined_first():
    judgement = compared([({"a": a, "b": b}, "LLL") for a, b in ("ab", "bc", "xy", "yz")])
    (best,) = suggested(judgement, 1, open_tasks=[])
    assert len({best.left, best.right} & set("abc")) == 1
    assert best.data == {"a": best.left, "b": best.right}


def test_an_items_fields_travel_with_it_to_either_side_and_no_other_field_is_copied():
    def data(a, b):
        return {"left_image": f"{a}.png", "right_image": f"{b}.png", "left_name": a, "right_name": b, "row": a + b}

    policy = {"questions": {"sharper": {"left_item": "left_name", "right_item": "right_name"}}}
    judgement = compared([(data(*"ab"), ""), (data(*"bc"), "")], (ROOT / "config" / "pairwise.xml").read_text(), policy)
    found = suggested(judgement, new_items=[{"Name": "d", "image": "d.png"}])
    assert {frozenset(pair[:2]) for pair in found} == set(map(frozenset, ("ac", "ad", "bd", "cd")))
    for pair in found:
        assert pair.data | {"row": pair.left + pair.right} == data(pair.left, pair.right)


def test_groups_that_the_data_names_stay_apart():
    rows = [({"a": a, "b": b, "topic": topic}, "LLL") for a, b, topic in ("ab1", "bc1", "xy2", "yz2")]
    found = suggested(compared(rows, PAIRWISE, {"questions": {"pw": {"group": "topic"}}}))
    assert {(frozenset(pair[:2]), pair.data["topic"]) for pair in found} == {
        (frozenset("ac"), "1"),
        (frozenset("xz"), "2"),
    }


def test_models_meet_only_on_a_prompt_that_both_have_answered():
    rows = [(answers(1, "a", "b"), "LLL"), (answers(1, "b", "c"), "LLL"), (answers(2, "c", "d"), "LLL")]
    built = [pair for pair in suggested(compared(rows, RLHF, MODELS)) if pair.data]
    assert [(set(pair[:2]), pair.data) for pair in built] == [({"a", "c"}, answers(1, built[0].left, built[0].right))]


def test_a_project_without_a_ranking_is_told_how_to_get_one():
    with pytest.raises(UserError, match="left_item and right_item"):
        suggested(compared([(answers(number, "a", "b"), "LLL") for number in range(3)], RLHF))


def answered(models):
    return [
        {"prompt": f"prompt {number}", "Category": "code", "model": model, "answer": f"{model} on {number}"}
        for number in range(60)
        for model in models
    ]


def test_models_answers_give_tasks_on_all_their_prompts_and_a_later_model_gets_the_next():
    first = suggested(compared([], RLHF, MODELS), 180, new_items=answered("abcd"))
    assert len({(pair.data["prompt"], frozenset(pair[:2])) for pair in first}) == 180
    assert len({pair.data["prompt"] for pair in first}) == 60
    number = first[0].data["prompt"].split()[1]
    assert first[0].data == answers(number, first[0].left, first[0].right) | {"Category": "code"}

    rest = suggested(compared([(pair.data, "") for pair in first], RLHF, MODELS), 500, new_items=answered("abcd"))
    assert len({(pair.data["prompt"], frozenset(pair[:2])) for pair in first + rest}) == 360 == len(first + rest)

    voted = compared([(pair.data, "L" if pair.left < pair.right else "R") for pair in first], RLHF, MODELS)
    assert ["e" in pair[:2] for pair in suggested(voted, 20, [], new_items=answered("e"))] == [True] * 20
