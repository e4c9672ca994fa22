"""Send a download from the saved result, without holding up the pages and webhooks that share the server's processes.

A table is streamed. The other files are built whole, because their first line depends on every task: a JSON Lines
file starts with an example of each shape of record, preferences merge tasks, and the rest sum up the project.
"""

import json
import multiprocessing
import tempfile
import threading
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from itertools import chain
from typing import IO, Any, NamedTuple

import pandas as pd
from redis import Redis
from werkzeug.exceptions import NotFound, TooManyRequests
from werkzeug.wsgi import ClosingIterator

from crowdjury.errors import UserError
from crowdjury.exporters import tables
from crowdjury.exporters.exports import EXPORTS, MANIFEST, TABLES, ExportOptions, export_bytes
from crowdjury.exporters.folder import REPORT
from crowdjury.kinds.media import Media
from crowdjury.live.jobs.queue import live_workers, queue_media
from crowdjury.live.stored.media import SharedMedia, still_wanted, want
from crowdjury.live.stored.results import head, load, read, snapshot
from crowdjury.live.stored.store import Store
from crowdjury.readmodel.result import Result
from crowdjury.readmodel.summary import Summary
from crowdjury.report.feedback import Feedback
from crowdjury.report.offline import render_report

DOWNLOADS = (*EXPORTS, REPORT)
NOT_JUDGED = "Nothing has been judged yet. Try again shortly."
PIECE = 5000  # rows of a table
# A project with more tasks and answers than this is built in a process of its own, which takes a second to start.
LARGE = 50_000
PATIENCE = 45  # seconds, for a worker to read files from Label Studio. Proxies tend to give up after 60.

# Each download holds a thread and a copy of the result, and one that is built whole holds all the tasks too.
_places, _building = threading.BoundedSemaphore(3), threading.Lock()
# By project, with what it was made from: an open page asks again every few seconds.
_manifests: dict[int, tuple[tuple[Summary, ExportOptions], dict[str, Any]]] = {}

# An annotation's other answers are repeated in its row for each question.
_OTHERS = "row IN (SELECT min(row) FROM answers WHERE others != '' GROUP BY annotation)"


class Download(NamedTuple):
    name: str
    options: ExportOptions
    title: str
    task_address: str  # in Label Studio, less the task's id


def send(store: Store, redis_address: str, download: Download) -> ClosingIterator:
    """The file in pieces. A refusal is raised here, before anything is sent; a later fault breaks the transfer off."""
    pieces = _pieces(store, redis_address, download)
    return ClosingIterator(chain([next(pieces)], pieces), pieces.close)


def gathered(pieces: ClosingIterator) -> tuple[IO[bytes], int]:
    """All the pieces in a temporary file, and its length.

    HTTP/1.0, which nginx speaks to us by default, marks no end. Only the length shows that a transfer broke off.
    """
    with closing(pieces), ExitStack() as on_failure:
        file = on_failure.enter_context(tempfile.TemporaryFile())
        file.writelines(pieces)
        length = file.tell()
        file.seek(0)
        on_failure.pop_all()
    return file, length


def described(store: Store, options: ExportOptions) -> tuple[dict[str, Any] | None, int]:
    """The manifest of the files with these options, or else how many of Label Studio's files a worker has yet to read.

    This reads the whole project, which pages otherwise never do. So a large one has no manifest.
    """
    with read(store) as result:
        if result is None or _is_large(result):
            return None, 0
        key = result.summary, options
    if (known := _manifests.get(store.project)) and known[0] == key:
        return known[1], 0
    if (judgement := load(store)) is None:
        return None, 0
    media = SharedMedia(store)
    manifest = json.loads(export_bytes(judgement, MANIFEST, replace(options, media=media)))
    if media.missing:
        _ask_for(store, media.missing)
        return None, len(media.missing)
    _manifests[store.project] = key, manifest
    return manifest, 0


def feedback_file(store: Store, title: str, worker: str) -> tuple[str, bytes]:
    """One annotator's feedback: the file's name, and its content."""
    with _place(), ExitStack() as copies:
        copies.enter_context(closing((result := snapshot(store)).database))
        if earlier := _lender(store) if result.summary.practice.scores else None:
            copies.enter_context(closing(earlier.database))
        feedback = Feedback(result, title, earlier)
        if (person := next((each for each in feedback.people if str(each) == worker), None)) is None:
            raise NotFound(f"Annotator {worker[:40]} has neither voted nor practised here, so they have no feedback.")
        return feedback.file_name(person), _with_media(store, "feedback", lambda media: feedback.page(person, media))


