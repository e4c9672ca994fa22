import json

import pandas as pd
import pytest

from crowdjury.errors import UserError
from crowdjury.judge.ballots import collect_ballots
from crowdjury.judge.pipeline import judge
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.tasks import read_task
from crowdjury.model.policy import Policy
from kit import samples
from kit.samples import FORMATS, column, export, judged, read, votes_of, write

VERDICT = ["task", "question", "label", "winner", "confidence", "votes"]


@pytest.mark.parametrize("form", FORMATS)
def test_every_format_gives_the_same_votes_and_data(form):
    tasks = samples.reviews()
    found = judged(export(tasks, form))
    assert [label for _, _, label in votes_of(found)] == ["Yes"] * 3 + ["No"] * 3 + ["Yes", "No", "Yes", "No"]
    assert [(task, worker) for task, worker, _ in votes_of(found)][-2:] == [(3, 3), (4, 1)]
    assert found.data == {task["id"]: task["data"] for task in tasks}
    assert found.set_aside == {"empty result": 1}
    assert found.answers["seconds"].eq(2.5).all()


@pytest.mark.parametrize(("kind", "options"), [("binary", {}), ("pairwise", {"left": "a", "right": "b"})])
def test_real_exports_give_the_same_verdicts_in_every_format(public_data, kind, options):
    folder = public_data.parent / "label-studio" / "payloads"
    full, *others = (judged(folder / f"export_{kind}.{form}", **options) for form in ("json", "min.json", "csv"))
    assert full.tasks["votes"].sum() == 12
    for other in others:
        pd.testing.assert_frame_equal(other.tasks[VERDICT], full.tasks[VERDICT])


def test_with_its_config_an_export_is_judged_exactly_as_the_live_project():
    tasks = samples.reviews()
    first, second, third = (task["annotations"] for task in tasks[:3])
    first[0]["was_cancelled"] = True
    first[1] |= {"parent_prediction": 9, "prediction": {"id": 9, "model_version": "crowdjury"}}
    first[1]["result"][0]["origin"] = "prediction"
    second[0]["result"] = [samples.result("sentiment", "no")]
    second[1]["result"] = "nonsense"
    third[1]["ground_truth"] = True
    tasks[3]["drafts"] = [{"id": 1}]
    live = judge(collect_ballots(map(read_task, tasks), parse_config(samples.BINARY)), Policy())
    found = judged(export(tasks), label_config=write("config.xml", samples.BINARY))
    assert found.set_aside == live.set_aside
    assert found.set_aside.keys() == {
        "skipped",
        "accepted our prediction",
        "does not fit the config",
        "empty result",
        "draft",
    }
    assert column(found, "label")[3] == "No"
    pd.testing.assert_frame_equal(found.tasks, live.tasks)


@pytest.mark.parametrize("form", FORMATS)
def test_the_answer_edited_last_counts_whatever_its_id(form):
    tasks = samples.project("sentiment", [({"text": "a"}, ["Yes", "No"]), ({"text": "b"}, ["No", "No"])])
    tasks[0]["annotations"][0]["updated_at"] = "2025-06-01T00:00:00.000000Z"
    tasks[0]["annotations"][1]["completed_by"] = 1
    assert votes_of(judged(export(tasks, form)))[0] == (1, 1, "Yes")


@pytest.mark.parametrize("form", FORMATS)
def test_an_import_that_put_every_vote_under_one_name_is_pointed_out(form):
    tasks = samples.reviews()
    for annotation in (annotation for task in tasks for annotation in task["annotations"]):
        annotation["completed_by"] = 1
    assert "under one name" in " ".join(judged(export(tasks, form)).warnings)


