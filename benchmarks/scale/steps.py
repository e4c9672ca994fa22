"""The steps of the benchmark, each for a process of its own. Label Studio takes no part: the tasks are simulated."""

import resource
import statistics
import time
from typing import Any

from msgspec.structs import replace
from redis import Redis

from benchmarks.live import projects
from crowdjury import kinds
from crowdjury.labelstudio.client import Counts, Person
from crowdjury.labelstudio.record_store import RecordStore
from crowdjury.labelstudio.tasks import read_task
from crowdjury.live.jobs.queue import ProjectQueue
from crowdjury.live.stored.state import State
from crowdjury.live.stored.store import STEP, Store
from crowdjury.live.syncing.full_fit import FullFit
from crowdjury.live.syncing.inputs import JobInputs
from crowdjury.live.syncing.mirror import Mirror
from crowdjury.live.syncing.sync import Sync
from crowdjury.model.tasks import Prediction, Task
from crowdjury.settings import Settings
from kit.memory_studio import MemoryStudio

PROJECT, TEAM, VOTES = 1, range(1, 9), 15
COUNTS = ("task_number", "finished_task_number", "total_annotations_number", "skipped_annotations_number")


class Window(MemoryStudio):
    """A Label Studio that holds a few of the mirror's tasks, and counts the others."""

    def __init__(self, tasks: list[Task], state: State) -> None:
        super().__init__(tasks)
        self.details["label_config"], self.others = projects.CONFIG, [0] * 5
        self.others = [whole - own for whole, own in zip(state.mirror.tally, self.counts(PROJECT), strict=True)]

    def project(self, project: int) -> dict[str, Any]:
        own = super().project(project)
        names = (*COUNTS, "total_predictions_number")
        return own | {name: own[name] + more for name, more in zip(names, self.others, strict=True)}

    def people(self) -> list[Person]:
        return [Person(number, f"annotator-{number}", f"annotator-{number}@example.com", "") for number in TEAM]


def fill(redis_url: str, size: int) -> None:
    """A mirror of tasks with three votes each, and with all that a first fit would write to them."""
    store, state = Store(Redis.from_url(redis_url), PROJECT), State()
    Sync(Settings(), Window([], state), store, state, ProjectQueue(store.redis, PROJECT)).run()
    mirror = Mirror(Window([], state), store, state)
    for start in range(0, size, STEP):
        mirror.put(_task(number, 3) for number in range(start, min(start + STEP, size)))
    for _ in range(2):  # the second fit knows the first one's statuses
        edits = _fit(store, state, large=False)[0].edits
        while batch := edits[-STEP:]:
            del edits[-STEP:]
            mirror.put((_written(edit) for edit in batch), written=True)


def full_fit(redis_url: str, small_project: int) -> dict[str, float]:
    """All that a full fit does, when no prediction has to change."""
    kinds.every()  # a worker has loaded them before its first job
    store, began = Store(Redis.from_url(redis_url), PROJECT), time.process_time()
    state = store.state()
    fit, sync = _fit(store, state, large=Counts(*state.mirror.tally).tasks > small_project)
    assert fit.write(fit.inputs, sync.writer, lambda _: True) and not sync.writer.written
    store.save(fit.inputs.state)
    return {"seconds": time.process_time() - began, "mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}


def vote(redis_url: str, small_project: int) -> float:
    """The median CPU time of the job that judges one new vote, Redis's own time included."""
    store = Store(Redis.from_url(redis_url), PROJECT)
    size = store.state().mirror.tally[0]
    ids = range(1, size + 1, size // 200)
    fresh = [task for task in store.tasks(ids) if len(task.annotations) == 3][:VOTES]
    studio, settings, costs = Window(fresh, store.state()), Settings(small_project=small_project), []
    studio.tasks |= {} if size > small_project else {task.id: task for task in store.tasks()}
    studio.others = studio.others if size > small_project else [0] * 5
    for task in fresh:
        now = studio.tasks[task.id]
        voted = _task(int(task.id) - 1, 4).annotations
        studio.put(replace(now, annotations=voted, total_annotations=4))
        began, state = _cpu(store.redis), store.state()
        Sync(settings, studio, store, state, ProjectQueue(store.redis, PROJECT)).run()
        store.save(state)
        costs.append(_cpu(store.redis) - began)
        assert studio.tasks[task.id].ours != now.ours, "the vote was not judged"
    return statistics.median(costs)


def _fit(store: Store, state: State, large: bool) -> tuple[FullFit, Sync]:
    studio, settings = Window([], state), Settings()
    sync = Sync(settings, studio, store, state, ProjectQueue(store.redis, PROJECT))
    record = RecordStore(settings, studio, studio.details).read()
    inputs = JobInputs(studio.project(PROJECT), sync._policy(), record, None, state, settings.abandoned_after)
    return FullFit(inputs, store, large), sync


def _task(number: int, votes: int) -> Task:
    raw = projects.task(number, votes, TEAM)
    for at, row in enumerate(raw["annotations"]):
        row |= {"id": 4 * number + at, "updated_at": "2026-01-31T12:00:00.000000Z", "lead_time": 4.217}
    return read_task(raw | {"id": number + 1, "overlap": 3, "is_labeled": True, "total_annotations": votes})


def _written(edit: Any) -> Task:
    ours = (Prediction.of(edit.task.id, edit.write.score, edit.write.result),) if edit.write else edit.task.ours
    return replace(edit.task, ours=ours, **(edit.slots._asdict() if edit.slots else {}))


def _cpu(redis: Any) -> float:
    used = redis.info("cpu")
    return time.process_time() + used["used_cpu_sys"] + used["used_cpu_user"]
