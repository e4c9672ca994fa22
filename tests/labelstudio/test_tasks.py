import pytest

from crowdjury.labelstudio.tasks import read_task
from kit.builders import AGREED, annotation, judged, task, tasks

MADE = {"created_at": "2026-01-31T11:00:00Z"}


@pytest.mark.parametrize(
    ("author", "fields", "editor"),
    [
        (1, {"updated_by": 9, **MADE}, 9),
        (1, {"updated_by": 9}, 9),
        (1, {"updated_by": 1, **MADE}, None),
        (1, {"updated_by": None, **MADE}, None),
        (1, {"updated_by": [9], **MADE}, None),
        ({"id": 1, "email": "ann@example.com"}, {"updated_by": 1, **MADE}, None),
        (1, {"updated_by": 9, "updated_at": "2026-01-31T11:00:00.000040Z", **MADE}, None),  # posted in their name
    ],
)
def test_an_editor_is_somebody_else_who_changed_the_annotation_later(author, fields, editor):
    assert task(0, [annotation(author, "Y", **fields)]).annotations[0].editor == editor


@pytest.mark.parametrize(("action", "votes"), [("rejected", 1), ("accepted", 2), ("fixed_and_accepted", 2), (None, 2)])
def test_an_annotation_that_a_reviewer_rejected_is_no_vote(action, votes):
    reviewed = task(99, [annotation(1, "Y"), annotation(2, "N", last_action=action)])
    assert judged([reviewed, *tasks(*AGREED)]).statuses.at[99, "votes"] == votes


def test_an_image_size_is_kept_with_the_value_of_its_item():
    item = {"value": {"x": 1}, "original_width": 400, "original_height": 200}
    (read,) = read_task({"id": 1, "annotations": [{"result": [item]}]}).annotations[0].items
    assert read.value == '{"x":1,"original_width":400,"original_height":200}'
