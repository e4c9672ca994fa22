"""Bring a project's record up to date with what Label Studio shows. Jobs and commands do so before they judge.

Whether an answer is an expert's is decided when it is first seen. From then on it is read from the record.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any, NamedTuple

from msgspec.structs import replace

from crowdjury.judge.people import Match, match_people
from crowdjury.labelstudio.client import LabelStudio, Person
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.copies import PURPOSES, Copy, CopyProject, Reader, read_copies
from crowdjury.labelstudio.record import Copies, ExpertAnswer, Record
from crowdjury.live.judgement.again import new_answers
from crowdjury.live.judgement.team import MASKED
from crowdjury.model.history import with_form
from crowdjury.model.policy import Policy
from crowdjury.model.questions import Form
from crowdjury.model.tasks import Annotation, Id, Task


def matches(people: Sequence[Person], entries: Iterable[str]) -> dict[str, Match]:
    names: dict[Id, str] = {person.id: person.name for person in people}
    return match_people(entries, names, names, {person.id: person.email for person in people})


def listed(people: Sequence[Person], entries: Iterable[str]) -> set[Id]:
    """Whom a list in the policy names."""
    return {person for found in matches(people, entries).values() if found.applies for person in found.workers}


class Observation(NamedTuple):
    """What a job or a command has just read."""

    details: Mapping[str, Any]  # the project, as Label Studio describes it
    at: float  # by Label Studio's clock, where that is known
    policy: Policy
    people: Sequence[Person]
    lead: int  # the token's owner
    tasks: Sequence[Task]  # at least those that have changed
    review_sought: int | None  # the review project that the record named
    review: CopyProject | None
    others: Mapping[int, CopyProject | None] = {}  # from `read_others`
    config: dict[str, Any] | None = None  # a worker's, as `Record.config`


def read_others(
    client: LabelStudio, project: int, record: Record, read: Reader | None = None
) -> dict[int, CopyProject | None]:
    """The projects of copies that the record names, but for the review, by number. None for a deleted one."""
    named = {each.project: PURPOSES[name] for name, each in record.copies.items() if each.project and name in PURPOSES}
    return {number: read_copies(client, purpose, project, number, read) for number, purpose in named.items()}


def note(record: Record, seen: Observation) -> Record:
    now = datetime.fromtimestamp(seen.at, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")  # as Label Studio's stamps
    form, has_votes = parse_config(seen.details["label_config"]), seen.details["total_annotations_number"]
    record = replace(
        _note_change(record, form, seen.details.get("expert_instruction") or "", now if has_votes else ""),
        first_asked=with_form(record.first_asked, form, now if has_votes else ""),
        people=record.people | {each.id: (each.name, each.email) for each in seen.people if each.email != MASKED},
        config=record.config if seen.config is None else seen.config,
    )
    record = note_experts(record, seen.policy, seen.people, seen.lead, now)
    if record.review == seen.review_sought:  # or a command has started another since
        record = note_review(record, seen.review) if seen.review else replace(record, review=None, sent={})
    for purpose, kept in record.copies.items():
        if kept.project and kept.project in seen.others:
            record = record.with_copies(purpose, note_copies(kept, seen.others[kept.project]))
    return note_answers(record, [*seen.tasks, *new_answers(record)])


def _note_change(record: Record, form: Form, instructions: str, now: str) -> Record:
    """Record new classes or instructions, which may outdate answers. `now` is "" while there are no answers."""
    digest = hashlib.sha256(" ".join(instructions.split()).encode(errors="replace")).hexdigest()[:16]
    known = [(each, record.first_asked[each.name]) for each in form.questions if each.name in record.first_asked]
    added = [repr(option) for question, seen in known for option in question.options if option not in seen]
    if now and added:
        record = replace(record, changed=(now, f"The labeling config gained {', '.join(added)[:100]}"))
    elif now and record.instructions not in (None, digest):
        record = replace(record, changed=(now, "The instructions changed"))
    return replace(record, instructions=digest)


def note_copies(kept: Copies, found: CopyProject | None) -> Copies:
    """An answer follows its author's edits, and stays when it is deleted."""
    if not found:
        return replace(kept, project=None)
    answers = dict(kept.answers)
    for copy in found.copies:
        if copy.task.annotations and kept.tasks.get(copy.code) == copy.original:
            rows = {row.id: row for row in answers.get(copy.code, ())}
            for row in copy.task.annotations:
                if not row.imported and (row.id not in rows or (row.stamp >= rows[row.id].stamp and not row.editor)):
                    rows[row.id] = row
            answers[copy.code] = list(rows.values())
    return replace(kept, answers=answers)


def note_experts(record: Record, policy: Policy, people: Sequence[Person], lead: int, now: str) -> Record:
    """Who is an expert from now on. `lead` is the token's owner."""
    # A record that an older release left names no lead, and does not say since when its experts have been such.
    since = "" if record.connected and not record.leads else now
    experts = {int(person): record.experts.get(int(person), since) for person in listed(people, policy.experts)}
    leads = record.leads if lead in record.leads else record.leads | {lead: now if record.leads else ""}
    return replace(record, experts=experts, leads=leads)


