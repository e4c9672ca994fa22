import json

import pandas as pd
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from crowdjury import infer_answers
from crowdjury.engines.regions.geometry import distance
from crowdjury.engines.regions.points import POINT
from crowdjury.exporters.exports import ExportOptions, export_all
from kit.builders import annotation, judged, task
from kit.crowds.points import Clicks, score, simulate
from kit.regions import KEYPOINTS, box, image_data, point

WITH_BOXES = KEYPOINTS.replace(
    "</View>", '<RectangleLabels name="label" toName="image"><Label value="cat"/></RectangleLabels></View>'
)


def exported(config, *results):
    tasks = [task(n, [annotation(w, each) for w in (1, 2, 3)], image_data(n)) for n, each in enumerate(results, 1)]
    return export_all(judged(tasks, config), ExportOptions())


def test_pycocotools_scores_the_file_against_the_clicks_in_pixels_as_perfect(tmp_path):
    files = exported(KEYPOINTS, [point(10, 20, "nose"), point(60, 50, "tail")], [point(100, 0, "tail")])
    assert "coco.json" not in files
    (path := tmp_path / "keypoints.json").write_bytes(files["keypoints.json"])
    truth = COCO(path)
    assert truth.loadCats(1)[0]["keypoints"] == ["nose", "tail"]
    clicks = {1: [40, 40, 2, 240, 100, 2], 2: [0, 0, 0, 400, 0, 2]}
    assert {each["image_id"]: each["keypoints"] for each in truth.anns.values()} == clicks
    found = [{"image_id": image, "category_id": 1, "keypoints": own, "score": 1} for image, own in clicks.items()]
    scoring = COCOeval(truth, truth.loadRes(found), "keypoints")
    scoring.params.kpt_oks_sigmas = scoring.params.kpt_oks_sigmas[:2]
    for step in (scoring.evaluate, scoring.accumulate, scoring.summarize):
        step()
    assert scoring.stats[0] == pytest.approx(1)


def test_points_go_to_the_one_box_around_them_and_leave_the_file_of_boxes_alone():
    cats = box(5, "cat") + box(20, "cat") + box(60, "cat")  # the first two overlap from 20 to 25.5
    files = exported(WITH_BOXES, [*cats, point(10, 20, "nose"), point(65, 20, "nose"), point(22, 30, "tail")])
    document = json.loads(files["keypoints.json"])
    assert [each["name"] for each in document["categories"]] == ["cat", "object"]
    assert [(each["category_id"], each["keypoints"]) for each in document["annotations"]] == [
        (1, [40, 40, 2, 0, 0, 0]),
        (1, [0] * 6),
        (1, [260, 40, 2, 0, 0, 0]),
        (2, [0, 0, 0, 88, 60, 2]),
    ]
    assert len(json.loads(files["coco.json"])["annotations"]) == 3


def test_where_a_label_comes_twice_each_point_is_an_object():
    files = exported(KEYPOINTS, [point(10, 20, "nose"), point(50, 20, "nose"), point(80, 20, "tail")])
    assert [each["num_keypoints"] for each in json.loads(files["keypoints.json"])["annotations"]] == [1, 1, 1]


def test_distance_on_a_wide_image_is_measured_in_pixels():
    at = {"x": 50, "y": 50, "label": "nose", "original_width": 1000, "original_height": 100}
    assert [distance(POINT, [at], [at | {axis: 60}]) for axis in "xy"] == [1, 0]


def test_the_unit_of_the_coordinates_does_not_matter():
    votes = simulate(Clicks(tasks=15)).votes
    small = [[each | {"x": each["x"] / 1000, "y": each["y"] / 1000} for each in answer] for answer in votes["answer"]]
    one, other = (infer_answers(table, "keypoints").tasks for table in (votes, votes.assign(answer=small)))
    assert one["answer"].map(len).tolist() == other["answer"].map(len).tolist()
    assert one["reach"].tolist() == pytest.approx((1000 * other["reach"]).tolist())


def test_where_each_label_comes_once_a_tie_goes_to_the_label_that_is_missing():
    def pose(*labels):
        return [{"x": 20 * at, "y": 50, "label": label} for at, label in enumerate(labels)]

    rows = [(number, worker, pose(*"abcd")) for number in range(20) for worker in (1, 2)]
    rows += [("tie", 1, pose(*"abcd")), ("tie", 2, pose(*"abca"))]
    result = infer_answers(pd.DataFrame(rows, columns=["task", "worker", "answer"]), "keypoints")
    assert result.tasks.at["tie", "answer"] == pose(*"abcd")


def test_it_beats_plain_clustering_where_some_are_careless_and_says_how_well():
    found = score(simulate(Clicks(points=12, is_pose=True, careless=1 / 3, tasks=40), seed=7))
    assert found["F1"] > found["peer"]
    assert found["regions_claimed"] == pytest.approx(found["regions_right"], abs=0.03)
