import json

import pandas as pd
import pytest

import crowdjury
from crowdjury.exporters.exports import ExportOptions, export_all
from crowdjury.importers.reading import read_votes
from crowdjury.judge.pipeline import judge
from crowdjury.kinds.regions.codec import CROWDED
from crowdjury.kinds.spans.offsets import locate
from crowdjury.kinds.spans.training import MOVED, tagged
from crowdjury.labelstudio.config import parse_config
from crowdjury.model.ballots import ACCEPTED, EMPTY, MISFIT
from crowdjury.model.policy import make_policy
from crowdjury.report.offline import render_report
from crowdjury.sheets.options import InputOptions
from kit.builders import annotation, judged, task
from kit.regions import ADA, LONDON, PARIS, SPANS, TEXT, span
from kit.studio import choice

EVERYTHING = ExportOptions(include_unsettled=True)
TOPIC = '<Choices name="topic" toName="text"><Choice value="Yes"/><Choice value="No"/></Choices>'


def voted(number, *results, text=TEXT):
    return task(number, [annotation(worker, result) for worker, result in enumerate(results, 1)], {"text": text})


def words(judgement):
    return [[each["text"] for each in json.loads(verdict)] for verdict in judgement.tasks["verdict"].dropna()]


def with_value(item, **changes):
    return item | {"value": item["value"] | changes}


@pytest.mark.parametrize("tag", ["Image", "Video"])
def test_labels_on_a_picture_with_no_tool_to_draw_are_named(tag):
    ((name, why),) = parse_config(SPANS.replace("<Text", f"<{tag}")).unjudged
    assert (name, "only on a Text" in why) == ("label", True)


def test_labels_on_html_are_judged_as_html():
    assert [question.kind for question in parse_config(SPANS.replace("<Text", "<HyperText")).questions] == ["html"]


def test_a_form_with_a_choice_spans_and_free_text_is_judged_as_a_whole():
    config = SPANS.replace("</View>", f'{TOPIC}<TextArea name="note" toName="text"/></View>')
    note = {"from_name": "note", "to_name": "text", "type": "textarea", "value": {"text": ["hm"]}}
    marked = voted(2, [ADA, *choice("topic", "text", "No")])
    judgement = judged([marked, voted(1, *[[*choice("topic", "text", "No"), note]] * 3)], config)
    unmarked = judgement.tasks[judgement.tasks["task"] == 1]
    assert unmarked.set_index("question")["verdict"].to_dict() == {"label": "[]", "topic": "No"}
    assert judgement.set_aside == {}


def test_no_spans_in_a_control_that_may_be_hidden_is_no_vote():
    config = SPANS.replace("<Labels", '<Labels visibleWhen="choice-selected"')
    assert judged([voted(1, [], [ADA])], config).set_aside == {EMPTY: 1}


def test_a_label_that_the_config_lacks_is_a_misfit_and_a_stray_click_is_nothing():
    judgement = judged([voted(1, [span("Ada", "ORG")], [ADA, with_value(PARIS, start=3, end=3)])], SPANS)
    assert (judgement.set_aside, words(judgement)) == ({MISFIT: 1}, [["Ada Lovelace"]])


def test_our_prediction_is_no_vote_even_if_the_editor_adds_the_text_but_it_is_one_if_a_span_is_added():
    meta = {"by": "crowdjury", "verdict": '[{"start":2,"end":14,"label":"PER"}]'}
    copy = ADA | {"meta": meta, "origin": "prediction"}
    assert judged([voted(1, [copy], [copy, PARIS])], SPANS).set_aside == {ACCEPTED: 1}


def test_a_task_past_the_limit_is_set_aside_by_name_and_the_others_are_judged():
    many = [with_value(ADA, start=at, end=at + 1) for at in range(1501)]
    judgement = judged([voted(1, many, many), voted(2, [ADA])], SPANS)
    assert (judgement.set_aside, words(judgement)) == ({CROWDED: 2}, [["Ada Lovelace"]])


@pytest.mark.parametrize("start", [8, 11], ids=["code points", "UTF-16"])
def test_a_span_after_emoji_is_found_however_its_offsets_were_counted(start):
    text = "👨‍👩‍👧 a New\nYork b"
    (found,) = locate(text, [{"start": start, "end": start + 8, "text": "New\\nYork"}])
    assert text[found["start"] : found["end"]] == "New\nYork"


