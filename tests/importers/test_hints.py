"""Following a hint leads to the right result."""

import json

import pytest

from kit import samples
from kit.samples import FORMATS, column, export, following, judged, read, refusal, votes_of, write

pytestmark = pytest.mark.slow


def _hint(judgement, words):
    return following(next(note for note in judgement.warnings if words in note))


def _uploads(name, project, order, form="json", first_id=1):
    rows = [({"image": f"/data/upload/{project}/{project:04}{at:04}-{at}.jpg"}, [f"class {at % 2}"]) for at in order]
    return export(samples.project("choice", rows, first_id), form, name)


@pytest.mark.parametrize("given", ["nothing", "flags", "config"])
def test_an_export_that_names_its_models_is_pointed_to_their_leaderboard(given):
    path = export(samples.answers())
    config = {"label_config": write("config.xml", samples.RLHF)} if given == "config" else {}
    first = judged(path, **config, **({"left": "answer1", "right": "answer2"} if given == "flags" else {}))
    found = judged(path, **config, **_hint(first, "leaderboard"))
    assert found.ranking["item"].tolist() == ["big", "small"]
    assert (found.questions[0].left.field, found.warnings) == ("answer1", ())


def test_the_sides_that_are_suggested_are_the_things_compared():
    rows = [
        (
            {
                "score a": at,
                "score b": 1.5,
                "id a": f"x{at}",
                "id b": f"y{at}",
                "say a": f"No, {at}",
                "say b": f"Yes, {at}",
            },
            ["right"],
        )
        for at in range(2)
    ]
    path = export(samples.project("pw", rows))
    assert judged(path, **_hint(judged(path), "each side")).tasks["winner"].tolist() == ["Yes, 0", "Yes, 1"]


def test_models_under_worded_prompts_are_pointed_to_one_leaderboard():
    rows = "".join(f"{ask},u,{a},{b},left\n" for ask in ("Why?", "How?") for a, b in ("xy", "yz", "xz"))
    path = write("v.csv", "prompt,worker,left,right,winner\n" + rows)
    assert "pass --column prompt= with no name" in " ".join(judged(path).warnings)
    assert judged(path, columns=["prompt="]).ranking["item"].tolist() == ["x", "y", "z"]


@pytest.mark.parametrize("form", FORMATS)
def test_uploads_in_another_order_are_refused_with_the_key_that_joins_them(form):
    paths = _uploads("ann", 1, range(4), form), _uploads("bo", 2, range(3, -1, -1), form)
    found = judged(*paths, **following(refusal(*paths)))
    assert column(found, "label") == {f"{at}.jpg": f"class {at % 2}" for at in range(4)}
    assert set(found.tasks["votes"]) == {2}


def test_a_file_that_shares_no_task_is_named_with_the_key_that_joins_it():
    paths = _uploads("ann", 1, range(4)), _uploads("bo", 2, range(4)), _uploads("cy", 3, range(4), first_id=9)
    assert set(judged(*paths, **_hint(judged(*paths), "No other file has a task of cy.json")).tasks["votes"]) == {3}


@pytest.mark.parametrize(
    "folder", ["/data/upload/7/", "/data/upload/0badf00d-", "http://studio/data/upload/7/0badf00d-"]
)
def test_an_upload_is_the_same_task_in_every_version_and_in_gold(folder):
    other = export(samples.project("choice", [({"image": f"{folder}0.jpg"}, ["class 0"])]), stem="bo")
    gold = write("gold.csv", f"image,label\n{folder}0.jpg,class 0\n")
    found = judged(_uploads("ann", 1, [0]), other, key="image", gold=gold)
    assert (column(found, "gold"), len(votes_of(found))) == ({"0.jpg": True}, 2)


def test_two_uploads_of_one_name_to_one_project_stay_apart():
    rows = [({"image": f"/data/upload/1/{mark * 8}-1.jpg"}, [mark]) for mark in "ab"]
    assert len(read(export(samples.project("choice", rows)), key="image")[0].data) == 2


def test_pairs_in_another_order_are_joined_by_both_sides():
    tasks = samples.fruit()[:6]
    again = [task | {"id": 7 - task["id"]} for task in tasks]
    paths = export(tasks, stem="one"), export(again, stem="two")
    assert judged(*paths, **following(refusal(*paths))).tasks["votes"].tolist() == [6] * 6


def test_a_mirrored_copy_under_the_same_id_needs_no_key():
    first = export(samples.project("pw", [({"a": "x", "b": "y"}, ["left"])]), stem="p")
    second = export(samples.project("pw", [({"a": "y", "b": "x"}, ["right"])]), stem="q")
    assert [value for *_, value in votes_of(judged(first, second))] == ["left", "left"]


def test_one_email_in_several_files_is_one_person():
    paths = []
    for at, email in enumerate(["ann@example.com", "Ann@example.com"]):
        tasks = samples.project("pet", [({"text": f"t{at}"}, ["cat"])], at)
        tasks[0]["annotations"][0]["completed_by"] = {"id": at + 1, "email": email}
        paths.append(write(f"{at}.json", json.dumps(tasks)))
    found = judged(*paths)
    assert found.workers["worker"].tolist() == ["ann@example.com"]
    assert "--same-annotators" not in " ".join(found.warnings)


def test_a_key_that_joins_tasks_with_other_data_gets_a_note():
    rows = [({"topic": "pets", "text": text}, [None, "cat"][: at + 1]) for at, text in enumerate("pq")]
    assert "another 'text'" in " ".join(judged(export(samples.project("pet", rows)), key="topic").warnings)


def test_labels_by_nobody_can_be_judged_as_the_refusal_says():
    path = write("v.csv", "task,label\n1,x\n1,x\n1,y\n")
    found = judged(path, **following(refusal(path)))
    assert (column(found, "votes"), found.anonymous) == ({"1": 3}, True)


def test_notes_name_a_file_without_its_folders():
    path = write("private/v.csv", "task,worker,label\n1,a,x\nExported today\n").absolute()
    assert judged(path).warnings[0].startswith("v.csv: row 3")
