"""Settings > Model changes the policy by what was edited in its form, however old the form is."""

import json

import pytest
from msgspec.structs import replace

from crowdjury.labelstudio.params import fill_form, is_outdated, take_edits
from crowdjury.labelstudio.record import Record

OPENED = Record(connected=True, policy={"budget": 10, "experts": ["ann"], "exclude_annotators": ["bo"]})
SINCE = replace(
    OPENED, policy=OPENED.policy | {"exclude_annotators": ["bo", "cy"], "exclude_since": {"di": "2026-03-01"}}
)


def backend(text, number=1):
    return {"id": number, "extra_params": text if isinstance(text, str) else json.dumps(text)}


def edited(record, **edits):
    """None removes a key."""
    return backend({key: value for key, value in (json.loads(fill_form(record)) | edits).items() if value is not None})


def saved(record, form):
    return take_edits(record, [form], 7)[0]


def test_a_stale_form_that_is_saved_unchanged_changes_nothing_and_is_filled_in_anew():
    assert saved(SINCE, stale := edited(OPENED)) == SINCE
    assert is_outdated(stale, SINCE) and not is_outdated(edited(SINCE), SINCE)


@pytest.mark.parametrize(
    ("edit", "result"),
    [
        ({"budget": 20}, {"budget": 20}),
        ({"budget": None}, {"budget": None}),
        ({"Max-Votes": 5}, {"max_votes": 5}),
        ({"exclude_annotators": ["bo", "ed"]}, {"exclude_annotators": ["bo", "cy", "ed"]}),
        ({"exclude_annotators": "bo, ed"}, {"exclude_annotators": ["bo", "cy", "ed"]}),
        ({"exclude_annotators": None}, {"exclude_annotators": ["cy"]}),
        ({"exclude_since": {"ed": "2026-04-01"}}, {"exclude_since": {"di": "2026-03-01", "ed": "2026-04-01"}}),
    ],
)
def test_a_stale_form_changes_only_what_was_edited(edit, result):
    expected = {key: value for key, value in (SINCE.policy | result).items() if value is not None}
    assert saved(SINCE, edited(OPENED, **edit)).policy == expected


def test_an_edit_is_taken_once_even_if_its_form_stays():
    record = saved(OPENED, form := edited(OPENED, budget=20))
    later = replace(record, policy=record.policy | {"budget": 30})
    assert saved(later, form) == later


@pytest.mark.parametrize("text", ["", "{}", '{"exclude_annotators": ["bo"], "crowdjury": {"format": 1}}'])
def test_a_form_from_before_the_connection_or_the_upgrade_removes_nothing(text):
    first = take_edits(None, [backend(SINCE.policy)], 7)[0]
    assert saved(replace(first, connected=True), backend(text)).policy == SINCE.policy


def test_the_form_of_a_backend_added_by_hand_is_the_policy_and_is_left_as_it_was_typed():
    record = take_edits(None, [backend({"budget": 10, "max_votes": 5})], 7)[0]
    record = saved(record, form := backend({"max_votes": 4}))
    assert record.policy == {"max_votes": 4} and not is_outdated(form, record)
    assert saved(record, backend("", number=2)).policy == {"max_votes": 4}


@pytest.mark.parametrize(
    ("form", "message"),
    [
        (backend("{budget"), "not valid JSON"),
        (edited(OPENED, budgte=5), "unknown key"),
        (edited(OPENED, min_votes=9), "over max_votes"),
    ],
)
def test_an_edit_that_cannot_hold_is_refused_and_leaves_the_policy(form, message):
    record, refusal = take_edits(SINCE, [form], 7)
    assert record == SINCE and message in refusal
