"""Notice open tasks that somebody was served and then abandoned, and give them a spare slot.

Being served a task holds one of its slots for 24 hours, and the API does not show who holds what. Each person
holds one such lock, so they only matter once few tasks are left: until then, everybody has other work.
"""

from collections.abc import Mapping, Sequence

from crowdjury.model.tasks import Id, Task

LAST_TASKS = 50
MOST_SPARE_SLOTS = 3

Waiting = dict[int, tuple[int, float]]  # task -> how many annotations it had, and since when


def still_waiting(waiting: Waiting, tasks: Sequence[Task]) -> Waiting:
    """The tasks that have had no annotation since they began to wait."""
    counts = {task.id: len(task.annotations) for task in tasks if task.id in waiting}
    return {task: entry for task, entry in waiting.items() if counts.get(task) == entry[0]}


def start_waiting(waiting: Waiting, tasks: Sequence[Task], wanted: Mapping[Id, int], now: float) -> Waiting:
    open_tasks = [task for task in tasks if wanted.get(task.id)]
    team = {annotation.worker for task in tasks for annotation in task.annotations}
    if not team or len(open_tasks) > max(LAST_TASKS, 2 * len(team)):
        return waiting
    return {int(task.id): (len(task.annotations), now) for task in open_tasks} | waiting


def spare_slots(waiting: Waiting, now: float, patience: float) -> dict[Id, int]:
    """One more slot for each `patience` that a task has waited."""
    spare = {task: min(int((now - since) / patience), MOST_SPARE_SLOTS) for task, (_, since) in waiting.items()}
    return {task: slots for task, slots in sorted(spare.items()) if slots > 0}
