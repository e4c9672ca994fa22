import pytest
from redis import Redis

from crowdjury.exporters import tables
from crowdjury.live.stored.state import State
from crowdjury.live.stored.store import Store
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
    expected = tables.table(case(name)[1], f"{table}.csv")
    assert page["total"] == len(expected)
    assert rows == expected.astype(object).where(expected.notna(), None).to_dict("records")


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
