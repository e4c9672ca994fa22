import json
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import crowdjury
from crowdjury.cli import app
from crowdjury.errors import UserError
from kit import samples
from kit.samples import export, write


def _infer(*arguments):
    return CliRunner().invoke(app, ["infer", *map(str, arguments), "--out", "out"], catch_exceptions=False).stdout


def _written():
    return {path.name: path.read_bytes() for path in Path("out").iterdir()}


def test_an_export_becomes_tables_training_files_and_a_report():
    printed = _infer(export(samples.reviews()))
    assert sorted(_written()) == [
        "carry-over.json",
        "label-studio-import.json",
        "labels.jsonl",
        "manifest.json",
        "pairs.csv",
        "ranking.csv",
        "report.html",
        "suspects.csv",
        "tasks.csv",
        "workers.csv",
    ]
    assert b"Works well." in _written()["report.html"]
    assert printed.startswith("Read export.json: 10 votes by 3 annotators on 5 tasks.")
    assert "Set aside: 1 empty result." in printed
    assert "Wrote to out: report.html, tasks.csv" in printed


def test_json_is_all_that_goes_to_stdout_and_holds_the_manifest_and_the_status():
    printed = json.loads(_infer(export(samples.reviews()), "--json", "--draw-review", 2))
    assert json.loads(_written()["manifest.json"]).items() <= printed.items()
    assert {*printed["written"], "review.csv"} == _written().keys()
    assert (printed["status"]["finished"], printed["status"]["tasks"]) == (False, 5)


def test_every_flag_reaches_the_result():
    paths = [write(f"{name}.csv", "Nr;Wer;Urteil\n1;u;süß\n2;u;sauer\n".encode("cp1252")) for name in "ab"]
    flags = ["--key", "Nr", "--column", "worker=Wer", "--column", "label=Urteil", "--encoding", "cp1252"]
    flags += [
        "--same-annotators",
        "--engine",
        "Majority",
        "--gold",
        write("gold.csv", "Nr,Urteil\n2,süß".encode("cp1252")),
    ]
    flags += [
        "--config",
        write("my.toml", "[defaults]\nmax_votes = 4"),
        "--min-confidence",
        "0.6",
        "--settled-only",
    ]
    _infer(*paths, *flags)
    manifest = json.loads(_written()["manifest.json"])
    assert (manifest["votes"], manifest["gold"], manifest["set_aside"]) == (2, 1, {"repeated vote": 2})
    assert (manifest["policy"]["max_votes"], manifest["policy"]["questions"]["label"]["engine"]) == (4, "majority")
    assert manifest["options"] == {"min_confidence": 0.6, "include_unsettled": False}
    assert pd.read_csv("out/tasks.csv")["label"].tolist() == ["süß", "süß"]


def test_the_summary_tells_of_joined_labels_and_of_empty_training_files():
    printed = _infer(write("v.csv", "task,worker,label\n1,a,Yes\n2,a,yes \n3,a,Yes\n"), "--settled-only")
    assert "'yes ' read as the label 'Yes'" in printed
    assert "leave out --settled-only" in printed


def test_the_summary_counts_in_good_grammar_and_orders_no_ties():
    printed = _infer(write("v.csv", "task,worker,left,right,winner\n" + "1,a,p,q,tie\n" * 3))
    assert "Set aside: 2 repeated votes." in printed
    assert "2 items in no order" in printed
    assert "1 need " not in printed


def test_the_report_of_a_file_claims_no_saving_and_advises_nothing_live():
    rows = [f"{task},{worker},{task % 2}\n" for task in range(20) for worker in range(4 if task else 6)]
    _infer(write("v.csv", "task,worker,label\n" + "".join(rows) + rows[0]))
    report = _written()["report.html"].decode()
    assert "fixed overlap of" not in report
    assert "crowdjury audit" not in report
    assert "includes answers that were set aside" in report


def test_users_text_cannot_steer_the_terminal():
    text = "[red]\x1b]0;title\x07\u202e"
    path = write(f"{text}.csv", f"worker,left,right,winner\nu,{text},y,{text}\n")
    with pytest.raises(UserError) as refusal:
        _infer(path, "--engine", "majority", "--gold", "absent.csv", "--column", "group=absent")
    for printed in (_infer(path), str(refusal.value)):
        assert r"[red]\x1b]0;title\x07\u202e" in printed
        assert not {"\x1b", "\x07", "\u202e"} & set(printed)


def test_a_failed_run_leaves_the_earlier_output_whole():
    _infer(export(samples.reviews()))
    before = _written()
    with pytest.raises(UserError, match="takes two classes"):
        _infer(write("v.csv", "task,worker,label\n1,a,x\n1,b,y\n1,c,z\n"), "--engine", "te")
    assert _written() == before


def test_public_labels_get_the_librarys_verdicts(public_data):
    path = public_data / "labels" / "bluebird" / "votes.csv"
    _infer(path)
    direct = crowdjury.infer_labels(pd.read_csv(path)).tasks
    tasks = pd.read_csv("out/tasks.csv", index_col="task").loc[direct.index]
    assert tasks["label"].tolist() == direct["label"].tolist()
    assert tasks["confidence"].tolist() == pytest.approx(direct["confidence"].tolist(), abs=1e-4)


def test_public_comparisons_with_repeats_get_the_librarys_ranking(public_data):
    path = public_data / "pairs" / "tmo" / "votes.csv"
    _infer(path)
    direct = crowdjury.infer_ranking(pd.read_csv(path))
    assert pd.read_csv("out/ranking.csv")["item"].tolist() == direct.items.index.tolist()
    assert pd.read_csv("out/pairs.csv")["confidence"].tolist() == pytest.approx(direct.pairs["confidence"].tolist())
    assert pd.read_csv("out/tasks.csv")["votes"].sum() == 1213
