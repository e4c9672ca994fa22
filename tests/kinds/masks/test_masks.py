import json

import numpy as np
import pandas as pd
import pytest

import crowdjury
from crowdjury.engines.regions.masks import MASK
from crowdjury.exporters.exports import ExportOptions, export_all
from crowdjury.kinds.masks.kind import KIND, OTHER_SIZE
from crowdjury.kinds.masks.rle import as_rle
from crowdjury.model.ballots import MISFIT
from crowdjury.model.tasks import TOO_LARGE
from kit.builders import annotation, judged, task
from kit.outlines import MASKS, mask, painted, rle_of, rle_of_runs
from kit.regions import image_data

coco_mask = pytest.importorskip("pycocotools.mask")
pytestmark = pytest.mark.filterwarnings("ignore:__array__:DeprecationWarning")

CARS = [(10 + 90 * at, 20, 80 + 90 * at, 100) for at in range(4)]


def of(*results, policy=None):
    votes = [annotation(worker, result) for worker, result in enumerate(results, 1)]
    return judged([task(1, votes, image_data(1))], MASKS, policy)


def exported(judgement):
    found = json.loads(export_all(judgement, ExportOptions())["coco.json"])["annotations"]
    for each in found:
        assert coco_mask.area(each["segmentation"]) == each["area"]
        assert coco_mask.toBbox(each["segmentation"]).tolist() == each["bbox"]
    return [coco_mask.decode(each["segmentation"]) > 0 for each in found]


def read(pixels, rle=None):
    height, width = pixels.shape
    return KIND.codec.place({"rle": rle or rle_of(pixels), "original_width": width, "original_height": height})


