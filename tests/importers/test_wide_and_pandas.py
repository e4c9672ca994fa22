"""Sheets with a column for each annotator, and what pandas writes."""

import numpy as np
import pandas as pd
import pytest

from kit import samples
from kit.samples import column, following, judged, read, refusal, votes_of, write

VOTES = [("t1", "ann", "cat"), ("t1", "bo", "cat"), ("t2", "ann", "dog"), ("t2", "bo", "cat"), ("t3", "bo", "dog")]
LONG = pd.DataFrame(VOTES, columns=["task", "worker", "label"])
WIDE = LONG.pivot(index="task", columns="worker", values="label")
SAVED = {
    "with its index": LONG,
    "with an index that was read back": LONG.rename_axis("Unnamed: 0").reset_index(),
    "with two levels of index": LONG.set_index(["task", "worker"]),
    "with two unnamed levels of index": pd.concat({"one": LONG[:2], "two": LONG[2:]}),
    "with lists": LONG.assign(label=[[label] for label in LONG["label"]]),
    "grouped": LONG.groupby(["task", "worker"]).agg({"label": ["first"]}),
    "pivoted": WIDE,
    "pivoted with an unnamed index": WIDE.rename_axis(index=None),
    "pivoted with two levels of columns": LONG.pivot(index="task", columns="worker"),
    "pivoted with both indexes": WIDE.reset_index(),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_frame_gives_the_same_votes_however_pandas_saved_it(way):
    path = write("v.csv", SAVED[way].to_csv())
    found = judged(path, **(following(refusal(path)) if "pivoted" in way else {}))
    assert (votes_of(found), found.data) == (VOTES, {"t1": {}, "t2": {}, "t3": {}})


def test_an_export_that_went_through_pandas_gives_the_same_votes():
    path = samples.export(samples.fruit(), "min.json")
    again = write("again.csv", pd.read_json(path, dtype=False).to_csv())
    assert votes_of(judged(again)) == votes_of(judged(path))
    assert read(again)[0].data == read(path)[0].data


def test_arrays_of_choices_are_not_run_together():
    frame = LONG.assign(label=[np.array(["cat", "dog"])] * len(LONG))
    assert set(judged(write("v.csv", frame.to_csv())).tasks["verdict"]) == {'["cat","dog"]'}


@pytest.mark.parametrize(
    "people", [("annotator_1", "annotator_2"), ("Rater A", "Rater B"), ("coder1_label", "coder2_label")]
)
def test_numbered_columns_are_annotators_whatever_they_hold(people):
    ballots, _ = read(write("v.csv", f"text,{','.join(people)},label\nHi,1,0,1\nBye,,,0\nSo,0,,0\n"))
    votes = ballots.answers[["task", "worker", "answer"]].to_numpy().tolist()
    assert votes == [["1", people[0], "1"], ["1", people[1], "0"], ["3", people[0], "0"]]
    assert ballots.data["2"]["text"] == "Bye"


@pytest.mark.parametrize("gap", ["", "NA"])
def test_a_crowds_pivot_of_numbers_is_read_without_its_gaps(gap):
    votes = [(str(task), f"X{(task + turn) % 5}", str(task % 2)) for task in range(10) for turn in range(2)]
    frame = pd.DataFrame(votes, columns=LONG.columns).astype({"label": int})
    wide = frame.pivot(index="task", columns="worker", values="label")
    assert votes_of(judged(write("v.csv", wide.to_csv(na_rep=gap)), layout="column-per-person")) == sorted(votes)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("id,a1,a2,label\n1,foo,bar,1\n2,baz,qux,2\n", "no worker column"),
        ("id,premise,hypothesis\n1,p,q\n2,q,r\n3,r,s\n", "no worker column"),
        ("id,annotator,label\n1,['a'],['x']\n", "a list of annotators"),
    ],
)
def test_columns_that_only_look_like_annotators_are_refused(table, cause):
    assert cause in refusal(write("v.csv", table))


def test_numbered_columns_may_say_who_gave_the_numbered_labels():
    found = judged(write("v.csv", "id,worker1,label1,worker2,label2\n1,ann,x,bo,x\n2,bo,y,ann,x\n"))
    assert votes_of(found) == [("1", "ann", "x"), ("1", "bo", "x"), ("2", "ann", "x"), ("2", "bo", "y")]


def test_a_column_of_final_answers_is_no_annotator():
    found = judged(write("v.csv", "id,ann,bo,Final label\n1,cat,cat,cat\n2,dog,dog,dog\n"), layout="column-per-person")
    assert sorted(found.workers["worker"]) == ["ann", "bo"]
    assert "'ann', 'bo' were read as one annotator each" in found.warnings[0]


def test_columns_that_may_be_questions_are_refused_with_flags_that_read_them_as_people():
    path = write("v.csv", "id,text,Ann Lee,bo\n1,p,yes,yes\n2,q,no,yes\n")
    for options in following(refusal(path)), {"columns": ["worker=[Ab]*"]}:
        assert [worker for _, worker, _ in votes_of(judged(path, **options))] == ["Ann Lee", "bo"] * 2


def test_comparisons_may_have_a_column_for_each_annotator():
    found = judged(write("v.csv", "left,right,rater1,rater2\nx,y,x,x\ny,z,,\nz,x,x,\n"))
    assert (column(found, "winner"), column(found, "votes")) == (
        {"1": "x", "3": "x"},
        {"1": 2, "3": 1},
    )


def test_a_fault_in_a_wide_sheet_is_named_by_its_own_row():
    assert "row 3: the winner 'q'" in refusal(write("v.csv", "left,right,rater1,rater2\nx,y,x,x\ny,z,y,q\n"))
