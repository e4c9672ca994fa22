"""A question that is asked of each region, or of each item of a list."""

import json
import random
from functools import cached_property

import numpy as np
import pytest
from msgspec.structs import replace
from redis import Redis

from crowdjury import kinds
from crowdjury.exporters.exports import export_all
from crowdjury.importers.reading import read_votes
from crowdjury.judge.ballots import collect_ballots
from crowdjury.judge.pipeline import judge
from crowdjury.judge.review import add_review, next_reviews
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.predictions import Change, Verdict, compare, metas, new_prediction
from crowdjury.labelstudio.tasks import read_prediction, read_task
from crowdjury.live.jobs.job import run_job
from crowdjury.live.jobs.refit import refit
from crowdjury.live.stored import results
from crowdjury.live.stored.store import Store
from crowdjury.model.ballots import ACCEPTED, MISFIT
from crowdjury.model.policy import make_policy
from crowdjury.report.offline import render_report
from crowdjury.settings import Settings
from crowdjury.sheets.options import InputOptions
from kit import regions
from kit.builders import annotation, judged
from kit.dashboard import logged_in
from kit.memory_studio import MemoryStudio
from kit.per_part import GALLERY, POSE, STARS, about, about_item, asking, gallery_data
from kit.regions import BOXES, box, image_data, segment, split_box
from tests.kinds.test_contract import pages, rows

TASKS, WORKERS = 16, 5
POSED_BOXES = asking(BOXES, POSE, "image")
# The config, its object, a task's data, and a worker's mark of part 0, 1 or 2.
PLACES = {
    "boxes": (BOXES, "image", image_data, lambda part, worker: box(30 * part + worker / 4, "cat")),
    "split boxes": (
        regions.SPLIT_BOXES,
        "image",
        image_data,
        lambda part, worker: split_box(30 * part + worker, "cat"),
    ),
    "spans": (
        regions.SPANS,
        "text",
        regions.text_data,
        lambda part, worker: [(regions.ADA, regions.LONDON, regions.PARIS)[part]],
    ),
    "segments": (
        regions.SEGMENTS,
        "audio",
        regions.audio_data,
        lambda part, worker: [segment(part + worker / 50, part + 0.8, "Speech")],
    ),
    "items": (GALLERY, "image", gallery_data, None),
}


class Case:
    """Each task has three parts. On the last task, the first worker dissents about the second part."""

    def __init__(self, place, control):
        config, target, self.data, self.mark = PLACES[place]
        self.config = asking(config, control, target, "perRegion" if self.mark else "perItem")
        self.answers = ("sitting", "lying") if control == POSE else (1, 5)

    def truth(self, task):
        return [self.answers[(task >> part) % 2] for part in range(3)]

    def result(self, answers, worker=1):
        said = [
            about(self.mark(part, worker), answer) if self.mark else about_item(part, answer)
            for part, answer in enumerate(answers)
        ]
        random.Random(worker).shuffle(said)
        return [item for items in said for item in items]

    def export(self):
        def vote(task, worker):
            return annotation(worker, self.result(self.truth(task + 2 * ((task, worker) == (TASKS, 1))), worker))

        return [
            {"id": task, "data": self.data(task), "annotations": [vote(task, n) for n in range(1, WORKERS + 1)]}
            for task in range(1, TASKS + 1)
        ]

    def judge(self, export):
        return judged([*map(read_task, export)], self.config)

    @cached_property
    def judgement(self):
        return self.judge(self.export())


@pytest.fixture(
    scope="module",
    params=[("boxes", POSE), ("split boxes", STARS), ("spans", POSE), ("segments", STARS), ("items", POSE)],
    ids=lambda each: each[0],
)
def case(request):
    return Case(*request.param)


def own(judgement):
    return judgement.tasks[judgement.tasks["question"] == "about"].set_index("task")


def said(text):
    return [part["label"] for part in json.loads(text)]


