import json
from dataclasses import replace

import pandas as pd
import pytest

import crowdjury
from crowdjury.errors import UserError
from crowdjury.exporters.exports import ExportOptions, applicable, export_all, export_bytes
from crowdjury.kinds.training import weights
from kit import samples
from kit.samples import csv_rows, export, judged, write

ALL, SETTLED_ONLY = ExportOptions(), ExportOptions(include_unsettled=False)
TABLES = ("tasks.csv", "workers.csv", "ranking.csv", "pairs.csv")


def _lines(judgement, name, options=ALL):
    return [json.loads(line) for line in export_bytes(judgement, name, options).splitlines()]


def _manifest(judgement, options=ALL):
    return json.loads(export_bytes(judgement, "manifest.json", options))


def _rlhf(tasks, **options):
    return judged(export(tasks), label_config=write("config.xml", samples.RLHF), **options)


def _rlhf_rows(*rows):
    return _rlhf(samples.project("pw", [({"prompt": q, "answer1": a, "answer2": b}, [v] * 3) for q, a, b, v in rows]))


def test_all_four_tables_are_written_and_keep_their_headers_when_empty():
    files = export_all(judged(export(samples.reviews())))
    assert [files[name].decode().splitlines()[0] for name in TABLES] == [
        "task,question,label,winner,side,confidence,difficulty,hard,votes,status,gold,text",
        "worker,name,question,votes,accuracy,accuracy_low,accuracy_high,accuracy_easy,accuracy_hard,side_bias",
        "item,question,group,rank,rank_low,rank_high,score,score_low,score_high,wins,losses,ties",
        "winner,loser,question,group,confidence,difficulty,hard,votes,overturned,higher,lower",
    ]
    assert [len(csv_rows(files[name])) for name in TABLES] == [5, 3, 0, 0]
    assert csv_rows(files["tasks.csv"])[1]["text"] == 'Broke, "sadly",\nin a day.'


def test_what_an_engine_does_not_model_is_empty():
    task = csv_rows(export_bytes(judged(export(samples.reviews()), engine="majority"), "tasks.csv"))[0]
    assert (task["label"], task["votes"], task["difficulty"], task["hard"], task["winner"]) == ("Yes", "3", "", "", "")


def test_ranks_are_whole_numbers_and_negative_scores_stay_numbers():
    ranking = csv_rows(export_bytes(judged(export(samples.fruit()), left="a", right="b"), "ranking.csv"))
    assert [(row["item"], row["rank"]) for row in ranking[::3]] == [("apple", "1"), ("date", "4")]
    assert ranking[0]["rank_low"] == "1"
    assert float(ranking[3]["score"]) < 0


def test_no_data_column_is_lost_to_a_clash_of_names():
    data = {"label": "a", "data.label": "b", "Status": "c", "tags": ["d"], "size": 3}
    task = csv_rows(export_bytes(judged(export(samples.project("q", [(data, ["x"])]))), "tasks.csv"))[0]
    assert task["label"] == "x"
    assert list(task.items())[12:] == [
        ("data.data.label", "a"),
        ("data.label", "b"),
        ("data.Status", "c"),
        ("tags", '["d"]'),
        ("size", "3"),
    ]


