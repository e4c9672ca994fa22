import base64
import io
import json
from pathlib import Path

import pytest
from PIL import Image

from crowdjury.exporters.exports import ExportOptions, export_all
from crowdjury.kinds.boxes.kind import KIND
from crowdjury.kinds.media import Media, file_name
from crowdjury.kinds.regions.coco import INCOMPLETE, NO_SIZE
from kit.builders import annotation, judged, task
from kit.regions import BOXES, box, box_item

CAT = box(5, "cat")
PEOPLE = '<RectangleLabels name="people" toName="{}"><Label value="person"/></RectangleLabels>'


def voted(number, address, *results, **data):
    votes = [annotation(worker, result) for worker, result in enumerate(results, 1)]
    return task(number, votes, {"image": address} | data)


def exported(tasks, config=BOXES, **options):
    files = export_all(judged(tasks, config), ExportOptions(**{"include_unsettled": True} | options))
    manifest = json.loads(files["manifest.json"])
    return json.loads(files["coco.json"]), manifest["files"]["coco.json"]["left_out"], " ".join(manifest["warnings"])


def person(x):
    return [box_item("people", "rectanglelabels", x, rectanglelabels=["person"])]


def picture(size, orientation=1):
    (exif := Image.Exif())[0x0112] = orientation
    Image.new("RGB", size).save(file := io.BytesIO(), "jpeg", exif=exif)
    return file.getvalue()


@pytest.mark.parametrize(
    "given",
    [
        (40, 60, -30, -40, 0),
        (10, 60, 30, -40, 0),
        (10, 20, 30, 40, -0.9),
        (40, 20, 20, 60, 90.2),
        (40, 60, 30, 40, 180),
        (10, 60, 20, 60, 270),
        (10, 60, 20, 60, -90),
        (10, 20, 20, -60, 450),
    ],
)
def test_a_box_is_the_same_however_it_was_dragged_or_turned(given):
    size = {"original_width": 800, "original_height": 400}
    value = dict(zip(("x", "y", "width", "height", "rotation"), given, strict=True))
    assert KIND.codec.place(value | size) == {"x": 10, "y": 20, "width": 30, "height": 40} | size


def test_a_stray_box_outside_the_image_is_left_out_of_an_answer_that_has_others():
    found, _, notes = exported([voted(7, "a.jpg", *[CAT + box(130, "dog")] * 3)])
    assert [each["bbox"] for each in found["annotations"]] == [[20, 20, 82, 80]]
    assert "boxes that lie outside their image are left out. See these tasks: 7." in notes


@pytest.mark.parametrize(
    ("address", "name"),
    [
        ("/data/upload/3/1a2b-K%C3%B6ln%20am_Rhein.jpg", "1a2b-Köln am_Rhein.jpg"),
        ("https://studio.example/prefix/data/upload/3/a.jpg", "a.jpg"),
        ("/storage-data/uploaded/?filepath=upload/3/a%23.jpg", "a#.jpg"),
        ("/data/local-files/?d=pets/a%20b/1.jpg", "pets/a b/1.jpg"),
        ("/static/samples/a%20b.jpg?v=2", "static/samples/a b.jpg"),
        ("s3://bucket/data/upload/3/a%20b.jpg", "s3://bucket/data/upload/3/a%20b.jpg"),
        ("100%25.jpg", "100%25.jpg"),
    ],
)
def test_a_file_is_named_as_it_is_on_disk(address, name):
    assert file_name(address) == name


def test_uploads_to_several_projects_keep_their_folders():
    found, _, notes = exported([voted(n, f"/data/upload/{n}/a.jpg", CAT) for n in (1, 2)])
    assert ([each["file_name"] for each in found["images"]], "in media/upload," in notes) == (
        ["1/a.jpg", "2/a.jpg"],
        True,
    )


@pytest.mark.parametrize("folder", [".", "media", "media/upload", "media/upload/3"])
def test_an_empty_image_is_measured_as_a_browser_shows_it_or_left_out(folder):
    Path("media/upload/3").mkdir(parents=True)
    Path("media/upload/3/a b.jpg").write_bytes(picture((30, 20), orientation=6))
    Path("media/upload/3/broken.jpg").write_text("no image")
    inline = f"data:image/jpeg;base64,{base64.b64encode(picture((50, 40))).decode()}"
    addresses = ["/data/upload/3/a%20b.jpg", inline, "/data/upload/3/broken.jpg", "/data/upload/3/gone.jpg"]
    tasks = [voted(number, address, [], []) for number, address in enumerate(addresses)]
    found, left_out, notes = exported(tasks, media=Media.in_folder(Path(folder)))
    assert [(each["width"], each["height"]) for each in found["images"]] == [(20, 30), (50, 40)]
    assert (left_out, "tasks 2, 3." in notes) == ({NO_SIZE: 2}, True)


@pytest.mark.parametrize("address", ["../mine.txt", "/data/local-files/?d=../mine.txt", "/data/upload/1/..%2Fmine.txt"])
def test_a_task_cannot_name_a_file_outside_the_folder(address):
    Path("media").mkdir()
    Path("mine.txt").write_text("private")
    assert Media.in_folder(Path("media")).text(address) is None


def test_an_image_is_left_out_while_one_of_its_questions_is_in_doubt():
    config = BOXES.replace("</View>", f"{PEOPLE.format('image')}</View>")
    tasks = [voted(number, f"{number}.jpg", *[CAT + person(50)] * 4) for number in range(12)]
    tasks.append(voted(99, "doubt.jpg", CAT + person(0), CAT + person(50), CAT + person(50), CAT))
    found, left_out, _ = exported(tasks, config, min_confidence=0.9)
    assert (len(found["images"]), len(found["annotations"]), left_out[INCOMPLETE]) == (12, 24, 1)


def test_controls_on_two_images_of_a_task_give_two_images():
    config = BOXES.replace("</View>", f'<Image name="other" value="$other"/>{PEOPLE.format("other")}</View>')
    found, *_ = exported([voted(1, "a.jpg", CAT + person(50), other="b.jpg")], config)
    assert [each["file_name"] for each in found["images"]] == ["a.jpg", "b.jpg"]
    assert [(each["image_id"], each["question"]) for each in found["annotations"]] == [(1, "label"), (2, "people")]
