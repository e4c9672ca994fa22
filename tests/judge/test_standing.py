import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from crowdjury.exporters.exports import ExportOptions, export_all
from crowdjury.judge.ballots import collect_ballots
from crowdjury.judge.context import Context
from crowdjury.judge.pipeline import judge
from crowdjury.labelstudio.config import parse_config
from crowdjury.model.history import with_form
from crowdjury.model.policy import make_policy
from kit.builders import annotation, judged, task
from kit.forms import BINARY, result
from kit.per_part import GALLERY, MARKS, POSE, WORDS, Typed, about, about_item, asking, gallery_data
from kit.regions import BOXES, box, image_data
from kit.studio import choice

DAY = 86_400
CONTROLS = {
    "label": '<Choices name="q" toName="text">{}</Choices>',
    "multilabel": '<Choices name="q" toName="text" choice="multiple">{}</Choices>',
    "taxonomy": '<Taxonomy name="q" toName="text">{}</Taxonomy>',
    "spans": '<Labels name="q" toName="text">{}</Labels>',
    "boxes": '<Image name="image" value="$image"/><RectangleLabels name="q" toName="image">{}</RectangleLabels>',
    "segments": '<Audio name="audio" value="$audio"/><Labels name="q" toName="audio">{}</Labels>',
}
LISTS = list(CONTROLS)[1:]  # the kinds in which silence can mean "none"


def at(seconds):
    return (datetime(2026, 3, 1, tzinfo=UTC) + timedelta(seconds=seconds)).isoformat()


def vote(worker, answer, time, edited=0, **fields):
    """As Label Studio stores a submission."""
    stamps = {"created_at": at(time), "updated_at": at(time + edited)}
    return annotation(worker, answer, **{"updated_by": worker} | stamps | fields)


def brought(worker, answer, **fields):
    """As it stores an import, to a task that was made at the time 0."""
    return vote(worker, answer, 0.05, **{"updated_by": None, "ground_truth": True} | fields)


def form(kind, options):
    tag = "Choice" if kind in ("label", "multilabel", "taxonomy") else "Label"
    control = CONTROLS[kind].format("".join(f'<{tag} value="{name}"/>' for name in options))
    return BINARY.replace("</View>", f"{control}</View>")


def says(kind, name, **fields):
    """A result with the choice Yes, and with one option of the control `q` if there is a `name`."""
    tag, value = {
        "taxonomy": ("taxonomy", {"taxonomy": [[name]]}),
        "spans": ("labels", {"start": 0, "end": 1, "labels": [name]}),
        "boxes": ("rectanglelabels", {"x": 1, "y": 1, "width": 9, "height": 9, "rectanglelabels": [name]}),
        "segments": ("labels", {"start": 0.5, "end": 2, "channel": 0, "labels": [name]}),
    }.get(kind, ("choices", {"choices": [name]}))
    return result("Y") + (
        [{"from_name": "q", "to_name": "text", "type": tag, "value": value, **fields}] if name else []
    )


def agreed(kind, names, time, first=0):
    return [
        task(number, [vote(worker, says(kind, name), time + number) for worker in (1, 2, 3)])
        for number, name in enumerate(names, first)
    ]


def verdicts(judgement):
    return judgement.tasks[judgement.tasks["question"] == "q"].set_index("task")


def watched(made, configs, policy=None, **context):
    """Judged with the history of a project that had each config from its time on."""
    history = {}
    for time, config in configs.items():
        history = with_form(history, parse_config(config), time)
    ballots = replace(collect_ballots(made, parse_config(config)), history=history)
    return judge(ballots, make_policy(policy or {}), Context(**context))


