"""What would teach a model something wrong is put right, or left out with a note."""

import csv
import json
from dataclasses import replace

import pytest

from crowdjury.exporters.exports import ExportOptions, export_all
from crowdjury.model.questions import Shown
from kit.builders import annotation, judged, task

SIDES = '<Text name="a" value="$a"/><Text name="b" value="$b"/><Pairwise name="pw" toName="a,b"/>'
ASK = '<Text name="q" value="$q"/>'
YES_NO = '<Choice value="Yes"/><Choice value="No"/>'
LEFT = [{"from_name": "pw", "type": "pairwise", "value": {"selected": "left"}}]


def _said(role, content):
    return {"role": role, "content": content}


def _chose(**answers):
    return [{"from_name": name, "type": "choices", "value": {"choices": [label]}} for name, label in answers.items()]


def _project(rows, body):
    made = [task(n, [annotation(who, result) for who in (1, 2, 3)], data) for n, (data, result) in enumerate(rows, 1)]
    return judged(made, f"<View>{body}</View>")


def _compared(rows, before=ASK):
    return _project([({"a": "Good.", "b": "Bad."} | row, LEFT) for row in rows], before + SIDES)


def _written(judgement, name="preferences.jsonl"):
    files = export_all(judgement, ExportOptions(include_unsettled=True))
    manifest = json.loads(files["manifest.json"])
    rows = [json.loads(line) for line in files[name].splitlines()]
    return rows, manifest["files"][name]["left_out"], " ".join(manifest["warnings"])


@pytest.mark.parametrize(
    "chat", [[_said("user", "Hi")], json.dumps([_said("user", "Hi")]), [{"author": "Human", "text": "Hi"}]]
)
def test_a_chat_prompt_makes_every_row_conversational(chat):
    rows, _, _ = _written(_compared([{"q": chat}, {"q": "Plain"}]))
    assert [row["prompt"] for row in rows] == [[_said("user", "Hi")], [_said("user", "Plain")]]
    assert (rows[0]["chosen"], rows[0]["rejected"]) == ([_said("assistant", "Good.")], [_said("assistant", "Bad.")])


def test_text_before_a_chat_is_its_system_message_and_named_speakers_are_a_transcript():
    rows, _, _ = _written(_compared([{"s": "Be kind", "q": [_said("user", "Hi")]}], '<Header value="$s"/>' + ASK))
    assert rows[0]["prompt"] == [_said("system", "Be kind"), _said("user", "Hi")]
    rows, _, _ = _written(_compared([{"q": [{"author": "A", "text": "Hi"}, {"author": "B", "text": "Yo"}]}]))
    assert rows[0]["prompt"] == "A: Hi\nB: Yo"


def test_the_prompt_has_no_task_number_or_captions():
    headers = '<Header value="Task $task_id: $q"/><Header value="$model1"/><Header value="$model2"/>'
    rows, _, notes = _written(_compared([{"task_id": 7, "q": "Why?", "model1": "m", "model2": "n"}], headers))
    assert (rows[0]["prompt"], notes) == ("Why?", "")


def test_a_missing_prompt_is_left_out_and_a_project_without_any_gets_a_note():
    rows, left_out, _ = _written(_compared([{"q": "Why?"}, {"q": " "}]))
    assert (len(rows), left_out) == (1, {"the prompt is blank": 1})
    rows, _, notes = _written(_compared([{}], ""))
    assert rows[0]["prompt"] == ""
    assert "--column prompt=FIELD" in notes


def test_prompts_that_are_numbers_give_no_rows():
    rows, left_out, notes = _written(_compared([{"q": 1}, {"q": "2"}]))
    assert (rows, left_out) == ([], {"the prompt is only an id": 2})
    assert "only ids" in notes


