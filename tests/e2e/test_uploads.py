"""Training files for files that were uploaded to Label Studio, loaded as a trainer would."""

import io
import json
from pathlib import Path

import pytest
from PIL import Image

from kit.regions import BOXES, PARIS, SPANS, TEXT, box
from tests.e2e.projects import TEAM, Project


def uploaded(projects, config, files, answers):
    """A project with a task for each file, to which three people give its answer."""
    number, studio = projects.create(config, []).id, projects.studio
    for name, content in files.items():
        form = {"files": {name: (name, content)}, "params": {"commit_to_project": "false"}, "timeout": 60}
        reply = studio.lead.session.post(f"{studio.url}/api/projects/{number}/import", **form).json()
        body = {"file_upload_ids": reply["file_upload_ids"], "files_as_tasks_list": False}
        studio.lead.call("POST", f"/api/projects/{number}/reimport", body)
    project = Project(projects.stack, number)
    for task, answer in zip(project.task_ids, answers, strict=True):
        for name in TEAM[:3]:
            studio.user(name).submit(task, answer)
    return project


def downloaded(project, name):
    project.connect()
    return project.stack.http.get(f"{project.stack.url}/projects/{project.id}/downloads/{name}", timeout=60).content


def picture(size):
    Image.new("RGB", size).save(file := io.BytesIO(), "png")
    return file.getvalue()


def test_a_loader_opens_every_image_in_the_uploads_folder_at_the_size_that_coco_gives(projects, tmp_path_factory):
    coco = pytest.importorskip("pycocotools.coco")
    files = {"Köln am Rhein.png": picture((400, 200)), "nothing 猫.png": picture((120, 90))}
    project = uploaded(projects, BOXES, files, [box(90, "cat"), []])
    printed = project.command("export", "--out", "out")

    assert f"media/upload/{project.id}," in printed
    folder = next(tmp_path_factory.getbasetemp().glob(f"label-studio*/media/upload/{project.id}/*Rhein.png")).parent
    loaded = coco.COCO("out/coco.json")
    for image, size in zip(loaded.loadImgs(loaded.getImgIds()), [(400, 200), (120, 90)], strict=True):
        with Image.open(folder / image["file_name"]) as opened:
            assert opened.size == (image["width"], image["height"]) == size
    assert [each["bbox"] for each in loaded.loadAnns(loaded.getAnnIds())] == [[360, 20, 40, 80]]
    assert downloaded(project, "coco.json") == Path("out/coco.json").read_bytes()


def test_an_empty_image_in_a_local_storage_is_measured(projects, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pets")
    (folder / "a b.png").write_bytes(picture((60, 50)))
    rows = [({"image": f"/data/local-files/?d={folder.name}/{name}"}, [[]] * 3) for name in ("a%20b.png", "gone.png")]
    project = projects.create(BOXES, rows)
    project.lead.call("POST", "/api/storages/localfiles/", {"project": project.id, "path": str(folder)})
    assert "1 its image's size is unknown" in project.command("export", "--out", "out")
    (image,) = json.loads(Path("out/coco.json").read_text())["images"]
    assert (image["file_name"], image["width"], image["height"]) == (f"{folder.name}/a b.png", 60, 50)


def test_an_uploaded_text_is_read_and_tagged(projects):
    wordless = PARIS | {"value": {key: each for key, each in PARIS["value"].items() if key != "text"}}
    config = SPANS.replace("<Text ", '<Text valueType="url" ')
    project = uploaded(projects, config, {"a story.txt": TEXT.encode()}, [[wordless]])
    project.command("export", "--out", "out")
    row = json.loads(Path("out/spans.jsonl").read_text())
    assert (row["text"], row["tokens"][-1], row["ner_tags"][-1]) == (TEXT, "Paris", "B-LOC")
    assert json.loads(downloaded(project, "spans.jsonl")) == row
