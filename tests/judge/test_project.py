import pytest

from crowdjury.errors import UserError
from crowdjury.judge.context import Earlier
from kit.builders import AGREED, MODELS, annotation, compared, judged, tasks
from kit.forms import BINARY, PAIRWISE, RLHF, answers, result
from kit.studio import choice


@pytest.mark.parametrize("rows", [[], [""], ["Y"], ["Y", "N"], ["YYY", "YYY"]])
def test_few_votes_one_annotator_or_one_class_give_a_modest_result(rows):
    table = judged(tasks(*rows)).tasks
    assert len(table) == len(rows)
    assert table.loc[table["votes"] > 0, "confidence"].between(0.5, 0.995).all()
    assert table.loc[table["votes"] == 0, "label"].isna().all()


def test_tasks_that_show_one_pair_on_either_side_share_a_verdict():
    judgement = compared(
        [({"a": "x", "b": "y"}, "LLLL"), ({"a": "y", "b": "x"}, "....L"), ({"a": "y", "b": "z"}, "LL")]
    )
    assert judgement.tasks["winner"].tolist() == ["x", "x", "y"]
    assert judgement.tasks["label"].tolist() == ["left", "right", "left"]
    assert judgement.ranking.sort_values("rank")["item"].tolist() == ["x", "y", "z"]


def test_a_pure_cycle_and_disconnected_items_are_ranked_within_their_groups():
    rows = [({"a": a, "b": b}, "LLL") for a, b in ("xy", "yz", "zx", "pq")]
    judgement = compared(rows)
    assert sorted(judgement.ranking.groupby("group").size()) == [2, 3]
    assert judgement.pairs["overturned"].sum() == 1


def test_answers_to_one_prompt_are_ranked_under_that_prompt_alone():
    rows = [
        ({"prompt": prompt, "answer1": a, "answer2": b}, votes)
        for prompt, votes in (("p", "LLL"), ("q", "RRR"))
        for a, b in ("xy", "yz")
    ]
    ranking = compared(rows, RLHF).ranking.sort_values(["group", "rank"])
    assert ranking.groupby("group")["item"].agg("".join).to_dict() == {"p": "xyz", "q": "zyx"}


def test_a_field_that_is_merely_an_id_lets_tasks_share_but_a_model_does_not():
    models = [(answers(number, "big", "small"), "LLL") for number in range(3)]
    assert compared(models, RLHF, MODELS).questions[0].per_task
    ids = [({"a": f"{a}.png", "b": f"{b}.png", "model1": a, "model2": b}, "LLL") for a, b in ("xy", "yz")]
    assert not compared(ids, PAIRWISE, MODELS).questions[0].per_task


def test_a_missing_item_field_is_named_or_counted():
    with pytest.raises(UserError, match=r"No task has the field 'model1'.*They have 'a', 'b'"):
        compared([({"a": "x", "b": "y"}, "L")], policy=MODELS)
    judgement = compared([({"a": "x", "b": "y"}, "L"), ({"a": "x"}, "LL")])
    assert judgement.set_aside == {"task lacks an item field": 2}


def two_questions(attributes=""):
    second = f'<Choices name="tone" toName="text" {attributes}><Choice value="A"/><Choice value="B"/></Choices>'
    rows = [annotation(n, result("Y") + choice("tone", "text", tone)) for n, tone in enumerate("ABAB", 1)]
    return judged(tasks(rows, *AGREED), BINARY.replace("</View>", second + "</View>"), pool=range(1, 9))


def test_the_neediest_question_decides_but_not_a_follow_up_or_one_that_nobody_answers():
    judgement = two_questions()
    assert judgement.statuses.loc[0, "status"] != "settled"
    assert (
        judgement.statuses.loc[0, "confidence"] == judgement.tasks.loc[judgement.tasks["task"] == 0, "confidence"].min()
    )
    assert judgement.statuses.loc[1, "status"] == "settled"
    assert two_questions('visibleWhen="choice-selected"').statuses.loc[0, "status"] == "settled"


def test_a_settled_task_loses_the_benefit_of_the_doubt_with_its_verdict_or_a_vote():
    made = tasks("YYYN", *AGREED)
    policy = {"confidence": 1 - (1 - judged(made).tasks["confidence"][0]) / 1.2}

    def status(*last):
        return judged(made, policy=policy, pool=range(1, 9), earlier={(0, "label"): Earlier(*last)}).statuses["status"][
            0
        ]

    assert status("settled", 4, "Yes") == "settled"
    assert "settled" not in (status("needs_votes", 4, "Yes"), status("settled", 5, "Yes"), status("settled", 4, "No"))


def test_a_skipper_cannot_be_asked_again_nor_the_last_person_of_a_stalled_task():
    skipped = [annotation(1, "Y"), annotation(2, "Y"), annotation(3, [], was_cancelled=True)]
    three = {"min_votes": 3}
    statuses = judged(tasks(skipped, "YY", "YYY"), policy=three).statuses
    assert statuses["status"].tolist() == ["doubtful", "collecting", "settled"]
    assert statuses["exhausted"].tolist() == [True, False, False]
    assert judged(tasks(skipped, "YY", "YYY"), policy=three, stalled=[1]).statuses["status"][1] == "doubtful"
    unsure = judged(tasks("YYY", "YYYN"), policy={"confidence": 0.99}, stalled=[0])
    assert unsure.statuses["status"][0] == "doubtful"


def test_tasks_that_share_a_verdict_share_its_voters_but_each_person_counts_once():
    def statuses(second):
        rows = [({"a": "x", "b": "y"}, "LL"), ({"a": "y", "b": "x"}, second), ({"a": "y", "b": "z"}, "LLLL")]
        return compared(rows, policy={"min_votes": 3, "confidence": 0.6}).statuses["status"].tolist()[:2]

    assert statuses("..RR") == ["settled", "settled"]
    assert statuses("RR") == ["collecting", "collecting"]


def test_a_question_that_holds_no_task_open_has_the_tasks_status_and_says_when_it_is_in_doubt():
    tone = two_questions('visibleWhen="choice-selected"').tasks.query("question == 'tone'")
    assert set(tone["status"]) == {"settled"}
    assert tone["in_doubt"].tolist() == [True] + [False] * len(AGREED)
