"""nginx speaks HTTP/1.0 to a server unless told otherwise, and there only the length marks the end of a download."""

import pytest
from redis import Redis

from crowdjury.errors import UserError
from crowdjury.exporters.exports import export_bytes
from crowdjury.server import downloads
from crowdjury.settings import Settings
from kit.dashboard import logged_in
from kit.page_cases import case, publish

pytestmark = pytest.mark.slow


@pytest.fixture
def download(redis_url):
    publish(Redis.from_url(redis_url), "labels")
    client = logged_in(Settings(redis_url=redis_url))
    return lambda name: client.get(f"/projects/1/downloads/{name}", environ_overrides={"SERVER_PROTOCOL": "HTTP/1.0"})


@pytest.mark.parametrize("name", ["tasks.csv", "labels.jsonl"])
def test_a_download_states_its_length(download, name):
    expected = export_bytes(case("labels")[1], name)
    with download(name) as response:
        assert (response.content_length, response.data) == (len(expected), expected)


def test_a_fault_after_the_first_rows_is_an_error_and_keeps_no_place(download, monkeypatch):
    real = downloads._parts

    def failing(result, name):
        yield from real(result, name)
        raise UserError("The tasks have gone.")

    monkeypatch.setattr(downloads, "_parts", failing)
    assert [download("tasks.csv").status_code for _ in range(4)] == [409] * 4
