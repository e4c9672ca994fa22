"""Tables that could pass for something they are not."""

import pandas as pd
import pytest

from crowdjury.errors import UserError
from kit.samples import column, judged, read, votes_of, write


def _notes(*paths, **options):
    return " ".join(judged(*paths, **options).warnings)


def test_tables_whose_ids_are_row_numbers_ask_for_a_key():
    paths = write("a.csv", "id,text,label\n0,p,x\n1,q,y\n"), write("b.csv", "id,text,label\n0,q,y\n1,p,x\n")
    with pytest.raises(UserError, match=r"b.csv: task '0' has another 'text'.*--key"):
        read(*paths)
    assert column(judged(*paths, key="text"), "label") == {"p": "x", "q": "y"}


def test_tables_that_differ_in_remarks_merge_with_a_note():
    paths = write("a.csv", "id,remark,label\n0,easy,x\n"), write("b.csv", "id,remark,label\n0,hard,x\n")
    assert "another 'remark'" in _notes(*paths)


def test_a_second_column_of_answers_is_named_and_a_fact_about_annotators_is_not():
    path = write("v.csv", "task,worker,label,answer,land\n1,a,x,x,fr\n1,b,x,y,de\n2,a,y,y,fr\n2,b,y,y,de\n")
    assert "left out 'answer', where" in _notes(path)
    assert "left out 'answer', where" in _notes(path, columns=["label=label"])
    assert "left out" not in _notes(path, columns=["label=label", "label=answer"])


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table"])
def test_a_frame_that_pandas_saved_as_json_is_read_by_row(orient):
    frame = pd.DataFrame({"task": [1, 1], "worker": ["a", "b"], "label": ["x", "y"]})
    assert votes_of(judged(write("v.json", frame.to_json(orient=orient)))) == [("1", "a", "x"), ("1", "b", "y")]


def test_repeats_by_everybody_point_to_the_task_column():
    notes = _notes(write("v.csv", "task,worker,label\n" + "t,a,x\nt,b,y\n" * 3))
    assert "--column task=" in notes
    assert "under one name" not in notes


def test_rejected_assignments_are_no_votes():
    found = judged(write("v.csv", "HITId,WorkerId,AssignmentStatus,label\n1,a,Approved,x\n1,b,Rejected,y\n"))
    assert votes_of(found) == [("1", "a", "x")]
    assert "1 of 2 rows, whose 'AssignmentStatus' is 'Rejected'" in found.warnings[0]


def test_blank_winners_are_counted():
    assert "empty in 1 of 2 rows" in _notes(write("v.csv", "worker,left,right,winner\na,p,q,p\nb,p,q,\n"))


def test_a_preference_between_twin_columns_is_a_comparison():
    path = write("v.csv", "prompt,response_a,response_b,annotator,preference\np,one,two,x,B\n")
    assert judged(path).tasks["winner"].tolist() == ["two"]


@pytest.mark.parametrize(("period", "warned"), [(2, True), (1, False)])
def test_agreement_at_chance_gets_a_note(period, warned):
    rows = "".join(f"{task},a,{task % 2}\n{task},b,{task // period % 2}\n" for task in range(60))
    assert ("as chance" in _notes(write("v.csv", "task,worker,label\n" + rows))) == warned