@pytest.mark.parametrize(
    ("rows", "policy", "standings"),
    [
        ([brought(1, "Y")], {}, ["imported"]),
        ([brought(1, "Y")], {"experts": [1]}, ["imported"]),  # an import goes under the importer's name
        ([brought(1, "Y", ground_truth=False)], {"experts": [1]}, ["imported"]),
        ([brought(1, "Y"), brought(2, "Y")], {}, ["imported", "imported"]),
        ([brought(1, "Y"), brought(2, "Y")], {"experts": [2]}, ["imported", "expert"]),
        ([brought(1, "Y"), brought(2, "Y", ground_truth=False)], {}, ["expert", "imported"]),
        ([brought(1, "Y", edited=99, updated_by=2)], {}, ["imported"]),  # an edit keeps the mark
        ([brought(1, "Y", edited=99, updated_by=2)], {"experts": [1]}, ["imported"]),
        ([brought(1, "Y", edited=99, updated_by=2)], {"experts": [2]}, ["expert"]),
        ([brought(1, "Y", edited=99, updated_by=1)], {"experts": [1]}, ["expert"]),
        ([brought(1, "Y"), vote(2, "N", 9, ground_truth=True)], {}, ["imported", "expert"]),
        ([vote(1, "Y", 9, edited=99, ground_truth=True)], {}, ["expert"]),
        ([vote(1, "Y", 0.2, ground_truth=True)], {}, ["expert"]),  # a script said so
        ([brought(1, "Y", updated_by=1)], {}, ["imported"]),  # as from a source storage
        ([vote(1, "Y", 9, ground_truth=True, import_id=77)], {}, ["imported"]),
        ([annotation(1, "Y", ground_truth=True, updated_at=None)], {}, ["imported"]),
    ],
)
def test_an_import_is_one_voice_and_a_mark_set_on_purpose_is_gold(rows, policy, standings):
    assert judged([task(1, rows, created_at=at(0))], policy=policy).answers["standing"].tolist() == standings


@pytest.mark.parametrize("others_marked", [False, True])
def test_a_later_mark_on_an_import_counts_where_imports_come_without(others_marked):
    rows = [brought(1, "Y", edited=99, updated_by=2), brought(1, "Y", ground_truth=others_marked)]
    made = [task(number, [row], created_at=at(0)) for number, row in enumerate(rows)]
    assert judged(made).tasks["gold"].tolist() == [not others_marked, False]


def test_the_edited_annotations_of_a_slow_import_are_known_by_their_times():
    rows = [vote(1, "Y", 30 + number / 1e4, edited=99, updated_by=2, ground_truth=True) for number in range(3)]
    assert not judged([task(number, [row], created_at=at(0)) for number, row in enumerate(rows)]).tasks["gold"].any()


@pytest.mark.parametrize("kind", LISTS)
def test_silence_from_before_a_control_was_added_is_not_none(kind):
    made = agreed(kind, [""] * 5, 0) + agreed(kind, ["", "A", ""], DAY, 5)
    found = verdicts(watched(made, {"": BINARY, at(DAY): form(kind, "A")}))
    assert found["verdict"].isna().tolist() == [True] * 5 + [False] * 3
    assert found.loc[5, "verdict"] == "[]"
    assert verdicts(watched(made, {"": form(kind, "A")}))["verdict"].notna().all()


@pytest.mark.parametrize("kind", LISTS)
def test_a_file_that_never_uses_a_control_does_not_say_none_unless_the_lead_does(kind):
    made = agreed(kind, [""] * 4, 0)
    judgement = judged(made, form(kind, "A"))
    assert verdicts(judgement)["verdict"].isna().all()
    assert set(judgement.statuses["status"]) == {"settled"}  # its other question stands, and no vote is bought
    told = judged(made, form(kind, "A"), {"questions": {"q": {"silence_is_none": True}}})
    assert set(verdicts(told)["verdict"]) == {"[]"}