@pytest.mark.parametrize("text", ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", " =1", "\r1"])
def test_text_that_a_spreadsheet_would_run_is_defused_everywhere(text):
    rows = [({"a": text, "b": "-5", text: "1"}, ["left"]), ({"a": text, "b": "007"}, ["left"])]
    found = replace(judged(export(samples.project("pw", rows)), left="a", right="b"), names={1: text})
    tasks, workers, ranking, pairs = (csv_rows(export_bytes(found, name)) for name in TABLES)
    cells = {tasks[0]["a"], tasks[0]["winner"], list(tasks[0])[-1], workers[0]["name"], ranking[0]["item"]}
    assert cells | {pairs[0]["winner"]} == {f"'{text}"}
    assert [task["b"] for task in tasks] == ["-5", "007"]


def test_by_default_the_file_has_every_task_with_a_verdict_and_weighs_the_doubtful_ones_less():
    found = judged(export(samples.reviews()), engine="majority")
    rows = [*map(json.loads, export_all(found)["labels.jsonl"].splitlines())]
    assert [row["status"] == "settled" for row in rows].count(False) == 2
    assert [row["weight"] for row in rows] == pytest.approx([row["confidence"] ** 2 for row in rows])
    assert _manifest(found)["files"]["labels.jsonl"] == {"rows": 4, "left_out": {"no votes": 1}}


def test_a_sentence_with_many_names_weighs_by_the_share_that_is_right_and_an_empty_one_by_its_confidence():
    names = [{"start": 2 * at, "end": 2 * at + 1, "label": "LOC"} for at in range(12)]
    answers = [(1, worker, names[:at] + names[at + 3 :]) for worker, at in enumerate((0, 3, 6))]
    answers += [(2, worker, []) for worker in range(3)]
    found = crowdjury.infer_answers(pd.DataFrame(answers, columns=["task", "worker", "answer"]), "spans")._judgement
    (many, none), (sure_of_many, sure_of_none) = weights(found), found.tasks["confidence"]
    assert 1 > many > sure_of_many**2 + 0.1
    assert none == pytest.approx(sure_of_none**2)


def test_soft_labels_can_be_of_settled_tasks_only_and_the_manifest_counts_the_rest():
    found = judged(export(samples.reviews()), engine="majority")
    first, _ = _lines(found, "labels.jsonl", SETTLED_ONLY)
    assert (first["task"], first["label"], first["data"]) == (1, "Yes", {"text": "Works well."})
    assert first["probabilities"] == pytest.approx({"Yes": first["confidence"], "No": 1 - first["confidence"]})
    manifest = _manifest(found, SETTLED_ONLY)
    assert manifest["files"]["labels.jsonl"] == {"rows": 2, "left_out": {"no votes": 1, "not settled": 2}}
    assert (manifest["format"], manifest["policy"]["min_votes"], manifest["set_aside"]) == (1, 2, {"empty result": 1})


def test_preferences_are_the_answers_that_were_shown_even_when_models_are_ranked():
    rows = _lines(_rlhf(samples.answers(), left="model1", right="model2"), "preferences.jsonl")
    assert [(row["prompt"], row["chosen"], row["rejected"]) for row in (rows[0], rows[11])] == [
        ("Question 0", "big on 0", "small on 0"),
        ("Question 11", "small on 11", "big on 11"),
    ]


def test_the_threshold_leaves_out_doubtful_preferences():
    tasks = samples.answers()
    tasks[4]["annotations"][0]["result"] = [samples.result("pw", "left")]
    found = _rlhf(tasks)
    options = ExportOptions(found.tasks["confidence"][4] + 0.001, include_unsettled=True)
    assert [row["task"] for row in _lines(found, "preferences.jsonl", options)] == [1, 2, 3, 4, *range(6, 13)]
    with pytest.raises(UserError, match="from 0 to 1"):
        ExportOptions(90)


def test_mirrored_pairs_merge_but_only_under_one_prompt():
    found = _rlhf_rows(
        ("Q", "x", "y", "left"), ("Q", "y", "x", "right"), ("R", "y", "x", "left"), ("S", "z", "z", "left")
    )
    rows = _lines(found, "preferences.jsonl")
    assert [(row["prompt"], row["chosen"], row["votes"]) for row in rows] == [("Q", "x", 6), ("R", "y", 3)]
    assert _manifest(found)["files"]["preferences.jsonl"]["left_out"] == {
        "both sides are the same": 1,
        "merged with a task that shows the same pair": 1,
    }


def test_mirrored_tasks_that_disagree_teach_nothing():
    write("crowdjury.toml", "[defaults.questions.pw]\nper_task = true")
    written = _manifest(_rlhf_rows(("Q", "x", "y", "left"), ("Q", "y", "x", "left")))["files"]["preferences.jsonl"]
    assert written == {"rows": 0, "left_out": {"tasks that show the same pair disagree": 2}}


def test_a_near_toss_up_is_left_out_and_cannot_cancel_a_sure_verdict_on_the_same_pair():
    write("crowdjury.toml", "[defaults.questions.pw]\nper_task = true")
    found = _rlhf_rows(("Q", "x", "y", "left"), ("Q", "y", "x", "left"), ("R", "x", "y", "left"))
    found = replace(found, tasks=found.tasks.assign(confidence=[0.8, 0.55, 0.55]))
    (row,) = _lines(found, "preferences.jsonl")
    assert (row["prompt"], row["chosen"], row["weight"]) == ("Q", "x", pytest.approx(0.64))
    assert _manifest(found)["files"]["preferences.jsonl"]["left_out"]["near toss-up"] == 1


def test_ties_are_dropped():
    rows = "".join(f"{worker},x,y,\n{worker},y,z,y\n" for worker in "uvwab")
    found = judged(write("v.csv", "worker,left,right,winner\n" + rows))
    assert _manifest(found)["files"]["preferences.jsonl"] == {"rows": 1, "left_out": {"tie": 1}}


def test_conversations_share_their_opening_as_the_prompt():
    ask, good, bad = (
        {"role": role, "content": text} for role, text in [("user", "Q"), *[("assistant", t) for t in "xy"]]
    )
    battle = {"model_a": "m", "model_b": "n", "conversation_a": [ask, bad], "conversation_b": [ask, good]}
    found = judged(write("arena.jsonl", json.dumps(battle | {"winner": "model_b", "judge": "u"})))
    [row] = _lines(found, "preferences.jsonl")
    assert (row["prompt"], row["chosen"], row["rejected"]) == ([ask], [good], [bad])


@pytest.mark.slow
def test_preferences_load_with_hugging_face_datasets(monkeypatch, tmp_path):
    for name in ("HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE"):
        monkeypatch.setenv(name, "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "cache"))
    from datasets import load_dataset

    path = write("preferences.jsonl", export_bytes(_rlhf(samples.answers()), "preferences.jsonl"))
    rows = load_dataset("json", data_files=str(path), split="train")
    assert {rows.features[name].dtype for name in ("prompt", "chosen", "rejected")} == {"string"}
    assert (len(rows), rows[1]["chosen"]) == (12, "big on 1")


def test_the_import_file_has_one_annotation_that_is_not_ground_truth():
    tasks = json.loads(export_bytes(judged(export(samples.reviews())), "label-studio-import.json"))
    assert [task["meta"]["crowdjury"]["task"] for task in tasks][:2] == [1, 2]
    assert tasks[0]["data"] == {"text": "Works well."}
    assert tasks[0]["annotations"] == [{"result": [samples.result("sentiment", "Yes")], "ground_truth": False}]


def test_an_export_that_does_not_apply_says_why():
    found = judged(export(samples.reviews(), "csv"))
    assert [name for name in applicable(found) if not name.endswith(".csv")] == ["labels.jsonl", "manifest.json"]
    assert export_all(found) == {name: export_bytes(found, name) for name in applicable(found)}
    with pytest.raises(UserError, match="no question is a comparison"):
        export_bytes(found, "preferences.jsonl")
    with pytest.raises(UserError, match=r"tasks\.csv"):
        export_bytes(found, "../secret")
