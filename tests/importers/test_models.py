import json
from pathlib import Path

import pytest

from crowdjury.errors import UserError
from crowdjury.importers.reading import read_votes
from crowdjury.judge.pipeline import judge
from crowdjury.sheets.options import InputOptions
from kit.modelled import prediction, raw_history, raw_task
from kit.samples import write

VOTES = "task,worker,label\n1,a,cat\n1,b,cat\n2,a,dog\n2,b,dog\n"
PAIRS = "task,worker,left,right,winner\n1,a,x,y,x\n2,a,y,z,z\n"


def models_of(text, votes=VOTES):
    ballots, _ = read_votes([write("votes.csv", votes)], InputOptions(models=write("llm.csv", text)))
    return ballots.models[["task", "model", "answer", "score"]].fillna(0).to_numpy().tolist()


@pytest.mark.parametrize(
    "text",
    [
        "task,model,label,score\n1,llm,cat,0.9\n2,llm,dog,\n",
        "Predictions\n\nTask;Model;Label;Confidence\n1;llm;CAT;0,9\n\n2;llm; Dog;\n9;llm;dog;1\n",
        "task,truth,label,score\n1,dog,cat,0.9\n2,cat,dog,\n",
    ],
)
def test_a_table_of_models_is_read_as_it_was_typed(text):
    assert models_of(text) == [["1", "llm", "cat", 0.9], ["2", "llm", "dog", 0]]


@pytest.mark.parametrize(
    "text", ["task,model,winner\n1,m,left\n2,m,right\n", "task,model,left,right,winner\n1,m,y,x,x\n2,m,y,z,z\n"]
)
def test_a_model_names_a_winner_by_item_or_side(text):
    assert models_of(text, PAIRS) == [["1", "m", "left", 0], ["2", "m", "right", 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("task,label,score\n1,cat,high\n", "row 2: the score is not a number"),
        ("task,label\n1,cat\n1,dog\n", "row 3: .* name each row's model"),
        ("task,model,label\n8,m,cat\n", "no answer for any task"),
        ("task,model,label\n1,m,0\n2,m,1\n", "'0' is none of"),
        ("task,model,label\n1,,cat\n", "row 2"),
    ],
)
def test_a_bad_table_of_models_is_refused_with_the_cause(text, message):
    with pytest.raises(UserError, match=message):
        models_of(text)


def test_predictions_come_with_an_export_and_follow_their_tasks_through_a_merge():
    made = raw_history(40)
    paths = [write(f"{name}.json", json.dumps(part)) for name, part in (("a", made[:25]), ("b", made[25:]))]
    judgement = judge(*read_votes(paths, InputOptions(key="text", same_annotators=True)))
    assert [(each.model, each.answers, each.tasks) for each in judgement.models] == [("llm", 40, 40)]


def test_an_export_that_lists_predictions_by_id_gives_the_copied_one_and_says_what_it_lacks():
    made = raw_task(1, "YY", [1, 2, 3], prediction=prediction("llm", "N", 0.7))
    ballots, _ = read_votes([Path(write("export.json", json.dumps([made])))], InputOptions())
    assert ballots.models[["model", "answer", "score"]].to_numpy().tolist() == [["llm", "No", 0.7]]
    assert "--models FILE" in ballots.notes[0]


def test_a_table_may_say_when_each_vote_was_cast():
    votes = write("v.csv", "task,worker,label,voted_at\n1,a,cat,2026-02-01 10:00\n2,a,dog,2026-03-02 10:00\n")
    config = write("own.toml", "[defaults]\nexclude_since = {a = 2026-03-01}")
    assert judge(*read_votes([votes], InputOptions(config=config))).tasks["votes"].tolist() == [1, 0]
