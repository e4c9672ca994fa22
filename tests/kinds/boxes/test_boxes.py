import json
import math
import re

import pandas as pd
import pytest

import crowdjury
from crowdjury.exporters.exports import ExportOptions, export_all
from crowdjury.importers.reading import read_votes
from crowdjury.judge.pipeline import judge
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.predictions import Verdict, new_prediction
from crowdjury.model.policy import make_policy
from crowdjury.report.offline import render_report
from crowdjury.sheets.options import InputOptions
from kit.builders import annotation, judged, task
from kit.regions import BOXES, IMAGE, SPLIT_BOXES, box, box_item, image_data, split_box


def voted(number, *results):
    return task(number, [annotation(worker, result) for worker, result in enumerate(results, 1)], image_data(number))


def coco(judgement):
    return export_all(judgement, ExportOptions(include_unsettled=True))["coco.json"]


def test_boxes_that_share_their_labels_with_another_shape_are_named():
    form = parse_config(SPLIT_BOXES.replace("</View>", '<Ellipse name="outline" toName="image"/></View>'))
    assert (form.questions, [name for name, _ in form.unjudged]) == ((), ["label", "rect", "outline"])


def test_a_rectangle_without_labels_is_judged():
    config = f'<View><Rectangle name="rect" toName="image"/>{IMAGE}</View>'
    found = json.loads(coco(judged([voted(1, *[[box_item("rect", "rectangle", 5)]] * 2)], config)))
    assert (len(found["annotations"]), found["categories"]) == (1, [{"id": 1, "name": "object"}])


def test_one_rotated_box_is_the_same_from_whichever_corner_it_was_drawn():
    """On an image of 400 by 200, it is 100 by 50 pixels, and starts at (200, 20) along the sides 4, 3 and -3, 4."""
    angle = math.degrees(math.atan2(3, 4))
    drawn = [
        box(50, "cat", y=10, width=25, height=25, rotation=angle),
        box(70, "cat", y=40, width=12.5, height=50, rotation=angle + 90),
        box(62.5, "cat", y=60, width=25, height=25, rotation=angle - 180),
        box(70, "cat", y=40, width=-25, height=25, rotation=angle),
    ]
    judgement = judged([voted(1, *drawn)], BOXES)
    (found,) = json.loads(coco(judgement))["annotations"]
    corners = sorted(zip(found["segmentation"][0][::2], found["segmentation"][0][1::2], strict=True))
    assert corners == [(170, 60), (200, 20), (250, 120), (280, 80)]
    assert (found["bbox"], found["area"]) == ([170, 20, 110, 100], pytest.approx(5000, abs=0.1))
    assert judgement.workers["accuracy"].min() > 0.8


@pytest.mark.parametrize(("angles", "verdict"), [((350, 4, 6), 4), ((340, 350, 10), 350), ((0, 0, 12), None)])
def test_the_angle_of_a_box_is_the_middle_one(angles, verdict):
    judgement = judged([voted(1, *(box(40, "cat", rotation=angle) for angle in angles))], BOXES)
    (found,) = json.loads(judgement.tasks.at[0, "verdict"])
    assert found.get("rotation") == (verdict and pytest.approx(verdict, abs=1.5))


def test_thin_boxes_that_cross_are_two_objects():
    cross = [box(40, "cat", height=2, rotation=angle) for angle in (20, 70)]
    (found,) = json.loads(judged([voted(1, *[cross[0]] * 4, cross[1])], BOXES).tasks.at[0, "verdict"])
    assert found["rotation"] == 20


def test_a_prediction_gives_each_box_its_score_its_image_size_and_one_id_for_both_its_items():
    judgement = judged([voted(1, split_box(5, "cat") + split_box(40, "dog"))], SPLIT_BOXES)
    verdict = Verdict(judgement.questions[0], judgement.tasks.at[0, "label"], 0.5, "settled", False, 1)
    result = new_prediction([verdict._replace(details={"region_confidence": [0.9, 0.6]})], "settled").result
    assert [(each["from_name"], each["value"]["x"], each["score"], each["original_width"]) for each in result] == [
        (name, x, score, 400) for name in ("label", "rect") for x, score in ((5, 0.9), (40, 0.6))
    ]
    assert result[0]["id"] == result[2]["id"] != result[1]["id"] == result[3]["id"]
    assert result[0]["is"].startswith("1 cat, 1 dog 50%")


