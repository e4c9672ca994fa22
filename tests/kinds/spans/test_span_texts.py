"""A span lands on its words, wherever the text is kept and however its offsets were counted."""

import json
from base64 import b64encode
from pathlib import Path

import pytest

from crowdjury.exporters.exports import ExportOptions, export_all
from crowdjury.importers.reading import read_votes
from crowdjury.judge.pipeline import judge
from crowdjury.kinds.media import Media
from crowdjury.sheets.options import InputOptions
from kit.regions import SPANS

TEXT = "😀 One\r\nWe flew to Köln today. \r\nTwo"
ENCODED = b64encode(TEXT.encode()).decode()


def mark(start, end, text=None):
    value = {"start": start, "end": end, "labels": ["LOC"]} | ({} if text is None else {"text": text})
    return [{"from_name": "label", "to_name": "text", "type": "labels", "value": value}]


def judged(data, results, attributes=None):
    """With no `attributes` for the Text tag, there is no labeling config."""
    votes = [{"id": worker, "completed_by": worker, "result": each} for worker, each in enumerate(results, 1)]
    Path("export.json").write_text(json.dumps([{"id": 1, "data": data, "annotations": votes}]))
    (config := Path("config.xml")).write_text(SPANS.replace("<Text ", f"<Text {attributes} "))
    return judge(*read_votes([Path("export.json")], InputOptions(label_config=None if attributes is None else config)))


def exported(judgement):
    files = export_all(judgement, ExportOptions(include_unsettled=True, media=Media.in_folder(Path())))
    return [*map(json.loads, files["spans.jsonl"].splitlines())], json.loads(files["manifest.json"])["warnings"]


def words(judgement):
    (row,), _ = exported(judgement)
    return [row["text"][span["start"] : span["end"]] for span in row["spans"]]


def test_votes_on_one_word_agree_however_they_were_counted_and_whatever_spaces_they_took():
    marks = [mark(18, 22, "Köln"), mark(17, 21, "Köln"), mark(19, 24, "Köln "), mark(18, 23, "Köln"), mark(17, 23)]
    judgement = judged({"text": TEXT}, marks, "")
    assert {(span["start"], span["end"]) for each in judgement.answers["value"] for span in json.loads(each)} == {
        (18, 22)
    }
    assert words(judgement) == ["Köln"]


def test_the_editors_words_for_a_span_that_ends_a_line_may_be_longer_than_the_span():
    assert words(judged({"text": TEXT}, [mark(23, 30, "today.\\n\\n")], "")) == ["today."]


@pytest.mark.parametrize("with_config", [True, False])
@pytest.mark.parametrize(
    ("value", "attributes", "said"),
    [
        (ENCODED, 'encoding="base64unicode"', "Köln"),
        (ENCODED, 'encoding="base64unicode" saveTextResult="no"', None),
        (f"data:text/plain;base64,{ENCODED}", 'valueType="url"', None),
        ("/data/upload/1/a%20b.txt", 'valueType="url"', None),
        ("/data/upload/1/a%20b.txt", 'valueType="url" saveTextResult="yes"', "Köln"),
    ],
)
def test_a_text_is_decoded_or_read_from_its_file(value, attributes, said, with_config):
    Path("a b.txt").write_bytes(TEXT.encode("utf-8-sig"))
    judgement = judged({"text": value, "note": "x " * 20}, [mark(18, 22, said)], attributes if with_config else None)
    assert words(judgement) == ["Köln"]


@pytest.mark.parametrize("attributes", ["", None])
def test_a_link_may_be_the_text_itself(attributes):
    assert words(judged({"text": "https://example.com/a"}, [mark(8, 19, "example.com")], attributes)) == ["example.com"]


def test_a_web_address_in_a_field_of_any_name_is_not_the_text():
    data = {"title": "Some news of the day", "link": "https://example.com/news/1.txt"}
    (row,), _ = exported(judged(data, [mark(8, 15)]))
    assert (row["address"], "text" in row) == (data["link"], False)


def test_where_two_fields_fit_every_span_the_text_is_unknown_and_a_note_names_the_flag():
    rows, notes = exported(judged({"one": "Lima is big", "two": "Lima is old"}, [mark(0, 4, "Lima")]))
    assert (rows, notes[-1].endswith("Pass --label-config.")) == ([], True)
