"""Who the people are, and who can still be asked for a vote. Label Studio Community assigns nobody to a project."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from crowdjury.labelstudio.client import LabelStudio, Person
from crowdjury.labelstudio.copies import CopyProject
from crowdjury.labelstudio.record import Record
from crowdjury.model.policy import Policy
from crowdjury.model.tasks import Id, Task

# Someone whose last annotation is this much older than the project's newest has left.
ABSENCE = timedelta(days=3)
# The list of users gives this as the email of someone who was removed from the organisation.
MASKED = "Deleted"


class Team(NamedTuple):
    annotators: frozenset[Id] = frozenset()
    bystanders: frozenset[Id] = frozenset()  # members who have not voted, while the annotators are too few
    joined_at: float = 0  # when the newest annotator began

    def pool(self, waited: bool) -> frozenset[Id]:
        """Who may still vote. Once we have `waited` long for the bystanders, two or more annotators are all."""
        return self.annotators if waited and len(self.annotators) > 1 else self.annotators | self.bystanders


def find_team(tasks: Sequence[Task], people: Sequence[Person], leads: Collection[int], wanted: int) -> Team:
    """While the annotators are fewer than `wanted`, the other members may yet join them."""
    stamps: dict[Id, list[str]] = defaultdict(list)
    for task in tasks:
        for annotation in task.annotations:
            if not (annotation.imported and annotation.worker in leads):  # an import comes under the importer's name
                stamps[annotation.worker].append(annotation.stamp)
    if not stamps:
        return Team(bystanders=frozenset({p.id for p in people if p.email != MASKED} - {*leads}))
    last = {worker: datetime.fromisoformat(max(own)) for worker, own in stamps.items()}
    cutoff = max(last.values()) - ABSENCE
    recent = frozenset(worker for worker, stamp in last.items() if stamp >= cutoff)
    active = {p.id for p in people if p.last_active and datetime.fromisoformat(p.last_active) >= cutoff}
    bystanders = frozenset(active - recent - {*leads} if len(recent) < wanted else ())
    return Team(recent, bystanders, datetime.fromisoformat(max(map(min, stamps.values()))).timestamp())


def read_people(
    client: LabelStudio,
    known: Sequence[Person],
    record: Record,
    policy: Policy,
    tasks: Sequence[Task],
    *beside: CopyProject | None,
) -> list[Person]:
    """Everybody, past and present. Label Studio is asked again only if somebody is missing from those `known`."""
    tasks = [*tasks, *(copy.task for each in beside if each for copy in each.copies)]
    authors = {who for task in tasks for row in task.annotations for who in (row.worker, row.editor or row.worker)}
    if authors - {person.id for person in known} - {"unknown"}:
        known = client.people()
    return _name_leavers(client, keep_names(known, record, policy), tasks)


def keep_names(people: Sequence[Person], record: Record, policy: Policy) -> list[Person]:
    """A policy lists people by email or name. So whoever leaves keeps both, and a listed name stays with its owner."""
    lists = (policy.experts, policy.exclude_annotators, policy.exclude_since, policy.model_annotators)
    listed = {entry.strip().casefold() for entries in lists for entry in entries}
    taken = listed & {name.casefold() for name, _ in record.people.values()}
    found = {number: Person(number, name, email, "") for number, (name, email) in record.people.items()}
    for person in people:
        before = found.get(person.id, replace(person, name=person.email))
        if person.email == MASKED:
            found.setdefault(person.id, replace(person, last_active=""))
        elif taken & {before.name.casefold(), person.name.casefold()}:
            found[person.id] = replace(person, name=before.name)
        else:
            found[person.id] = person
    return [found[number] for number in sorted(found)]


def _name_leavers(client: LabelStudio, people: Sequence[Person], tasks: Sequence[Task]) -> list[Person]:
    """For those who left before we knew them. Label Studio still shows each annotation under its author's name."""
    masked = {person.id for person in people if person.email == MASKED}
    written = {row.worker: row.id for task in tasks for row in task.annotations if row.worker in masked}
    return [_author(client, written[person.id], person) if person.id in written else person for person in people]


def _author(client: LabelStudio, annotation: int, masked: Person) -> Person:
    byline = (client.find(f"/api/annotations/{annotation}/") or {}).get("created_username") or ""
    found = re.fullmatch(rf"(.*) (\S+@\S+), {masked.id}", byline)  # "Ann Lee ann@example.com, 7"
    return replace(masked, name=found[1].strip() or found[2], email=found[2], last_active="") if found else masked
