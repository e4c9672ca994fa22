"""Tasks that are asked again: their copies' answers take the place of all that was said of them before."""

from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from crowdjury.labelstudio.copies import AGAIN
from crowdjury.labelstudio.record import Copies, Record, Round
from crowdjury.model.tasks import Annotation, Id, Task


class Asked(NamedTuple):
    code: str  # of its latest copy
    up_to: str  # answers and predictions up to this stamp are replaced


def with_round(record: Record, chosen: Sequence[int], tasks: Sequence[Task]) -> Record:
    """The record with these tasks asked again. `tasks` are all of the project's, as they are now."""
    rows = [each.annotation for each in record.answers]
    rows += [row for task in with_new_answers(tasks, record) for row in task.annotations]
    # Label Studio's own stamps, so that our clock does not matter.
    up_to = max([row.stamp for row in rows] + [model.stamp for task in tasks for model in task.models], default="")
    kept, number = record.copies.get(AGAIN.name, Copies()), len(record.rounds)
    kept = replace(kept, tasks=kept.tasks | {_code(number, task): task for task in chosen})
    return replace(record.with_copies(AGAIN.name, kept), rounds=[*record.rounds, Round(up_to, list(chosen))])


def without_unanswered(record: Record, number: int) -> Record:
    """The record without those tasks of a round that nobody has answered again. Their old answers count once more."""
    kept, asked = record.copies[AGAIN.name], record.rounds[number]
    answered = [
        task for task in asked.tasks if not all(row.skipped for row in kept.answers.get(_code(number, task), ()))
    ]
    return replace(record, rounds=[replace(each, tasks=answered) if each is asked else each for each in record.rounds])


def asked_again(record: Record) -> dict[Id, Asked]:
    rounds = enumerate(record.rounds)
    return {task: Asked(_code(number, task), each.up_to) for number, each in rounds for task in each.tasks}


def new_answers(record: Record) -> list[Task]:
    """Each task's answers and skips from all of its copies."""
    given: dict[int, list[Annotation]] = defaultdict(list)
    for number, each in enumerate(record.rounds):
        for task in each.tasks:
            given[task] += record.copies[AGAIN.name].answers.get(_code(number, task), ())
    return [Task(task, {}, tuple(rows)) for task, rows in given.items()]


def with_new_answers(tasks: Sequence[Task], record: Record) -> Sequence[Task]:
    """The tasks with their copies' answers, and their old ones marked. Old skips and models' answers are left out."""
    if not (asked := asked_again(record)):
        return tasks
    new = {each.id: each.annotations for each in new_answers(record)}

    def renewed(task: Task, up_to: str) -> Task:
        rows = (replace(row, replaced=(row.created or row.stamp) <= up_to) for row in task.annotations + new[task.id])
        kept = sorted((row for row in rows if not (row.replaced and row.skipped)), key=attrgetter("stamp", "id"))
        return replace(task, annotations=tuple(kept), models=tuple(each for each in task.models if each.stamp > up_to))

    return [renewed(task, asked[task.id].up_to) if task.id in asked else task for task in tasks]


def _code(number: int, task: int) -> str:
    return f"again-{number + 1}-{task}"
