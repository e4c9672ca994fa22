"""What the contract leaves open for several choices, taxonomies and orders."""

import csv
import json

import pandas as pd
import pytest

import crowdjury
from crowdjury.actions.effects import describe_models
from crowdjury.exporters.exports import ExportOptions, export_all
from crowdjury.importers.reading import read_votes
from crowdjury.judge.ballots import collect_ballots
from crowdjury.judge.pipeline import judge
from crowdjury.judge.replay import Replay
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.tasks import read_task
from crowdjury.model.ballots import EMPTY, MISFIT
from crowdjury.model.policy import make_policy
from crowdjury.report.offline import render_report
from crowdjury.sheets.options import InputOptions
from kit.builders import annotation
from kit.studio import choice, side

pytestmark = pytest.mark.slow

YES_NO = '<Choice value="Yes"/><Choice value="No"/>'
PARTS = '<Choices name="parts" toName="t" choice="multiple" {}><Choice value="wing"/><Choice value="beak"/></Choices>'
RANKER = '<List name="l" value="$items"/><Ranker name="rank" toName="l">{}</Ranker>'
BUCKETS = RANKER.format('<Bucket name="top"/><Bucket name="low"/>')


def item(name, tag, value):
    return [{"from_name": name, "to_name": "t", "type": tag, "value": {tag: value}}]


def parts(*ticked):
    return item("parts", "choices", list(ticked))


def ranked(**columns):
    return item("rank", "ranker", {name: list(ids) for name, ids in columns.items()})


def ballots(controls, *tasks, ids="abcd"):
    export = [
        {
            "id": n,
            "data": {"t": f"prompt {n}", "x": "x", "y": "y", "items": [{"id": i, "body": f"{i} on {n}"} for i in ids]},
            "annotations": [annotation(worker, result) for worker, result in enumerate(results, 1)],
        }
        for n, results in enumerate(tasks, 1)
    ]
    return collect_ballots(map(read_task, export), parse_config(f'<View><Text name="t" value="$t"/>{controls}</View>'))


def judged(*arguments, **keywords):
    return judge(ballots(*arguments, **keywords), make_policy({}))


def manifest_quality(judgement, name):
    return json.loads(export_all(judgement)["manifest.json"])["quality"][name]


def lines(judgement, name, **options):
    return [*map(json.loads, export_all(judgement, ExportOptions(**options))[name].splitlines())]


@pytest.mark.parametrize(
    ("attribute", "votes"), [("", 3), ('required="true"', 1), ('visibleWhen="choice-selected" whenTagName="c"', 1)]
)
def test_a_blank_says_that_none_applies_only_if_the_control_was_shown_and_may_be_blank(attribute, votes):
    assert judged(PARTS.format(attribute), [parts("wing"), [], []]).tasks["votes"].tolist() == [votes]


def test_a_form_left_wholly_blank_is_no_vote_if_another_question_needs_an_answer():
    form = PARTS.format("") + f'<Choices name="c" toName="t">{YES_NO}</Choices>'
    always_asked = make_policy({"questions": {"parts": {"silence_is_none": True}}})
    judgement = judge(ballots(form, [choice("c", "t", "Yes"), []]), always_asked)
    assert judgement.tasks[["verdict", "votes"]].to_numpy().tolist() == [["[]", 1], ["Yes", 1]]
    assert judgement.set_aside == {EMPTY: 1}


def test_a_tick_on_no_option_of_the_form_is_set_aside():
    assert judged(PARTS.format(""), [parts("wing"), parts("wing", "fin")]).set_aside == {MISFIT: 1}


def test_a_follow_up_is_exported_where_the_verdict_has_the_option_that_leads_to_it():
    rule = 'visibleWhen="choice-selected" whenTagName="parts" whenChoiceValue="wing"'
    form = PARTS.format("") + f'<Choices name="c" toName="t" {rule}>{YES_NO}</Choices>'
    yes = choice("c", "t", "Yes")
    judgement = judged(form, [parts("beak", "wing") + yes] * 3, [parts("beak")] * 6 + [parts("wing") + yes])
    assert [row["task"] for row in lines(judgement, "labels.jsonl", include_unsettled=True)] == [1]