@pytest.mark.parametrize("share", [0, 0.02, 0.5, 0.98, 1])
@pytest.mark.parametrize("size", [(1, 1), (1, 9), (9, 1), (37, 23), (150, 140)])
def test_any_mask_is_read_as_pycocotools_spells_it_and_written_back_whole(size, share):
    pixels = 255 * (np.random.default_rng(0).random(size) < share).astype(np.uint8)
    found = read(pixels)
    assert found["mask"] == coco_mask.encode(np.asfortranarray(pixels // 255))["counts"].decode()
    assert read(pixels, as_rle(MASK.outline(found))) == found


def test_values_that_are_listed_one_by_one_are_read_and_only_the_opacity_counts():
    values = [9, 8, 7, 255, 255, 254, 253, 0]  # two pixels
    bits = f"{8:032b}00111001000110111111100" + "0111" + "".join(f"{each:08b}" for each in values)
    rle = list(int(bits.ljust(128, "0"), 2).to_bytes(16))
    assert read(np.zeros((1, 2)), rle) == read(np.array([[255, 0]]))


@pytest.mark.parametrize(("opacity", "counts"), [(255, True), (128, True), (1, True), (60, False), (0, False)])
def test_a_mask_that_was_erased_but_for_a_fringe_marks_nothing(opacity, counts):
    judgement = of(mask(painted(CARS[0]) // 255 * opacity))
    assert (judgement.set_aside, len(json.loads(judgement.tasks.at[0, "verdict"]))) == ({}, counts)


def test_the_verdict_is_the_pixels_of_the_majority_with_their_holes_and_islands():
    drawn = [painted((20 + at, 20, 120, 120 - at), (50, 50 + at, 80, 80), (200, 0, 260 + at, 200)) for at in (0, 3, 5)]
    (found,) = exported(of(*map(mask, drawn)))
    assert (found == (sum(each > 0 for each in drawn) >= 2)).all()
    assert (found[60, 60], found[60, 30], found[60, 230]) == (False, True, True)


@pytest.mark.parametrize(("in_one", "regions"), [(0, 4), (1, 4), (2, 1), (3, 1)])
def test_the_same_pixels_agree_and_are_grouped_as_most_people_grouped_them(in_one, regions):
    apart = [item for car in CARS for item in mask(painted(car))]
    judgement = of(*[mask(painted(*CARS))] * in_one, *[apart] * (3 - in_one))
    found, values = exported(judgement), judgement.answers["value"]
    assert len(found) == regions
    assert (sum(found) == (painted(*CARS) > 0)).all()
    assert not KIND.distance(judgement.questions[0], values, values[::-1]).any()


def test_an_object_that_each_person_painted_in_other_strokes_is_one_object():
    strokes = [[(20, 20, 200, 100)], [(20, 20, 80, 100), (80, 20, 140, 100), (140, 20, 200, 100)]]
    (found,) = exported(of(*([item for each in own for item in mask(painted(each))] for own in strokes)))
    assert found.sum() == 180 * 80


def test_an_expert_s_masks_are_exported_as_they_were_painted():
    apart = [item for car in CARS[:2] for item in mask(painted(car))]
    found = exported(of(*[mask(painted(*CARS[:2]))] * 2, apart, policy={"experts": [3]}))
    assert [(each == (painted(car) > 0)).all() for each, car in zip(found, CARS[:2], strict=True)] == [True] * 2


def test_a_mask_of_twelve_megapixels_is_a_vote():
    rows = [(500 + row % 7, 1, 2000, 1, 1498 - row % 7) for row in range(3000)]
    result = mask(painted(CARS[0]))
    result[0] |= {"original_width": 4000, "original_height": 3000}
    result[0]["value"]["rle"] = rle_of_runs([run for row in rows for run in row], [0, 40, 255, 200, 0] * 3000)
    assert len(json.dumps(result)) > 100_000
    assert exported(of(result, result))[0].sum() == 2001 * 3000


@pytest.mark.parametrize("expert", [[], [1]])
@pytest.mark.parametrize("rle", [[0] * 2_000_001, rle_of_runs([4000] * 3000, [0, 255] * 1500)], ids=["long", "striped"])
def test_a_mask_past_the_limit_is_set_aside_by_name(rle, expert):
    result = mask(painted(CARS[0]))
    result[0] |= {"original_width": 4000, "original_height": 3000, "value": result[0]["value"] | {"rle": rle}}
    judgement = of(result, policy={"experts": expert})
    assert judgement.set_aside == {TOO_LARGE: 1}
    assert any("over 2 MB" in note and "tasks: 1" in note for note in judgement.warnings)


@pytest.mark.parametrize("change", [lambda rle: rle[:-3], lambda rle: rle[:5], lambda rle: [1, *rle], lambda _: [256]])
def test_a_damaged_mask_does_not_fit(change):
    result = mask(painted(CARS[0]))
    result[0]["value"]["rle"] = change(result[0]["value"]["rle"])
    assert of(result).set_aside == {MISFIT: 1}


def test_a_mask_that_was_painted_on_another_size_of_the_image_is_set_aside_by_name():
    judgement = of(*[mask(painted(CARS[0]))] * 2, mask(painted(CARS[0], size=(800, 400))))
    assert (judgement.set_aside, exported(judgement)[0].shape) == ({OTHER_SIZE: 1}, (200, 400))


def test_a_page_draws_a_mask_with_its_hole():
    rings = KIND.view.rings(read(painted((40, 20, 120, 100), (60, 40, 80, 60))))
    assert [(*ring.min(axis=0), *ring.max(axis=0)) for ring in rings] == [(10, 10, 30, 50), (15, 20, 20, 30)]


def test_infer_answers_takes_the_counts_of_pycocotools():
    def region(left):
        counts = coco_mask.encode(np.asfortranarray(painted((left, 20, 100, 90)) // 255))["counts"].decode()
        return {"mask": counts, "label": "car", "original_height": 200, "original_width": 400}

    votes = pd.DataFrame({"task": 1, "worker": [*"abc"], "answer": [[region(left)] for left in (8, 10, 12)]})
    assert crowdjury.infer_answers(votes, "masks").tasks.at[1, "answer"] == [region(10)]
    with pytest.raises(ValueError, match="not of the kind 'masks'"):
        crowdjury.infer_answers(votes.assign(answer=[[region(8) | {"original_width": 40}]] * 3), "masks")


def test_masks_on_several_pages_keep_their_pages_and_sizes():
    result = [*mask(painted(CARS[0])), mask(painted(CARS[0], size=(200, 300)))[0] | {"item_index": 1}]
    votes = [annotation(worker, result) for worker in (1, 2, 3)]
    config = MASKS.replace('value="$image"', 'valueList="$pages"')
    found = exported(judged([task(1, votes, {"pages": ["a.png", "b.png"]})], config))
    assert [each.shape for each in found] == [(200, 400), (300, 200)]
