"""Spans in HTML and in dialogues."""

import json

import pytest

from crowdjury.exporters.exports import export_all
from crowdjury.labelstudio.tasks import read_task
from kit import quotes
from kit.builders import annotation, judged
from kit.quotes import PARIS, TO_PARIS, in_page, in_turn

OTHER_NODES = PARIS | {"value": PARIS["value"] | {"end": "/p[1]", "endOffset": 3}}
CASES = {
    "html": (quotes.HTML, quotes.page_data, [PARIS, in_page("/p[1]/text()[2]", 3, 25, " Paris ", "LOC"), OTHER_NODES]),
    "dialogue": (quotes.DIALOGUE, quotes.talk_data, [TO_PARIS, in_turn(1, 5, " Paris ", "LOC"), TO_PARIS]),
}


@pytest.mark.parametrize(("kind", "place"), [("html", {"start": 26, "end": 31}), ("dialogue", {"startOffset": 6})])
def test_spans_on_the_same_words_agree_whatever_spaces_the_mouse_took_along(kind, place):
    config, data, marks = CASES[kind]
    task = {"id": 1, "data": data(1), "annotations": [annotation(n, [mark]) for n, mark in enumerate(marks, 1)]}
    judgement = judged([read_task(task)], config)
    assert judgement.tasks["unanimous"].all()
    (span,) = json.loads(export_all(judgement)[f"{kind}-spans.jsonl"])["spans"]
    assert span.items() >= (place | {"text": "Paris", "label": "LOC"}).items()


def test_the_nodes_by_which_the_editor_draws_a_span_lose_its_spaces_too():
    config, data, (_, spaced, _) = CASES["html"]
    judgement = judged([read_task({"id": 1, "data": data(1), "annotations": [annotation(1, [spaced])]})], config)
    (span,) = json.loads(judgement.tasks["verdict"][0])
    assert span["nodes"].items() <= PARIS["value"].items()


def test_the_same_offsets_in_another_turn_are_another_span():
    given = [[in_turn(0, 6, "Ada", "PER")]] * 3 + [[in_turn(1, 6, "Par", "PER")]]
    task = {"id": 1, "data": quotes.talk_data(1), "annotations": [annotation(*each) for each in enumerate(given, 1)]}
    judgement = judged([read_task(task)], quotes.DIALOGUE)
    assert [span["start"] for span in json.loads(judgement.tasks["verdict"][0])] == [0]
    assert not judgement.tasks["unanimous"].any()
