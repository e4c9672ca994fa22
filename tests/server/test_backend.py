import io
import json
import tracemalloc

import pytest
from msgspec.structs import replace
from prometheus_client.parser import text_string_to_metric_families
from redis import Redis
from rq import Worker

from crowdjury.labelstudio.copies import ORIGINAL_HEADER
from crowdjury.live.jobs.queue import ProjectQueue, open_queue
from crowdjury.live.stored import metrics
from crowdjury.live.stored.state import Health, State
from crowdjury.live.stored.store import Store
from crowdjury.server.app import MAX_BODY_BYTES
from crowdjury.server.routes import PIECE_BYTES
from crowdjury.settings import Settings
from kit.builders import task
from kit.dashboard import logged_in
from kit.stored import STORED

EVENT = {"action": "ANNOTATIONS_DELETED", "project": {"id": 7}}


@pytest.fixture
def redis(redis_url):
    return Redis.from_url(redis_url)


@pytest.fixture
def client(redis_url):
    return lambda **settings: logged_in(Settings(redis_url=redis_url, **settings))


def test_a_webhook_queues_its_project(client, redis):
    assert client().post("/webhook", json=EVENT).status_code == 200
    assert [list(job.args) for job in open_queue(redis).jobs] == [[7]]


@pytest.mark.parametrize(
    ("header", "status", "jobs"), [("7", 200, [7]), ("8", 403, []), ("seven", 400, []), ("0", 400, [])]
)
def test_a_reviews_webhook_queues_the_original_project_alone(client, redis, header, status, jobs):
    event = {"action": "ANNOTATION_CREATED", "project": {"id": 12}}
    reply = client(allowed_projects=[7]).post("/webhook", json=event, headers={ORIGINAL_HEADER: header})
    assert (reply.status_code, queued(redis)) == (status, jobs)


def test_setup_gives_our_version_keeps_nothing_it_was_sent_and_notices_only_new_parameters(client, redis):
    call = {"project": "7.1798211105", "access_token": "their-token", "extra_params": None}
    hints = ProjectQueue(redis, 7)
    assert client().post("/setup", json=call).json == {"model_version": "crowdjury"}
    assert hints.recheck_in() is not None
    hints.rechecked()
    client().post("/setup", json=call)
    assert hints.recheck_in() is None
    client().post("/setup", json=call | {"extra_params": '{"max_votes": 5}'})
    assert hints.recheck_in() is not None
    assert not any(b"their-token" in redis.dump(key) for key in redis.scan_iter())


def test_predict_answers_in_order_and_only_for_finished_tasks(client, redis):
    stored = [replace(task(number, "YYY", is_labeled=number != 2), ours=(STORED,)) for number in (1, 2, 3)]
    Store(redis, 7).save(State(), stored)
    asked = [{"id": 4}, {"id": 1}, {"id": 2}, {"id": 3, "is_labeled": False}]
    results = client().post("/predict", json={"project": "7.1", "tasks": asked}).json["results"]
    assert results == [[], {"result": STORED.result, "score": STORED.score, "model_version": "crowdjury"}, [], []]
    assert client().post("/predict", json={"project": "8.1", "tasks": asked}).json["results"] == [[]] * 4


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("/webhook", b"", "truncated"),
        ("/webhook", b"[]", "Expected `object`"),
        ("/webhook", b'{"action": "x"}', "missing required field `project`"),
        ("/webhook", b'{"project": {"id": "7; x"}}', "$.project.id"),
        ("/webhook", b'{"x": ' + b"[" * 1_000_000, "nested too deeply"),
        ("/setup", b'{"project": "seven"}', "project's number"),
        ("/setup", b'{"project": "\xff"}', "not what Label Studio sends"),
        ("/predict", b'{"project": "7.1", "tasks": [null]}', "$.tasks[0]"),
    ],
    ids=range(8),
)
def test_a_malformed_request_gets_a_400_with_the_cause(path, body, cause, client):
    reply = client().post(path, data=body)
    assert reply.status_code == 400
    assert cause in reply.json["error"]


