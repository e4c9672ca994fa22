import pytest

from crowdjury.errors import UserError
from crowdjury.exporters.exports import export_bytes
from crowdjury.importers.gold import read_truth
from crowdjury.sheets.options import InputOptions
from kit import samples
from kit.samples import column, export, judged, read, write

PAIRS = "worker,left,right,winner\nu,x,y,x\nu,y,x,x\nv,z,y,y\n"


def _truth(votes, content, **options):
    table, notes = read_truth(write("truth.csv", content), *read(votes, **options), InputOptions(**options))
    return dict(zip(table["task"], table["verdict"], strict=True)), notes


@pytest.mark.parametrize("table", ["task,label\n1,No\n", "ID;Sentiment\n1.0;no \n2;\n", "task,label,truth\n1,Yes,No\n"])
def test_gold_fixes_a_verdict_and_is_no_vote(table):
    found = judged(export(samples.reviews()), gold=write("gold.csv", table))
    task = found.tasks.iloc[0]
    assert (task["label"], task["confidence"], task["votes"], task["gold"]) == ("No", 1, 3, True)
    assert (found.tasks["gold"].sum(), len(found.workers), found.warnings) == (1, 3, ())


def test_gold_may_be_an_experts_own_project():
    expert = export(samples.project("sentiment", [({"text": "Works well."}, ["No"])], first_id=90), "json", "expert")
    assert column(judged(export(samples.reviews()), key="text", gold=expert), "label")["Works well."] == "No"


def test_our_own_tasks_table_reads_back_as_truth():
    votes = write("v.csv", "task,worker,label\n=1,u,-x\n2,u,y\n")
    assert _truth(votes, export_bytes(judged(votes), "tasks.csv")) == ({"=1": "-x", "2": "y"}, ())


@pytest.mark.parametrize(
    "table", ["task,winner\n7,banana\n", "task,pw\n7,left\n", "left,right,winner\napple,banana,b\n"]
)
def test_gold_for_a_comparison_names_an_item_or_a_side(table):
    found = judged(export(samples.fruit()), left="a", right="b", gold=write("gold.csv", table))
    assert (column(found, "winner")[1], column(found, "winner")[7]) == ("banana", "banana")


def test_gold_works_where_every_row_counts():
    found = judged(write("v.csv", PAIRS), gold=write("gold.csv", "left,right,winner\ny,x,y\n"))
    assert (column(found, "winner")["x vs y"], column(found, "votes")["x vs y"]) == ("y", 2)


def test_gold_may_use_the_choices_that_name_sides():
    write("crowdjury.toml", '[defaults.questions.grade.sides]\n"A better" = "left"\n"B better" = "right"')
    path = export(samples.answers("grade", ("A better", "B better"), prompts=2))
    found = judged(path, left="answer1", right="answer2", gold=write("gold.csv", "task,grade\n1,a better\n"))
    assert (column(found, "label")[1], column(found, "gold")[1]) == ("A better", True)


def test_items_scores_decide_the_pairs_that_they_tell_apart():
    assert _truth(write("v.csv", PAIRS), "item,score\nx,-1\ny,2\nz,2\n") == ({"x vs y": "right"}, ())


def test_truth_for_unknown_tasks_is_left_out_with_a_note():
    verdicts, notes = _truth(export(samples.reviews()), "task,label\n1,No\n99,No\n")
    assert verdicts == {1: "No"}
    assert "'99'" in notes[0]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("task,label\n1,1\n2,0\n", "row 2: the label '1' is none of 'No', 'Yes'"),
        ("task,label\n1,Yes\n1,No\n", "row 3: task 1 has another answer"),
        ("task,label\n001,Yes\n", "no answer for any task"),
        ("task,note\n1,Yes\n", "no label column"),
    ],
)
def test_gold_that_cannot_be_right_is_refused(table, message):
    with pytest.raises(UserError, match=f"gold.csv.*{message}"):
        read(export(samples.reviews()), gold=write("gold.csv", table))


def test_gold_on_two_models_must_say_which_prompt():
    gold = write("gold.csv", "left,right,winner\nbig,small,big\n")
    with pytest.raises(UserError, match="Add a task column"):
        read(export(samples.answers()), left="model1", right="model2", gold=gold)