@pytest.mark.parametrize(
    ("a", "b", "kept"), [("m-ant", "m-bee", 0), ("GPT 4", "Llama 2 (7B)", 0), ("Yes", "No", 3), ("1.png", "a2.png", 3)]
)
def test_names_of_models_in_a_table_are_not_answers(a, b, kept):
    found = _compared([{"q": ask, "a": a, "b": b} for ask in ("Why?", "How?", "Who?")])
    question = replace(found.questions[0], from_config=False, context=(Shown("q"),))
    rows, _, notes = _written(replace(found, questions=(question,)))
    assert (len(rows), "names of models" in notes) == (kept, not kept)


def test_one_text_with_opposite_labels_is_pointed_out():
    rows = [({"q": text, "n": n}, _chose(c=label)) for n, (text, label) in enumerate([("x", "Yes"), ("x", "No")])]
    lines, _, notes = _written(_project(rows, f'{ASK}<Choices name="c" toName="q">{YES_NO}</Choices>'), "labels.jsonl")
    assert len(lines) == 2
    assert "Tasks 1 and 2 have the same data and opposite verdicts on 'c' (Yes, No)." in notes


def test_a_follow_up_is_not_exported_where_the_verdict_would_hide_it():
    rule = 'visibleWhen="choice-selected" whenTagName="c" whenChoiceValue="No"'
    body = f'<Choices name="c" toName="q">{YES_NO}</Choices><Choices name="why" toName="q" {rule}>{YES_NO}</Choices>'
    no, yes = _chose(c="No", why="Yes"), _chose(c="Yes")
    votes = [[no] * 4, [yes, yes, yes, no], [yes] * 4]
    made = [task(n, [annotation(*vote) for vote in enumerate(row, 1)], {"q": str(n)}) for n, row in enumerate(votes)]
    found = judged(made, f"<View>{ASK}{body}</View>")
    assert [row["task"] for row in _written(found, "labels.jsonl")[0] if row["question"] == "why"] == [0]
    (tasks,), _, _ = _written(found, "label-studio-import.json")
    assert [len(each["annotations"][0]["result"]) for each in tasks] == [2, 1, 1]


def test_a_doubtful_follow_up_is_settled_with_its_task_in_the_table_but_is_not_among_the_settled_rows():
    why = f'<Choices name="why" toName="q" whenChoiceValue="No">{YES_NO}</Choices>'
    votes = [[_chose(c=label)] * 5 for label in ("No", "Yes") * 3]
    votes[0] = [*votes[0][1:], _chose(c="No", why="Yes")]
    made = [task(n, [annotation(*vote) for vote in enumerate(row, 1)], {"q": str(n)}) for n, row in enumerate(votes)]
    found = judged(made, f'<View>{ASK}<Choices name="c" toName="q">{YES_NO}</Choices>{why}</View>')
    files = export_all(found, ExportOptions(include_unsettled=False))
    table = csv.DictReader(files["tasks.csv"].decode().splitlines())
    assert {row["status"] for row in table} == set(found.statuses["status"]) == {"settled"}
    assert {json.loads(line)["question"] for line in files["labels.jsonl"].splitlines()} == {"c"}
    assert b"why" not in files["label-studio-import.json"]


@pytest.mark.slow
def test_a_large_file_with_several_questions_and_a_late_field_loads_with_datasets(monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    from datasets import load_dataset

    body = f'<Choices name="c" toName="q">{YES_NO}</Choices>'
    body += '<Choices name="d" toName="q"><Choice value="Up"/><Choice value="Down"/></Choices>'
    data = [{"q": f"{n} " + "x" * 200_000, "score": 1, "tags": []} for n in range(60)]
    data[-1] |= {"score": 0.5, "tags": ["odd"], "late": "here"}
    found = _project([(each, _chose(c="Yes", d="Up")) for each in data], ASK + body)
    path = tmp_path / "labels.jsonl"
    path.write_bytes(export_all(found, ExportOptions(include_unsettled=True))["labels.jsonl"])
    rows = list(load_dataset("json", data_files=str(path), split="train", cache_dir=str(tmp_path / "cache")))
    assert len(rows) == 120
    assert all(row["probabilities"][row["label"]] == pytest.approx(row["confidence"]) for row in rows)
    assert [row["data"]["late"] for row in rows if row["task"] == 60] == ["here"] * 2
