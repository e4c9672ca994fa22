"""Tables, in tests/cases, that were once misread without any error. Each printed command is run as it stands."""

import json
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from crowdjury.cli import app, proposals
from crowdjury.errors import UserError

pytestmark = pytest.mark.slow

CASES = Path(__file__).parents[1] / "cases"


def _run(command, case=None, typed=None):
    if case:
        shutil.copytree(CASES / case, ".", dirs_exist_ok=True)
    words = shlex.split(command)
    words = words[1:] if words[0] == "crowdjury" else ["infer", *words, "--out", "out"]
    return CliRunner().invoke(app, words, input=typed, catch_exceptions=False).stdout


def _refusal(command, case):
    with pytest.raises(UserError) as caught:
        _run(command, case)
    assert not Path("out").exists()
    return str(caught.value)


def _commands(text):
    return [line.strip() for line in text.splitlines() if line.strip().startswith("crowdjury infer")]


def _table(name="tasks"):
    return pd.read_csv(f"out/{name}.csv", dtype={"task": str})


def _rows(name):
    return [json.loads(line) for line in Path(f"out/{name}.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("flag", ["", "--column question=aspect"])
def test_a_column_of_aspects_makes_a_question_of_each(flag):
    assert "45 votes by 3 annotators on 5 tasks" in _run(f"ratings.csv --kind rating {flag}", "aspect-column")
    means = _table().astype({"label": float}).groupby("question")["label"].mean().to_dict()
    assert means == pytest.approx({"meaning": 90, "fluency": 50, "simplicity": 10}, abs=3)


def test_one_control_under_two_names_is_joined_as_the_note_says():
    printed = _run("first.json second.json", "control-named-differently")
    flag = printed.split("If they are one question, pass ")[1].splitlines()[0].removesuffix(".")
    _run(f"first.json second.json {flag}")
    assert _table()[["question", "votes"]].to_numpy().tolist() == [["label", 2]] * 4


def test_doccanos_spans_are_spans_of_its_text():
    assert "18 votes by 3 annotators on 6 tasks" in _run("user_a.jsonl user_b.jsonl user_c.jsonl", "doccano-spans")
    marked = [
        (span["label"], row["text"][span["start"] : span["end"]]) for row in _rows("spans") for span in row["spans"]
    ]
    assert [text for label, text in marked if label == "LOC"] == ["Riga", "Doha", "Baku", "Nice", "Cork", "Oslo"]
    assert [text for label, text in marked if label == "ORG"] == ["Acme"] * 3


def test_a_flat_exports_choice_for_each_box_is_not_judged_for_the_image():
    assert "'state' was not judged: it is asked of each region" in _run("export.json", "flat-per-region-choices")
    assert set(_table()["question"]) == {"label"}


def test_a_form_is_proposed_with_its_rows_as_people():
    (command,) = _commands(text := _refusal("responses.csv", "form-row-per-person"))
    assert "30 votes by 5 annotators on 6 tasks" in text
    assert "30 votes by 5 annotators on 6 tasks" in _run(command)
    assert _table("workers")["worker"].str.endswith("@example.com").all()
    assert _table()["label"].iloc[4] == "Strongly agree"


@pytest.mark.parametrize(("typed", "runs"), [("y\n", True), ("\n", False)])
def test_at_a_terminal_the_user_may_go_on(monkeypatch, typed, runs):
    monkeypatch.setattr(proposals, "at_a_terminal", lambda: True)
    assert "Go on with this reading?" in _run("responses.csv", "form-row-per-person", typed)
    assert Path("out/tasks.csv").exists() == runs


def test_sentences_are_no_classes():
    assert "are free text" in _refusal("text.csv", "free-text-as-classes")


def test_a_models_file_gets_a_flag_of_its_own():
    (command,) = _commands(_refusal("votes.json --models judge.json", "judge-file-hint"))
    assert command.endswith("--model-column label=judge_result")
    assert "24 votes by 3 annotators on 8 tasks" in _run(command)
    assert _table("models")[["model", "agreement"]].to_numpy().tolist() == [["judge", 1]]


def test_a_judge_is_joined_by_the_votes_own_ids():
    _run("votes.json --models judge.csv", "judge-ids-off-by-one")
    assert _table("models")["agreement"].item() > 0.9


def test_a_long_table_is_not_taken_for_a_wide_one():
    (command,) = _commands(_refusal("responses.csv", "long-table-read-as-wide"))
    assert "60 votes by 3 annotators on 10 tasks" in _run(command)
    assert set(_table()["question"]) == {"clarity_choice", "depth_choice"}


def test_columns_that_share_no_answers_are_refused_as_annotators_even_when_named():
    flags = "--column task=response_id --column worker=skipped --column worker=clarity_choice"
    assert "share no answers" in _refusal(f"responses.csv {flags}", "long-table-read-as-wide")


def test_ticks_may_be_joined_by_commas():
    _run("votes.csv --kind multilabel", "multilabel-commas")
    assert {option for row in _rows("multilabel") for option in row["labels"]} == {"price", "delivery", "quality"}


def test_potatos_column_for_each_option_is_one_question():
    assert "24 votes by 3 annotators on 8 tasks" in _run("annotated_instances.tsv", "potato-columns")
    assert _table()[["question", "label"]].to_numpy().tolist() == [["tone", "kind"], ["tone", "rude"]] * 4


@pytest.mark.parametrize(
    ("case", "first", "fifth"), [("rating-labelled-ends", 1.25, 4.75), ("rating-likert-words", 1, 4.5)]
)
def test_ratings_may_be_written_with_words(case, first, fifth):
    assert "40 votes" in _run("votes.csv --kind rating", case)
    assert _table()["label"][[0, 4]].tolist() == pytest.approx([first, fifth], abs=0.3)


def test_a_spreadsheets_dates_reach_the_report():
    _run("votes.csv", "spreadsheet-dates")
    assert "have no dates" not in Path("out/report.html").read_text()


def test_different_sentences_are_different_tasks():
    printed = _run("coder_a.csv coder_b.csv --column task=sentence --column label=kind", "text-id-false-conflict")
    assert "same data" not in printed
    assert _rows("labels")[0]["data"] == {"sentence": "The dog ran.", "story": "story 1"}


def test_a_mark_that_may_be_for_thousands_is_shown_both_ways():
    point, comma = _commands(text := _refusal("prices.csv --kind rating", "thousands-mark"))
    assert "row 8: the mark in '1.010'" in text
    for command, price in ((point, 1.153), (comma, 1153)):
        _run(command)
        assert _table()["label"][3] == pytest.approx(price, rel=0.02, abs=0.5)


def test_a_blank_side_loses_only_its_own_preference():
    printed = _run("votes.csv --column left=response1 --column right=response2", "wide-comparisons")
    assert "24 votes by 3 annotators on 8 tasks" in printed
    assert [row["prompt"] for row in _rows("preferences")] == [f"Question {at}" for at in (0, 1, 2, 3, 5, 6, 7)]
