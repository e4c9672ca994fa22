"""Guess who can still be asked for a vote. Label Studio Community assigns nobody to a project."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from crowdjury.labelstudio.client import Person
from crowdjury.labelstudio.tasks import Id, Task

# Someone whose last annotation is this much older than the project's newest has left.
ABSENCE = timedelta(days=3)


def pool(tasks: Sequence[Task], people: Sequence[Person], own_id: int, min_votes: int) -> set[Id]:
    """The project's recent annotators and, while they are too few for a quorum, the other active members."""
    last: dict[Id, str] = {}
    for task in tasks:
        for annotation in task.annotations:
            last[annotation.worker] = max(annotation.stamp, last.get(annotation.worker, ""))
    if not last:
        return set()
    cutoff = datetime.fromisoformat(max(last.values())) - ABSENCE
    recent = {worker for worker, stamp in last.items() if datetime.fromisoformat(stamp) >= cutoff}
    if len(recent) >= min_votes:
        return recent
    active = (
        person for person in people if person.last_active and datetime.fromisoformat(person.last_active) >= cutoff
    )
    return recent | {person.id for person in active if person.id != own_id}