def test_a_body_past_the_limit_is_refused_unread(client):
    assert client().post("/webhook", environ_overrides={"CONTENT_LENGTH": str(MAX_BODY_BYTES + 1)}).status_code == 413


def test_only_allowed_projects_are_queued(client, redis):
    assert client(allowed_projects=[8]).post("/webhook", json=EVENT).status_code == 403
    assert not len(open_queue(redis))


def test_a_path_prefix_works_whether_or_not_the_proxy_strips_it(client):
    behind = client(public_url="https://example.com/jury")
    assert [behind.get(path).status_code for path in ("/jury/health", "/health", "/juryhealth")] == [200, 200, 404]


def test_metrics_give_queue_depth_lag_writes_and_failures(client, redis):
    ProjectQueue(redis, 7).add()
    Store(redis, 7).save(State(health=Health(synced_at=1, error="down")))
    metrics.count(redis, {"writes": 5, "failures": 2})
    families = text_string_to_metric_families(client().get("/metrics").text)
    values = {sample.name.removeprefix("crowdjury_"): sample.value for family in families for sample in family.samples}
    assert {"queue_depth": 1, "writes_total": 5, "failures_total": 2, "project_error": 1}.items() <= values.items()
    assert values["lag_seconds"] > 1e9


def test_metrics_do_not_count_a_worker_that_has_gone_silent(client, redis):
    alive, killed = (Worker([open_queue(redis)], connection=redis, name=name) for name in ("alive", "killed"))
    alive.register_birth()
    killed.register_birth()
    redis.hset(killed.key, "last_heartbeat", "2020-01-01T00:00:00.000000Z")
    assert "crowdjury_workers 1.0" in client().get("/metrics").text


def test_a_trailing_slash_is_forgiven_and_an_unknown_address_gets_a_page(client):
    behind = client(public_url="https://example.com/jury")
    for path in ("/projects/7/tasks", "/api/v1/projects/7/tasks", "/metrics"):
        assert behind.get(f"/jury{path}/?page=2").location == f"/jury{path}?page=2"
    assert client().get("/projects/7").location.endswith("/projects/7/")
    unknown = [client().get(path) for path in ("/nothing/", "/%2Fother.example/", "/api/v1/nothing")]
    assert [(reply.status_code, reply.is_json) for reply in unknown] == [(404, False), (404, False), (404, True)]


def import_event(data):
    return json.dumps(
        {"action": "TASKS_CREATED", "tasks": [{"data": data, "project": 7}], "project": {"id": 7, "x": 1}}
    )


def queued(redis):
    return sorted(job.args[0] for job in open_queue(redis).jobs)


def test_a_long_webhook_queues_its_project_without_being_held_in_memory(client, redis):
    body, server = io.BytesIO(import_event({"text": '"project": {"id": 8} ' * 2_000_000}).encode()), client()
    tracemalloc.start()
    try:
        reply = server.post("/webhook", input_stream=body)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (reply.status_code, queued(redis)) == (200, [7])
    assert peak < body.tell() / 4


def test_the_project_is_found_wherever_the_pieces_are_cut(client, redis):
    server, shortest = client(), len(import_event({"text": ""}))
    for beyond in range(-2, 35):
        redis.flushall()
        server.post("/webhook", data=import_event({"text": "x" * (PIECE_BYTES - shortest + beyond)}))
        assert queued(redis) == [7]


def test_a_long_webhook_whose_tasks_name_a_project_too_queues_all_of_ours(client, redis):
    for project in (7, 9, 11):
        Store(redis, project).save(State())
    body = import_event({"project": {"id": 8}, "text": "x" * PIECE_BYTES})
    assert client(allowed_projects=[7, 9]).post("/webhook", data=body).status_code == 200
    assert queued(redis) == [7, 9]