def test_an_untouched_ranker_with_buckets_is_no_vote():
    assert judged(BUCKETS, [ranked(_="abcd", top="", low="")]).set_aside == {EMPTY: 1}


@pytest.mark.parametrize(
    ("ids", "shown"), [("abcd", "abcd"), (["z", 10, 9], ["9", "10", "z"])], ids=["names", "numbers"]
)
def test_two_who_never_touch_the_ranker_do_not_outvote_one_who_does(ids, shown):
    careful = [ranked(rank=shown[::-1])] * 2
    kept = [ranked(rank=shown)] * 2
    judgement = judged(RANKER.format(""), kept + careful[:1], *[kept + careful] * 12, ids=ids)
    assert json.loads(judgement.tasks["verdict"][0]) == list(shown[::-1])


def test_an_order_that_is_too_long_is_set_aside_by_name():
    judgement = judged(RANKER.format(""), [ranked(rank=map(str, range(101)))])
    assert judgement.set_aside == {"with more than 100 items": 1}


def test_more_voters_on_the_same_tasks_do_not_narrow_the_leaderboard():
    orders = ["badc", "bdac", "dbca", "bacd"] * 3
    few, many = (judged(RANKER.format(""), *([ranked(rank=each)] * votes for each in orders)) for votes in (2, 7))
    assert few.ranking["item"].tolist()[::3] == ["b", "c"]
    assert many.ranking["score_sd"].tolist() == pytest.approx(few.ranking["score_sd"].tolist())
    assert set(many.pairs["votes"]) == {len(orders)}
    assert "Likely rank" in render_report(many, "Models")


def test_preferences_come_from_the_verdict_and_a_task_weighs_one_less_than_its_items():
    policy = make_policy({"questions": {"rank": {"ordered_buckets": True}}})
    judgement = judge(ballots(BUCKETS, *[[ranked(_="a", top="cb", low="d")] * 5] * 10), policy)
    rows = [row for row in lines(judgement, "preferences.jsonl") if row["task"] == 1]
    assert [(row["chosen"][0], row["rejected"][0]) for row in rows] == [("c", "b"), ("c", "d"), ("b", "d")]
    assert {(row["prompt"], row["votes"]) for row in rows} == {("prompt 1", 5)}
    assert sum(row["weight"] / row["confidence"] ** 2 for row in rows) == pytest.approx(2)
    pairs, (quality,) = lines(judgement, "preferences.jsonl"), manifest_quality(judgement, "preferences.jsonl")
    claimed = 1 - sum(row["confidence"] for row in pairs) / len(pairs)
    assert (quality["rows"], quality["claimed"]) == (len(pairs), pytest.approx(claimed))


def test_a_pair_that_the_voters_split_on_is_no_preference():
    split = [ranked(rank=order) for order in ("dcba", "cdba") * 2]
    rows = lines(judged(RANKER.format(""), split, *[[ranked(rank="badc")] * 4] * 10), "preferences.jsonl")
    pairs = {row["chosen"][0] + row["rejected"][0] for row in rows if row["task"] == 1}
    assert pairs == {"db", "da", "cb", "ca", "ba"}


def test_a_comparison_and_an_order_share_the_file_of_preferences():
    pair = '<Text name="x" value="$x"/><Text name="y" value="$y"/><Pairwise name="pw" toName="x,y"/>'
    judgement = judged(pair + RANKER.format(""), [side("pw", "left") + ranked(rank="badc")] * 3)
    assert {row["question"] for row in lines(judgement, "preferences.jsonl", include_unsettled=True)} == {"pw", "rank"}


def test_a_replay_takes_an_order_within_the_tolerance_for_right():
    truth = pd.DataFrame({"task": [1, 2], "question": "rank", "verdict": ['["b","a","c","d"]', '["c","d","a","b"]']})
    replay = Replay(ballots(RANKER.format(""), *[[ranked(rank="badc")] * 3] * 2), make_policy({}), truth)
    assert replay.adaptive(0.9)["error_pct"] == 50