def test_pycocotools_loads_the_export_and_scores_the_true_boxes_as_perfect(tmp_path):
    pytest.importorskip("pycocotools")
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    tasks = [
        voted(1, *(box(x, "dog") for x in (4, 5, 6))),
        voted(2, *[[]] * 6, box(9, "cat")),
        voted(3, *[box(50, "cat")] * 2),
    ]
    (path := tmp_path / "coco.json").write_bytes(coco(judged(tasks, BOXES)))
    loaded = COCO(path)
    assert [image["file_name"] for image in loaded.loadImgs([1, 2, 3])] == [image_data(n)["image"] for n in (1, 2, 3)]
    assert (loaded.imgs[1]["width"], loaded.imgs[1]["height"]) == (400, 200)
    truth = [
        {"image_id": image, "category_id": loaded.getCatIds([name])[0], "bbox": [x, 20, 82, 80], "score": 1}
        for image, name, x in ((1, "dog", 20), (3, "cat", 200))
    ]
    evaluation = COCOeval(loaded, loaded.loadRes(truth), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    assert evaluation.stats[0] == pytest.approx(1)


def test_the_why_page_draws_the_verdict_and_every_vote():
    report = render_report(judged([voted(1, *[box(5, "cat")] * 4, box(5, "dog"))], BOXES), "")
    assert report.count('<g class="colour-0">') == 5
    assert report.count('<path d="M5,10 25.5,10 25.5,50 5,50Z"/>') == 6
    assert report.count('<g class="colour-1 differs">') == 1


@pytest.mark.parametrize("with_config", [True, False])
@pytest.mark.parametrize(("config", "draw"), [(BOXES, box), (SPLIT_BOXES, split_box)], ids=["one control", "two"])
def test_label_studios_csv_gives_the_same_coco_as_its_json(config, draw, with_config, tmp_path):
    results = {1: draw(5, "cat") + draw(40, "dog"), 2: [], 3: draw(70, "cat")}
    rows = []
    for number, result in results.items():
        cells = {}
        for each in result:
            cells.setdefault(each["from_name"], []).append(
                each["value"] | {"original_width": 400, "original_height": 200}
            )
        row = image_data(number) | {"id": number} | {name: json.dumps(values) for name, values in cells.items()}
        rows += [row | {"annotator": worker, "annotation_id": 3 * number + worker} for worker in (1, 2, 3)]
    pd.DataFrame(rows).to_csv(path := tmp_path / "export.csv", index=False)
    (config_path := tmp_path / "config.xml").write_text(config)
    ballots, _ = read_votes([path], InputOptions(label_config=config_path if with_config else None))
    live = judged([voted(number, *[result] * 3) for number, result in results.items()], config)
    assert coco(judge(ballots, make_policy({}))) == coco(live)


def test_infer_answers_takes_boxes_in_any_unit():
    boxes = [{"x": x, "y": 700, "width": 300, "height": 200, "label": "car"} for x in (990, 1000, 1010)]
    votes = pd.DataFrame({"task": 1, "worker": [*"abc"], "answer": [[each] for each in boxes]})
    assert crowdjury.infer_answers(votes, "boxes").tasks.at[1, "answer"] == [boxes[1]]


def test_infer_answers_refuses_what_a_project_would_set_aside():
    answer = [{"x": x, "y": 0, "width": 1, "height": 1, "label": "car"} for x in range(3001)]
    with pytest.raises(ValueError, match=r"task 7 cannot be used: .*over 3,000 regions"):
        crowdjury.infer_answers(pd.DataFrame({"task": [7], "worker": "a", "answer": [answer]}), "boxes")


AWAY, CROWD = box(130, "cat"), [each for at in range(1501) for each in box(at / 20, "cat")]


@pytest.mark.parametrize(
    ("results", "status"),
    [([AWAY, box(5, "cat")], "collecting"), ([AWAY] * 2, "needs_expert"), ([CROWD] * 2, "needs_expert")],
)
def test_a_task_whose_answers_cannot_be_judged_is_named_and_stops_asking_for_more(results, status):
    judgement = judged([voted(1, *[box(5, "cat")] * 7), voted(2, *results)], BOXES)
    assert judgement.statuses.at[2, "status"] == status
    assert any("See these tasks: 2." in warning for warning in judgement.warnings)


def test_another_question_does_not_settle_a_task_whose_boxes_cannot_be_judged():
    config = BOXES.replace("</View>", '<Rating name="stars" toName="image"/></View>')
    stars = [{"from_name": "stars", "to_name": "image", "type": "rating", "value": {"rating": 3}}]
    judgement = judged([voted(number, *[AWAY + stars] * 7) for number in range(5)], config)
    assert set(judgement.statuses["status"]) == {"needs_expert"}


@pytest.mark.parametrize(("label", "status"), [("cat", "settled"), ("dog", "needs_expert")])
def test_an_expert_settles_a_task_past_the_limit_unless_their_own_answer_is_past_it(label, status):
    answer = CROWD + [each for at in range(1500) for each in box(at / 20, label)]  # a box drawn twice counts once
    judgement = judged([voted(1, CROWD, CROWD, answer)], BOXES, {"experts": [3]})
    assert judgement.statuses.at[1, "status"] == status


def test_the_overview_counts_the_verdicts_that_hold_each_label():
    judgement = judged([voted(1, box(5, "cat") + box(40, "cat")), voted(2, box(5, "cat") + box(40, "dog"))], BOXES)
    found = re.findall(r"With <bdi>(\w+)</bdi>.*?<strong>(\d+)", render_report(judgement, "Pets"))
    assert found == [("cat", "100"), ("dog", "50")]
