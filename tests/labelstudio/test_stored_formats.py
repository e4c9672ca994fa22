"""What users keep in Label Studio must open in every later release. These literals are format 1: never edit them."""

import pytest

from crowdjury.errors import UserError
from crowdjury.labelstudio.log import Call
from crowdjury.labelstudio.params import read_params, take_edits
from crowdjury.labelstudio.predictions import Change, Verdict, compare, metas, new_prediction
from crowdjury.model.questions import Question
from kit.stored import STORED

RANKS = {"left_rank": 10, "right_rank": 40, "ranked_items": 100}
VERDICT = Verdict(Question("pw", "comparison", "pairwise", "a"), "left", 0.97, "settled", True, 3, RANKS)
PARAMS = """{"max_votes": 5, "crowdjury": {"format": 1, "connected": true, "leaving": false,
"replaced": {"maximum_annotations": 1}, "audit": [[7, "label", "Yes", 0.95, 0.97]]}}"""


def test_a_prediction_of_format_1_is_read():
    assert metas(STORED.result)["pw"]["status"] == "settled"
    written = new_prediction([VERDICT], "settled")
    assert written.score == STORED.score
    assert written.result[0].items() >= STORED.result[0].items()


@pytest.mark.parametrize(
    ("difference", "change"),
    [
        ({"confidence": 0.93, "details": RANKS | {"left_rank": 15}}, Change.NONE),
        ({"confidence": 0.91}, Change.DRIFT),
        ({"details": RANKS | {"left_rank": 16}}, Change.DRIFT),
        ({"label": "right"}, Change.VERDICT),
        ({"hard": False}, Change.VERDICT),
        ({"status": "needs_votes"}, Change.VERDICT),
        ({"votes": 4}, Change.VOTES),
    ],
)
def test_only_a_material_change_is_written(difference, change):
    verdict = VERDICT._replace(**difference)
    assert compare(STORED, new_prediction([verdict], verdict.status)) == change


def test_extra_parameters_of_format_1_are_read():
    params = read_params(PARAMS)
    assert params.policy == {"max_votes": 5}
    assert (params.record.connected, params.record.replaced) == (True, {"maximum_annotations": 1})
    assert params.record.audit == [[7, "label", "Yes", 0.95, 0.97]]


@pytest.mark.parametrize(
    ("extra", "message"),
    [("{max_votes: 5}", "not valid JSON"), ("[1]", "JSON object"), ('{"crowdjury": {"format": 3}}', "newer")],
)
def test_extra_parameters_that_we_cannot_read_are_refused(extra, message):
    with pytest.raises(UserError, match=message):
        read_params(extra)


DESCRIPTION = """{"crowdjury":{"format":1,"connected":true,"replaced":{"maximum_annotations":2},
"audit":[[8,"label","No",0.9,0.9]],"audit_after":{"8":"2026"},"questions":["label"],"tabs":[[4,"Consensus"]],
"overlaps":{"maximum":2,"cohort":30,"last_task":9,"runs":[[1,1,false],[7,2,true]]}}}"""
LOGGED = """{"crowdjury":{"format":1,"connected":true,"review":9,"review_size":30,"models":true,"asked":{"4":5},"log":[
{"id":"a1","at":1.5,"who":"Kim","what":"Ask for one more vote on task 4",
"undo":{"action":"unvote","given":{"tasks":[4]}}}]}}"""


def backend(extra_params, description=""):
    row = {"id": 1, "url": "http://jury.internal", "created_at": "2026-01-02"}
    return row | {"extra_params": extra_params, "description": description}


def migrated(*backends):
    return take_edits(None, backends, 7)[0]


@pytest.mark.parametrize("description", ["", None, "Our jury"])
def test_a_record_that_is_only_in_the_extra_parameters_is_read(description):
    record = migrated(backend(PARAMS, description))
    assert (record.policy, record.replaced, record.overlaps) == ({"max_votes": 5}, {"maximum_annotations": 1}, None)
    assert (record.connected, record.connected_at, record.backend_url) == (True, "2026-01-02", "http://jury.internal")


def test_the_record_in_the_description_outranks_its_copy():
    record = migrated(backend(PARAMS, DESCRIPTION))
    assert (record.policy, record.replaced) == ({"max_votes": 5}, {"maximum_annotations": 2})
    assert record.tabs == [(4, "Consensus")]
    assert record.overlaps.runs == [(1, 1, False), (7, 2, True)]


def test_the_review_the_votes_asked_for_and_the_log_of_format_1_are_read():
    record = migrated(backend(PARAMS, LOGGED))
    assert (record.review, record.review_size, record.asked) == (9, 30, {4: 5})
    assert [(entry.who, entry.what, entry.undo) for entry in record.log] == [
        ("Kim", "Ask for one more vote on task 4", Call("unvote", {"tasks": [4]}))
    ]


def test_of_two_backends_the_older_knows_the_projects_own_settings():
    older = '{"crowdjury": {"replaced": {"maximum_annotations": 1}}}'
    newer = """{"budget": 9, "crowdjury": {"connected": true,
    "replaced": {"maximum_annotations": 3, "model_version": "llm"}}}"""
    record = migrated(backend(older), backend(newer))
    assert (record.policy, record.connected) == ({"budget": 9}, True)
    assert record.replaced == {"maximum_annotations": 1, "model_version": "llm"}


def test_a_damaged_description_is_refused():
    with pytest.raises(UserError, match="description of ML backend 1 is damaged"):
        migrated(backend(PARAMS, DESCRIPTION[:50]))
