"""Read the projects of copies, keep them up to date, and open and close the copies of tasks that are asked again."""

import time
from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from crowdjury.labelstudio.client import LabelStudio
from crowdjury.labelstudio.copies import AGAIN, PRACTICE, CopyProject, add_copies, copy_config, mend_settings
from crowdjury.labelstudio.record import Copies, Record
from crowdjury.live.judgement.again import asked_again, with_new_answers
from crowdjury.live.stored.store import Store
from crowdjury.live.syncing.inputs import JobInputs
from crowdjury.live.syncing.mirror import LOOK_BACK
from crowdjury.live.syncing.plan import Slots, slots_for
from crowdjury.model.tasks import Id, Task

BATCH = 200  # copies in one import
KEPT_SECONDS = 3600  # from one full read of the copies to the next


class _Read(msgspec.Struct):
    settings: list[Any]  # of the project. A new `maximum_annotations` changes every task, and moves no stamp
    cursor: float = 0  # by Label Studio's clock
    at: float = 0  # of the last full read
    tasks: dict[Any, Task] = {}


def read_changed(client: LabelStudio, store: Store, details: Mapping[str, Any]) -> list[Task]:
    """All tasks of a project of copies. There may be thousands, so Redis keeps them, and only changes are read."""
    key = store.key(f"copies:{details['id']}")
    settings = [details[name] for name in ("created_at", "maximum_annotations", "overlap_cohort_percentage")]
    saved: Any = store.redis.get(key)
    last = msgspec.msgpack.decode(saved, type=_Read) if saved else _Read([])
    if last.settings == settings and time.time() - last.at < KEPT_SECONDS:
        pages = list(client.pages(details["id"], since=last.cursor - LOOK_BACK, meta_as_data=True))
        last.tasks |= {task.id: task for page in pages for task in page.tasks}
    else:
        pages = []
    if not pages or len(last.tasks) != (details["task_number"] or 0):  # a deleted task moves no stamp either
        pages = list(client.pages(details["id"], meta_as_data=True))
        last = _Read(settings, at=time.time(), tasks={task.id: task for page in pages for task in page.tasks})
    last.cursor = pages[0].asked_at
    store.redis.set(key, msgspec.msgpack.encode(last), ex=KEPT_SECONDS)
    return [last.tasks[number] for number in sorted(last.tasks)]


def copy_slots(record: Record, wanted: Mapping[Id, int]) -> dict[str, tuple[int, int]]:
    """For `JudgingState.copy_slots`, from the slots that each task wants."""
    return {
        asked.code: (len(record.copies[AGAIN.name].answers.get(asked.code, ())), wanted[task])
        for task, asked in asked_again(record).items()
        if wanted.get(task)
    }


def steer_copies(client: LabelStudio, store: Store, inputs: JobInputs, may_go_on: Callable[[], bool]) -> bool:
    """Give the copies the slots that the last full fit wants. True if there was nothing to write."""
    kept, wanted = inputs.record.copies.get(AGAIN.name), inputs.state.judging.copy_slots
    if not (kept and kept.project and (beside := inputs.others.get(kept.project))) or wanted is None:
        return True
    writes = client.writes
    store.check_lock()
    mend_settings(client, inputs.details, beside)
    copy_config(client, inputs.details, beside)
    missing, slots = plan_copies(kept, beside, wanted)
    if missing := missing[:BATCH]:
        tasks = with_new_answers(store.tasks(task for task, _ in missing), inputs.record)
        members = {person.id for person in inputs.state.project.people if person.last_active}
        # Whoever has answered a copy that was deleted is not served its successor.
        done = {task.id: {row.worker for row in task.annotations if not row.replaced} & members for task in tasks}
        store.check_lock()
        add_copies(client, store.project, beside, missing, skipped_by=done)
    for copy, change in slots.items():
        store.check_lock()
        client.call("PATCH", f"/api/tasks/{copy}/", change._asdict())
        if not may_go_on():
            break
    return client.writes == writes


def mend_practice(client: LabelStudio, store: Store, inputs: JobInputs) -> bool:
    """Newcomers must learn today's config and instructions. True if there was nothing to write."""
    writes = client.writes
    if beside := inputs.others.get(inputs.record.copy_projects.get(PRACTICE.name, 0)):
        store.check_lock()
        mend_settings(client, inputs.details, beside)
        copy_config(client, inputs.details, beside)
    return client.writes == writes


def plan_copies(
    kept: Copies, beside: CopyProject, wanted: Mapping[str, tuple[int, int]]
) -> tuple[list[tuple[Id, str]], dict[Id, Slots]]:
    """The copies to add, and those to open or close. A new one has one slot, so that it cannot overspend the budget."""
    ours = [copy for copy in beside.copies if kept.tasks.get(copy.code) == copy.original]
    newest, changes = {copy.code: copy for copy in ours}, {}
    for copy in ours:
        answers, slots = wanted.get(copy.code, (None, 0)) if copy is newest[copy.code] else (None, 0)
        is_judged = answers in (None, len(kept.answers.get(copy.code, ())))  # or the next fit decides
        if is_judged and (change := slots_for(copy.task, slots)):
            changes[copy.task.id] = change
    # The closing ones come first, as they save votes.
    changes = dict(sorted(changes.items(), key=lambda each: not each[1].is_labeled))
    return [(kept.tasks[code], code) for code in wanted if code not in newest and code in kept.tasks], changes