@pytest.mark.parametrize("form", FORMATS)
def test_comments_ratings_and_multiple_choices_are_not_taken_for_labels(form):
    tasks = samples.reviews()
    for annotation in (annotation for task in tasks for annotation in task["annotations"]):
        annotation["result"] += [
            {"from_name": "why", "type": "textarea", "value": {"text": [f"because {annotation['id']}"]}},
            {"from_name": "stars", "type": "rating", "value": {"rating": annotation["id"] % 3}},
            {"from_name": "tags", "type": "choices", "value": {"choices": ["x", "y"][: 1 + annotation["id"] % 2]}},
        ]
    ballots, _ = read(export(tasks, form))
    found = {question.name: question.kind for question in ballots.form.questions}
    assert found == {"sentiment": "label", "stars": "rating", "tags": "multilabel"}
    assert [name for name, _ in ballots.form.unjudged] == ["why"]
    assert ballots.data[1] == {"text": "Works well."}


def test_a_csv_export_that_does_not_show_its_answer_column_asks_for_it():
    rows = [({"text": f"text {at}", "label": "ab"[at % 2]}, ["xy"[at // 3]]) for at in range(6)]
    path = export(samples.project("verdict", rows), "csv")
    assert samples.proposed(path) == [["--column", "label=label"], ["--column", "label=verdict"]]
    assert list(column(judged(path, columns=["label=verdict"]), "label").values()) == list("xxxyyy")


def test_a_text_that_was_edited_in_one_row_is_still_data():
    path = export(samples.reviews(), "csv")
    write(path, path.read_text().replace("Works well.", "Works well!", 1))
    assert [question.name for question in read(path)[0].form.questions] == ["sentiment"]


def test_a_task_whose_rows_show_different_items_is_refused():
    path = export(samples.fruit(), "csv")
    write(path, path.read_text().replace("apple", "pear", 1))
    with pytest.raises(UserError, match="row 3: task 1 has another 'a'"):
        read(path, left="a", right="b")


def test_the_projects_own_policy_applies_to_its_export():
    write("crowdjury.toml", "[defaults]\nmax_votes = 5\n[projects.7]\nmax_votes = 9")
    assert read(export(samples.reviews()))[1].max_votes == 9
    assert read(export(samples.reviews(), "csv", "project-7-at-2025-01-01"))[1].max_votes == 9
    assert read(export(samples.reviews(), "csv"))[1].max_votes == 5


@pytest.mark.parametrize(
    "wrap", [lambda tasks: json.dumps({"total": 5, "tasks": tasks}), lambda tasks: "\n".join(map(json.dumps, tasks))]
)
def test_an_api_page_and_a_task_on_each_line_are_exports_too(wrap):
    assert len(votes_of(judged(write("tasks.txt", wrap(samples.reviews()))))) == 10


def test_annotators_given_in_full_keep_their_names_and_ids():
    tasks = samples.reviews()
    for annotation in (annotation for task in tasks for annotation in task["annotations"]):
        user = annotation["completed_by"]
        annotation["completed_by"] = {"id": user, "email": f"u{user}@example.com", "first_name": f"User {user}"}
    write("crowdjury.toml", "[defaults]\nexperts = [2]")
    found = judged(export(tasks))
    assert found.names["u1@example.com"] == "User 1"
    assert column(found, "label")[3] == "No"


def test_a_data_field_can_stand_in_for_the_annotator_of_a_flat_export_only():
    tasks = samples.project("label", [({"text": "one", "by": who}, ["Yes"]) for who in "uv"])
    columns = ["task=text", "worker=by"]
    assert votes_of(judged(export(tasks, "csv"), columns=columns)) == [("one", "u", "Yes"), ("one", "v", "Yes")]
    with pytest.raises(UserError, match="Export as CSV"):
        read(export(tasks), columns=columns)


def test_a_config_of_another_project_is_pointed_out():
    config = write("config.xml", samples.BINARY.replace("sentiment", "tone"))
    assert "control 'sentiment'" in " ".join(judged(export(samples.reviews()), label_config=config).warnings)
    with pytest.raises(UserError, match="is a control of the labeling config"):
        read(export(samples.reviews(), "csv"), label_config=config)