def note_review(record: Record, review: CopyProject) -> Record:
    """The review's draws, and the experts' answers to them."""
    leads, draws = dict(record.leads), dict(record.draws)
    if review.creator:  # they made it with their token
        leads.setdefault(review.creator, "")
    for copy in review.copies:
        if not copy.chosen:
            draws.setdefault(copy.code, copy.original)
    record = replace(record, sent={copy.code: copy.original for copy in review.copies if copy.chosen})
    record = replace(record, review=review.id, review_seed=record.review_seed or review.id, leads=leads, draws=draws)
    given = [
        ExpertAnswer(copy.original, row, copy.code)
        for copy in copies_of(record, review)
        for row in copy.task.annotations
    ]
    return _with_answers(record, given)


def note_answers(record: Record, tasks: Sequence[Task]) -> Record:
    """The experts' answers in the project itself. `tasks` need only be those that have changed."""
    answered = {each.task for each in record.answers}
    given = [
        ExpertAnswer(int(task.id), _as_corrected(record, row))
        for task in (tasks if record.experts or answered else ())
        for row in task.submitted
        if row.worker in record.experts or row.editor in record.experts or task.id in answered
    ]
    return _with_answers(record, given)


def copies_of(record: Record, review: CopyProject) -> list[Copy]:
    """The copies that are still what they were drawn as."""
    return [copy for copy in review.copies if record.draws.get(copy.code, copy.original) == copy.original]


def _as_corrected(record: Record, row: Annotation) -> Annotation:
    """An expert who presses Update on somebody's vote has answered for themselves."""
    return replace(row, worker=row.editor, seconds=None, imported=False) if row.editor in record.experts else row


def _with_answers(record: Record, given: Sequence[ExpertAnswer]) -> Record:
    answers = {each.key: each for each in record.answers}
    for new in given:
        old = answers.get(new.key)
        if taken := _edited(record, old, new) if old else _first_seen(record, new):
            answers[new.key] = taken
    return replace(record, answers=list(answers.values()))


def _first_seen(record: Record, answer: ExpertAnswer) -> ExpertAnswer | None:
    """The answer as an expert's, or None if it is anybody else's, or anybody else has edited it."""
    row = answer.annotation
    experts = record.experts
    if answer.draw:
        leads = {lead: since for lead, since in record.leads.items() if since <= row.stamp}
        experts = experts | leads
    if (row.imported and not row.created) or row.worker not in experts or (row.editor or row.worker) not in experts:
        return None
    return replace(answer, only_while_listed=row.stamp < experts[int(row.worker)])


def _edited(record: Record, old: ExpertAnswer, new: ExpertAnswer) -> ExpertAnswer | None:
    """An answer follows the edits of those who were an expert or a lead at the time, and nobody else's."""
    was, now = old.annotation, new.annotation
    if now.stamp < was.stamp or (now.stamp, now.items, now.skipped) == (was.stamp, was.items, was.skipped):
        return None
    entitled = {who for each in (record.experts, record.leads) for who, since in each.items() if since <= now.stamp}
    if (now.editor or now.worker) not in entitled:
        return None
    author = now.worker if now.worker in record.experts else was.worker
    return replace(old, annotation=replace(now, worker=author), withdrawn=False)


def with_expert_answers(tasks: Sequence[Task], record: Record) -> Sequence[Task]:
    """The tasks with the experts' answers as the record has them: none is missing, altered or withdrawn."""
    kept: dict[Id, dict[int, Annotation | None]] = defaultdict(dict)
    for each in record.answers:
        if each.withdrawn and not each.draw:
            kept[each.task][each.annotation.id] = None
    for each in record.counted:
        if not each.draw:
            kept[each.task][each.annotation.id] = replace(each.annotation, expert=True)

    def restored(task: Task) -> Task:
        rows = {row.id: row for row in task.annotations} | kept[task.id]
        return replace(task, annotations=tuple(sorted(filter(None, rows.values()), key=attrgetter("stamp", "id"))))

    return [restored(task) if task.id in kept else task for task in tasks] if kept else tasks


def expert_warnings(
    record: Record, project: int, people: Sequence[Person], tasks: Sequence[Task], review: CopyProject | None
) -> Iterator[str]:
    """Where Label Studio differs from the record. No verdict depends on it, so these are no part of an export."""
    copies = copies_of(record, review) if review else []
    recorded = {each.key for each in record.answers}
    others = [row for copy in copies for row in copy.task.submitted if (copy.original, row.id) not in recorded]
    if others:
        authors = {row.editor or row.worker for row in others}
        names = ", ".join(person.name for person in people if person.id in authors) or "other people"
        yield (
            f"Answers in the review that are set aside, and asked again: {len(others):,}, by {names}. "
            "To have them count, list their authors under `experts`."
        )

    answered = {each.task for each in record.answers}
    present = {task.id: task for task in tasks if task.id in answered}
    shown = {row.id: row.items for task in (*present.values(), *(c.task for c in copies)) for row in task.annotations}
    altered = sorted(
        {
            each.task
            for each in record.counted
            # In the review, whole copies come and go.
            if each.task in present
            and shown.get(each.annotation.id, each.annotation.items if each.draw else None) != each.annotation.items
        }
    )
    if altered:
        yield (
            f"Experts' answers that were deleted or edited in Label Studio: {len(altered):,}, such as on task "
            f"{altered[0]}. They count as the expert gave them. To take one back, run "
            f"`crowdjury withdraw {project} --task {altered[0]}`."
        )
