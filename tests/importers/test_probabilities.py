import numpy as np
import pytest

from crowdjury.engines.chances import as_table
from crowdjury.errors import UserError
from crowdjury.importers.reading import read_votes
from crowdjury.sheets.options import InputOptions
from kit.crowds.suspects import simulate
from kit.samples import write

VOTES = "task,worker,label\n1,a,cat\n1,b,cat\n2,a,big dog\n2,b,big dog\n"


def read(text, models=None, **options):
    models = models and write("llm.csv", models)
    return read_votes([write("labels.csv", text)], InputOptions(models=models, **options))[0]


def chances(ballots, classes=("cat", "big dog")):
    table = as_table(ballots.models["chances"].to_numpy(), classes, str).astype(float).round(4)
    return dict(zip(ballots.models["task"], table.tolist(), strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "task,label,p_cat,p_big dog\n1,cat,0.9,0.1\n2,big dog,0.25,0.75\n",
        "Id;Label;P_Cat;p_big_dog\n1;cat;0,9;0,1\n2;big dog;0,25;0,75\n",
        "task,label,p_cat\n1,cat,0.900\n2,big dog,0.250\n",
        "task,label,p_cat,p_big dog\n1,cat,9e-1,\n2,big dog,0.25,0.75\n3,cat,,\n",
        "task,worker,label,p_cat,p_big dog\n1,a,cat,.9,.1\n1,b,big dog,.9,.1\n2,a,big dog,.25,.75\n2,b,cat,.25,.75\n",
    ],
    ids=["plain", "spreadsheet", "one column of two", "gaps", "a crowd"],
)
def test_a_table_with_a_column_for_each_class_needs_no_flags(text):
    ballots = read(text)
    assert chances(ballots) == {"1": [0.9, 0.1], "2": [0.25, 0.75]}
    assert ballots.models["answer"].tolist() == ["cat", "big dog"]
    assert ballots.answers["imported"].all() == ("worker" not in text)
    assert ballots.notes == ()
    assert not any(name.lower().startswith("p_") for name in ballots.data["1"])


@pytest.mark.parametrize(
    "models",
    [
        "task,p_cat,p_big dog\n1,0.9,0.1\n2,0.25,0.75\n",
        "task,model,label,p_cat,p_big dog\n1,m,big dog,0.9,0.1\n2,m,cat,0.25,0.75\n",
        "task,model,label,probability\n1,m,cat,0.9\n2,m,CAT,0.25\n1,m,big dog,0.1\n2,m,big dog,0.75\n",
        "task,label,probability\n1,cat,0.9\n2,big dog,0.75\n",
    ],
)
def test_a_file_of_models_has_them_in_columns_or_in_rows(models):
    ballots = read(VOTES, models)
    assert chances(ballots) == {"1": [0.9, 0.1], "2": [0.25, 0.75]}
    assert ballots.models["answer"].tolist() == ["cat", "big dog"]


def test_many_columns_are_read_alike_and_a_bad_cell_among_them_is_named():
    data = simulate(40, classes=25)
    table = data.table()
    ballots = read(table.to_csv(index=False))
    assert np.array([*chances(ballots, data.classes).values()]) == pytest.approx(data.probabilities, abs=1e-4)
    assert set(ballots.form.questions[0].choices) == set(data.classes)  # also those that no label has
    with_commas = read(table.to_csv(index=False, sep=";", decimal=","))
    assert chances(with_commas, data.classes) == chances(ballots, data.classes)
    table = table.astype(object)
    table.loc[5, "p_c7"] = "oops"
    with pytest.raises(UserError, match="row 7: 'oops' in 'p_c7'"):
        read(table.to_csv(index=False))


def test_rows_without_ids_are_numbered_only_when_told():
    text = "label,p_cat,p_big dog\ncat,0.9,0.1\nbig dog,0.25,0.75\n"
    with pytest.raises(UserError, match="--column task= with no name"):
        read(text)
    assert chances(read(text, columns=["task="])) == {"1": [0.9, 0.1], "2": [0.25, 0.75]}


def test_columns_that_name_no_class_stay_the_tasks_data():
    ballots = read("task,worker,label,p_id,p_value\n1,a,cat,7,0.05\n1,b,dog,7,0.05\n2,a,dog,8,0.2\n2,b,cat,8,0.2\n")
    assert ballots.models.empty
    assert ballots.data["1"] == {"p_id": "7", "p_value": "0.05"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("task,label,p_cat,p_dog\n1,cat,90,10\n2,dog,20,80\n", "row 2: .* add up to 100"),
        ("task,label,p_cat,p_dog\n1,cat,0.9,0.1\n2,dog,-1.2,2\n", "row 3: .* logits"),
        ("task,label,p_0,p_1\n1,cat,0.9,0.1\n2,dog,0.2,0.8\n", "name none of the labels .* 'p_cat'"),
        ("task,label,p_cat\n1,cat,0.9\n2,dog,0.2\n3,emu,0.2\n", "only one class has probabilities"),
        ("task,worker,label,p_cat,p_dog\n1,a,cat,0.9,0.1\n1,b,dog,0.2,0.8\n", "row 3: .* other probabilities"),
    ],
)
def test_what_cannot_be_one_models_probabilities_is_refused_with_its_cause(text, message):
    with pytest.raises(UserError, match=message):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "id,label,prob_cat,prob_big_dog\n1,cat,0.9,0.1\n2,big dog,0.25,0.75\n",
        "id,label,cat,big dog\n1,cat,0.9,0.1\n2,big dog,0.25,0.75\n",
        "id,label,cat_score,big dog_score\n1,cat,0.9,0.1\n2,big dog,0.25,0.75\n",
        "id,label,pred,confidence\n1,cat,cat,0.9\n2,big dog,big dog,0.75\n",
    ],
)
def test_a_models_columns_may_have_their_usual_names(text):
    assert chances(read(text)) == {"1": [0.9, 0.1], "2": [0.25, 0.75]}


def test_a_file_of_models_may_have_the_usual_names_too():
    assert chances(read(VOTES, "task,prob_cat,prob_big_dog\n1,0.9,0.1\n")) == {"1": [0.9, 0.1]}


@pytest.mark.parametrize(
    "text",
    [
        "id,label,cat,dog\n1,cat,1,0\n2,dog,0,1\n",
        "id,label,pred,score\n1,cat,cat,0.1\n2,dog,dog,0.9\n",
        "id,label,Ann,Bo,pred,score\n1,cat,cat,cat,cat,0.9\n2,dog,dog,cat,dog,0.9\n",
    ],
)
def test_marks_other_scores_and_peoples_columns_are_not_passed_over_for_a_model(text):
    with pytest.raises(UserError, match="no worker column"):
        read(text)
