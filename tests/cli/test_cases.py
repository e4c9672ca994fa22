"""Small inputs, in tests/cases, that are easy to judge wrongly without any error."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from crowdjury.cli import app
from crowdjury.errors import UserError

pytestmark = pytest.mark.slow

CASES = Path(__file__).parents[1] / "cases"
BIRDS = ["Heron", "Crane", "Heron", "Crane"]


def _run(case, command):
    shutil.copytree(CASES / case, ".", dirs_exist_ok=True)
    return CliRunner().invoke(app, [*command.split(), "--out", "out"], catch_exceptions=False).stdout


def _table(name="tasks"):
    return pd.read_csv(f"out/{name}.csv", dtype=str, keep_default_na=False)


def _labels():
    return dict(zip(_table()["task"], _table()["label"], strict=True))


def _rows(name="preferences"):
    path = Path(f"out/{name}.jsonl")
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def _report():
    return " ".join(re.sub(r"<[^>]+>", " ", Path("out/report.html").read_text()).split())


def test_a_chat_prompt_makes_a_conversational_row():
    _run("chat-prompt", "infer export.json --label-config config.xml")
    (row,) = _rows()
    assert row["prompt"] == [{"role": "user", "content": "Name a fruit."}]
    assert row["chosen"] == [{"role": "assistant", "content": "A pear."}]
    assert row["rejected"] == [{"role": "assistant", "content": "A brick."}]


def test_a_prompt_in_a_header_keeps_tasks_apart():
    _run("prompt-in-header", "infer export.json --label-config config.xml")
    assert _labels() == {"1": "left", "2": "left", "3": "right"}
    tasks = json.loads(Path("export.json").read_text())
    assert [row["prompt"] for row in _rows()] == [task["data"]["prompt"] for task in tasks]


def test_one_text_with_opposite_verdicts_gets_a_note():
    assert "Tasks 1 and 2 have the same data and opposite verdicts" in _run("same-text-conflict", "infer export.json")
    assert len(_rows("labels")) == 8


def test_a_choice_keeps_its_space_in_a_csv_export():
    assert "6 votes" in _run("choice-with-space", "infer export.csv --label-config config.xml")
    assert _labels() == {"1": "Spam ", "2": "Fine"}


def test_a_tasks_own_id_is_refused_by_name_with_a_key_that_works():
    with pytest.raises(UserError, match=r"own field 'id'.*--key text"):
        _run("data-field-called-id", "infer export.csv")
    _run("data-field-called-id", "infer export.csv --key text")
    assert _table()["label"].tolist() == ["Spam", "Fine", "Fine", "Spam"]


def test_answers_to_a_control_that_is_not_judged_are_not_called_empty():
    assert "Set aside: 6 answers to a control that is not judged." in _run("empty-results-wording", "infer export.json")
    assert "nothing chosen" not in _report()


def test_an_expert_called_none_is_nobody():
    assert "'none'" in _run("expert-called-none", "infer votes.csv --config crowdjury.toml")
    assert _table()[["label", "gold"]].to_numpy().tolist() == [["cat", "False"]]


@pytest.mark.parametrize("flags", ["", "--column label=Answer.parts.labels"])
def test_lists_of_labels_are_not_classes(flags):
    assert "any of 'beak', 'tail', 'wing'" in _run("list-labels", f"infer batch.csv {flags}")
    assert _labels()["H1"] == '["beak","wing"]'


def test_mirrored_tasks_settle_together():
    assert "6 settled" in _run("mirrored-pair", "infer export.json --left answer1 --right answer2")
    assert [(row["chosen"], row["votes"]) for row in _rows()] == [(f"good {at}", 4) for at in range(3)]


def test_a_replay_of_mirrored_votes_makes_no_errors():
    _run("mirrored-replay", "replay votes.csv --config crowdjury.toml --orders 1")
    assert set(_table("replay").query("policy == 'crowdjury'")["error_pct"].astype(float)) == {0}


def test_battles_without_judges_get_no_invented_annotators():
    assert "12 votes by unknown annotators on 3 tasks" in _run("no-judge-count", "infer battles.jsonl")
    assert _table("workers").empty


def test_old_completions_are_votes():
    assert "4 votes" in _run("old-completions", "infer result.json")
    assert _labels() == dict(zip("1234", BIRDS, strict=True))


def test_the_hint_names_the_outputs_and_the_prompt_is_found():
    assert "--left output1 --right output2" in _run("pairwise-hint-and-prompt", "infer export.json")
    _run("pairwise-hint-and-prompt", "infer export.json --left output1 --right output2")
    assert [row["prompt"] for row in _rows()] == [f"Full text of report {at}." for at in range(1, 5)]


@pytest.mark.parametrize("flags", ["", "--column label=accept"])
def test_prodigys_choices_are_the_labels(flags):
    assert "11 votes" in _run("prodigy-choice", f"infer birds.jsonl {flags}")
    assert _labels() == dict(zip(["n1", "n2", "n3", "n4"], BIRDS, strict=True))


def test_models_under_numbered_prompts_get_one_leaderboard_and_no_preferences():
    _run("prompt-id-models", "infer votes.csv")
    assert (_table("ranking")["item"].tolist(), _rows()) == (["m-ant", "m-bee", "m-cat"], [])


def test_a_target_storage_is_one_project():
    printed = _run("target-storage", "infer " + " ".join(f"bucket/{at}" for at in range(1, 10)))
    assert "9 votes by 3 annotators on 3 tasks" in printed
    assert "3 settled" in printed
    assert _labels() == dict(zip("123", BIRDS, strict=False))


def test_toloka_needs_no_flags_and_its_known_answers_are_used():
    printed = _run("toloka", "infer assignments.tsv")
    assert "12 votes by 3 annotators on 4 tasks" in printed
    assert "left out 4 of 16 rows" in printed
    assert "its known answers count as an expert's" in printed
    assert _labels() == dict(zip(["t1", "t2", "t3", "t4"], BIRDS, strict=True))


@pytest.mark.parametrize(("flags", "task"), [("", "{}"), ("--key image", "bird_{}.jpg")])
def test_uploads_are_known_by_their_own_names(flags, task):
    printed = _run("uploaded-images", f"infer ana.csv ben.csv cy.csv {flags}")
    assert "12 votes by 3 annotators on 4 tasks" in printed
    assert "4 settled" in printed
    assert _labels() == {task.format(at): bird for at, bird in enumerate(BIRDS, 1)}


def test_a_sheet_may_have_a_column_for_each_annotator():
    assert "12 votes by 3 annotators on 4 tasks" in _run("wide-sheet", "infer sheet.csv")
    assert _labels() == dict(zip("1234", BIRDS, strict=True))


def test_whoever_always_chose_the_left_is_flagged_and_agreement_is_not_called_chance():
    assert "as chance" not in _run("always-left", "infer votes.csv")
    assert re.findall(r"Chose (\w+) in (\S+) of 28 votes", _report())[0] == ("left", "100%")
    assert set(re.findall(r"(\w+) (?:Their tasks )?Favours one side", _report())) == {"lefty"}


def test_a_low_alpha_is_explained_where_one_class_has_nearly_all_votes():
    _run("rare-class-alpha", "infer votes.csv")
    assert "has nearly all the votes (97%)" in _report()
    assert "93%" in _report()
