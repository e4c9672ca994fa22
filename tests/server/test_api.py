from collections import Counter

import pytest
from redis import Redis

from crowdjury.exporters import tables
from crowdjury.live.stored.state import State
from crowdjury.live.stored.store import Store
from crowdjury.readmodel.result import build
from crowdjury.settings import Settings
from kit.dashboard import logged_in
from kit.page_cases import case, publish

pytestmark = pytest.mark.slow


@pytest.fixture
def redis(redis_url):
    return Redis.from_url(redis_url)


@pytest.fixture
def client(redis_url):
    return logged_in(Settings(redis_url=redis_url, public_url="http://127.0.0.1/jury"))


@pytest.mark.parametrize("name", ["groups", "two questions", "majority"])
@pytest.mark.parametrize("table", ["tasks", "workers", "ranking", "pairs"])
def test_following_next_gives_the_rows_and_columns_of_the_csv_table(redis, client, name, table):
    publish(redis, name)
    rows, address = [], f"/jury/api/v1/projects/1/{table}?page_size=35"
    while address:
        assert address.startswith("/jury/api/")
        page = client.get(address).json
        assert len(page["rows"]) <= 35
        rows, address = rows + page["rows"], page["next"]
    expected = tables.table(build(case(name)[1])[0].judgement(), f"{table}.csv")
    assert page["total"] == len(expected)
    assert rows == expected.astype(object).where(expected.notna(), None).to_dict("records")


def every_row(client, query):
    rows, address = [], f"/api/v1/projects/1/tasks?page_size=7&{query}"
    while address:
        page = client.get(address).json
        rows, address = rows + page["rows"], page["next"]
    assert page["total"] == len(rows)
    return rows


def test_the_tasks_pages_filters_choose_the_rows_and_next_keeps_them(redis, client):
    publish(redis, "labels")
    rows = every_row(client, "")
    status, label = Counter(row["status"] for row in rows).most_common(2)[1][0], rows[0]["label"]
    assert every_row(client, f"status={status}") == [row for row in rows if row["status"] == status]
    assert every_row(client, f"verdict={label}") == [row for row in rows if row["label"] == label]
    assert every_row(client, f"task={rows[5]['task']}") == [rows[5]]
    assert every_row(client, "task=nobody") == every_row(client, "worker=nobody") == []
    confidences = [row["confidence"] for row in every_row(client, "sort=confidence&order=desc")]
    known = [row["confidence"] for row in rows if row["confidence"] is not None]
    assert confidences[: len(known)] == sorted(known, reverse=True)


def test_a_filtered_task_has_a_row_for_each_question_unless_one_is_named(redis, client):
    publish(redis, "two questions")
    found = [(row["task"], row["question"]) for row in every_row(client, "text=prompt 1")]
    assert found == [(task, question) for task in range(1, 19, 3) for question in ("better", "kind")]
    assert [row["task"] for row in every_row(client, "question=kind&verdict=task")] == list(range(3, 19, 2))


def test_projects_and_metrics_give_the_progress_that_the_overview_shows(redis, client):
    publish(redis, "labels")
    Store(redis, 2).save(State())
    judged, waiting = client.get("/api/v1/projects").json["projects"]
    assert judged == client.get("/api/v1/projects/1").json
    assert (waiting["id"], waiting["finished"], judged["finished"]) == (2, False, False)
    judgement = case("labels")[1]
    assert Counter(judged["statuses"]) == Counter(judgement.statuses["status"])
    (quality,) = judged["quality"]
    assert not quality["measured"] and quality["value"] == pytest.approx(1 - judgement.tasks["confidence"].mean())

    metrics = client.get("/metrics").text
    assert f'crowdjury_tasks{{project="1",status="settled"}} {judged["statuses"]["settled"]}.0' in metrics
    assert f'crowdjury_votes_spent{{project="1"}} {judgement.spent}.0' in metrics
    assert 'crowdjury_finished{project="1"} 0.0' in metrics and 'crowdjury_quality{measure="error"' in metrics


def test_a_page_past_the_end_is_empty(redis, client):
    publish(redis, "cycle")
    page = client.get("/api/v1/projects/1/tasks?page=9").json
    assert page == {"total": 3, "page": 9, "page_size": 100, "next": None, "rows": []}


@pytest.mark.parametrize(
    ("address", "status", "words"),
    [
        ("1/tasks?page=0", 400, "`page` must be"),
        ("1/tasks?page=²", 400, "`page` must be"),
        ("1/tasks?page_size=1001", 400, "from 1 to 1,000"),
        ("1/tasks?state=settled", 400, "no parameter `state` here. It takes page, page_size, status"),
        ("1/workers?status=settled", 400, "no parameter `status`"),
        ("1?page=2", 400, "It takes none"),
        ("1/tasks?status=done", 400, "`status` must be one of"),
        ("1/tasks?status=settled&status=doubtful", 400, "takes one value"),
        ("1/tasks?question=worse", 400, "must be one of better"),
        ("1/tasks?one=left", 400, "go together"),
        ("1/tasks?task=1&status=settled", 400, "no other filter"),
        ("2", 503, "not been judged"),
        ("3", 404, "crowdjury connect 3"),
        ("1/answers", 404, "not found"),
        ("2/tasks", 503, "not been judged"),
        ("3/tasks", 404, "crowdjury connect 3"),
    ],
)
def test_a_request_that_cannot_be_met_says_why_in_json(redis, client, address, status, words):
    publish(redis, "cycle")
    Store(redis, 2).save(State())
    response = client.get(f"/api/v1/projects/{address}")
    assert response.status_code == status
    assert words in response.json["error"]
