import csv
import io
import json
import re
from dataclasses import replace

import msgspec
import pytest
from redis import Redis

from crowdjury.errors import UserError
from crowdjury.exporters.exports import TABLES, ExportOptions, export_all, export_bytes
from crowdjury.kinds.media import Media
from crowdjury.live.stored import results
from crowdjury.live.stored.media import read_wanted
from crowdjury.model.tasks import Task
from crowdjury.readmodel.result import build
from crowdjury.server import downloads
from crowdjury.settings import Settings
from kit import projects
from kit.builders import annotation, judged, task
from kit.dashboard import logged_in
from kit.page_cases import CASES, case, publish, vote, words
from kit.regions import PARIS, SPANS, TEXT

pytestmark = pytest.mark.slow

FOLDER = "/projects/1/downloads/"


@pytest.fixture
def redis(redis_url):
    return Redis.from_url(redis_url)


@pytest.fixture
def client(redis_url, monkeypatch):
    monkeypatch.setattr(downloads, "PIECE", 25)
    return logged_in(Settings(redis_url=redis_url))


def patch(store, changes):
    store.write(results.updating(store, results.head(store), changes))


def begun(client, name="tasks.csv"):
    """A download's header and first rows, and the pieces still to come."""
    pieces = client.get(FOLDER + name).iter_encoded()
    return b"".join(next(pieces) for _ in range(3)), pieces


@pytest.mark.parametrize("name", CASES)
def test_every_table_is_streamed_with_the_bytes_that_export_writes(redis, client, name):
    publish(redis, name)
    judgement = replace(case(name)[1], workers=build(case(name)[1])[0].workers())
    for table in TABLES:
        response = client.get(FOLDER + table)
        assert "Content-Length" not in response.headers
        assert response.data == export_bytes(judgement, table), table


def test_a_field_that_only_the_last_task_has_gets_its_column(redis, client):
    project = projects.labels(60)
    project = replace(project, tasks=[*project.tasks, Task(99, {"Votes": [1], "text": "=1+1"}, (vote(1, "Neutral"),))])
    project.publish(redis, 1, judgement := project.judge())
    response = client.get(FOLDER + "tasks.csv")
    assert response.data == export_bytes(judgement, "tasks.csv")
    *_, last = csv.DictReader(io.StringIO(response.text))
    assert (last["data.Votes"], last["text"]) == ("[1]", "'=1+1")
    assert client.get("/api/v1/projects/1/tasks?page_size=1").json["rows"][0]["data.Votes"] is None


def test_a_download_keeps_to_one_result_while_pages_follow_a_patch_and_a_save(redis, client):
    store, (project, judgement) = publish(redis, "labels"), case("labels")
    start, rest = begun(client)
    patch(store, {"tasks": {399: {"votes": 77}}})
    assert client.get("/api/v1/projects/1/tasks?page=4").json["rows"][-1]["votes"] == 77
    assert b",77," in client.get(FOLDER + "tasks.csv").data.splitlines()[-1]
    start += next(rest)
    replace(project, policy={"confidence": 0.99}).publish(redis, 1)
    assert client.get(FOLDER + "tasks.csv").data != export_bytes(judgement, "tasks.csv")
    assert start + b"".join(rest) == export_bytes(judgement, "tasks.csv")


def test_other_answers_survive_rows_that_were_deleted_and_appended(redis, client):
    store = publish(redis, "noted")
    before = client.get(FOLDER + "other_answers.csv").data
    with results.read(store) as result:
        [moved], end = result.select("answers", "WHERE others != '' LIMIT 1"), result.size("answers") + 50
    patch(store, {"answers": {moved["row"]: None, end: moved | {"row": end}}})
    assert sorted(client.get(FOLDER + "other_answers.csv").data.splitlines()) == sorted(before.splitlines())


def test_a_download_breaks_off_if_its_tasks_go_and_never_gives_blanks_for_them(redis, client):
    publish(redis, "labels")
    _, rest = begun(client)
    redis.flushall()
    with pytest.raises(UserError, match="tasks have gone"):
        next(rest)


