"""Versions, editions and web servers that our Label Studio cannot be made into. A stand-in gives their replies."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from crowdjury.errors import UserError
from crowdjury.labelstudio.client import CLOCK_MARGIN, Counts, LabelStudio
from crowdjury.labelstudio.http import LabelStudioError
from crowdjury.labelstudio.versions import check_version
from crowdjury.settings import Settings


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        replies = self.server.replies.get(self.path.partition("?")[0], [(404, "<h1>Not found</h1>")])
        status, body = replies.pop(0) if len(replies) > 1 else replies[0]
        self.send_response_only(status)
        if self.server.date:
            self.send_header("Date", self.server.date)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    do_POST = do_GET


@pytest.fixture
def serve():
    """Gives a client. Each path's replies come in turn, and the last one repeats."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

        def client(replies, date="Thu, 01 Jan 2026 00:00:00 GMT", **settings):
            server.replies, server.date = replies, date
            url = f"http://127.0.0.1:{server.server_port}"
            return LabelStudio(Settings(label_studio_url=url, label_studio_api_key="token", **settings))

        yield client
        server.shutdown()


NO_TASKS = {"/api/tasks/": [(200, {"total": 0, "tasks": []})]}


def test_the_cursor_follows_label_studios_clock(serve):
    assert next(serve(NO_TASKS).pages(7)).asked_at == pytest.approx(1767225600, abs=30)


@pytest.mark.parametrize("date", [None, "soon"])
def test_without_a_date_header_the_cursor_is_ours_with_a_margin(date, serve):
    before = time.time()
    assert before - CLOCK_MARGIN - 1 < next(serve(NO_TASKS, date).pages(7)).asked_at <= time.time() - CLOCK_MARGIN


@pytest.mark.parametrize("missing", ["<h1>Not found</h1>", {"detail": "Not found."}])
def test_without_the_counts_endpoint_the_project_gives_the_counts(missing, serve):
    project = {
        "task_number": 5,
        "finished_task_number": 4,
        "total_annotations_number": 3,
        "skipped_annotations_number": 2,
        "total_predictions_number": 1,
    }
    client = serve({"/api/projects/counts/": [(404, missing)], "/api/projects/7/": [(200, project)]})
    assert client.counts(7) == client.counts(7) == Counts(5, 4, 3, 2, 1)
    assert client.reads == 3


@pytest.mark.parametrize(
    ("body", "blocked", "advice"),
    [
        ({"detail": "You do not have permission to perform this action."}, False, "an Administrator's"),
        ("<h1>Forbidden</h1>", False, "A proxy"),
        ({"detail": "The provided URL was not valid."}, True, "403"),
        ({"detail": "URL resolves to a reserved network address (block: 127.0.0.0/8)"}, True, "403"),
    ],
)
def test_a_403_for_a_role_is_told_from_one_for_an_address(body, blocked, advice, serve):
    with pytest.raises(LabelStudioError, match=advice) as caught:
        serve({"/api/ml/": [(403, body)]}).call("POST", "/api/ml/", {})
    assert caught.value.blocked_address == blocked


def importing(*statuses):
    outcomes = [(200, {"status": status, "task_ids": [4, 5] * (status == "completed")}) for status in statuses]
    return {"/api/projects/7/import": [(201, {"import": 3})], "/api/projects/7/imports/3/": outcomes}


def test_an_import_in_the_background_is_waited_for(serve):
    assert serve(importing("in_progress", "completed")).import_tasks(7, [{}]) == [4, 5]


@pytest.mark.parametrize(("status", "message"), [("failed", "import failed"), ("created", "has not finished")])
def test_an_import_that_fails_or_never_ends_says_so(status, message, serve):
    with pytest.raises(UserError, match=f"{message}.*/api/projects/7/imports/3/"):
        serve(importing(status), timeout=1).import_tasks(7, [{}])


@pytest.mark.parametrize(
    ("about", "tested", "words"),
    [
        ({"release": "1.23.2", "edition": "Community"}, True, "Label Studio Community 1.23.2."),
        ({"release": "1.13.1"}, True, "Label Studio Community 1.13.1."),
        ({"release": "1.100.0.dev0"}, False, "untested"),
        ({"release": "2.26.0", "edition": "Enterprise"}, False, "Enterprise 2.26.0. That is untested"),
        ({"release": "1.20.0", "label-studio-enterprise-backend": {}}, False, "an Owner's"),
        ({"release": None}, False, "does not tell its version"),
        ("<h1>Log in</h1>", False, "does not tell its version"),
    ],
)
def test_the_version_and_edition_are_named(about, tested, words, serve):
    support = check_version(serve({"/api/version/": [(200, about)]}))
    assert support.tested == tested
    assert words in support.text


def test_a_version_that_is_too_old_is_refused(serve):
    with pytest.raises(UserError, match=r"Community 1\.9\.2 is too old"):
        check_version(serve({"/api/version/": [(200, {"release": "1.9.2"})]}))