def prediction(judgement, task, **options):
    tasks = judgement.tasks[judgement.tasks["task"] == task].set_index("question")
    verdicts = [Verdict(each, tasks.at[each.name, "label"], 0.9, "settled", False, 3) for each in judgement.questions]
    return new_prediction(verdicts, "settled", **options)


def pets(*answers, config=POSED_BOXES, policy=None):
    """Task 0 has these answers, and on ten more everybody agrees."""
    usual = [about(box(5, "cat"), "sitting") + about(box(50, "dog"), "lying")] * 4
    made = [
        {"id": n, "data": image_data(n), "annotations": [annotation(*each) for each in enumerate(given, 1)]}
        for n, given in enumerate([answers, *[usual] * 10])
    ]
    return judged([*map(read_task, made)], config, policy)


def test_each_part_gets_the_crowd_s_answer_and_only_the_disputed_one_is_less_sure(case):
    tasks = own(case.judgement)
    assert (case.judgement.set_aside, case.judgement.unjudged) == ({}, ())
    agreed, question = tasks["label"].drop(TASKS), case.judgement.questions[0]
    assert [said(label) for label in agreed] == [[*map(str, case.truth(task))] for task in agreed.index]
    # It has the truth of task 8. A rating's verdict is an estimate, which a dissent moves within the tolerance.
    assert kinds.of(question).agree(question, [tasks.at[TASKS, "verdict"]], [agreed[8]]).all()
    assert (tasks["votes"] == WORKERS).all()
    assert (tasks["status"].drop(TASKS) == "settled").all()
    assert tasks.at[TASKS, "confidence"] <= tasks["confidence"].min()
    assert np.argmin(tasks.at[TASKS, "part_confidence"]) == 1
    workers = case.judgement.workers.query("question == 'about'").set_index("worker")
    assert (workers["votes"] == TASKS).all()
    assert workers["accuracy"].idxmin() == 1


def test_gold_decides_every_part_and_is_as_far_from_our_verdict_as_the_share_that_differs(case):
    export, gold = case.export(), case.truth(2)
    export[0]["annotations"].append(annotation(9, case.result(gold), ground_truth=True, updated_by=9))
    judgement = case.judge(export)
    row, question = own(judgement).loc[1], judgement.questions[0]
    assert said(row["verdict"]) == said(row["label"]) == [*map(str, gold)]
    assert (row["gold"], row["confidence"], row["part_confidence"]) == (True, 1, [1, 1, 1])
    apart = kinds.of(question).distance(
        question, [row["verdict"]] * 2, [row["verdict"], own(case.judgement).at[1, "verdict"]]
    )
    assert apart == pytest.approx([0, 2 / 3])


def test_a_prediction_ties_each_answer_to_its_region_and_is_no_vote_when_accepted(case):
    wanted = prediction(case.judgement, 1)
    answers = [item for item in wanted.result if item["from_name"] == "about" and item["value"].get(item["type"])]
    assert [item["value"][item["type"]] for item in answers] == [
        [each] if isinstance(each, str) else each for each in case.truth(1)
    ]
    if case.mark:
        drawn = [item for item in wanted.result if item["from_name"] == "label"]
        assert [item["id"] for item in answers] == [item["id"] for item in drawn]
        assert len({item["id"] for item in drawn}) == 3
        for answer, region in zip(answers, drawn, strict=True):
            assert answer["value"].keys() ^ region["value"].keys() == {answer["type"], region["type"]}
    else:
        assert [item["item_index"] for item in answers] == [0, 1, 2]
    assert compare(read_prediction(json.loads(json.dumps(wanted.body()))), wanted) == Change.NONE
    assert compare(read_prediction(wanted.body()), prediction(case.judgement, 2)) == Change.VERDICT
    assert not any(item["value"].get(item["type"]) for item in prediction(case.judgement, 1, withhold=True).result)

    copy = annotation(1, [item | {"origin": "prediction"} for item in wanted.result], parent_prediction=7)
    task = case.export()[0] | {"annotations": [copy], "predictions": [wanted.body() | {"id": 7}]}
    assert case.judge([task]).set_aside == {ACCEPTED: len(case.judgement.questions)}


