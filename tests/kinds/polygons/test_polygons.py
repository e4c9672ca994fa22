import json

import numpy as np
import pandas as pd
import pytest
import shapely

import crowdjury
from crowdjury.engines.regions.rings import area_of
from crowdjury.exporters.exports import ExportOptions, export_all
from crowdjury.kinds.polygons.kind import INTRICATE, KIND
from crowdjury.labelstudio.predictions import result_items
from kit.builders import annotation, judged, task
from kit.outlines import BOTH_TOOLS, POLYGONS, SPLIT_POLYGONS, polygon, split_polygon, square
from kit.regions import box, box_item, image_data, split_box

pytestmark = pytest.mark.filterwarnings("ignore:__array__:DeprecationWarning")  # of pycocotools

BOW_TIE = [[10, 10], [50, 50], [50, 10], [10, 50]]
RING = [[10, 10], [70, 10], [70, 70], [10, 70], [10, 10], [30, 30], [30, 50], [50, 50], [50, 30], [30, 30]]
LOOPED = [[10, 10], [60, 10], [60, 50], [30, 50], [30, 30], [50, 30], [50, 70], [10, 70]]


def of(config, *results):
    votes = [annotation(worker, result) for worker, result in enumerate(results, 1)]
    return judged([task(1, votes, image_data(1))], config)


def verdict(judgement):
    return json.loads(judgement.tasks.at[0, "verdict"])


def iou(one, other):
    return one.intersection(other).area / one.union(other).area


def in_coco(judgement, tmp_path):
    """The annotations, each with the pixels that pycocotools makes of it."""
    coco = pytest.importorskip("pycocotools.coco")
    (path := tmp_path / "coco.json").write_bytes(export_all(judgement, ExportOptions())["coco.json"])
    loaded = coco.COCO(path)
    return [(each, loaded.annToMask(each)) for each in loaded.anns.values()]


def test_the_verdict_is_what_most_people_cover():
    with_arm = [[10, 10], [40, 10], [40, 20], [60, 20], [60, 30], [40, 30], [40, 50], [10, 50]]
    bitten = [[10, 10], [40, 10], [40, 50], [10, 50], [10, 35], [30, 35], [30, 25], [10, 25]]
    (found,) = verdict(of(POLYGONS, polygon(with_arm), polygon(bitten), polygon(square(10, width=30))))
    assert iou(area_of(found["points"]), shapely.box(10, 10, 40, 50)) > 0.98


def test_two_votes_meet_half_way():
    (found,) = verdict(of(POLYGONS, polygon(square(10, width=40)), polygon(square(10, width=41.5))))
    assert area_of(found["points"]).bounds == pytest.approx((10, 10, 50.75, 50), abs=0.05)


@pytest.mark.parametrize("moved", [0, 0.4], ids=["alike", "merged"])
@pytest.mark.parametrize(("points", "area"), [(BOW_TIE, 800), (RING, 3200), (LOOPED, 2800)])
def test_a_polygon_that_crosses_itself_covers_what_the_editor_fills(points, area, moved, tmp_path):
    votes = [polygon((np.array(points) + np.array([moved, moved / 3]) * step).tolist()) for step in (-1, 0, 1)]
    ((found, pixels),) = in_coco(of(POLYGONS, *votes), tmp_path)
    assert found["area"] == pytest.approx(area * 8, rel=0.03)  # a square percent has 8 pixels
    assert pixels.sum() == pytest.approx(area * 8, rel=0.03)


def test_an_open_polygon_is_closed_and_a_line_marks_nothing():
    lines = polygon([[60, 60], [70, 70]], closed=False) + polygon([[1, 1], [2, 2], [3, 3]]) + polygon([])
    votes = polygon(square(5), closed=False) + lines, polygon([*square(5), square(5)[0]]), polygon(square(5))
    assert of(POLYGONS, *votes).answers["answer"].nunique() == 1


def test_a_polygon_is_clipped_to_its_image_and_one_outside_is_left_out_with_a_note(tmp_path):
    judgement = of(POLYGONS, *[polygon(square(90)) + polygon(square(120))] * 3)
    ((found, pixels),) = in_coco(judgement, tmp_path)
    assert (found["bbox"], pixels.sum()) == ([360, 20, 40, 80], 3200)
    assert max(x for x, _ in verdict(judgement)[0]["points"]) == 100
    assert any("polygons that lie outside their image" in note for note in judgement.warnings)


