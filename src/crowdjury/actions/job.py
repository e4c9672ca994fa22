"""What a worker does for the dashboard: preview an order, or carry it out and log it."""

import logging
import time
import traceback
from collections.abc import Iterable
from dataclasses import replace

from crowdjury.actions.desk import EVERY
from crowdjury.actions.project import Item, Observer, Project
from crowdjury.errors import UserError
from crowdjury.live.jobs.job import worker_settings
from crowdjury.live.jobs.orders import Order, Orders
from crowdjury.live.stored.store import connect_redis
from crowdjury.settings import Settings

log = logging.getLogger(__name__)


class _Progress(Observer):
    def __init__(self, orders: Orders, order: Order) -> None:
        self.orders, self.order = orders, order

    def track(self, items: Iterable[Item], doing: str, total: int) -> Iterable[Item]:
        told = 0.0
        for done, item in enumerate(items):
            if time.monotonic() - told > 0.5:
                self.order.progress, told = f"{doing}: {done:,} of {total:,}", time.monotonic()
                self.orders.save(self.order)
            yield item
        self.order.progress = ""
        self.orders.save(self.order)


def work_on(order_id: str) -> None:
    """RQ runs this."""
    advance(worker_settings(), order_id)


def advance(settings: Settings, order_id: str) -> None:
    orders = Orders(connect_redis(settings), settings)
    with orders.take(order_id) as order:
        if not order or order.stage not in ("previewing", "queued"):
            return
        previewing = order.stage == "previewing"
        if not previewing:
            order.stage = "running"
            orders.save(order)
        try:
            if settings.read_only:
                raise UserError("The worker has CROWDJURY_READ_ONLY set, so it does nothing for the dashboard.")
            project = Project.read(settings, order.project, _Progress(orders, order))
            project = replace(project, mirrored=EVERY[order.call.action].reads_mirror)
            (_preview if previewing else _do)(project, order)
        except Exception as error:  # the page must hear of every fault
            order.stage, order.error = "refused" if previewing else "failed", _describe(error)
        orders.save(order)


def _preview(project: Project, order: Order) -> None:
    order.title, order.lines, order.plan = EVERY[order.call.action].preview(project, order.call.given)
    order.stage = "ready"


def _do(project: Project, order: Order) -> None:
    do = EVERY[order.call.action].do
    assert do, "only an action with a deed has a plan to confirm"
    try:
        with project.turn() as project:
            order.lines, order.undo, order.link = do(project, order.plan)
            try:
                project.read_again().log(order.who, order.title, order.undo, order.id)
            except UserError as error:
                order.lines.append(f"It is done, but is missing from the log. {error}")
    finally:
        project.tell_workers()
    log.info("project %d: %s was done from the dashboard", project.id, order.call.action)
    order.stage, order.plan = "done", None


def _describe(error: Exception) -> str:
    if isinstance(error, UserError):
        return str(error)
    # The exception's own text may quote task data, so only its type and place are told.
    log.error("%s at\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return f"An unexpected {type(error).__name__}, which is a fault in crowdjury. The worker's log shows where."