def test_the_exports_hold_each_part_s_answer(case):
    files = export_all(case.judgement)
    first = json.loads(files["parts.jsonl"].splitlines()[0])
    expected = case.truth(1) if isinstance(case.answers[0], str) else pytest.approx(case.truth(1), abs=0.2)
    assert [part["answer"] for part in first["parts"]] == expected
    assert all(part["confidence"] > 0.9 and ("label" if case.mark else "item_index") in part for part in first["parts"])
    assert said(rows(files["tasks.csv"])[0]["label"]) == [*map(str, case.truth(1))]
    (imported, *_) = json.loads(files["label-studio-import.json"])
    again = case.judge([imported | {"id": 1}])
    assert said(own(again).at[1, "label"]) == [*map(str, case.truth(1))]


def test_the_why_page_shows_who_said_what_of_each_part(case):
    page = next(text for text in pages(render_report(case.judgement, "")).values() if text.startswith(f"Task {TASKS}"))
    table = page.partition("Verdict Confidence")[2].partition("Verdict")[0].split()
    assert table.count(str(case.answers[1])) == 1 + (case.answers[1] == WORKERS)  # the dissent, and a worker's name
    assert sum(word.endswith("%") for word in table) == 3


@pytest.mark.parametrize(("tasks", "votes"), [(0, 0), (2, 0), (1, 1)])
def test_a_project_with_hardly_any_votes_is_judged_shown_and_exported(case, tasks, votes):
    judgement = case.judge([each | {"annotations": each["annotations"][:votes]} for each in case.export()[:tasks]])
    assert own(judgement)["verdict"].notna().sum() == votes
    assert "overview" in pages(render_report(judgement, ""))
    assert len(export_all(judgement)["parts.jsonl"].splitlines()) == votes


def test_in_a_large_project_a_vote_is_judged_by_the_stored_parameters(case, redis_url, monkeypatch):
    export, whole = case.export(), own(case.judgement).loc[1]
    export[0]["annotations"], votes = export[0]["annotations"][1:], export[0]["annotations"]
    studio, settings = MemoryStudio([*map(read_task, export)]), Settings(small_project=0, redis_url=redis_url)
    studio.details["label_config"] = case.config
    monkeypatch.setattr("crowdjury.live.jobs.job.LabelStudio", lambda _: studio)
    store = Store(Redis.from_url(redis_url), 7)
    refit(settings, store.redis, 7)
    monkeypatch.delattr("crowdjury.judge.pipeline.fit")
    studio.put(replace(studio.tasks[1], annotations=read_task({"id": 1, "annotations": votes}).annotations))
    run_job(settings, store.redis, 7)
    assert metas(studio.tasks[1].ours[0].result)["about"]["votes"] == WORKERS
    live = own(results.load(store)).loc[1]
    assert said(live["label"]) == said(whole["label"])
    assert live["confidence"] == pytest.approx(whole["confidence"], abs=0.02)
    assert logged_in(settings).get("/projects/7/tasks/1").status_code == 200


def test_an_export_is_judged_as_the_live_project_is_and_a_verdict_reads_back_from_a_cell(case, tmp_path):
    (export := tmp_path / "export.json").write_text(json.dumps(case.export()))
    (config := tmp_path / "config.xml").write_text(case.config)
    ballots, _ = read_votes([export], InputOptions(label_config=config))
    labels, question = own(case.judgement)["label"], ballots.form.questions[0]
    assert own(judge(ballots, make_policy({})))["label"].tolist() == labels.tolist()
    assert kinds.of(question).codec.tables.read(question, labels[1]) == labels[1]


def test_without_its_config_a_rating_of_each_item_is_not_taken_for_the_tasks(tmp_path):
    (export := tmp_path / "export.json").write_text(json.dumps(Case("items", STARS).export()))
    form = read_votes([export], InputOptions())[0].form
    assert not form.questions
    assert "takes --label-config" in dict(form.unjudged)["about"]


