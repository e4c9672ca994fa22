"""A taxonomy's verdict is an answer that its form allows."""

import json

import pytest

from crowdjury.judge.ballots import collect_ballots
from crowdjury.judge.pipeline import judge
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.tasks import read_task
from crowdjury.model.ballots import MISFIT
from crowdjury.model.policy import make_policy
from kit.builders import annotation

TREE = """<Choice value="Animal" alias="A"><Choice value="0"/><Choice value="1"><Choice value="x"/><Choice value="y"/>
</Choice><Choice value="2"/></Choice><Choice value="B"/><Choice value="C"/><Choice value="D"/>"""
USUAL = [[answer] * 3 for answer in ("A0", "A1x", "A1y", "A2", "B", "C", "D")] * 3


def judged(tag, attributes, *tasks):
    """An answer such as "A1x B" has two paths, with a letter for each step."""

    def result(answer):
        value = {tag.lower(): [*map(list, answer.split())]}
        return [{"from_name": "kind", "to_name": "t", "type": tag.lower(), "value": value}]

    export = [
        {"id": n, "data": {"t": str(n)}, "annotations": [annotation(at, result(x)) for at, x in enumerate(answers, 1)]}
        for n, answers in enumerate(tasks, 1)
    ]
    form = f'<View><Text name="t" value="$t"/><{tag} name="kind" toName="t" {attributes}>{TREE}</{tag}></View>'
    return judge(collect_ballots(map(read_task, export), parse_config(form)), make_policy({}))


def first(judgement):
    return " ".join(map("".join, json.loads(judgement.tasks["verdict"][0])))


@pytest.mark.parametrize(("tag", "attributes"), [("Taxonomy", 'leafsOnly="true"'), ("Choices", 'allowNested="true"')])
@pytest.mark.parametrize("split", [("A0", "A1x", "A2"), ("A1x", "A1y")])
def test_where_only_leaves_can_be_ticked_a_split_gives_a_doubtful_leaf(tag, attributes, split):
    assert first(judged("Taxonomy", "", split, *USUAL)) in ("A", "A1")
    judgement = judged(tag, attributes, split, *USUAL)
    assert first(judgement) in split
    assert 0.2 < judgement.tasks["confidence"][0] < 0.6
    assert (judgement.tasks["status"] == "settled").tolist() == [False] + [True] * len(USUAL)


def test_a_verdict_has_no_more_paths_than_max_usages_and_keeps_the_likeliest():
    tasks = [("A0 B", "B C", "A0 C", "A0 B"), *[[answer] * 4 for answer in ("A0 B", "C D", "A2 C", "B D")] * 5]
    assert first(judged("Taxonomy", "", *tasks)) == "A0 B C"
    judgement = judged("Taxonomy", 'maxUsages="2"', *tasks)
    assert first(judgement) == "A0 B"
    assert judgement.tasks["status"][0] != "settled"


def test_an_answer_that_the_form_forbids_is_set_aside():
    judgement = judged("Taxonomy", 'leafsOnly="true" maxUsages="1"', ("A", "A1", "B C", "A2"), *USUAL)
    assert judgement.set_aside == {MISFIT: 3}
    assert first(judgement) == "A2"