@pytest.mark.parametrize(
    ("kind", "cells", "verdict"),
    [
        (None, ['{"choices":["wing","beak"]}', "['beak', 'wing']", '["Wing ","beak"]', "wing"], ["beak", "wing"]),
        ("multilabel", ["wing; beak", "beak|wing", "Wing;beak"], ["beak", "wing"]),
        (None, ['[{"taxonomy":[["bird","owl"]]}]'] * 3, [["bird", "owl"]]),
        (None, ['[["bird","owl"],["moss"]]', '{"choices":[["moss"],["bird","owl"]]}'], [["bird", "owl"], ["moss"]]),
        ("taxonomy", ['["bird","owl"]'] * 3, [["bird", "owl"]]),
        (None, ['[{"ranker":{"answer":["b","a"]}}]'] * 3, ["b", "a"]),
        ("order", ["b > a > c", '["b","a","c"]'], ["b", "a", "c"]),
    ],
)
def test_a_table_is_read_as_label_studio_saves_it_and_as_people_type_it(kind, cells, verdict, tmp_path):
    with (path := tmp_path / "votes.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("task", "worker", "answer"), *(("t", f"w{n}", c) for n, c in enumerate(cells))])
    read, _ = read_votes([path], InputOptions(kind=kind))
    (row,) = judge(read, make_policy({})).tasks.to_dict("records")
    assert (json.loads(row["verdict"]), row["votes"]) == (verdict, len(cells))


@pytest.mark.parametrize(
    ("kind", "answer"),
    [
        ("multilabel", [1, 2]),
        ("multilabel", []),
        ("taxonomy", [["bird", "owl"], ["moss"]]),
        ("order", [3, 1, 2]),
        ("order", {"low": ["a"], "top": ["c", "b"]}),
    ],
)
def test_infer_answers_gives_an_answer_back_in_the_form_that_it_came_in(kind, answer):
    votes = pd.DataFrame({"task": 7, "worker": list("xyz"), "answer": [answer] * 3})
    assert crowdjury.infer_answers(votes, kind).tasks["answer"].to_dict() == {7: answer}


@pytest.mark.parametrize(("kind", "text"), [("multilabel", "wing"), ("taxonomy", "bird"), ("order", "b > a")])
def test_text_in_place_of_a_list_is_refused_in_python(kind, text):
    with pytest.raises(ValueError, match="is not of the kind"):
        crowdjury.infer_answers(pd.DataFrame({"task": [1], "worker": [1], "answer": [text]}), kind)


def test_a_review_that_was_saved_as_text_gives_the_experts_own_options():
    votes = pd.DataFrame({"task": 1, "worker": [1, 2], "answer": [["wing"]] * 2})
    sheet = crowdjury.draw_review(crowdjury.infer_answers(votes, "multilabel"), 1).assign(answer='["beak", "wing"]')
    assert crowdjury.infer_answers(votes, "multilabel", review=sheet).tasks.at[1, "answer"] == ["beak", "wing"]


@pytest.mark.parametrize(
    ("policy", "said"),
    [({}, "Uses as evidence, as far as blind votes bear them out: gpt."), ({"models": []}, "Scores, but does not use")],
)
def test_a_model_of_several_choices_is_called_evidence_unless_the_policy_leaves_it_out(policy, said):
    task = {"id": 1, "data": {"t": "a bird"}, "annotations": [annotation(worker, parts("wing")) for worker in (1, 2)]}
    task["predictions"] = [{"id": 1, "model_version": "gpt", "result": parts("wing")}]
    form = parse_config(f'<View><Text name="t" value="$t"/>{PARTS.format("")}</View>')
    judgement = judge(collect_ballots([read_task(task)], form), make_policy(policy))
    assert list(describe_models(judgement))[-1].startswith(said)
