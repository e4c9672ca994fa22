"""Guess who can still be asked for a vote. Label Studio Community assigns nobody to a project."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from crowdjury.labelstudio.client import Person
from crowdjury.labelstudio.tasks import Id, Task

# Someone whose last annotation is this much older than the project's newest has left.
ABSENCE = timedelta(days=3)


class Team(NamedTuple):
    annotators: frozenset[Id] = frozenset()
    bystanders: frozenset[Id] = frozenset()  # other active members, while the annotators are too few for a quorum
    joined_at: float = 0  # when the newest annotator began

    def pool(self, waited: bool) -> frozenset[Id]:
        """Once we have `waited` in vain for a newcomer, two or more annotators are the whole team."""
        return self.annotators if waited and len(self.annotators) > 1 else self.annotators | self.bystanders


def find_team(tasks: Sequence[Task], people: Sequence[Person], own_id: int, min_votes: int) -> Team:
    stamps: dict[Id, list[str]] = defaultdict(list)
    for task in tasks:
        for annotation in task.annotations:
            stamps[annotation.worker].append(annotation.stamp)
    if not stamps:
        return Team()
    last = {worker: datetime.fromisoformat(max(own)) for worker, own in stamps.items()}
    cutoff = max(last.values()) - ABSENCE
    recent = frozenset(worker for worker, stamp in last.items() if stamp >= cutoff)
    active = {p.id for p in people if p.last_active and datetime.fromisoformat(p.last_active) >= cutoff}
    bystanders = frozenset(active - recent - {own_id} if len(recent) < min_votes else ())
    return Team(recent, bystanders, datetime.fromisoformat(max(map(min, stamps.values()))).timestamp())