@pytest.mark.parametrize("recorded", [False, True])
@pytest.mark.parametrize(
    ("per", "control", "answer"),
    [
        ("perRegion", POSE, "lying"),
        ("perRegion", WORDS, Typed("Tom")),
        ("perRegion", MARKS, ["lying"]),
        ("perItem", POSE, "lying"),
        ("perItem", MARKS, ["lying"]),
    ],
    ids=["a choice", "a text", "ticks", "an item's choice", "an item's ticks"],
)
def test_a_question_about_each_part_was_not_asked_before_it_was_added(per, control, answer, recorded):
    if per == "perRegion":
        before, data, old = BOXES, image_data, box(5, "cat")
        new = about(old, answer)
    else:
        whole = '<Choices name="q" toName="image"><Choice value="A"/><Choice value="B"/></Choices></View>'
        before, data, old = GALLERY.replace("</View>", whole), gallery_data, choice("q", "image", "A")
        new = old + about_item(0, answer)
    rows = [(old, n) for n in range(5)] + [(new, DAY + n) for n in range(5)]
    made = [task(n, [vote(worker, *row) for worker in (1, 2, 3)], data(n)) for n, row in enumerate(rows)]
    after = asking(before, control, "image", per)
    judgement = watched(made, {"": before, at(DAY): after}) if recorded else judged(made, after)
    assert [json.loads(row)["task"] for row in export_all(judgement)["parts.jsonl"].splitlines()] == [5, 6, 7, 8, 9]
    assert set(judgement.statuses.loc[range(5), "status"]) == {"settled"}


@pytest.mark.parametrize(("control", "unasked"), [(POSE, 0), (MARKS, 3)], ids=["a choice", "ticks"])
def test_only_ticks_about_a_region_deny_an_option_that_is_added_later(control, unasked):
    after = asking(BOXES, control, "image")
    before = after.replace('<Choice value="lying" hotkey="l"/>', "")
    rows = [vote(worker, about(box(5, "cat"), "sitting"), worker) for worker in (1, 2, 3)]
    judgement = watched([task(n, rows, image_data(n)) for n in range(3)], {"": before, at(DAY): after})
    assert judgement.tasks["unasked"].count() == unasked


def test_a_control_that_nobody_was_asked_keeps_no_image_out_of_the_files():
    people = '<RectangleLabels name="people" toName="image"><Label value="Person"/></RectangleLabels></View>'
    rows = [vote(worker, box(5, "cat"), worker) for worker in (1, 2, 3)]
    judgement = judged([task(n, rows, image_data(n)) for n in range(4)], BOXES.replace("</View>", people))
    files = export_all(judgement)
    coco = json.loads(files["coco.json"])
    assert (len(coco["images"]), len(json.loads(files["label-studio-import.json"]))) == (4, 4)
    assert [each["name"] for each in coco["categories"]] == ["cat", "dog"]


def test_a_silence_that_chance_explains_is_none():
    found = verdicts(judged(agreed("spans", ["", "", "A", "", "", "", "A", ""], 0), form("spans", "A")))
    assert found["verdict"].notna().all()


def test_a_forms_only_control_was_always_asked():
    config = f'<View><Text name="text" value="$text"/>{CONTROLS["spans"].format("")}</View>'
    rows = [says("spans", name)[1:] for name in [""] * 20 + ["A"] * 20]
    made = [task(number, [vote(1, row, number)]) for number, row in enumerate(rows)]
    assert verdicts(judged(made, config))["verdict"].notna().all()


@pytest.mark.parametrize("kind", ["multilabel", "taxonomy", "spans"])
@pytest.mark.parametrize("recorded", [False, True])
def test_answers_from_before_an_option_was_added_make_no_training_row(kind, recorded):
    made = agreed(kind, "A" * 20, 0) + agreed(kind, "BAB" * 7, DAY, 20)
    made[0] = task(0, [vote(1, says(kind, "A"), 0), vote(2, says(kind, "A"), 1), vote(3, says(kind, "B"), 2 * DAY)])
    configs = {"": form(kind, "A"), at(DAY): form(kind, "AB")}
    judgement = watched(made, configs) if recorded else judged(made, form(kind, "AB"))
    found = verdicts(judgement)
    assert found["unasked"].dropna().to_dict() == dict.fromkeys(range(1, 20), "'B'")
    assert (found.loc[0, "votes"], '"B"' in found.loc[0, "verdict"]) == (1, True)
    rows = dict(export_all(judgement, ExportOptions(include_unsettled=True)))[f"{kind}.jsonl"].splitlines()
    assert {json.loads(row)["task"] for row in rows}.isdisjoint(range(1, 20))
    assert len(rows) >= 21


