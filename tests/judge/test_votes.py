from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdjury.errors import UserError
from crowdjury.judge.ballots import collect_ballots
from crowdjury.judge.pipeline import judge
from crowdjury.labelstudio.config import parse_config
from crowdjury.model.policy import make_policy
from kit.builders import AGREED, annotation, judged, task, tasks
from kit.forms import BINARY, PAIRWISE, result
from kit.studio import choice


def first(judgement):
    return judgement.tasks.iloc[0]


def test_what_is_not_a_vote_is_counted_by_reason():
    rows = [
        annotation(1, "N", was_cancelled=True),
        annotation(2, []),
        annotation(3, choice("label", "text", "Maybe")),
        annotation(4, choice("ghost", "text", "No")),
        annotation(5, [result("L")[0] | {"from_name": "label"}]),
        annotation(6, "N"),
        annotation(6, "Y"),
        annotation(6, []),
    ]
    judgement = judged([task(1, rows, drafts=[{}])])
    assert (first(judgement)["label"], first(judgement)["votes"], judgement.spent) == ("Yes", 1, 7)
    assert judgement.set_aside == {
        "skipped": 1,
        "empty result": 2,
        "does not fit the config": 2,
        "unknown control": 1,
        "repeated vote": 1,
        "draft": 1,
    }


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["label", "pw", "choices", "pairwise", "left", "Yes"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["from_name", "type", "value", "choices", "selected", "meta", "origin"]), inner
        )
    ),
)


@given(JSON, st.sampled_from([BINARY, PAIRWISE]))
def test_any_result_at_all_is_a_vote_or_is_set_aside(anything, config):
    made = task(1, [annotation(1, []) | {"result": anything}], {"a": "x", "b": "y"})
    judgement = judged([made], config)
    assert first(judgement)["votes"] + sum(judgement.set_aside.values()) >= 1


@pytest.mark.parametrize(
    ("item", "parent", "counts"),
    [
        ({"origin": "prediction"}, 10, False),
        ({"origin": "prediction", "meta": {"by": "crowdjury", "verdict": "Yes"}}, None, False),
        ({"origin": "prediction-changed", "meta": {"by": "crowdjury", "verdict": "No"}}, 10, True),
        ({"origin": "prediction", "meta": {"by": "crowdjury"}}, 10, True),  # the verdict was withheld
        ({"origin": "prediction"}, 11, True),  # another model's
    ],
)
def test_accepting_our_own_prediction_is_no_vote_unless_an_expert_does(item, parent, counts):
    predictions = [{"id": 10, "model_version": "crowdjury"}, {"id": 11, "model_version": "other"}]
    made = [task(1, [annotation(1, [result("Y")[0] | item], parent_prediction=parent)], predictions=predictions)]
    assert first(judged(made))["votes"] == counts
    assert first(judged(made, policy={"experts": [1]}))["gold"]


def test_an_experts_answer_settles_the_task_and_lowers_those_who_got_it_wrong():
    crowd = [annotation(worker, letter) for worker, letter in enumerate("YYYN", 1)]
    rest = tasks("", *AGREED)[1:]
    before = judged([task(0, crowd), *rest])
    for answer, policy in ((annotation(9, "N", ground_truth=True), {}), (annotation(9, "N"), {"experts": [9]})):
        after = judged([task(0, [*crowd, answer]), *rest], policy=policy)
        assert first(after)[["label", "confidence", "status", "votes"]].tolist() == ["No", 1, "settled", 4]
        change = after.workers.set_index("worker")["accuracy"] - before.workers.set_index("worker")["accuracy"]
        assert change[1] < 0 < change[4]


def test_an_import_that_flags_every_annotation_makes_no_gold():
    rows = [[annotation(worker, "Y", ground_truth=True) for worker in workers] for workers in ([1, 2, 3], [2], [9])]
    rows.append([annotation(1, "Y"), annotation(9, "Y", ground_truth=True)])
    assert judged(tasks(*rows)).tasks["gold"].tolist() == [False, False, False, True]
    assert not judged(tasks(*rows), policy={"use_ground_truth": False}).tasks["gold"].any()


def test_a_renamed_class_is_joined_to_its_new_name():
    made = [task(1, [annotation(1, choice("label", "text", "Yep")), annotation(2, "Y")])]
    assert first(judged(made, policy={"questions": {"label": {"label_map": {"Yep": "Yes"}}}}))["votes"] == 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"label_map": {"Yep": "yes"}}, "names 'yes', which is no choice"),
        ({"sides": {"Yes": "left"}}, "leaves out 'No'"),
        ({"engine": "cgem"}, "hard-easy"),
    ],
)
def test_question_settings_that_do_not_fit_the_config_are_refused(settings, message):
    with pytest.raises(UserError, match=message):
        judged(tasks("Y"), policy={"questions": {"label": settings}})


def test_votes_imported_under_one_name_and_unknown_experts_are_warned_of():
    rows = [[annotation(1, "Y") for _ in range(3)] for _ in range(4)]
    warnings = " ".join(judged(tasks(*rows), policy={"experts": ["nobody@example.com"]}).warnings)
    assert "under one name" in warnings
    assert "'nobody@example.com', who is not among the annotators" in warnings


def test_an_answer_to_a_control_that_is_not_judged_is_not_called_empty():
    config = BINARY.replace("</View>", '<TextArea name="note" toName="text"/></View>')
    note = [{"from_name": "note", "to_name": "text", "type": "textarea", "value": {"text": ["unclear"]}}]
    judgement = judged([task(1, [annotation(1, note), annotation(2, [])])], config)
    assert judgement.set_aside == {"control is not judged": 1, "empty result": 1}


@pytest.mark.parametrize(
    ("entry", "gold", "warning"),
    [
        ("none", None, "not among the annotators"),
        ("Twin", None, "fits 2 people"),
        ("SECOND@example.com", "No", None),
        ("1", "Yes", None),  # the id outranks another person's name
    ],
)
def test_a_listed_name_must_fit_exactly_one_person(entry, gold, warning):
    ballots = collect_ballots([task(1, "YNNN")], parse_config(BINARY))
    ballots = replace(ballots, names={1: "Twin", 2: "twin", 3: "1"}, emails={2: "second@example.com"})
    judgement = judge(ballots, make_policy({"experts": [entry]}))
    assert judgement.answers.loc[judgement.answers["gold"], "value"].tolist() == ([gold] if gold else [])
    assert [warning in each for each in judgement.warnings] == ([True] if warning else [])


def test_an_expert_who_updates_a_vote_has_given_gold_even_if_its_author_is_excluded():
    rows = [annotation(1, "Y"), annotation(2, "Y"), annotation(3, "N", updated_by=9)]
    judgement = judged([task(1, rows)], policy={"experts": [9], "exclude_annotators": [3]})
    assert (first(judgement)["label"], first(judgement)["gold"], first(judgement)["votes"]) == ("No", True, 2)
    assert judgement.answers["worker"].tolist() == [1, 2, 9]