@pytest.mark.parametrize("scribbled", [True, False])
def test_a_polygon_past_the_limits_is_set_aside_by_name(scribbled):
    turns = np.linspace(0, 6.28, 10_001)
    circle = 50 + 40 * np.column_stack([np.cos(turns), np.sin(turns)])
    points = np.random.default_rng(0).uniform(0, 100, (5000, 2)) if scribbled else circle
    judgement = of(POLYGONS, polygon(points.tolist()), polygon(square(5)))
    assert judgement.set_aside == {INTRICATE: 1}
    assert any("10,000 points" in note and "tasks: 1" in note for note in judgement.warnings)


@pytest.mark.parametrize(("boxes", "tool"), [(2, ("rect", "rectangle")), (1, ("poly", "polygon"))])
def test_a_rectangle_and_a_polygon_vote_on_one_object_which_is_drawn_as_most_drew_it(boxes, tool):
    judgement = of(BOTH_TOOLS, *[split_box(5, "cat")] * boxes, *[split_polygon(square(5.5))] * (3 - boxes))
    label, drawn = result_items(judgement.questions[0], judgement.tasks.at[0, "verdict"])
    assert (label["value"]["labels"], (drawn["from_name"], drawn["type"]), drawn["id"]) == (["cat"], tool, label["id"])
    assert judgement.workers["misses"].max() < 0.2


def test_whoever_forgets_the_label_has_still_seen_the_object():
    judgement = of(SPLIT_POLYGONS, split_polygon(square(5))[:1], *[split_polygon(square(5))] * 2)
    assert [[each["label"] for each in json.loads(text)] for text in judgement.answers["answer"]] == [
        [""],
        ["cat"],
        ["cat"],
    ]
    assert [each["label"] for each in verdict(judgement)] == ["cat"]


def test_boxes_and_polygons_on_one_image_share_one_file_in_which_all_have_an_outline(tmp_path):
    people = '<RectangleLabels name="people" toName="image"><Label value="person"/></RectangleLabels></View>'
    result = [*polygon(square(5)), box_item("people", "rectanglelabels", 50, rectanglelabels=["person"])]
    found = in_coco(of(POLYGONS.replace("</View>", people), *[result] * 3), tmp_path)
    assert [(each["image_id"], each["category_id"], pixels.sum()) for each, pixels in found] == [
        (1, 1, 6560),
        (1, 3, 6560),
    ]


def test_a_box_is_no_answer_to_polygon_labels():
    misfit = box(5, "cat")[0] | {"type": "polygonlabels"}
    assert sum(of(POLYGONS, [misfit]).set_aside.values()) == 1


def test_a_prediction_is_written_again_only_if_an_outline_has_really_moved():
    def answer(width, label="cat"):
        return json.dumps([{"points": square(5, width=width), "label": label}])

    others = answer(40.1), answer(45), answer(40, "dog"), "[]", "7"
    assert [KIND.distance.barely_moved(None, each, answer(40)) for each in others] == [True, *[False] * 4]


def test_infer_answers_takes_polygons_in_pixels_and_gives_whole_pixels():
    answers = [[{"points": square(x, 700, 300, 200), "label": "car"}] for x in (990, 1000, 1013)]
    votes = pd.DataFrame({"task": 1, "worker": [*"abc"], "answer": answers})
    (found,) = crowdjury.infer_answers(votes, "polygons").tasks.at[1, "answer"]
    assert iou(area_of(found["points"]), shapely.box(1000, 700, 1300, 900)) > 0.98
    assert not (np.array(found["points"]) % 1).any()


def one_object_each(*odd):
    """Forty images of one object, and one more with these answers. The first annotator is the most precise."""
    answers = [[square(300 + shake * (number % 5 - 2), 300, 200, 200) for shake in (0, 9, -11)] for number in range(40)]
    rows = [
        (number, worker, [{"points": points, "label": "lamp"}] if points else [])
        for number, own in enumerate([*answers, odd])
        for worker, points in enumerate(own)
    ]
    return crowdjury.infer_answers(pd.DataFrame(rows, columns=["task", "worker", "answer"]), "polygons").tasks.loc[40]


def test_an_outline_of_a_part_is_a_vote_on_the_whole():
    found = one_object_each(square(300, 300, 200, 200), square(300, 300, 200, 40), None)
    assert [area_of(each["points"]).area for each in found["answer"]] == [pytest.approx(40_000, rel=0.1)]


def test_an_image_on_which_all_outline_different_things_is_in_doubt_and_does_not_pass_for_background():
    found = one_object_each(*(square(x, 0, 100, 100) for x in (0, 200, 400)))
    assert (len(found["answer"]), found["confidence"] < 0.5) == (1, True)
    assert one_object_each(square(0, 0, 100, 100), None, None)["answer"] == []
