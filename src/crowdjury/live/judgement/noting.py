"""Bring a project's record up to date with what Label Studio shows. Jobs and commands do so before they judge."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from msgspec.structs import replace

from crowdjury.labelstudio.client import LabelStudio, Person
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.record import Record
from crowdjury.labelstudio.review_project import ReviewProject
from crowdjury.live.judgement.experts import note_answers, note_experts, note_review
from crowdjury.live.judgement.team import MASKED, keep_names, name_leavers
from crowdjury.model.history import with_form
from crowdjury.model.policy import Policy
from crowdjury.model.tasks import Task


class Sighting(NamedTuple):
    details: Mapping[str, Any]  # the project, as Label Studio describes it
    at: float  # by Label Studio's clock, where that is known
    policy: Policy
    people: Sequence[Person]
    lead: int  # the token's owner
    tasks: Sequence[Task]  # at least those that have changed
    review_sought: int | None  # the review project that the record named
    review: ReviewProject | None
    config: dict[str, Any] | None = None  # a worker's, as `Record.config`


def note(record: Record, seen: Sighting) -> Record:
    now = datetime.fromtimestamp(seen.at, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")  # as Label Studio's stamps
    form, has_votes = parse_config(seen.details["label_config"]), seen.details["total_annotations_number"]
    record = replace(
        record,
        first_asked=with_form(record.first_asked, form, now if has_votes else ""),
        people=record.people | {each.id: (each.name, each.email) for each in seen.people if each.email != MASKED},
        config=record.config if seen.config is None else seen.config,
    )
    record = note_experts(record, seen.policy, seen.people, seen.lead, now)
    if record.review == seen.review_sought:  # or a command has started another since
        record = note_review(record, seen.review) if seen.review else replace(record, review=None)
    return note_answers(record, seen.tasks)


def find_people(
    client: LabelStudio,
    known: Sequence[Person],
    record: Record,
    policy: Policy,
    tasks: Sequence[Task],
    review: ReviewProject | None,
) -> list[Person]:
    """Everybody, past and present. Label Studio is asked again only if somebody is missing from those `known`."""
    tasks = [*tasks, *(copy.task for copy in (review.copies if review else ()))]
    authors = {who for task in tasks for row in task.annotations for who in (row.worker, row.editor or row.worker)}
    if authors - {person.id for person in known} - {"unknown"}:
        known = client.people()
    return name_leavers(client, keep_names(known, record, policy), tasks)