def test_a_review_corrects_the_parts_and_finds_which_verdicts_were_wrong():
    case = Case("items", POSE)
    form = parse_config(case.config)
    draws, truth = next_reviews(case.judgement, 6), {task: case.truth(task) for task in range(1, TASKS + 1)}
    fooled = draws["task"][0]
    truth[fooled] = case.truth(fooled + 1)
    given = [{"id": task, "annotations": [annotation(9, case.result(truth[task]))]} for task in draws["task"]]
    ballots, answers = (collect_ballots(map(read_task, each), form) for each in (case.export(), given))
    judgement = judge(add_review(ballots, draws.assign(done=True), answers.answers), make_policy({}))
    assert (judgement.review.answered, judgement.review.corrected) == (6, 1)
    assert own(judgement).query("wrong == 1").index.tolist() == [fooled]
    assert said(own(judgement).at[fooled, "label"]) == truth[fooled]


def test_a_stray_region_s_answer_is_left_out_and_holds_no_task_open():
    cat = about(box(5, "cat"), "lying")
    for rest, expected in (([cat] * 4, ["lying"]), ([[]] * 4, [])):
        row = own(pets(rest[0] + about(box(70, "dog"), "sitting"), *rest[1:])).loc[0]
        assert (said(row["label"]), row["status"]) == (expected, "settled")


def test_a_disputed_answer_holds_its_task_open_though_the_regions_are_agreed():
    judgement = pets(*(about(box(5, "cat"), each) for each in ("lying", "sitting", "sitting", "lying")))
    assert judgement.tasks.query("task == 0")["status"].tolist()[1] == "settled"
    assert judgement.statuses.at[0, "status"] != "settled"


def test_the_training_file_lists_a_region_that_nobody_said_anything_of():
    judgement = pets(*[about(box(5, "cat"), "lying") + box(50, "dog")] * 4)
    first = json.loads(export_all(judgement)["parts.jsonl"].splitlines()[0])
    assert [(part["label"], part["answer"]) for part in first["parts"]] == [("cat", "lying"), ("dog", None)]


def test_an_answer_is_written_only_on_a_region_that_the_form_asks_it_of():
    judgement = pets(config=POSED_BOXES.replace("perRegion", 'whenLabelValue="dog" perRegion'))
    assert [item["value"].get("choices") for item in prediction(judgement, 1).result][2:] == [[], ["lying"]]


def test_an_answer_with_an_unknown_choice_or_without_a_place_is_set_aside():
    nowhere = [{"from_name": "about", "to_name": "image", "type": "choices", "value": {"choices": ["lying"]}}]
    assert pets(about(box(5, "cat"), "flying"), nowhere).set_aside == {MISFIT: 2}


def test_the_policy_is_that_of_one_part_s_answer():
    joined = pets(policy={"questions": {"about": {"label_map": {"lying": "sitting"}}}})
    assert said(own(joined).at[1, "label"]) == ["sitting", "sitting"]


@pytest.mark.parametrize(("name", "left"), [("about", ["label"]), ("label", [])])
def test_it_is_left_alone_if_the_policy_says_so_of_it_or_of_its_regions(name, left):
    assert [each.name for each in pets(policy={"questions": {name: {"judge": False}}}).questions] == left


def test_it_is_not_judged_beside_a_tool_whose_regions_are_not():
    ellipses = '<EllipseLabels name="outline" toName="image"><Label value="cat"/></EllipseLabels></View>'
    assert "not all of its regions" in dict(parse_config(POSED_BOXES.replace("</View>", ellipses)).unjudged)["about"]


def test_a_control_that_shows_when_a_region_is_selected_is_no_follow_up():
    config = asking(BOXES, f'<View visibleWhen="region-selected">{POSE}</View>', "image")
    assert not parse_config(config).questions[0].conditional
