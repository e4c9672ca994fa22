"""Note each task's overlap before `connect`, and work out what `disconnect` must put back."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any

from msgspec import Struct

from crowdjury.model.tasks import Id, Task


class Overlaps(Struct, frozen=True):
    maximum: int  # the project's maximum_annotations at the time
    cohort: int  # and its overlap_cohort_percentage
    last_task: int
    # Neighbours are mostly alike, so only the first task of each run is noted:
    # its id, its overlap, and whether it was finished with fewer people than that.
    runs: list[tuple[int, int, bool]]

    def fit(self, settings: Mapping[str, Any]) -> bool:
        """Whether these are the overlaps that go with the project's `settings`."""
        return (self.maximum, self.cohort) == _overlap_settings(settings)


def note_overlaps(tasks: Sequence[Task], settings: Mapping[str, Any]) -> Overlaps:
    """`tasks` are in order of id."""
    runs: list[tuple[int, int, bool]] = []
    for task in tasks:
        state = (task.overlap, task.is_labeled and _people(task, settings) < task.overlap)
        if not runs or runs[-1][1:] != state:
            runs.append((int(task.id), *state))
    return Overlaps(*_overlap_settings(settings), int(tasks[-1].id) if tasks else 0, runs)


def restored_overlaps(
    tasks: Sequence[Task], noted: Overlaps | None, settings: Mapping[str, Any], connected_at: str
) -> dict[Id, tuple[int, bool]]:
    """Each task's overlap, and whether it is finished, under the project's own `settings`."""
    states: dict[Id, tuple[int, bool]] = {}
    if noted and noted.fit(settings):
        for task in tasks:
            if (run := bisect_right(noted.runs, int(task.id), key=itemgetter(0))) and int(task.id) <= noted.last_task:
                states[task.id] = noted.runs[run - 1][1:]

    # Of the other tasks, the cohort gets the full overlap. Votes from before `connect` show best who was in it.
    maximum, cohort = _overlap_settings(settings)
    others = sorted(
        (task for task in tasks if task.id not in states),
        key=lambda task: (-sum(vote.stamp < connected_at for vote in task.submitted), -len(task.submitted)),
    )
    size = int(len(others) * cohort / 100 + 0.5)  # as Label Studio rounds it
    states |= {task.id: (maximum if place < size else 1, False) for place, task in enumerate(others)}
    return {
        task.id: (overlap, finished_early or _people(task, settings) >= overlap)
        for task in tasks
        for overlap, finished_early in [states[task.id]]
    }


def _overlap_settings(settings: Mapping[str, Any]) -> tuple[int, int]:
    return settings["maximum_annotations"], settings["overlap_cohort_percentage"]


def _people(task: Task, settings: Mapping[str, Any]) -> int:
    """Those whom Label Studio counts towards finishing the task."""
    counted = task.annotations if settings["skip_queue"] == "IGNORE_SKIPPED" else task.submitted
    return len({annotation.worker for annotation in counted})
