"""What a worker does for the dashboard: preview an action, or carry it out and log it."""

import logging
import time
import traceback
from collections.abc import Iterable
from dataclasses import replace

from crowdjury.actions import evaluate
from crowdjury.actions.action import Preview
from crowdjury.actions.project import Item, Observer, Project
from crowdjury.actions.table import EVERY, perform
from crowdjury.errors import UserError
from crowdjury.live.jobs.action_runs import NEW_PROJECT, ActionRun, ActionRuns
from crowdjury.live.jobs.job import worker_settings
from crowdjury.live.stored.store import connect_redis
from crowdjury.settings import Settings

log = logging.getLogger(__name__)


class _Progress(Observer):
    def __init__(self, runs: ActionRuns, run: ActionRun) -> None:
        self.runs, self.run = runs, run

    def track(self, items: Iterable[Item], doing: str, total: int) -> Iterable[Item]:
        told = 0.0
        for done, item in enumerate(items):
            if time.monotonic() - told > 0.5:
                self.run.progress, told = f"{doing}: {done:,} of {total:,}", time.monotonic()
                self.runs.save(self.run)
            yield item
        self.run.progress = ""
        self.runs.save(self.run)


def work_on(run_id: str) -> None:
    """RQ runs this."""
    advance(worker_settings(), run_id)


def advance(settings: Settings, run_id: str) -> None:
    runs = ActionRuns(connect_redis(settings), settings)
    with runs.take(run_id) as run:
        if not run or run.stage not in ("previewing", "queued"):
            return
        previewing = run.stage == "previewing"
        if not previewing:
            run.stage = "running"
            runs.save(run)
        try:
            if settings.read_only:
                raise UserError("The worker has CROWDJURY_READ_ONLY set, so it does nothing for the dashboard.")
            if run.project == NEW_PROJECT:
                _start_evaluation(settings, run, previewing)
            else:
                project = Project.read(settings, run.project, _Progress(runs, run))
                project = replace(project, mirrored=EVERY[run.call.action].reads_mirror)
                (_preview if previewing else _do)(project, run)
        except Exception as error:  # the page must hear of every fault
            run.stage, run.error = "refused" if previewing else "failed", _describe(error)
        runs.save(run)


def _preview(project: Project, run: ActionRun) -> None:
    run.title, run.lines, run.plan = EVERY[run.call.action].preview(project, run.call.given)
    run.stage = "ready"


def _do(project: Project, run: ActionRun) -> None:
    preview = Preview(run.title, run.lines, run.plan)
    run.lines, run.undo, run.link = perform(project, run.call, preview, run.who, run.id)
    log.info("project %d: %s was done from the dashboard", project.id, run.call.action)
    run.stage, run.plan = "done", None


def _start_evaluation(settings: Settings, run: ActionRun, previewing: bool) -> None:
    if previewing:
        (run.title, run.lines, run.plan), run.stage = evaluate.preview_new(settings, run.call.given), "ready"
    else:
        run.made, run.lines = evaluate.do_new(settings, run.plan, run.who, run.id)
        run.stage, run.plan = "done", None


def _describe(error: Exception) -> str:
    if isinstance(error, UserError):
        return str(error)
    # The exception's own text may quote task data, so only its type and place are told.
    log.error("%s at\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return f"An unexpected {type(error).__name__}, which is a fault in crowdjury. The worker's log shows where."
