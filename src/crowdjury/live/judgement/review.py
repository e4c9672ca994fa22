"""Add the review's answers to the ballots, and keep a short queue of copies waiting in the review project."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any, NamedTuple

from crowdjury.judge.review import add_copied_review, next_reviews
from crowdjury.labelstudio.client import LabelStudio, Person
from crowdjury.labelstudio.copies import CopyProject, copy_config
from crowdjury.labelstudio.record import ExpertAnswer, Record
from crowdjury.labelstudio.review_copies import add_draws
from crowdjury.live.judgement.recording import copies_of, listed
from crowdjury.live.syncing.plan import Slots, slots_for
from crowdjury.model.ballots import Ballots
from crowdjury.model.judgement import Judgement
from crowdjury.model.policy import Policy
from crowdjury.model.review import Draw
from crowdjury.model.tasks import Id, Task


def with_review(ballots: Ballots, record: Record, policy: Policy) -> Ballots:
    """The review comes from the record alone, so nothing that is done to its project changes a verdict."""
    return add_copied_review(ballots, *recorded_review(record, policy))


def recorded_review(record: Record, policy: Policy) -> tuple[list[tuple[Id, str, bool]], list[Task]]:
    """Its draws and its answers, for `add_copied_review`."""
    given = _answers(record, policy)
    asked, done = record.draws | {each.draw: each.task for each in given} | record.sent, {each.draw for each in given}
    return [(task, draw, draw in done) for draw, task in asked.items()], _as_tasks(given)


def _answers(record: Record, policy: Policy) -> list[ExpertAnswer]:
    """Those of somebody who is set aside do not count. A lead's do, even if the lead's votes are set aside."""
    people = [Person(number, name, email, "") for number, (name, email) in record.people.items()]
    set_aside = listed(people, policy.exclude_annotators) - record.leads.keys()
    return [each for each in record.counted if each.draw and each.annotation.worker not in set_aside]


def _as_tasks(answers: Sequence[ExpertAnswer]) -> list[Task]:
    return [Task(each.task, {}, (each.annotation,)) for each in sorted(answers, key=attrgetter("annotation.stamp"))]


class QueuePlan(NamedTuple):
    slots: dict[Id, Slots]  # of the copies to reopen or to close
    copies: list[tuple[Id, str]]  # to add: the original task and its draw's code


def plan_queue(record: Record, review: CopyProject, judgement: Judgement) -> QueuePlan:
    """What keeps enough tasks waiting for the expert. A copy that waits is never withdrawn or moved.

    `review` has been noted in `record`, and `judgement` knows all its draws.
    """
    policy, copies = judgement.policy, copies_of(record, review)
    newest = {copy.code: copy for copy in copies}
    asked = record.draws | {copy.code: copy.original for copy in copies}
    done = {each.draw for each in _answers(record, policy)}
    waiting = {draw: task for draw, task in asked.items() if draw not in done and task in judgement.data}
    # Label Studio serves nobody a task twice. So where an expert's answer does not count, it takes another copy.
    experts = {*record.experts, *record.leads}
    served = {
        draw: copy.task.id
        for draw in waiting
        if (copy := newest.get(draw)) and not any(row.worker in experts for row in copy.task.annotations)
    }
    wanted = set(served.values())
    slots = {copy.task.id: found for copy in copies if (found := slots_for(copy.task, int(copy.task.id in wanted)))}

    new: list[tuple[Id, str]] = [(task, draw) for draw, task in waiting.items() if draw not in served]
    room = record.review_size - len(waiting) - review.strays
    if policy.reviews is not None:
        room = min(room, policy.reviews - len(asked.keys() | done))
    elif policy.target_error is None and not record.review_random_only:
        # The usual review ends. A lead who keeps more tasks waiting than it asks for gets that many in all.
        wanted_yet = judgement.review.answers_left - len(waiting.keys() & record.draws.keys())
        room = min(room, max(wanted_yet, record.review_size - len(record.draws)))
    if room > 0 and not judgement.review.target_met and judgement.tasks["verdict"].notna().any():
        drawn = next_reviews(judgement, room, seed=record.review_seed, random_only=record.review_random_only)
        new += zip(drawn["task"].tolist(), drawn["draw"].tolist(), strict=True)
    return QueuePlan(slots, new)


def with_new_draws(judgement: Judgement, plan: QueuePlan) -> Judgement:
    """The judgement once the plan is written. A draw that the expert has yet to reach changes no figure."""
    review, known = judgement.review, {each.draw for each in judgement.review.draws}
    new = [Draw(task, draw, False) for task, draw in plan.copies if draw not in known]
    waiting = tuple(dict.fromkeys([*review.waiting, *(each.task for each in new)]))
    return replace(judgement, review=replace(review, draws=(*review.draws, *new), waiting=waiting))


def write_queue(
    client: LabelStudio,
    original: Mapping[str, Any],
    review: CopyProject,
    plan: QueuePlan,
    before_write: Callable[[], None] = lambda: None,
) -> int:
    """Needs the project's action lock. Returns how many copies it added."""
    if not review.asks_the_same(original):
        before_write()
        copy_config(client, original, review)
    for copy, slots in plan.slots.items():
        before_write()
        client.call("PATCH", f"/api/tasks/{copy}/", slots._asdict())
    # If a command has added copies since the review was read, the plan would draw the same steps again.
    if not plan.copies or client.counts(review.id).tasks != (review.details["task_number"] or 0):
        return 0
    before_write()
    return add_draws(client, original["id"], review, plan.copies)