def test_an_option_that_is_used_on_a_third_of_the_later_tasks_came_late():
    made = agreed("multilabel", "AC" * 20, 0) + agreed("multilabel", "BAC" * 4, DAY, 40)
    assert verdicts(judged(made, form("multilabel", "ABC")))["unasked"].count() == 40


def test_an_import_or_a_model_is_silent_on_a_question_that_it_never_answers():
    def made(number, name):
        rows = [brought(9, result("Y")), *(vote(worker, says("spans", name), 9) for worker in (1, 2))]
        models = {"tone": result("Y"), "both": says("spans", name)}
        predictions = [{"id": n, "model_version": m, "result": models[m]} for n, m in enumerate(models)]
        return task(number, rows, created_at=at(0), predictions=predictions)

    judgement = judged([made(1, "A"), made(2, "")], form("spans", "A"))
    assert verdicts(judgement)["votes"].tolist() == [2, 2]
    assert {(each.model, each.answers) for each in judgement.models if each.question == "q"} == {("both", 2)}


@pytest.mark.parametrize("kind", CONTROLS)
def test_a_task_with_a_removed_class_has_no_verdict_until_it_is_asked_again(kind):
    def disputed(number, *later):
        rows = [vote(worker, says(kind, name), worker) for worker, name in enumerate(["Old", "Old", "A"], 1)]
        return task(number, rows + [vote(worker, says(kind, "B"), DAY) for worker in later])

    made = [disputed(0), disputed(1, 4), disputed(2, 4, 5), disputed(3, 9), *agreed(kind, "AB", 0, 4)]
    made[0] = task(0, [vote(3, says(kind, "A"), 0), vote(1, says(kind, "Old"), 1), vote(2, says(kind, "Old"), 3)])
    judgement = judged(made, form(kind, "AB"), {"experts": [9]})
    found = verdicts(judgement)
    assert found["verdict"].isna().tolist() == [True, True, False, False, False, False]
    assert ["B" in found.loc[number, "verdict"] for number in (2, 3)] == [True, True]
    assert judgement.statuses.loc[[0, 1], "status"].tolist() == ["collecting"] * 2
    manifest = json.loads(dict(export_all(judgement, ExportOptions(include_unsettled=True)))["manifest.json"])
    assert all(each["left_out"]["answered with a removed class"] == 2 for each in list(manifest["files"].values())[-2:])


def test_the_crowd_does_not_win_because_the_experts_class_was_removed():
    rows = [*(vote(worker, "Y", worker) for worker in (1, 2, 3)), vote(9, choice("label", "text", "Old"), 9)]
    judgement = judged([task(1, rows)], policy={"experts": [9]})
    assert judgement.tasks["verdict"].isna().all()
    assert set(judgement.answers["standing"]) == {"outdated"}


def test_a_leaf_that_was_split_into_children_is_a_removed_class():
    tree = '<Choice value="A"/><Choice value="Old"><Choice value="B"/></Choice>'
    config = (
        form("taxonomy", "A").replace('<Choice value="A"/>', tree).replace("<Taxonomy", '<Taxonomy leafsOnly="true"')
    )
    rows = [vote(worker, says("taxonomy", name), 0) for worker, name in enumerate(["Old", "Old", "A"])]
    assert verdicts(judged([task(1, rows)], config))["outdated"].all()


def test_a_few_tasks_are_judged_by_what_the_whole_project_showed():
    made = agreed("spans", [""] * 20, 0) + agreed("spans", "A" * 9, DAY, 20) + agreed("spans", [""], 2 * DAY, 29)
    whole = judged(made, form("spans", "A"))
    some = judged([made[0], made[29]], form("spans", "A"), last_fit=whole.fitted)
    assert verdicts(some)["verdict"].fillna("none yet").tolist() == ["none yet", "[]"]