def test_a_download_breaks_off_if_the_columns_change_right_after_its_header(redis, client):
    publish(redis, "labels")
    response = client.get(FOLDER + "tasks.csv")
    publish(redis, "cycle")
    with pytest.raises(UserError, match="columns have just changed"):
        response.get_data()


def test_a_fourth_download_is_refused_until_one_is_finished_or_given_up(redis, client):
    publish(redis, "labels")
    assert client.get(FOLDER + "preferences.jsonl").status_code == 409  # a refusal keeps no place
    first, *others = (client.get(FOLDER + "tasks.csv") for _ in range(3))
    assert client.get(FOLDER + "tasks.csv").status_code == 429
    assert client.get("/projects/1/tasks").status_code == 200
    first.close()
    for _ in range(2):
        assert client.get(FOLDER + "tasks.csv").data.startswith(b"task,")
    for response in others:
        response.close()


def test_a_large_training_file_is_built_in_another_process_and_is_the_same_file(redis, client, monkeypatch):
    publish(redis, "labels")
    monkeypatch.setattr(downloads, "LARGE", 100)
    monkeypatch.delattr(downloads, "load")  # so that this process cannot build it
    assert client.get(FOLDER + "labels.jsonl").data == export_all(case("labels")[1])["labels.jsonl"]


def test_a_download_is_the_export_with_the_options_asked_for(redis, client):
    publish(redis, "preferences")
    options = ExportOptions(min_confidence=0.7, include_unsettled=False)
    response = client.get(FOLDER + "preferences.jsonl?min_confidence=0.7&include_unsettled=false")
    assert response.data == export_bytes(case("preferences")[1], "preferences.jsonl", options)
    assert response.data != client.get(FOLDER + "preferences.jsonl").data
    assert response.headers["Content-Disposition"] == "attachment; filename=project-1-preferences.jsonl"


def test_a_download_that_needs_an_uploaded_text_is_refused_until_a_worker_has_read_it(redis, client):
    address, config = "/data/upload/1/story.txt", SPANS.replace("<Text ", '<Text valueType="url" ')
    results.save(
        store := publish(redis, "cycle"), judged([task(1, [annotation(1, [PARIS])], {"text": address})], config)
    )
    store.redis.hset(store.key("tasks"), 1, msgspec.json.encode(Task(1, {"text": address})))
    refused = client.get(FOLDER + "spans.jsonl")
    assert refused.status_code == 409 and "No worker is running" in refused.text
    read_wanted(store, Media({address: TEXT.encode()}.get), seconds=5)
    assert json.loads(client.get(FOLDER + "spans.jsonl").data)["text"] == TEXT


def test_the_page_describes_the_very_file_that_its_link_gives(redis, client):
    publish(redis, "labels")
    page = client.get("/projects/1/downloads?min_confidence=0.8")
    rows = [*map(json.loads, client.get(re.search(r'href="([^"]*labels.jsonl[^"]*)"', page.text)[1]).data.splitlines())]
    claimed, unsure = 1 - sum(row["confidence"] for row in rows) / len(rows), 386 - len(rows)
    left_out = f"Left out: no votes (14), under the confidence threshold ({unsure})."
    assert f"{len(rows)} rows. {left_out} About {claimed:.1%} wrong" in words(page)


def test_the_page_names_a_class_that_is_short_and_one_that_nobody_chose(redis, client):
    said = ["Positive"] * 30 + ["Neutral"] * 2
    tasks = [Task(number, {}, (vote(1, each), vote(2, each), vote(3, each))) for number, each in enumerate(said)]
    project = projects.Project("", projects.LABEL_CONFIG, tasks, {})
    project.publish(redis, 1, project.judge())
    assert "Too few rows to learn from: Negative (0), Neutral (2)." in words(client.get("/projects/1/downloads"))