def _lender(store: Store) -> Result | None:
    """The project that may have lent tasks to this one's practice, while it is still judged."""
    if not ((state := store.state()) and (known := state.project.record.earlier_projects)):
        return None
    theirs = (earlier := Store(store.redis, known[0].id)).state()
    return snapshot(earlier) if theirs and theirs.project.origin == known[0].created_at and head(earlier) else None


def _pieces(store: Store, redis_address: str, download: Download) -> Generator[bytes, None, None]:
    with _place():
        yield from _table(store, download.name) if download.name in TABLES else [_whole(store, redis_address, download)]


@contextmanager
def _place() -> Iterator[None]:
    if not _places.acquire(blocking=False):
        raise TooManyRequests("Other downloads are under way. Try again when they have finished.")
    try:
        yield
    finally:
        _places.release()


def _table(store: Store, name: str) -> Iterator[bytes]:
    """The header goes out first, because copying the result takes longer than a page."""
    with read(store) as shared:
        if shared is None:
            raise UserError(NOT_JUDGED)
        header = tables.csv_header(tables.table(shared.judgement("tasks"), name, shared.head.fields))
    del shared  # a save may replace it, and then it must not be kept alive
    yield header
    with closing((own := snapshot(store)).database):
        for part in _parts(own, name):
            if tables.csv_header(part) != header:
                raise UserError("The table's columns have just changed. Try again.")
            yield tables.csv_rows(part)


def _parts(result: Result, name: str) -> Iterator[pd.DataFrame]:
    """The exported table, a PIECE at a time."""
    blank = result.judgement("tasks")  # it has no rows
    blank = replace(blank, names=dict(result.sql("SELECT worker, name FROM names")))
    yield (first := tables.table(blank, name, result.head.fields))
    if name == tables.MODELS:  # which is all in the summary
        return
    source, where = ("answers", _OTHERS) if name == tables.OTHERS else (name.removesuffix(".csv"), "TRUE")
    columns = first.columns if source == "tasks" else result.head.types[source]  # most of the tasks' are not exported
    for frame in result.frames(source, columns, where, PIECE):
        data = result.data(frame["task"].tolist()) if source == "tasks" else {}
        yield tables.table(replace(blank, data=data, **{source: frame}), name, result.head.fields)


def _whole(store: Store, redis_address: str, download: Download) -> bytes:
    with read(store) as result:
        large = result and _is_large(result)
    with _building:
        if not large:
            return _build(store, download)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as apart:
            return apart.submit(_build_apart, redis_address, store.project, download).result()


def _is_large(result: Result) -> bool:
    return result.summary.tasks + result.size("answers") > LARGE


def _build_apart(redis_address: str, project: int, download: Download) -> bytes:
    return _build(Store(Redis.from_url(redis_address, socket_timeout=60), project), download)


def _build(store: Store, download: Download) -> bytes:
    if (judgement := load(store)) is None:
        raise UserError(NOT_JUDGED)
    name, options = MANIFEST if download.name == REPORT else download.name, download.options
    content = _with_media(store, "export", lambda media: export_bytes(judgement, name, replace(options, media=media)))
    if download.name == REPORT:
        return render_report(judgement, download.title, lambda task: f"{download.task_address}{task}", content).encode()
    return content


def _with_media(store: Store, command: str, build: Callable[[Media], bytes]) -> bytes:
    """A file is whole or refused. Only building it shows which of Label Studio's files it takes."""
    deadline = time.monotonic() + PATIENCE
    while True:
        media = SharedMedia(store)
        content = build(media)
        if not media.missing:
            return content
        _ask_for(store, media.missing)
        while left := still_wanted(store):
            if not (running := live_workers(store.redis)) or time.monotonic() > deadline:
                then = "Try again in a minute." if running else "No worker is running: start `crowdjury worker`."
                raise UserError(
                    f"This download needs texts or images from Label Studio, and {left:,} are not read yet. {then} "
                    f"`crowdjury {command} {store.project} --out DIR` reads them itself."
                )
            time.sleep(0.2)


def _ask_for(store: Store, missing: set[str]) -> None:
    want(store, missing)
    queue_media(store.redis, store.project)
