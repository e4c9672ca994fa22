"""Buckets are categories until the policy says that they are ordered, and an order within one must be meant."""

import json

import numpy as np
import pandas as pd
import pytest

from crowdjury.actions.open_points import open_points, with_answers
from crowdjury.cli.connect import ask
from crowdjury.exporters.exports import ExportOptions, export_all
from crowdjury.importers.reading import read_votes
from crowdjury.judge.ballots import collect_ballots
from crowdjury.judge.pipeline import judge
from crowdjury.kinds.order.kind import KIND
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.tasks import read_task
from crowdjury.model.policy import make_policy
from crowdjury.sheets.options import InputOptions
from kit.builders import annotation
from tests.kinds.order.example import BUCKETS, DEFAULT, FORM, PLAIN, data, ranked

pytestmark = pytest.mark.slow

SORTED = [[ranked(_="", good="ba", bad="dc")] * 4] * 12


def export(tasks, data=data):
    return [
        {"id": n, "data": data(n), "annotations": [annotation(worker, each) for worker, each in enumerate(results, 1)]}
        for n, results in enumerate(tasks, 1)
    ]


def judged(tasks, form=BUCKETS, **keys):
    ballots = collect_ballots(map(read_task, export(tasks)), parse_config(form))
    return judge(ballots, make_policy({"questions": {"rank": keys}}))


def preferences(judgement):
    return [*map(json.loads, export_all(judgement, ExportOptions()).get("preferences.jsonl", b"").splitlines())]


def pairs(judgement):
    return {row["chosen"][0] + row["rejected"][0] for row in preferences(judgement)}


@pytest.mark.parametrize("ordered", [None, False])
def test_nothing_is_compared_across_buckets_that_are_not_said_to_be_ordered(ordered):
    judgement = judged(SORTED, ordered_buckets=ordered)
    assert pairs(judgement) == {"ba", "dc"}
    assert {row["weight"] / row["confidence"] ** 2 for row in preferences(judgement)} == {1}
    assert judgement.ranking.empty and judgement.pairs.empty
    rows = KIND.view.rows(judgement.questions[0], data(1), judgement.tasks.iloc[0].to_dict())
    assert [(row["place"], row["sure"] is None) for row in rows] == [(1, False), (2, True)] * 2
    assert any("ordered_buckets" in note for note in judgement.warnings) == (ordered is None)


def test_ordered_buckets_give_pairs_across_them_and_a_ranking():
    judgement = judged(SORTED, ordered_buckets=True)
    assert pairs(judgement) == {"ba", "bd", "bc", "ad", "ac", "dc"}
    assert judgement.ranking["item"].tolist() == list("badc")


def test_a_single_bucket_is_a_plain_order_of_the_items_picked():
    judgement = judged([[ranked(_="cd", best="ba")] * 4] * 12, FORM.format('<Bucket name="best"/>'))
    assert judgement.ranking["item"].tolist() == list("ba")
    assert open_points(judgement) == []


def test_the_order_in_which_the_config_lists_categories_changes_no_confidence():
    rng = np.random.default_rng(0)
    answers = [ranked(_="", x="ba", y="c", z="d"), ranked(_="", x="b", y="c", z="da"), ranked(_="", x="cab", z="d")]
    tasks = [[answers[at] for at in rng.choice(3, 4, p=[0.7, 0.15, 0.15])] for _ in range(20)]
    one, other = (judged(tasks, FORM.format("".join(f'<Bucket name="{x}"/>' for x in each))) for each in ("xyz", "zxy"))
    assert one.tasks["confidence"].tolist() == pytest.approx(other.tasks["confidence"].tolist(), abs=0.03)


@pytest.mark.parametrize(("ordered", "expected"), [(False, set()), (True, {"ab", "ad", "cb", "cd"})])
def test_items_dropped_into_buckets_as_they_came_settle_but_are_no_preferences(ordered, expected):
    judgement = judged([[ranked(_="", good="ac", bad="bd")] * 4] * 12, ordered_buckets=ordered)
    assert set(judgement.tasks["status"]) == {"settled"}
    assert pairs(judgement) == expected
    assert (judgement.pairs["confidence"] > 0.6).sum() == len(expected)


def test_the_items_left_in_the_default_bucket_are_in_no_order_though_those_picked_are():
    assert pairs(judged([[ranked(good="da", bad="bc")] * 4] * 12, DEFAULT)) == {"da"}


def test_where_people_do_sort_within_buckets_the_order_of_the_list_may_be_the_right_one():
    tasks = [[ranked(_="cd", good=order, bad="")] * 4 for order in ("ab", "ba") * 10]
    assert len(preferences(judged(tasks))) == len(tasks)


def test_connect_asks_only_about_buckets_that_the_policy_is_silent_on():
    (point,) = open_points(judged(SORTED))
    assert "'good', 'bad'" in point["text"]
    assert open_points(judged(SORTED, ordered_buckets=False)) == open_points(judged([[]], PLAIN)) == []

    own = {"questions": {"rank": {"tolerance": 0.1}, "other": {"engine": "em"}}}
    assert with_answers({"budget": 5}, own, [point]) == {"budget": 5}
    assert with_answers({}, own, [point | {"answer": True}]) == {
        "questions": {"rank": {"tolerance": 0.1, "ordered_buckets": True}, "other": {"engine": "em"}}
    }


@pytest.mark.parametrize(("typed", "answer"), [("y\n", True), ("maybe\nNo\n", False), ("\n", None), ("", None)])
def test_the_terminal_takes_yes_no_or_nothing(typed, answer, monkeypatch, tmp_path):
    (tmp_path / "typed").write_text(typed)
    with (tmp_path / "typed").open() as stdin:
        monkeypatch.setattr("sys.stdin", stdin)
        assert (
            ask({"question": "rank", "key": "ordered_buckets", "text": "Ordered?", "answer": None})["answer"] is answer
        )


def from_file(path, tasks, data=data):
    path.write_text(json.dumps(export(tasks, data)))
    return judge(*read_votes([path], InputOptions()))


def test_without_a_config_preferences_come_from_the_only_list_and_the_only_prompt(tmp_path):
    rows = pd.DataFrame(preferences(from_file(tmp_path / "export.json", [[ranked(rank="badc")] * 4] * 12)))
    assert len(rows) == 12 * 6
    assert rows.loc[0, ["prompt", "chosen", "rejected"]].tolist() == ["question 1", "b on 1", "a on 1"]


@pytest.mark.parametrize("more", [{"query": "another"}, {"more": [{"id": "a"}]}], ids=["two prompts", "two lists"])
def test_without_a_config_nothing_is_guessed_between_two_fields_and_a_note_names_the_flag(more, tmp_path):
    judgement = from_file(tmp_path / "export.json", [[ranked(rank="badc")] * 4] * 12, lambda n: data(n) | more)
    found = KIND.training["preferences.jsonl"].select(judgement, ExportOptions())
    assert not found.records
    assert "--label-config FILE" in found.notes[0]
