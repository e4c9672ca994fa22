"""What users keep in Label Studio must open in every later release. These literals are format 1: never edit them."""

import pytest

from crowdjury.errors import UserError
from crowdjury.labelstudio.params import read_params
from crowdjury.labelstudio.predictions import Change, Verdict, compare, draft, metas
from crowdjury.labelstudio.questions import Question
from crowdjury.labelstudio.tasks import Prediction

META = {"text": ["left 97% (3 votes)"], "by": "crowdjury", "format": 1, "status": "settled", "hard": True, "votes": 3}
META |= {"confidence": 0.97, "flags": ["cj_settled", "cj_hard"], "verdict": "left"}
META |= {"left_rank": 10, "right_rank": 40, "ranked_items": 100}
STORED = Prediction(
    1, 0.97, [{"meta": META, "from_name": "pw", "to_name": "a", "type": "pairwise", "value": {"selected": "left"}}]
)
VERDICT = Verdict(Question("pw", "pairwise", "a"), "left", 0.97, "settled", True, 3, 10, 40, 100)
PARAMS = """{"max_votes": 5, "crowdjury": {"format": 1, "connected": true, "leaving": false,
"replaced": {"maximum_annotations": 1}, "audit": [[7, "label", "Yes", 0.95, 0.97]]}}"""


def test_a_prediction_of_format_1_is_read():
    assert metas(STORED.result)["pw"]["status"] == "settled"
    written = draft([VERDICT], "settled")
    assert written.score == STORED.score
    assert written.result[0].items() >= STORED.result[0].items()


@pytest.mark.parametrize(
    ("difference", "change"),
    [
        ({"confidence": 0.93, "left_rank": 15}, Change.NONE),
        ({"confidence": 0.91}, Change.DRIFT),
        ({"left_rank": 16}, Change.DRIFT),
        ({"label": "right"}, Change.VERDICT),
        ({"hard": False}, Change.VERDICT),
        ({"status": "needs_votes"}, Change.VERDICT),
        ({"votes": 4}, Change.VOTES),
    ],
)
def test_only_a_material_change_is_written(difference, change):
    verdict = VERDICT._replace(**difference)
    assert compare(STORED, draft([verdict], verdict.status)) == change


def test_extra_parameters_of_format_1_are_read_and_written_back_whole():
    params = read_params(PARAMS)
    assert params.policy == {"max_votes": 5}
    assert (params.record.connected, params.record.replaced) == (True, {"maximum_annotations": 1})
    assert params.record.audit == [(7, "label", "Yes", 0.95, 0.97)]
    assert read_params(params.dumps()) == params


@pytest.mark.parametrize(
    ("extra", "message"),
    [("{max_votes: 5}", "not valid JSON"), ("[1]", "JSON object"), ('{"crowdjury": {"format": 2}}', "newer")],
)
def test_extra_parameters_that_we_cannot_read_are_refused(extra, message):
    with pytest.raises(UserError, match=message):
        read_params(extra)