@pytest.mark.parametrize(
    ("text", "marked", "expected"),
    [
        ("To (New York)!", [(4, 12)], "To/O (/O New/B-x York/I-x )/O !/O"),
        ("去北京", [(1, 3)], "去/O 北/B-x 京/I-x"),
        ("नई दिल्ली में", [(0, 9)], "नई/B-x दिल्ली/I-x में/O"),
        ("Bank of Chile", [(8, 13), (0, 13)], "Bank/B-x of/I-x Chile/I-x"),
        ("antiwar rally ", [(4, 8)], "anti/O war/B-x rally/O"),
        ("😀Ada in Rome🇮🇹🇫🇷ok", [(8, 12)], "😀/O Ada/O in/O Rome/B-x 🇮🇹/O 🇫🇷/O ok/O"),
        ("a👨‍👩‍👧👍🏽b❤️#️⃣c", [], "a/O 👨‍👩‍👧/O 👍🏽/O b/O ❤️/O #️⃣/O c/O"),
    ],
)
def test_tokens_never_cross_the_edge_of_a_span(text, marked, expected):
    found = tagged(text, [{"start": start, "end": end, "label": "x", "confidence": 1} for start, end in marked])
    assert " ".join(map("/".join, zip(found["tokens"], found["ner_tags"], strict=True))) == expected


@pytest.fixture(scope="module")
def files():
    tasks = [voted(1, [], []), voted(2, [ADA, PARIS], [ADA, PARIS]), voted(3, [ADA], text="Edited since the vote")]
    return export_all(judged(tasks, SPANS), EVERYTHING)


def test_the_training_file_cuts_the_right_words_and_leaves_out_a_text_that_has_changed(files):
    nothing, row = map(json.loads, files["spans.jsonl"].splitlines())
    assert (nothing["spans"], set(nothing["ner_tags"])) == ([], {"O"})
    assert [row["text"][each["start"] : each["end"]] for each in row["spans"]] == ["Ada Lovelace", "Paris"]
    assert json.loads(files["manifest.json"])["files"]["spans.jsonl"]["left_out"] == {MOVED: 1}


@pytest.mark.slow
def test_hugging_face_loads_the_training_file(files, tmp_path):
    datasets = pytest.importorskip("datasets")
    (path := tmp_path / "spans.jsonl").write_bytes(files["spans.jsonl"])
    loaded = datasets.Dataset.from_json(str(path), cache_dir=str(tmp_path))
    assert loaded[1]["tokens"][1:3] == ["Ada", "Lovelace"]
    assert loaded[1]["ner_tags"] == ["O", "B-PER", "I-PER", "O", "O", "O", "B-LOC"]


def test_the_why_page_marks_what_differs_and_keeps_text_as_text():
    text = "<b>Ada</b> left London"
    ada, london = span("<b>Ada</b>", "PER", text=text), span("London", "LOC", text=text)
    report = render_report(judged([voted(1, *[[ada]] * 4, [ada, london], text=text)], SPANS), "")
    assert report.count('<mark class="colour-0">&lt;b&gt;Ada&lt;/b&gt;<') == 6
    assert report.count('<mark class="colour-1 differs">London<') == 1


@pytest.mark.parametrize("with_config", [True, False])
@pytest.mark.parametrize("suffix", ["csv", "tsv", "json"])
def test_label_studios_tables_are_read_with_an_empty_cell_as_no_spans(suffix, with_config, tmp_path):
    results = {1: [ADA, LONDON], 2: [], 3: [PARIS]}
    rows = [
        {"text": f"{TEXT} {n}", "id": n}
        | ({"label": [item["value"] for item in result]} if result else {})
        | {"annotator": worker, "annotation_id": 3 * n + worker}
        for n, result in results.items()
        for worker in (1, 2, 3)
    ]
    table = pd.DataFrame(rows).assign(label=[json.dumps(row["label"]) if "label" in row else "" for row in rows])
    path, config = tmp_path / f"export.{suffix}", tmp_path / "config.xml"
    written = json.dumps(rows) if suffix == "json" else table.to_csv(index=False, sep="," if suffix == "csv" else "\t")
    path.write_text(written, "utf-8")
    config.write_text(SPANS)
    ballots, _ = read_votes([path], InputOptions(label_config=config if with_config else None))
    judgement = judge(ballots, make_policy({}))
    assert words(judgement) == [["Ada Lovelace", "London"], [], ["Paris"]]
    assert len(export_all(judgement, EVERYTHING)["spans.jsonl"].splitlines()) == 3


def test_infer_answers_takes_and_gives_plain_spans():
    one, two = {"start": 0, "end": 3, "label": "PER"}, {"start": 9, "end": 12, "label": "LOC"}
    votes = pd.DataFrame({"task": [1, 1, 1, 2], "worker": [*"abca"], "answer": [[two, one], [one, two], [one], []]})
    result = crowdjury.infer_answers(votes, "spans")
    assert result.tasks["answer"].tolist() == [[one, two], []]
    sure, less_sure = result.tasks.at[1, "region_confidence"]
    assert 1 > sure > less_sure > 0.5
    assert result.workers["misses"].idxmax() == "c"
