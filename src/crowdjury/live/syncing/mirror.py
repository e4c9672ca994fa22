"""Keep the mirror, our copy in Redis of a project's tasks, up to date, reading as little as is safe."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from msgspec.structs import replace

from crowdjury.labelstudio.client import Counts, LabelStudio
from crowdjury.labelstudio.tasks import MODEL_VERSION, read_models, read_prediction
from crowdjury.live.stored.state import MirrorState, State
from crowdjury.live.stored.store import Store
from crowdjury.model.tasks import Id, Prediction, Task

log = logging.getLogger(__name__)

# Label Studio sets `updated_at` before a write commits, so a change can appear with a time that we have read past.
LOOK_BACK = 10.0
# Counts that differ from the mirror's for less than this may be just a vote in flight.
DRIFT_PATIENCE = 1.5


class Mirror:
    def __init__(self, client: LabelStudio, store: Store, state: State) -> None:
        self.client, self.store, self.state = client, store, state
        self.tasks_read = 0

    @property
    def position(self) -> MirrorState:
        return self.state.mirror

    @property
    def tally(self) -> Counts:
        return Counts(*self.position.tally)

    def start_full_read(self) -> None:
        """Read every task again. Judging waits for it."""
        self.position.full_read_after, self.position.full_read_is_routine = 0, False

    def check_every(self, seconds: float) -> None:
        """Start a routine full read if one is due. We believe the mirror to be right, so judging goes on meanwhile."""
        if self.position.full_read_after is None and time.time() - self.position.full_read_at > seconds:
            self.position.full_read_after, self.position.full_read_is_routine = 0, True

    def catch_up(self, counts: Counts, deadline: float) -> bool:
        """False when a long read is still under way. `counts` were taken just before."""
        if not self.position.full_read_is_routine and not self.continue_full_read(
            counts, lambda: time.monotonic() > deadline
        ):
            return False
        if not self._read_changes(deadline):
            return False
        if counts != self.tally:
            return self._find_missed_changes(counts)
        self.position.drift = []
        return True

    def put(self, tasks: Iterable[Task] = (), deleted: Iterable[Id] = (), *, written: bool = False) -> None:
        """Record tasks as Label Studio now has them. What we have just `written` to them needs no judging."""
        tasks, deleted = list(tasks), list(deleted)
        before = {task.id: task for task in self.store.tasks([*(task.id for task in tasks), *deleted])}
        changed = [task for task in tasks if before.get(task.id) != task]
        gone = [task for task in deleted if task in before]
        replaced = [before[task] for task in (*(task.id for task in changed), *gone) if task in before]
        tally = [now + new - old for now, new, old in zip(self.tally, _count(changed), _count(replaced), strict=True)]
        to_judge = [
            task.id
            for task in changed
            if not written or _without_our_writes(task) != _without_our_writes(before.get(task.id))
        ]
        self._save(tally, changed, gone, [*to_judge, *gone])

    def note_changed(self, tasks: Sequence[Id]) -> None:
        """Have these judged again."""
        self._save(self.position.tally, [], [], tasks)

    def _save(self, tally: list[int], changed: list[Task], gone: list[Id], to_judge: Sequence[Id]) -> None:
        position = replace(self.position, tally=tally)
        if to_judge:  # later than the last change, even if this worker's clock is behind another's
            position.stale, position.changed_at = True, max(time.time(), position.changed_at + 1e-3)
        self.store.save(replace(self.state, mirror=position), changed, gone, to_judge)
        self.position.tally, self.position.stale, self.position.changed_at = tally, position.stale, position.changed_at

    def read_predictions(self, *, written: bool = False) -> None:
        """Bulk imports and Data Manager deletions of predictions leave `updated_at` alone, and give no ids."""
        ours: dict[Id, list[Prediction]] = defaultdict(list)
        others: dict[Id, list[Any]] = defaultdict(list)
        for raw in self.client.call("GET", "/api/predictions/", project=self.store.project):
            if raw["model_version"] == MODEL_VERSION:
                ours[raw["task"]].append(read_prediction(raw))
            else:
                others[raw["task"]].append(raw)
        tasks = (
            replace(
                task,
                ours=tuple(sorted(ours[task.id], key=lambda kept: kept.id)),
                other_predictions=len(others[task.id]),
                models=read_models(others[task.id]),
            )
            for task in self.store.tasks()
        )
        self.put(tasks, written=written)

    def continue_full_read(self, counts: Counts, must_stop: Callable[[], bool]) -> bool:
        """By a page or more. True when none is under way any longer."""
        position, after = self.position, self.position.full_read_after
        if after is None:
            return True
        known = sorted(self.store.task_ids())
        for page in self.client.pages(self.store.project, after=after):
            if not after:
                position.full_read_at = time.time()
                if not position.full_read_is_routine:
                    position.cursor, position.unread_changes = page.asked_at, None
            last = int(page.tasks[-1].id) if page.remaining else None
            seen = {task.id for task in page.tasks}
            self.put(page.tasks, [task for task in known if after < task <= (last or task) and task not in seen])
            self.tasks_read += len(page.tasks)
            position.full_read_after = last
            if last is None:
                break
            after = last
            message = f"read {max(counts.tasks - page.remaining, 0):,} of {counts.tasks:,} tasks"
            log.info("project %d: %s", self.store.project, message)
            if not position.full_read_is_routine:
                self.state.health.progress = message
            if must_stop():
                return False
        return True

    def _read_changes(self, deadline: float) -> bool:
        position = self.position
        after, next_cursor = position.unread_changes or (0, 0)
        for page in self.client.pages(self.store.project, after=after, since=position.cursor - LOOK_BACK):
            next_cursor = next_cursor or page.asked_at
            self.put(page.tasks)
            self.tasks_read += len(page.tasks)
            if page.remaining and time.monotonic() > deadline:
                position.unread_changes = (int(page.tasks[-1].id), next_cursor)
                self.state.health.progress = f"{page.remaining:,} changed tasks still to read"
                return False
        position.cursor, position.unread_changes = next_cursor, None
        return True

    def _find_missed_changes(self, counts: Counts) -> bool:
        """Find the changes that leave `updated_at` alone: deleted tasks, bulk predictions, a slow import."""
        project, position = self.store.project, self.position
        after = self.client.counts(project)
        if after.tasks < self.tally.tasks:
            present = {task.id for page in self.client.pages(project, ids_only=True) for task in page.tasks}
            self.put(deleted=self.store.task_ids() - present)
        if after.predictions != self.tally.predictions:
            self.read_predictions()
        # A count that moved during the read proves nothing.
        drift = [a - mine if a == b else 0 for a, b, mine in zip(after, counts, self.tally, strict=True)]
        if not any(drift) or drift != position.drift:
            position.drift, position.drift_since = drift if any(drift) else [], time.time()
        elif time.time() - position.drift_since > DRIFT_PATIENCE and position.full_read_at < position.drift_since:
            self.start_full_read()
            return False
        return True


def _without_our_writes(task: Task | None) -> Task | None:
    return task and replace(task, ours=(), overlap=0, is_labeled=False, total_annotations=0)


def _count(tasks: list[Task]) -> Counts:
    skipped = sum(annotation.skipped for task in tasks for annotation in task.annotations)
    return Counts(
        tasks=len(tasks),
        finished=sum(task.is_labeled for task in tasks),
        submitted=sum(len(task.annotations) for task in tasks) - skipped,
        skipped=skipped,
        predictions=sum(len(task.ours) + task.other_predictions for task in tasks),
    )
