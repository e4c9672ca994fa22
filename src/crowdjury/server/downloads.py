"""Build a download from the saved result, without holding up the webhooks that share the server's processes."""

import multiprocessing
import threading
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

from redis import Redis
from werkzeug.exceptions import TooManyRequests

from crowdjury.errors import UserError
from crowdjury.exporters.exports import EXPORTS, MANIFEST, ExportOptions, export_bytes
from crowdjury.live.results import load, read
from crowdjury.live.store import Store
from crowdjury.readmodel.result import Result
from crowdjury.readmodel.summary import Summary
from crowdjury.report.offline import render_report
from crowdjury.report.review import Files, training_files

REPORT = "report.html"
DOWNLOADS = (*EXPORTS, REPORT)
# A project with more tasks and answers than this is built in a process of its own, which takes a second to start.
LARGE = 50_000

# Each download holds a whole project in memory: one is built while two wait, and the other threads stay free.
_building, _places = threading.Lock(), threading.BoundedSemaphore(3)
_errors: dict[int, tuple[Summary, Files]] = {}  # by project: an open page asks again every few seconds


class Order(NamedTuple):
    name: str
    options: ExportOptions
    title: str
    task_address: str  # in Label Studio, less the task's id


def prepare(store: Store, redis_address: str, order: Order) -> bytes:
    with read(store) as result:
        rows = result.summary.tasks + result.size("answers") if result else 0
    if not _places.acquire(blocking=False):
        raise TooManyRequests("Other downloads are being prepared. Try again when they have finished.")
    try:
        with _building:
            if rows <= LARGE:
                return _build(store, order)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as apart:
                return apart.submit(_build_apart, redis_address, store.project, order).result()
    finally:
        _places.release()


def file_errors(project: int, result: Result) -> Files | None:
    """Of the training files with the default settings.

    This reads the whole project, which pages otherwise never do. So a large one gets none, nor does a mere claim.
    """
    if not result.summary.review.error.measured or result.summary.tasks + result.size("answers") > LARGE:
        return None
    if _errors.get(project, (None,))[0] != result.summary:
        judgement = result.judgement()
        _errors[project] = result.summary, training_files(export_bytes(judgement, MANIFEST), judgement.warnings)
    return _errors[project][1]


def _build_apart(redis_address: str, project: int, order: Order) -> bytes:
    return _build(Store(Redis.from_url(redis_address, socket_timeout=60), project), order)


def _build(store: Store, order: Order) -> bytes:
    if (judgement := load(store)) is None:
        raise UserError("Nothing has been judged yet. Try again shortly.")
    if order.name == REPORT:
        return render_report(judgement, order.title, lambda task: f"{order.task_address}{task}").encode()
    return export_bytes(judgement, order.name, order.options)