@pytest.mark.parametrize("kind", CONTROLS)
@pytest.mark.parametrize("prediction_is_known", [False, True])
def test_untouched_prefills_count_once_and_changes_count_for_whoever_made_them(kind, prediction_is_known):
    def over(number, names):
        origins = {"A": "prediction", "B": "prediction-changed"}
        rows = [
            vote(worker, says(kind, name, origin=origins[name]), 9, parent_prediction=1)
            for worker, name in enumerate(names)
        ]
        known = [{"id": 1, "model_version": "model", "result": says(kind, "A")[1:]}] * prediction_is_known
        return task(number, rows, predictions=known)

    judgement = judged([over(1, "AAA"), over(2, "BBB"), over(3, "AAB")], form(kind, "AB"))
    assert verdicts(judgement)["votes"].tolist() == [1, 3, 2]
    assert verdicts(judgement).loc[1, "status"] != "settled"
    assert set(judgement.answers.loc[judgement.answers["question"] == "q", "standing"]) == {"assisted"}
    assert judgement.tasks.loc[judgement.tasks["question"] == "label", "votes"].tolist() == [3, 3, 3]


def test_nudging_a_prefilled_box_leaves_its_misses_the_models():
    def nudged(worker):
        items = says("boxes", "A", origin="prediction-changed")
        items[1]["value"]["x"] += worker / 10
        return vote(worker, items, 9, parent_prediction=1)

    model = {"id": 1, "model_version": "model", "result": says("boxes", "A")}
    made = [task(1, [nudged(worker) for worker in (1, 2, 3)], predictions=[model])]
    assert verdicts(judged(made, form("boxes", "A")))["votes"].tolist() == [1]


@pytest.mark.parametrize(
    ("control", "default"),
    [
        ('<Choices name="q" toName="t"><Choice value="A"/><Choice value="B" selected="true"/></Choices>', "B"),
        ('<Choices name="q" toName="t" choice="multiple"><Choice value="B" selected="true"/></Choices>', '["B"]'),
        (
            '<Taxonomy name="q" toName="t"><Choice value="A"><Choice value="B" selected="true"/></Choice></Taxonomy>',
            '[["A","B"]]',
        ),
        ('<Number name="q" toName="t" defaultValue="0"/>', "0"),
        ('<Number name="q" toName="t"/>', ""),
        ('<Rating name="q" toName="t" defaultValue="3"/>', ""),
    ],
)
def test_the_default_is_what_the_editor_submits(control, default):
    assert parse_config(f"<View>{control}</View>").questions[0].default == default


@pytest.mark.parametrize(
    ("yes_share", "careless", "most_wrong", "most_set_aside"),
    [(0.5, (0.9, 0.9, 0), 0.1, 0.65), (0.5, (0, 0, 0), 0.03, 0), (0.05, (0, 0, 0), 0.02, 0.02)],
)
def test_a_default_counts_unless_its_annotator_often_leaves_it(yes_share, careless, most_wrong, most_set_aside):
    random = np.random.default_rng(0)
    truth = random.random(300) < yes_share
    said = (truth[:, None] ^ (random.random((300, 3)) < 0.05)) & (random.random((300, 3)) >= careless)
    made = [task(number, "".join("NY"[int(yes)] for yes in row)) for number, row in enumerate(said)]
    judgement = judged(made, BINARY.replace('value="No"', 'value="No" selected="true"'))
    assert ((judgement.tasks["verdict"] == "Yes") != truth).mean() <= most_wrong
    assert judgement.set_aside.get("untouched default", 0) <= most_set_aside * said.size


@pytest.mark.parametrize("changed", [4, 10])
def test_people_who_never_change_a_default_do_not_outvote_the_one_who_does(changed):
    made = [task(number, "NNY" if number < changed else "NNN") for number in range(40)]
    judgement = judged(made, BINARY.replace('value="No"', 'value="No" selected="true"'))
    assert judgement.tasks["votes"].tolist()[:changed] == [1] * changed
    assert judgement.statuses["status"].eq("settled").tolist() == [False] * changed + [True] * (40 - changed)
