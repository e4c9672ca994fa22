import json

import openpyxl
import pytest

from crowdjury.errors import UserError
from kit import samples
from kit.samples import column, judged, read, votes_of, write

CLEAN = "task,worker,label\n007,w1,NA\n007,w2,NA\n7,w1,None\n7,w2,no\n8,w1,Très bien\n"
VOTES = [("007", "w1", "NA"), ("007", "w2", "NA"), ("7", "w1", "None"), ("7", "w2", "no"), ("8", "w1", "Très bien")]
ROWS = [line.split(",") for line in CLEAN.splitlines()]
SAVED = {
    "clean": CLEAN,
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "old line ends": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "title": "Votes, by task; March,,\n,,\n" + CLEAN,
    "empty rows and columns": "".join(f",{line},,\n,,,,,\n\n" for line in CLEAN.splitlines()),
    "other header": CLEAN.replace("task,worker,label", " Task ID,ANNOTATOR , Answer"),
    "pasted together": CLEAN.replace("8,", "\ufefftask,worker,label\n8,"),
    "remark": CLEAN + "\nExported on Monday\n",
    "totals": CLEAN + "Total,,5\n",
    "annotator's letter case": CLEAN.replace("8,w1", "8,W1"),
    "json lines": "\n".join(json.dumps(dict(zip(ROWS[0], row, strict=True))) for row in ROWS[1:]),
}


def _votes(path, **options):
    answers = read(path, **options)[0].answers
    return sorted(zip(answers["task"], answers["worker"], answers["answer"], strict=True))


def _workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
    return book


@pytest.mark.parametrize("way", SAVED)
def test_a_table_gives_the_same_votes_however_it_was_saved(way):
    assert _votes(write("votes.csv", SAVED[way])) == VOTES


def test_a_workbook_is_read_as_it_is_shown():
    rows = [["March"], ROWS[0], [7, "w1", "NA"], ["007", "w2", "NA"], [7.0, "w1", "None"], *ROWS[4:]]
    book = _workbook(Notes=[["About this file"]], Votes=rows)
    book["Votes"]["A3"].number_format = "000"
    book.save("votes.xlsx")
    assert _votes("votes.xlsx") == VOTES


def test_a_workbook_with_two_tables_asks_which():
    _workbook(Old=ROWS[:2], New=ROWS).save("votes.xlsx")
    assert samples.proposed("votes.xlsx") == [["--layout", "sheet-per-person"], ["--sheet", "Old"], ["--sheet", "New"]]
    assert _votes("votes.xlsx", sheet="new") == VOTES


def test_text_in_another_encoding_asks_for_its_name():
    path = write("votes.csv", CLEAN.encode("cp1252"))
    with pytest.raises(UserError, match="--encoding"):
        read(path)
    assert _votes(path, encoding="cp1252") == VOTES


def test_spellings_of_a_label_are_joined_under_the_commonest_with_a_note():
    found = judged(write("v.csv", "task,worker,label\n1,a,yes \n1,b,Yes\n1,c,YES\n2,a,Yes\n2,b,1.0\n2,c,1\n3,a,1\n"))
    assert found.questions[0].classes == ("1", "Yes")
    assert "'YES', 'yes ' read as the label 'Yes'." in found.warnings


def test_label_map_joins_a_renamed_class_in_any_spelling():
    write("crowdjury.toml", '[defaults.questions.label]\nlabel_map = { Good = "Positive" }')
    found = judged(write("v.csv", "task,worker,label\n1,a,good\n1,b,Positive\n2,a,Negative\n"))
    assert [label for _, _, label in votes_of(found)] == ["Positive", "Positive", "Negative"]


def test_a_labeling_config_gives_a_table_its_question_and_classes():
    path = write("v.csv", "task,worker,label\n1,a,yes\n1,b,Maybe\n")
    found = judged(path, label_config=write("config.xml", samples.BINARY))
    assert (column(found, "question"), column(found, "label")) == ({"1": "sentiment"}, {"1": "Yes"})
    assert found.set_aside == {"does not fit the config": 1}


def test_ids_that_differ_by_letter_case_stay_apart_with_a_note():
    ballots, _ = read(write("v.csv", "task,worker,label\naB,w,x\nab,w,y\nab,v,y\n"))
    assert list(ballots.data) == ["aB", "ab"]
    assert "'aB', 'ab' count as different tasks" in ballots.notes[0]


def test_columns_of_any_name_can_be_pointed_out():
    path = write("v.csv", "Export\n" + CLEAN.replace("task,worker,label", "Bild,Wer,Urteil"))
    assert _votes(path, columns=["task=bild", "worker=Wer", "label=Urteil"]) == VOTES


@pytest.mark.parametrize(
    ("table", "columns"),
    [
        ("task,worker,tone,spam\n1,a,warm,no\n", ["label=tone", "label=spam"]),
        ("task,worker,question,label\n1,a,tone,warm\n1,a,spam,no\n", []),
    ],
)
def test_a_table_may_hold_several_questions(table, columns):
    tasks = judged(write("v.csv", table), columns=columns).tasks
    assert tasks[["question", "label"]].to_numpy().tolist() == [["tone", "warm"], ["spam", "no"]]


def test_a_tasks_data_is_what_all_its_rows_agree_on():
    table = 'task,worker,label,text,at,tags\n1,a,x,,10:01,"[""t""]"\n1,b,x,Hi,10:02,\n2,,,Bye,,\n'
    assert read(write("v.csv", table))[0].data == {"1": {"text": "Hi", "tags": ["t"]}, "2": {"text": "Bye", "tags": ""}}


def test_empty_labels_and_repeats_are_set_aside_by_reason():
    found = judged(write("v.csv", "task,worker,label\n1,a,x\n1,a,y\n1,b,\n"))
    assert (votes_of(found), found.set_aside) == ([("1", "a", "y")], {"repeated vote": 1, "empty result": 1})
    assert judged(write("v.csv", "task,worker,label\n1,a,\n1,b,\n")).set_aside == {"empty result": 2}


def test_times_with_a_decimal_comma_are_read_and_others_pointed_out():
    ballots, _ = read(write("v.csv", "task;worker;label;seconds\n1;a;x;2,5\n1;b;x;long\n"))
    assert ballots.answers["seconds"].fillna(-1).tolist() == [2.5, -1]
    assert "'long'" in ballots.notes[0]


def test_a_task_column_that_is_only_a_row_number_is_pointed_out():
    path = write("v.csv", "id,text,worker,label\n1,Hi,a,x\n2,Hi,b,x\n")
    assert samples.proposed(path) == [["--column", "task=text"], ["--column", "task=id"]]
    assert "--column task=" in read(write("v.csv", "id,text,worker,label\n1,Hi,a,x\n2,Ho,b,x\n"))[0].notes[0]
